"""Calibration of probabilities and intervals, measured on synthetic data."""

import numpy as np

from graphmill import Graph, LinkPredictor, NodeRegressor
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.tasks.links.fitting import build_training_graph
from graphmill.tasks.links.split import create_link_splits
from simulation.graphs import get_planted_groups, sample_planted

NODE_COUNT = 200
SCORE_BIN_EDGES = (0.01, 0.1, 0.3, 0.6)


def measure_class_probabilities(
    estimator: type, label_count: int, positive_rate: float | None, seed: int
) -> tuple[float, float, float]:
    """Return the mean top probability, the accuracy and the majority's, on unlabelled nodes.

    Labels are random with `positive_rate`, or follow the planted groups if that is None.
    """
    rng = np.random.default_rng([seed, label_count])
    graph, classes = sample_planted(rng, NODE_COUNT), get_planted_groups(NODE_COUNT) % 2
    if positive_rate is not None:
        classes = (np.arange(NODE_COUNT) < positive_rate * NODE_COUNT).astype(int)
        classes = rng.permutation(classes)
    order = rng.permutation(NODE_COUNT)
    while np.ptp(classes[order[:label_count]]) == 0:  # one class would give a ranking
        order = rng.permutation(NODE_COUNT)
    train, test = np.split(order, [label_count])
    model = estimator(graph.adjacency(), n_jobs=1).fit(train, classes[train])
    return (
        model.predict_proba(test).max(axis=1).mean(),
        np.mean(model.predict(test) == classes[test]),
        np.mean(classes[test] == np.bincount(classes).argmax()),
    )


def measure_interval_coverage(seed: int) -> tuple[np.ndarray, float]:
    """Return the 90% intervals' coverage in each decile of the predictions, and their lowest bound.

    The values are log-normal.
    """
    rng, node_count = np.random.default_rng(seed), 1000
    graph, feature = sample_planted(rng, node_count), rng.normal(size=node_count)
    log_means = 0.5 * get_planted_groups(node_count) + 0.8 * feature
    values = rng.lognormal(log_means, 0.5)
    train, test = np.split(rng.permutation(node_count), [300])
    model = NodeRegressor(graph.adjacency(), features=feature, n_jobs=1).fit(train, values[train])
    test = test[np.argsort(model.predict(test))]
    low, high = model.predict_interval(test).T
    is_covered = (low <= values[test]) & (values[test] <= high)
    return is_covered.reshape(10, -1).mean(axis=1), low.min()


def measure_link_scores(graph: Graph, seed: int) -> np.ndarray:
    """Hold out 10% of the edges, and return a (3, bins) array over the bins of link scores.

    Its rows are the pair count, the sum of the scores, and the count of held-out edges.
    """
    edge_set = EdgeSet.from_graph(graph)
    (split,) = create_link_splits(edge_set, held_out=0.1, repeats=1, latest=False, seed=seed)
    pairs, scores = (
        LinkPredictor(n_jobs=1).fit(build_training_graph(graph, edge_set, split)).rank_candidates()
    )
    bins, is_held_out = (
        np.digitize(scores, SCORE_BIN_EDGES),
        np.isin(edge_set.encode_pairs(pairs), split.test),
    )
    bin_count = len(SCORE_BIN_EDGES) + 1
    return np.array(
        [np.bincount(bins, column, bin_count) for column in (None, scores, is_held_out)]
    )
