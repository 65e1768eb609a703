"""Base learners on the labels of a node's neighborhood.

A node's label returns to it along any walk of two steps, which would be target leakage. So the
training nodes are split into folds, and each fold's features are computed without its labels.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from graphmill.methods.stacking.forest import predict_extra_trees
from graphmill.methods.stacking.graph_features import GraphFeatures
from graphmill.methods.stacking.ridge import TrainingSet

# Each fold's label features are computed with its own labels held out.
FOLD_COUNT = 10
MAX_TRAINING_ROWS = 20_000
# The weight of the overall mean in a mean over labeled neighbors, as a fraction of all neighbors.
PRIOR_MEAN_WEIGHT = 0.01
MAX_EDGES_PER_NODE = 4
MESSAGE_TREE_COUNT, MESSAGE_MIN_SAMPLES_LEAF = 12, 20


def iter_folds(train: TrainingSet, seed: int) -> Iterator[tuple[TrainingSet, TrainingSet]]:
    """Yield each fold of a sample of `train`, paired with all the other training nodes."""
    sample = np.random.default_rng(seed).permutation(len(train.nodes))[:MAX_TRAINING_ROWS]
    for rows in np.array_split(sample, min(FOLD_COUNT, len(sample))):
        yield train.select_rows(rows), train.drop_rows(rows)


def predict_from_neighborhood(
    graph_features: GraphFeatures, seed: int, train: TrainingSet, query_nodes: np.ndarray
) -> np.ndarray:
    """Predict `query_nodes` by extra trees on features, degrees and labels within two hops."""

    def build_features(nodes: np.ndarray, visible: TrainingSet) -> np.ndarray:
        sums = _sum_neighbor_targets(graph_features.adjacency, visible)
        one_hop = sums / np.maximum(graph_features.strength, 1e-30)
        two_hops = graph_features.transition[nodes] @ one_hop
        mean = visible.targets.mean(axis=0)
        means = [
            _compute_smoothed_means(one_hop[nodes], mean),
            _compute_smoothed_means(two_hops, mean),
        ]
        return np.hstack(
            [graph_features.neighborhood_features[nodes], sums[nodes, :-1], *means],
            dtype=np.float32,
        )

    rows, targets = [], []
    for fold, other_folds in iter_folds(train, seed):
        rows.append(build_features(fold.nodes, other_folds))
        targets.append(fold.targets)
    return predict_extra_trees(
        np.vstack(rows), np.vstack(targets), build_features(query_nodes, train), seed
    )


def predict_neighbor_messages(
    graph_features: GraphFeatures, seed: int, train: TrainingSet
) -> np.ndarray:
    """Return each node's prediction of a random neighbor's target, of shape (nodes, columns).

    The inputs are the node's features, its label and the labels of its other neighbors. So the
    trees can learn that a node has a fixed number of neighbors in a class, and that all are
    labeled.
    """

    def build_features(nodes: np.ndarray, visible: TrainingSet) -> np.ndarray:
        node_targets = np.zeros(
            (len(graph_features.node_features), visible.targets.shape[1]), np.float32
        )
        node_targets[visible.nodes] = visible.targets
        sums = _sum_neighbor_targets(graph_features.adjacency, visible)[nodes]
        unlabeled_weight = graph_features.strength[nodes] - sums[:, -1:]
        columns = [
            graph_features.node_features[nodes],
            node_targets[nodes],
            sums[:, :-1],
            unlabeled_weight,
        ]
        return np.hstack(columns, dtype=np.float32)

    rng, adjacency = np.random.default_rng(seed), graph_features.adjacency
    degrees = np.diff(adjacency.indptr)
    edges_per_node = int(np.clip(MAX_TRAINING_ROWS // len(train.nodes), 1, MAX_EDGES_PER_NODE))
    rows, targets = [], []
    for fold, other_folds in iter_folds(train, seed):
        samples = fold.select_rows(np.repeat(np.flatnonzero(degrees[fold.nodes]), edges_per_node))
        edges = adjacency.indptr[samples.nodes] + rng.integers(degrees[samples.nodes])
        rows.append(build_features(adjacency.indices[edges], other_folds))
        targets.append(samples.targets)
    if not sum(map(len, rows)):
        return np.tile(train.targets.mean(axis=0), (len(degrees), 1))
    query_features = build_features(np.arange(len(degrees)), train)
    return predict_extra_trees(
        np.vstack(rows),
        np.vstack(targets),
        query_features,
        seed,
        MESSAGE_MIN_SAMPLES_LEAF,
        MESSAGE_TREE_COUNT,
    )


def _sum_neighbor_targets(adjacency: sparse.csr_array, visible: TrainingSet) -> np.ndarray:
    """Return the weighted target sums over each node's `visible` neighbors, then their weight."""
    weighted_targets = np.column_stack([visible.targets, np.ones(len(visible.nodes))])
    return (adjacency[visible.nodes].T @ weighted_targets).astype(np.float32)


def _compute_smoothed_means(sums: np.ndarray, overall_mean: np.ndarray) -> np.ndarray:
    return (sums[:, :-1] + PRIOR_MEAN_WEIGHT * overall_mean) / (sums[:, -1:] + PRIOR_MEAN_WEIGHT)
