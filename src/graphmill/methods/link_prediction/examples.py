"""Training examples for `LinkPredictor`: held-out edges as positives, non-edges as negatives.

Features are computed on the graph without the held-out edges, as they are for a missing edge.
Non-edges are sampled uniformly, by degree, and from the candidates that compete for the top ranks.
Each pair's sampling rate is known, so the true odds can be restored (case-control sampling).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.graph import Graph
from graphmill.data.keys import find_keys
from graphmill.kernels.logistic_loss import TrainingExamples
from graphmill.methods.link_prediction.candidates import CandidatePairs
from graphmill.methods.link_prediction.edge_set import EdgeSet, mask_latest_edges
from graphmill.methods.link_prediction.features import PairFeatures

FOLD_COUNT = 10
TARGET_POSITIVES, MAX_POSITIVES = 10_000, 30_000
MAX_PERIODS = 4
# A tenth of all edges are assumed missing, and a fold holds out a tenth of the other nine tenths.
HELD_OUT_PER_MISSING = 0.9
# A candidate sampled in every fold would be memorized as a negative.
MAX_CANDIDATE_RATE = 1 / FOLD_COUNT
# Negatives sampled per positive.
UNIFORM_NEGATIVES, DEGREE_NEGATIVES, CANDIDATE_NEGATIVES = 1, 1, 2


class EdgeFold(NamedTuple):
    """`is_held_out` masks the edges of `full` that are not in `train`."""

    full: EdgeSet
    is_held_out: np.ndarray
    train: EdgeSet


def generate_random_folds(edge_set: EdgeSet, rng: np.random.Generator) -> Iterator[EdgeFold]:
    """Yield folds that hold out disjoint tenths, until they have `TARGET_POSITIVES` edges."""
    fold_ids = rng.permutation(len(edge_set.keys)) % FOLD_COUNT
    required_folds = math.ceil(TARGET_POSITIVES * FOLD_COUNT / len(fold_ids))
    for fold in range(min(required_folds, FOLD_COUNT, len(fold_ids))):
        yield EdgeFold(edge_set, fold_ids == fold, edge_set.select_edges(fold_ids != fold))


def generate_temporal_folds(edge_set: EdgeSet, graph: Graph) -> Iterator[EdgeFold]:
    """Yield up to `MAX_PERIODS` folds, each holding out the latest tenth of the remaining edges."""
    positive_count = 0
    for _ in range(MAX_PERIODS):
        is_held_out = mask_latest_edges(edge_set, 1 / FOLD_COUNT)
        assert edge_set.times is not None and graph.times is not None
        # Later parallel edges must not add to the weight of a training edge.
        earlier_edges = edge_set.replace_edges(
            graph, graph.times < edge_set.times[is_held_out].min()
        )
        yield EdgeFold(edge_set, is_held_out, earlier_edges)
        positive_count += int(is_held_out.sum())
        if positive_count >= TARGET_POSITIVES or np.ptp(edge_set.times[~is_held_out]) == 0:
            return
        edge_set = earlier_edges


def sample_examples(
    fold: EdgeFold, features: PairFeatures, rng: np.random.Generator, workers: WorkerPool
) -> tuple[TrainingExamples, np.ndarray]:
    """Return the examples of `fold` and their pair keys. `features` are those of `fold.train`."""
    full, is_held_out = fold.full, fold.is_held_out
    positives = full.decode_keys(rng.permutation(full.keys[is_held_out])[:MAX_POSITIVES])
    positive_count = len(positives)
    sampler = PairSampler(
        full, features.edge_set.degrees, features.get_candidates(workers), positive_count
    )
    pairs = np.concatenate([positives, sampler.sample_non_edges(rng)])
    ratios = (
        HELD_OUT_PER_MISSING * positive_count / is_held_out.sum() / sampler.compute_rates(pairs)
    )
    table = features.apply(lambda table: table, pairs, workers)
    return TrainingExamples(
        table, np.arange(len(pairs)) < positive_count, ratios
    ), full.encode_pairs(pairs)


class PairSampler:
    """Samples non-edges of `edge_set` for `positive_count` positives, at known rates."""

    def __init__(
        self,
        edge_set: EdgeSet,
        degrees: np.ndarray,
        candidates: CandidatePairs,
        positive_count: int,
        max_rate: float = MAX_CANDIDATE_RATE,
    ) -> None:
        self._edge_set, self._candidate_keys = edge_set, candidates.keys
        self._distributions = [
            (np.ones(edge_set.node_count), UNIFORM_NEGATIVES * positive_count),
            (degrees + 0.5, DEGREE_NEGATIVES * positive_count),
        ]
        rates = (
            CANDIDATE_NEGATIVES
            * positive_count
            * candidates.scores
            / (candidates.scores.sum() or 1)
        )
        self._candidate_rates = np.minimum(rates, max_rate)

    def sample_non_edges(self, rng: np.random.Generator) -> np.ndarray:
        edge_set = self._edge_set
        samples = [
            edge_set.sample_pairs(node_weights, count, rng)
            for node_weights, count in self._distributions
        ]
        is_sampled = rng.random(len(self._candidate_rates)) < self._candidate_rates
        pairs = np.concatenate([*samples, edge_set.decode_keys(self._candidate_keys[is_sampled])])
        return pairs[edge_set.is_non_edge(pairs)]

    def compute_rates(self, pairs: np.ndarray) -> np.ndarray:
        """Return the expected count of each of `pairs` in one call of `sample_non_edges`."""
        positions = find_keys(self._candidate_keys, self._edge_set.encode_pairs(pairs))
        # Position −1, of a pair that is not a candidate, selects the appended zero.
        rates = np.append(self._candidate_rates, 0)[positions]
        for node_weights, count in self._distributions:
            rates += count * self._edge_set.compute_sampling_probability(node_weights, pairs)
        return rates
