import networkx as nx
import numpy as np
import pytest
from helpers import load_bundled, make_graph, make_planted_partition
from numpy.testing import assert_allclose
from scipy import sparse

from graphmill.methods.link_prediction import candidates
from graphmill.methods.link_prediction.adapters import BlockScorer, VectorScorer
from graphmill.methods.link_prediction.classic import (
    AdamicAdar,
    CommonNeighbors,
    DegreeProduct,
    ResourceAllocation,
)


def count_common_neighbors(graph, pairs):
    return [(u, v, len(nx.common_neighbors(graph, u, v))) for u, v in pairs]


@pytest.mark.parametrize(
    ("Scorer", "reference"),
    [
        (CommonNeighbors, count_common_neighbors),
        (AdamicAdar, nx.adamic_adar_index),
        (ResourceAllocation, nx.resource_allocation_index),
        (DegreeProduct, nx.preferential_attachment),
    ],
)
def test_scores_match_networkx(Scorer, reference):
    graph = nx.Graph(load_bundled("football").to_networkx())
    pairs = list(nx.non_edges(graph))
    expected = [score for _, _, score in reference(graph, pairs)]
    assert_allclose(Scorer().fit(graph).score_pairs(pairs), expected, rtol=1e-6)


def create_bipartite_graph(users, items, density, seed=0):
    block = np.random.default_rng(seed).random((users, items)) < density
    graph = make_graph(np.argwhere(block) + np.array([0, users]), node_count=users + items)
    graph.sides = np.repeat([0, 1], [users, items]).astype(np.int8)
    return graph, block.astype(float)


def test_common_neighbors_counts_three_hop_paths_in_bipartite_graph():
    graph, B = create_bipartite_graph(450, 300, 0.03)
    predictions = CommonNeighbors().fit(graph).missing(50)
    paths = np.where(B > 0, 0, B @ B.T @ B)
    assert predictions.score.tolist() == np.sort(paths.ravel())[:-51:-1].tolist()
    users, items = predictions.source.astype(int), predictions.target.astype(int) - 450
    assert predictions.score.tolist() == paths[users, items].tolist()
    exact = predictions[~predictions.reason.str.startswith("at least")]
    assert exact.reason.str.split().str[0].astype(int).tolist() == exact.score.tolist() != []


def find_top_scores_by_brute_force(scores, A, count):
    return np.sort(scores[np.triu(A == 0, 1)])[: -count - 1 : -1]


def test_missing_matches_brute_force_with_fewer_candidates():
    A = (make_planted_partition(900, 5000, [1] * 20, 0.8)[0].toarray() > 0) * (1 - np.eye(900))
    degrees, vectors = A.sum(axis=1), np.random.default_rng(0).normal(size=(900, 5))
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for model, scores in [
        (AdamicAdar(), A / np.log(np.maximum(degrees, 2)) @ A),
        (DegreeProduct(), np.outer(degrees, degrees)),
        (VectorScorer().set_vectors(vectors), unit_vectors @ unit_vectors.T),
    ]:
        assert_allclose(
            model.fit(A).missing(100).score, find_top_scores_by_brute_force(scores, A, 100), 1e-5
        )
        assert len(model.rank_candidates().pairs) < 900 * 899 / 4


@pytest.mark.slow
def test_candidates_stay_bounded_near_hub_and_include_best_pair():
    A = sparse.lil_array((20_000, 20_000))
    A[0, 1:] = 1
    A[5, 7:10] = A[6, 7:10] = 1
    model = ResourceAllocation().fit(A + A.T)
    assert model.missing(1).values.tolist()[0][:2] == [5, 6]
    assert len(model.rank_candidates().pairs) < 1.1 * candidates.MAX_CANDIDATES


def test_block_scores_sum_to_block_edge_counts():
    A, classes = make_planted_partition(60, 300, [1, 1, 1], 0.7)
    A = (A.toarray() > 0) * (1 - np.eye(60))
    expected = (
        BlockScorer().set_blocks(classes).fit(A).score_pairs(np.argwhere(A >= 0)).reshape(60, 60)
    )
    membership = np.eye(3)[classes]
    assert_allclose(membership.T @ expected @ membership, membership.T @ A @ membership)
    assert_allclose(expected.sum(axis=1), A.sum(axis=1))
