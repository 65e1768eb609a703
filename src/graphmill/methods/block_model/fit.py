"""The stored result of a block model fit."""

import math
from dataclasses import dataclass, field

import numpy as np

from graphmill.core.atomic import PathLike
from graphmill.data import storage

_STORED_KEYS = {
    "blocks": "blocks",
    "length": "length",
    "trace": "trace",
    "data": "data_description",
    "left_out": "skip_reason",
    "weight_model": "weight_model",
    "weight_model_lengths": "weight_model_lengths",
    "length_without_blocks": "length_without_blocks",
    "graph_tool_version": "graph_tool_version",
    "sample_block_counts": "sample_block_counts",
    "sample_ari": "sample_ari",
    "subsample_ari": "subsample_ari",
    "merges_parallel_edges": "merges_parallel_edges",
    "merges_mutual_arcs": "merges_mutual_edges",
    "has_multiplicity_weights": "has_multiplicity_weights",
}


@dataclass
class BlockFit:
    """A fitted hierarchy of blocks, or the `skip_reason` why there is none.

    `blocks` is (levels, nodes). `length` is its description length in nats, and `trace` the length
    before refinement and after each round of it.

    `data_description` names the modeled data, and is empty for a method without a description
    length. `weight_model` is the distribution of the weights, and `weight_model_lengths` has the
    length under each one that `weights="auto"` tried. `length_without_blocks` is the length with
    all nodes in one block, or one for each side.

    `sample_block_counts` and `sample_ari` describe a few posterior samples, if any were drawn:
    their numbers of blocks, and their adjusted Rand index with the finest level. `subsample_ari`
    has that index for refits to subsamples of the edges.

    With `merges_parallel_edges` the model has one edge per pair of endpoints, and with
    `merges_mutual_edges` one for both directions. With `has_multiplicity_weights` the weight of
    that edge is the number of edges that it replaces.
    """

    blocks: np.ndarray = field(default_factory=lambda: np.empty((0, 0), int))
    length: float = 0.0
    trace: np.ndarray = field(default_factory=lambda: np.empty(0))
    data_description: str = ""
    skip_reason: str = ""
    weight_model: str = ""
    weight_model_lengths: dict[str, float] = field(default_factory=dict)
    length_without_blocks: float = 0.0
    graph_tool_version: str = ""
    sample_block_counts: list[int] = field(default_factory=list)
    sample_ari: list[float] = field(default_factory=list)
    subsample_ari: list[float] = field(default_factory=list)
    merges_parallel_edges: bool = False
    merges_mutual_edges: bool = False
    has_multiplicity_weights: bool = False

    @property
    def p_value(self) -> float:
        """Bound the probability of saving this many nats on a graph without blocks.

        This is the no-hypercompression inequality. It holds however long the search was.
        """
        return math.exp(min(self.length - self.length_without_blocks, 0))

    @property
    def stability(self) -> float | None:
        """The mean of `subsample_ari`, or None without subsamples."""
        return float(np.mean(self.subsample_ari)) if self.subsample_ari else None

    def save(self, path: PathLike) -> None:
        storage.save(path, "block model", storage.pack_fields(self, _STORED_KEYS))

    @classmethod
    def load(cls, path: PathLike) -> BlockFit:
        return cls(**storage.unpack_fields(storage.load(path, "block model"), _STORED_KEYS))


def select_best_fit(fits: list[BlockFit]) -> BlockFit:
    """Return the fit of minimum description length, or `fits[0]` if all were skipped."""
    fitted = [fit for fit in fits if not fit.skip_reason]
    return min(fitted, key=lambda fit: fit.length) if fitted else fits[0]
