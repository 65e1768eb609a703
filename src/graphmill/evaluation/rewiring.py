"""The degree-matched baseline of a list of predicted links or triples.

If edges depend on degrees alone, then given the training edges, all sets of held-out edges with the
same degrees are equally likely. Double edge swaps sample those sets. A list that only follows the
degrees contains as many rewired edges as true ones.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# The number of swap rounds is this budget over the number of edges. Too few are conservative.
EDGE_BUDGET, MIN_ROUNDS, MAX_ROUNDS = 300_000, 12, 120


@dataclass
class Rewiring:
    """An edge is a row (source, group, target), and swaps targets only within its group.

    `get_keys` maps rows to integers that identify them, and `is_allowed` marks the rows that could
    be held-out edges. If `is_symmetric`, source and target are interchangeable.
    """

    get_keys: Callable[[np.ndarray], np.ndarray]
    is_allowed: Callable[[np.ndarray], np.ndarray]
    is_symmetric: bool = False

    def compute_expected_hits(self, edges: np.ndarray, predicted_keys: np.ndarray) -> np.ndarray:
        """Return, for each of `edges`, the fraction of the rewired edges at its endpoints that are
        among `predicted_keys`. The sum is the expected number of hits.
        """
        rng, rewired = np.random.default_rng(0), np.array(edges, np.int64)
        round_count = int(np.clip(EDGE_BUDGET // len(edges), MIN_ROUNDS, MAX_ROUNDS))
        burn_in, node_count = round_count // 2, int(edges[:, ::2].max()) + 1
        hits_by_node = np.zeros(node_count)
        for round_index in range(round_count):
            self._swap_targets(rewired, rng)
            if round_index >= burn_in:
                is_hit = np.isin(self.get_keys(rewired), predicted_keys)
                hits_by_node += np.bincount(rewired[is_hit, ::2].ravel(), minlength=node_count)
        sample_counts = np.bincount(edges[:, ::2].ravel()) * (round_count - burn_in)
        return (hits_by_node / np.maximum(sample_counts, 1))[edges[:, ::2]].mean(axis=1)

    def _swap_targets(self, edges: np.ndarray, rng: np.random.Generator) -> None:
        """Pair the edges at random, and swap in place where both results are allowed and new."""
        if self.is_symmetric:
            edges[:, ::2] = rng.permuted(edges[:, ::2], axis=1)
        order = rng.permutation(len(edges))
        # An odd offset lets a group of two pair up wherever it starts.
        order = order[np.argsort(edges[order, 1], kind="stable")][rng.integers(2) :]
        pairs = order[: len(order) // 2 * 2].reshape(-1, 2)
        pairs = pairs[edges[pairs[:, 0], 1] == edges[pairs[:, 1], 1]]
        proposals = edges[pairs.ravel()]
        proposals[:, 2] = edges[pairs[:, ::-1].ravel(), 2]
        keys = np.append(self.get_keys(proposals), self.get_keys(edges))
        _, key_index, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_valid = (counts[key_index[: len(proposals)]] == 1) & self.is_allowed(proposals)
        is_accepted = is_valid.reshape(-1, 2).all(axis=1).repeat(2)
        edges[pairs.ravel()[is_accepted]] = proposals[is_accepted]
