from itertools import combinations

import networkx as nx
import numpy as np
from helpers import make_graph
from numpy.testing import assert_allclose

from graphmill.core.threads import WorkerPool
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.features import OVERLAP_FEATURE_COUNT, PairFeatures


def test_overlap_features_match_definitions():
    graph = nx.powerlaw_cluster_graph(40, 3, 0.7, seed=0)
    pairs = np.array(list(nx.non_edges(graph)))

    def count_open_wedges(node):
        return sum(not graph.has_edge(*pair) for pair in combinations(graph[node], 2))

    def compute_overlaps(first, second):
        common_neighbors = nx.common_neighbors(graph, first, second)
        return [
            np.log1p(len(common_neighbors)),
            len(common_neighbors) / (min(graph.degree[first], graph.degree[second]) + 1),
            len(common_neighbors) / (len({*graph[first], *graph[second]}) + 1),
            sum(1 / graph.degree[node] for node in common_neighbors),
            sum(1 / count_open_wedges(node) for node in common_neighbors),
        ]

    with WorkerPool(1) as workers:
        features = PairFeatures(EdgeSet.from_graph(make_graph(list(graph.edges))), None, workers)
        actual = features.apply(lambda table: table[:OVERLAP_FEATURE_COUNT], pairs, workers)
    assert_allclose(actual.T, [compute_overlaps(*pair) for pair in pairs], rtol=1e-5)
