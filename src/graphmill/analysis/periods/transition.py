"""The node pairs of two consecutive periods, as the units of the tests for changes.

The repeated edges of a pair come in bursts, so a pair counts once. Its outcome is the fraction of
its weight that falls into the later period. If nothing changed, that fraction has the same mean for
all pairs, whatever the sizes of the periods, and at most the variance of a Bernoulli variable.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import median_abs_deviation

from graphmill.analysis.periods.snapshots import PairWeights, Snapshot, assign_folds, hash_pairs
from graphmill.analysis.periods.tracking import NO_COMMUNITY
from graphmill.data.correlations import is_declared_correlation
from graphmill.data.graph import Graph
from graphmill.data.keys import decode_pairs

# Periods this dense, with weights of at most 1, are correlation matrices even if undeclared.
MIN_CORRELATION_DENSITY, NOISE_DEVIATIONS = 0.8, 2.5


@dataclass
class PeriodState:
    """One of the two periods.

    `community` and `pagerank` are indexed by node id, with `NO_COMMUNITY` and 0 for absent nodes.
    `pair_weights` is (pairs,). `held_out_labels` is (2, pairs): the communities of each pair's
    endpoints, from the fit that did not see the pair.
    """

    snapshot: Snapshot
    community: np.ndarray
    pagerank: np.ndarray
    pair_weights: np.ndarray
    held_out_labels: np.ndarray


@dataclass
class Transition:
    """The pairs that have a positive edge in either period. `endpoints` is (2, pairs).

    `fractions` is (scalings, pairs): each pair's outcome, on the weights as they are and then with
    each period in its own unit. `arc_fractions` is the same for the ordered pairs of a directed
    graph, and `arc_targets` is (1, arcs). In an undirected graph they are `fractions` and
    `endpoints`.
    """

    before: PeriodState
    after: PeriodState
    endpoints: np.ndarray
    fractions: np.ndarray
    arc_targets: np.ndarray
    arc_fractions: np.ndarray

    @classmethod
    def from_snapshots(cls, graph: Graph, before: Snapshot, after: Snapshot, seed: int) -> Self:
        keys, weights = _join_pairs(before.pairs, after.pairs)
        endpoints = np.array(decode_pairs(keys))
        # The order within a pair must be unrelated to the node ids, which may follow communities.
        is_swapped = (
            hash_pairs(keys, seed) >> 63 if graph.sides is None else graph.sides[endpoints[0]]
        )
        endpoints = np.where(is_swapped, endpoints[::-1], endpoints)
        folds, states = assign_folds(keys, seed), []
        for snapshot, pair_weights in zip((before, after), weights, strict=True):
            indices = np.full(len(graph.names), -1)  # -1 selects the padding below
            indices[snapshot.nodes] = np.arange(len(snapshot.nodes))
            labels = np.pad(
                snapshot.fold_membership, ((0, 0), (0, 1)), constant_values=NO_COMMUNITY
            )
            community = np.append(snapshot.membership, NO_COMMUNITY)[indices]
            pagerank = np.append(snapshot.pagerank, 0)[indices]
            held_out_labels = labels[folds, indices[endpoints]]
            states.append(PeriodState(snapshot, community, pagerank, pair_weights, held_out_labels))
        is_dense = min(before.density, after.density) >= MIN_CORRELATION_DENSITY
        is_correlation = is_declared_correlation(graph) or (
            is_dense and weights.max(initial=0) <= 1
        )
        fractions = arc_fractions = _compute_fractions(weights, is_correlation)
        arc_targets = endpoints
        if before.arcs is not None and after.arcs is not None:
            keys, weights = _join_pairs(before.arcs, after.arcs)
            arc_targets = decode_pairs(keys)[1][None]
            arc_fractions = _compute_fractions(weights, is_correlation)
        return cls(states[0], states[1], endpoints, fractions, arc_targets, arc_fractions)

    @property
    def community_count(self) -> int:
        """One more than the largest community number in either period."""
        return 1 + max(int(state.snapshot.membership.max()) for state in (self.before, self.after))

    def reverse(self) -> Transition:
        """Return the transition backwards in time, in which a split is a merge."""
        return Transition(
            self.after,
            self.before,
            self.endpoints,
            1 - self.fractions,
            self.arc_targets,
            1 - self.arc_fractions,
        )


def _join_pairs(before: PairWeights, after: PairWeights) -> tuple[np.ndarray, np.ndarray]:
    """Return the union of the keys, and their (2, keys) weights in the two periods."""
    keys, inverse = np.unique(np.append(before.keys, after.keys), return_inverse=True)
    weights = np.zeros((2, len(keys)))
    weights[0, inverse[: len(before.keys)]] = before.weights
    weights[1, inverse[len(before.keys) :]] = after.weights
    return keys, weights


def _compute_fractions(weights: np.ndarray, is_correlation: bool) -> np.ndarray:
    """Return (scalings, pairs): the second period's fraction of the (2, pairs) `weights`.

    The second scaling divides each period's weights by their geometric mean. A change must be
    significant under both, so a change of unit or an inflation of all weights is none.

    The sampling errors of correlations are shared by whole blocks of pairs. So if `is_correlation`,
    a difference of at most `NOISE_DEVIATIONS` robust standard deviations counts as none.
    """
    log_means = [np.log(row[row > 0]).mean() if row.any() else 0.0 for row in weights]
    factors = np.unique([1, np.exp(log_means[1] - log_means[0])])
    fractions = weights[1] / (factors[:, None] * weights[0] + weights[1])
    if is_correlation and (is_persistent := weights.all(axis=0)).any():
        # A correlation that was cut may have been as high as the lowest that was kept.
        (differences,) = np.diff(weights.clip(weights[weights > 0].min()), axis=0)
        std = median_abs_deviation(differences[is_persistent], scale="normal")
        fractions[:, np.abs(differences) <= NOISE_DEVIATIONS * std] = 0.5
    return fractions
