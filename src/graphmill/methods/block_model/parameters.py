"""The parameters of the block models."""

from dataclasses import dataclass
from typing import Literal

from graphmill.core.errors import InputError
from graphmill.core.parameters import (
    Arguments,
    Parameters,
    Seed,
    declare_n_jobs,
    declare_parameter,
    declare_random_state,
)

WeightModel = Literal["normal", "log-normal", "exponential", "geometric", "poisson", "binomial"]
Weights = WeightModel | Literal["auto"] | dict[str, WeightModel] | None

DEFAULT_RESTARTS = 2
MAX_EDGES_FOR_RESTARTS = 25_000


@dataclass(eq=False, kw_only=True)
class BlockModelParameters(Parameters):
    nested: bool = declare_parameter(True, "a hierarchy of blocks, or one flat level")
    degree_corrected: bool = declare_parameter(True, "let degrees vary within a block")
    weights: Weights = declare_parameter(
        None,
        "the distribution of the weights, one for each named edge attribute, or `auto` for the "
        "best that suits them; by default only the edges are modelled, but a signed graph gets "
        "`auto`",
    )
    merge_parallel: bool = declare_parameter(
        True,
        "where edges repeat in bursts or are often reciprocated, model one for each pair of nodes",
    )
    start: Literal["auto", "fast", "graph-tool"] = declare_parameter(
        "auto",
        "`fast` searches from several quick starts, `graph-tool` is its own first fit, and `auto` "
        "is `fast`, with both on small graphs",
    )
    effort: float = declare_parameter(
        1.0, "scales the length of the search, and the blocks that it may try", ge=0.1, le=100
    )
    restarts: int | None = declare_parameter(
        None,
        "independent fits, of which the least description length wins; by default "
        f"{DEFAULT_RESTARTS}, or 1 above {MAX_EDGES_FOR_RESTARTS:,} edges",
        ge=1,
    )
    sweeps: int | None = declare_parameter(
        None,
        "rounds of ten merge-split sweeps, cooling as they go; by default 100, and fewer "
        "above 2,500 edges, or about 400 with weights",
        ge=0,
    )
    samples: int = declare_parameter(
        0, "posterior samples for each node's confidence in its block", ge=0
    )
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()

    @classmethod
    def validate_arguments(cls, values: Arguments) -> Arguments:
        validated = super().validate_arguments(values)
        if validated["weights"] == {}:
            raise InputError("weights={} is empty. Name an edge attribute, or omit weights.")
        if validated["start"] == "graph-tool" and validated["effort"] != 1:
            raise InputError(
                f"effort={validated['effort']!r} and start='graph-tool' are mutually exclusive. "
                "Omit effort, and set `sweeps` for a longer refinement."
            )
        return validated


def get_restart_count(restarts: int | None, edge_count: int = 0) -> int:
    """Return `restarts`, or if it is None the default for a graph of `edge_count` edges."""
    if restarts is not None:
        return restarts
    return DEFAULT_RESTARTS if edge_count <= MAX_EDGES_FOR_RESTARTS else 1
