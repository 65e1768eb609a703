"""The client of the graph-tool subprocess, which computes every description length."""

import io
import json
import multiprocessing
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.data.graph import Graph
from graphmill.methods.block_model.covariates import Covariates
from graphmill.methods.block_model.levels import (
    Levels,
    ScoredHierarchy,
    compact_levels,
    subdivide_blocks,
)
from graphmill.methods.block_model.version import validate_version

WORKER_SCRIPT = Path(__file__).with_name("worker.py")


class GraphToolEngine(ExitStack):
    """A graph-tool subprocess that holds one graph, and is killed when the context exits.

    `version` is graph-tool's version.
    """

    def __init__(self, python: Path, graph: Graph, nested: bool, degree_corrected: bool) -> None:
        super().__init__()
        self.nested = nested
        self.sides = get_node_sides(graph)
        self._extra_length = 0.0
        self._output_file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._connection, worker_connection = multiprocessing.Pipe()
        self.callback(self._connection.close)
        with worker_connection:
            # -I isolates the worker from this environment's packages.
            self._process = subprocess.Popen(
                [python, "-I", WORKER_SCRIPT, str(worker_connection.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._output_file,
                stderr=self._output_file,
                pass_fds=[worker_connection.fileno()],
            )
        self.callback(self._process.wait)
        self.callback(self._process.kill)
        (version,) = self._send_request(
            "load_graph",
            np.column_stack([graph.sources, graph.targets]),
            node_count=len(graph.names),
            directed=graph.directed,
            nested=nested,
            degree_corrected=degree_corrected,
        )
        self.version = str(version)
        try:
            validate_version(self.version, python)
        except InputError:
            self.close()  # the caller has not entered the context yet
            raise

    def seed(self, rng: np.random.Generator) -> None:
        # graph-tool takes the seed 0 to mean no seed.
        self._send_request("seed", seed=int(rng.integers(1, 2**31)))

    def set_covariates(self, covariates: Covariates) -> None:
        self._send_request(
            "load_covariates", *covariates.columns, distributions=covariates.distributions
        )
        self._extra_length = covariates.extra_length

    def score(self, levels: Levels) -> ScoredHierarchy:
        """Make `levels` the current state, and return it with its description length.

        A block that has nodes of both sides of a bipartite graph is split first.
        """
        return self._request_hierarchy(
            "load_state", *subdivide_blocks(compact_levels(levels), self.sides)
        )

    def score_with_new_hierarchy(self, levels: Levels) -> ScoredHierarchy:
        """Score `levels` after graph-tool has optimized all levels above the lowest."""
        scored = self.score(levels)
        return self._request_hierarchy("fit_upper_levels") if self.nested else scored

    def fit_from_singletons(self) -> ScoredHierarchy:
        """Run graph-tool's agglomerative fit, which starts from one block per node."""
        return self.score(self._request_hierarchy("fit_from_singletons").levels)

    def run_merge_split(self, beta: float, sweep_count: int) -> ScoredHierarchy:
        """Run merge-split sweeps (Peixoto 2020) from the current state."""
        return self._request_hierarchy("run_merge_split", beta=beta, sweep_count=sweep_count)

    def move_nodes(self, sweep_count: int) -> ScoredHierarchy:
        """Run greedy sweeps that move one node at a time, from the current state."""
        return self._request_hierarchy("move_nodes", sweep_count=sweep_count)

    def align_blocks(self, blocks: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Return `blocks` relabeled for maximum overlap with `reference`."""
        return self._send_request("align_blocks", blocks, reference)[0]

    def _request_hierarchy(
        self, request: str, *arrays: np.ndarray, **options: object
    ) -> ScoredHierarchy:
        """Send `request`, and return the resulting state, with the covariates' extra length."""
        length, *levels = self._send_request(request, *arrays, **options)
        return ScoredHierarchy(float(length) + self._extra_length, compact_levels(levels))

    def _send_request(
        self, request: str, *arrays: np.ndarray, **options: object
    ) -> list[np.ndarray]:
        """Call the worker's method `request`. Raise `RuntimeError` if the worker has exited."""
        message = io.BytesIO()
        np.savez(message, json.dumps([request, options]), *arrays)
        try:
            self._connection.send_bytes(message.getvalue())
            response = self._connection.recv_bytes()
        except EOFError, ConnectionError:
            exit_code = self._process.wait()
            self._output_file.seek(0)
            worker_output = self._output_file.read().decode(errors="replace")
            raise RuntimeError(
                f"graph-tool exited with code {exit_code}:\n{worker_output}"
            ) from None
        return list(np.load(io.BytesIO(response)).values())


def get_node_sides(graph: Graph) -> np.ndarray:
    """Return each node's side, 0 or 1. A graph that is not bipartite has only side 0."""
    if graph.sides is None:
        return np.zeros(len(graph.names), np.int64)
    return graph.sides.astype(np.int64)
