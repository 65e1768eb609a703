"""Communities by the Leiden algorithm (Traag, Waltman and van Eck 2019).

With negative weights it maximizes the signed modularity of Gómez, Jensen and Arenas (2009).
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphmill.analysis.communities.leiden_kernels import Level, Workspace, fill_level, run_pass
from graphmill.core.threads import WorkerPool
from graphmill.data.graph import Graph

# Passes stop after this many, or when one adds less than this to the modularity.
MAX_PASSES, MIN_MODULARITY_GAIN = 10, 1e-5
# The passes of all restarts together visit about this many pairs.
PASS_PAIR_BUDGET = 6_000_000
MIN_PASSES, MAX_RESTARTS = 3, 10


@dataclass
class Communities:
    """A partition and its modularity. `membership` numbers communities from 0, largest first."""

    membership: np.ndarray
    modularity: float


class Leiden:
    """Leiden on the undirected graph, in which the `weights` between two nodes are summed.

    `endpoints` is (2, pairs): the adjacent pairs in sorted order, self-loops among them. `weights`
    has the pairs' weights, scaled to at most 1. Several threads may search at once.
    """

    def __init__(self, graph: Graph, weights: np.ndarray | None) -> None:
        self.node_count = node_count = len(graph.names)
        keys = np.minimum(graph.sources, graph.targets).astype(np.int64) * node_count
        keys += np.maximum(graph.sources, graph.targets)
        pair_keys, self._edge_pairs = np.unique(keys, return_inverse=True)
        self.endpoints = np.array(np.divmod(pair_keys, node_count))
        self.weights = normalize_weights(self.sum_by_pair(weights))
        # Column e of the incidence matrix is the half-edge e, so a row lists a node's half-edges.
        half_edge_count = self.endpoints.size
        incidence = sparse.csc_array(
            (
                self.endpoints[::-1].T.ravel().astype(np.uint32),
                self.endpoints.T.ravel(),
                np.arange(half_edge_count + 1),
            ),
            (node_count, half_edge_count),
        ).tocsr()
        self._indptr, self._indices = incidence.indptr.astype(np.uint32), incidence.data
        self._entry_pairs = (incidence.indices // 2).astype(np.uint32)
        # Page faults in new buffers take a third as long as a pass, so searches reuse them.
        self._free_levels: deque[tuple[Level, ...]] = deque()

    def sum_by_pair(self, edge_weights: np.ndarray | None) -> np.ndarray:
        """Return each pair's sum of `edge_weights`, or its edge count for None."""
        return np.bincount(self._edge_pairs, edge_weights).astype(float)

    def find_partition(
        self,
        seed: int,
        resolution: float = 1,
        passes: int = MAX_PASSES,
        initial: np.ndarray | None = None,
        pair_weights: np.ndarray | None = None,
    ) -> Communities:
        """Maximize the modularity at `resolution`, in at most `passes` iterations.

        The search starts from the membership `initial`, or from singletons. `pair_weights` replaces
        `weights` for this search. A node without edges of nonzero weight is a community of its own.
        """
        weights = (
            self.weights if pair_weights is None else np.ascontiguousarray(pair_weights, float)
        )
        communities = self._maximize_modularity(weights, seed, resolution, passes, initial)
        return self._split_communities(communities, weights, seed, resolution, passes)

    def _split_communities(
        self,
        communities: Communities,
        weights: np.ndarray,
        seed: int,
        resolution: float,
        passes: int,
    ) -> Communities:
        """Return the final partition from that of maximal modularity. A subclass may split it."""
        return communities

    def _maximize_modularity(
        self,
        weights: np.ndarray,
        seed: int,
        resolution: float,
        passes: int,
        initial: np.ndarray | None = None,
    ) -> Communities:
        membership = np.arange(self.node_count) if initial is None else renumber_by_size(initial)
        if weights.shape != self.weights.shape or len(membership) != self.node_count:
            raise ValueError(
                f"Expected {len(self.weights)} pair_weights and {self.node_count} initial labels, "
                f"got {len(weights)} and {len(membership)}."
            )
        try:
            levels = self._free_levels.pop()
        except IndexError:
            levels = tuple(Level.allocate(self.node_count, len(self._indices)) for _ in range(3))
        fill_level(self._indptr, self._indices, self._entry_pairs, weights, levels[0])
        positive, negative = levels[0].strengths.sum(axis=1).tolist()
        if positive + negative == 0:
            return Communities(np.arange(self.node_count), 0.0)
        null_factors = resolution / positive if positive else 0.0, 1 / negative if negative else 0.0
        workspace, membership = Workspace.allocate(self.node_count), membership.astype(np.uint32)
        modularity = -np.inf
        for key in np.random.SeedSequence(seed).generate_state(passes, np.uint64):
            cost = run_pass(levels, workspace, null_factors, key, membership)
            previous, modularity = modularity, (positive - negative - cost) / (positive + negative)
            if modularity - previous < MIN_MODULARITY_GAIN:
                break
        self._free_levels.append(levels)
        return Communities(renumber_by_size(membership), modularity)

    def find_best_partition(
        self, seed: int, resolution: float = 1, n_jobs: int | None = 1
    ) -> Communities:
        """Return the best of several searches. A larger graph gets fewer, and then fewer passes."""
        pass_count = max(PASS_PAIR_BUDGET // max(len(self.weights), 1), MIN_PASSES)
        restart_count = min(max(pass_count // MAX_PASSES, 1), MAX_RESTARTS)
        passes = min(pass_count, MAX_PASSES)
        seeds = np.random.SeedSequence(seed).generate_state(restart_count).tolist()
        with WorkerPool(n_jobs) as pool:
            results = pool.run(
                lambda seed: self._maximize_modularity(self.weights, seed, resolution, passes),
                seeds,
            )
        best = max(results, key=lambda communities: round(communities.modularity, 12))
        return self._split_communities(best, self.weights, seed, resolution, passes)


def normalize_weights(weights: np.ndarray) -> np.ndarray:
    """Return `weights` over their largest magnitude, rounded to 24 bits to be unit-invariant."""
    max_weight = np.abs(weights).max(initial=0)
    if max_weight == 0:
        return weights
    mantissas, exponents = np.frexp(weights / max_weight)
    return np.ldexp(mantissas.astype(np.float32).astype(float), exponents)


def renumber_by_size(groups: np.ndarray) -> np.ndarray:
    """Return `groups` relabeled from 0, by decreasing size."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    new_labels = np.empty(len(sizes), np.int64)
    new_labels[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes))
    return new_labels[codes]
