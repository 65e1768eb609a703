import numpy as np
import pytest
from helpers import load_bundled
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from graphmill import RESCAL, Triples
from graphmill.core.threads import WorkerPool
from graphmill.data.triples import TEST, is_in_triples
from graphmill.estimators.knowledge import ComplEx
from graphmill.methods.knowledge_graph.roles import RoleStatistics
from graphmill.methods.knowledge_graph.triple_search import SearchScope, TripleSearch

NATIONS = load_bundled("nations")


def search_triples(triples, scorer, threads=1, **options):
    with WorkerPool(threads) as workers:
        return TripleSearch(RoleStatistics(triples), scorer, workers).find_top_triples(
            SearchScope(options.pop("count"), **options)
        )


def make_author_graph():
    """Return authors, each with one name and one town, and papers. Some triples are missing."""
    triple_rows = [[f"person{i}", "name", f'"Name {i}"'] for i in range(1, 40)]
    triple_rows += [[f"person{i}", "lives in", f"town{i % 4}"] for i in range(1, 40)]
    triple_rows += [
        [f"person{i}", "wrote", f"paper{(i + j) % 30}"] for i in range(40) for j in range(i % 3 + 1)
    ]
    triple_rows += [[f"paper{i}", "about", f"topic{i % 5}"] for i in range(30)]
    triple_rows += [["stranger", "wrote", "paper0"]]
    triples = Triples.from_data(triple_rows)
    triples.part[-1] = TEST
    return triples


def test_missing_counts_follow_robbins_formula():
    sizes = [1, 1, 1, 1, 2, 2, 3]
    triples = Triples.from_data(
        [[head, 0, 10 + j] for head, k in enumerate(sizes) for j in range(k)]
    )
    # 7, 3, 1 and 0 heads have at least 1, 2, 3 and 4 tails.
    expected = [2 * 4 / 8] * 4 + [3 * 2 / 4] * 2 + [4 * 1 / 2] + [0] * 6
    assert_allclose(RoleStatistics(triples).get_missing_counts(0), expected)


@pytest.mark.parametrize("seed", range(3))
def test_search_returns_only_plausible_triples(seed):
    triples = make_author_graph()
    table = np.random.default_rng(seed).normal(
        size=(len(triples.entities), 8, len(triples.entities))
    )
    table[:, :, triples.entities.get_ids(["stranger", '"Name 1"'])] += 5
    new_triples = search_triples(triples, lambda heads, roles: table[heads, roles], count=10_000)
    heads, relations, tails = new_triples.ids.T
    rows = zip(
        triples.entities[heads], triples.relations[relations], triples.entities[tails], strict=True
    )
    type_signatures = {
        (head.rstrip("0123456789"), relation, tail.rstrip("0123456789"))
        for head, relation, tail in rows
    }
    assert type_signatures == {("person", "wrote", "paper"), ("person", "lives in", "town")}
    assert set(triples.entities[heads[relations == 1]]) == {"person0"}
    assert not is_in_triples(new_triples.ids, triples.ids).any()


def test_search_matches_brute_force_and_is_scale_invariant():
    triples = Triples.from_data(NATIONS.train[:200])
    roles, train = RoleStatistics(triples), triples.ids
    table = np.random.default_rng(0).normal(size=(14, 110, 14))
    is_known = np.zeros(table.shape, bool)
    is_known[tuple(train.T)] = is_known[train[:, 2], train[:, 1] + 55, train[:, 0]] = True
    table += 2 * is_known
    mean_margin = (table - table.mean(axis=2, keepdims=True))[is_known].mean()
    is_masked = is_known | np.eye(14, dtype=bool)[:, None]
    probabilities = (
        softmax(np.where(is_masked, -1e9, table * np.log(14) / mean_margin), axis=2) * ~is_masked
    )
    expected = (
        probabilities
        * np.array([roles.get_missing_counts(role) for role in range(110)]).T[..., None]
    )
    means = np.sqrt(expected[:, :55] * expected[:, 55:].T)
    scores = means / (1 + means)

    shifts = np.random.default_rng(1).normal(size=(14, 110, 1))
    for score_table in (table, 1000 * (table + shifts)):
        new_triples = search_triples(
            triples, lambda heads, relations, t=score_table: t[heads, relations], count=100
        )
        assert_allclose(new_triples.scores, np.sort(scores.ravel())[::-1][:100], rtol=1e-6)
        assert_allclose(new_triples.scores, scores[tuple(new_triples.ids.T)], rtol=1e-6)
    for entity, relation, candidate_scores in (
        (3, None, [scores[3], scores[..., 3].T]),
        (None, 2, scores[:, 2]),
    ):
        new_triples = search_triples(
            triples, lambda h, r: table[h, r], count=5, entity=entity, relation=relation
        )
        assert_allclose(
            new_triples.scores, np.sort(np.ravel(candidate_scores))[::-1][:5], rtol=1e-6
        )


def test_missing_recovers_held_out_triples():
    umls = load_bundled("umls")
    new_triples = ComplEx(dim=64, epochs=10, n_jobs=1).fit(umls.train).missing(100)
    hits = is_in_triples(umls.resolve_ids(new_triples[["head", "relation", "tail"]]), umls.ids)
    assert hits.sum() >= 90
    assert new_triples.score.is_monotonic_decreasing


def test_bounded_search_reports_fraction_and_ignores_thread_count():
    umls = load_bundled("umls")
    scorer = RESCAL(rank=10, max_iter=3).fit(umls).make_scorer()
    options = {"count": 10, "per_entity": 1, "budget": 135 * 1000}
    serial, parallel = (search_triples(umls, scorer, threads, **options) for threads in (1, 3))
    assert_array_equal(serial.ids, parallel.ids)
    assert_array_equal(serial.scores, parallel.scores)
    assert 0.04 < serial.searched_fraction < 0.08
    assert len(np.unique(serial.ids[:, ::2])) > 120


@pytest.mark.parametrize(
    "triple_rows", [[[0, 0, 0]], [[0, 0, 1]], [[h, 0, t] for h in range(4) for t in range(4)]]
)
def test_missing_is_empty_without_plausible_triples(triple_rows):
    assert RESCAL(rank=2).fit(triple_rows).missing().empty
