"""The block model as a partitioner."""

from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.core.threads import WorkerPool
from graphmill.data.graph import Graph
from graphmill.io.adjacency import as_graph
from graphmill.kernels.random import resolve_seed
from graphmill.methods.block_model.environment import provide_interpreter
from graphmill.methods.block_model.fit import BlockFit, select_best_fit
from graphmill.methods.block_model.fitting import fit_blocks, sample_block_confidence
from graphmill.methods.block_model.parameters import BlockModelParameters, get_restart_count


class BlockModel(BlockModelParameters):
    """The stochastic block model, fitted by minimum description length."""

    takes_signed_graph = True

    def fit(
        self, graph: object, y: None = None, *, graph_tool_python: PathLike | None = None
    ) -> Self:
        """Fit to a `Graph`, a NetworkX or igraph graph, or an adjacency matrix.

        `graph_tool_python` is a Python that has graph-tool. Without it, the first fit installs
        graph-tool into the user's cache.
        """
        settings, data = self.get_validated_params(), as_graph(graph)
        python, seed = provide_interpreter(graph_tool_python), resolve_seed(settings.random_state)
        restart_indices = range(get_restart_count(settings.restarts, len(data.sources)))
        with WorkerPool(settings.n_jobs) as workers:
            best = select_best_fit(
                workers.run(partial(fit_blocks, python, data, settings, seed), restart_indices)
            )
        if best.skip_reason:
            raise InputError(best.skip_reason)
        self.blocks_ = best.blocks
        self.description_length_ = best.length
        self.p_value_ = best.p_value
        self.stability_ = best.stability
        self.weight_model_ = best.weight_model or None
        self.graph_tool_version_ = best.graph_tool_version
        self.confidence_ = None
        if settings.samples:
            self.confidence_ = sample_block_confidence(python, data, settings, seed, best)
        return self

    def fit_predict(self, graph: object, y: None = None) -> np.ndarray:
        """Fit, and return each node's block on the finest level."""
        return self.fit(graph).blocks_[0]

    def fit_restart(self, graph: Graph, restart: int, python: Path) -> BlockFit:
        """Return one of the restarts of `fit`. The workflow runs each as a job of its own."""
        settings = self.get_validated_params()
        return fit_blocks(python, graph, settings, resolve_seed(settings.random_state), restart)

    def sample_confidence(self, graph: Graph, fit: BlockFit, python: Path) -> np.ndarray | None:
        """Return what `fit` keeps as `confidence_`, for the best of the restarts."""
        settings = self.get_validated_params()
        if not settings.samples:
            return None
        return sample_block_confidence(
            python, graph, settings, resolve_seed(settings.random_state), fit
        )
