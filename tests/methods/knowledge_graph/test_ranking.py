from dataclasses import replace

import numpy as np
import pytest
from helpers import load_bundled
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from graphmill import RESCAL, InputError, TransE, Triples, load_model
from graphmill.core.threads import WorkerPool
from graphmill.data.triples import find_unique_rows
from graphmill.evaluation.ranking import Ranker, compute_random_rank_metrics, compute_rank_metrics
from graphmill.tasks.ranking.metrics import classify_relations, count_split_triples

NATIONS = load_bundled("nations")


def rank_brute_force(scores, triples):
    """Return ranks as (raw or filtered, tail or head, triple), from `scores[side][h, r, t]`."""
    known, ranks = set(map(tuple, triples.known.tolist())), np.zeros((2, 2, len(triples.test)))
    for i, (h, r, t) in enumerate(triples.test.tolist()):
        for side in (0, 1):
            candidates = [(e, r, t) if side else (h, r, e) for e in range(len(triples.entities))]
            for filtered in (0, 1):
                remaining = [
                    f for f in candidates if f == (h, r, t) or not (filtered and f in known)
                ]
                ranks[filtered, side, i] = rankdata([-scores[side][f] for f in remaining])[
                    remaining.index((h, r, t))
                ]
    return ranks


def rank_test_triples(scorer):
    with WorkerPool(2) as workers:
        return Ranker(NATIONS, NATIONS.test).rank(scorer, workers)


def test_ranks_with_many_ties_equal_brute_force():
    table = np.random.default_rng(0).integers(4, size=(14, 110, 14)).astype(float)
    ranks = rank_test_triples(lambda heads, relations: table[heads, relations])
    expected = rank_brute_force([table[:, :55], table[:, 55:].T], NATIONS)
    assert_array_equal([ranks.raw, ranks.filtered], expected)


@pytest.mark.parametrize("settings", [{"norm": 1}, {"norm": 2}, {"loss": "softmax"}])
def test_transe_ranks_equal_brute_force(settings):
    model = TransE(dim=7, epochs=3, **settings).fit(NATIONS)
    E, norm = model.entity_embedding_, model.get_validated_params().norm
    forward, backward = (
        -np.linalg.norm(E[:, None, None] + translations[:, None] - E, norm, axis=-1)
        for translations in (model.relation_embedding_, model.reverse_embedding_)
    )
    ranks = model.rank_triples()
    assert_allclose([ranks.raw, ranks.filtered], rank_brute_force([forward, backward.T], NATIONS))


@pytest.mark.parametrize("normalize", [False, True])
def test_rescal_ranks_equal_brute_force(normalize):
    model = RESCAL(rank=6, reg=1, normalize_pairs=normalize).fit(NATIONS)
    A = model.entity_embedding_
    scores = np.einsum("ia,kab,jb->ikj", A, model.relation_embedding_, A)
    scores /= np.linalg.norm(scores, axis=1, keepdims=True) if normalize else 1
    ranks = model.rank_triples()
    assert_allclose([ranks.raw, ranks.filtered], rank_brute_force([scores, scores], NATIONS))


def test_constant_scores_get_mean_rank():
    assert (rank_test_triples(lambda heads, _: np.zeros((len(heads), 14))).raw == 7.5).all()


def test_random_rank_metrics_average_over_filtered_candidates():
    candidates = Ranker(NATIONS, NATIONS.test).count_candidates()
    constant = np.zeros((14, 55, 14))
    assert_array_equal(candidates, 2 * rank_brute_force([constant, constant], NATIONS)[1] - 1)
    metrics_by_query = [
        compute_rank_metrics(np.arange(1, count + 1)) for count in candidates.ravel()
    ]
    expected = {
        name: np.mean([metrics[name] for metrics in metrics_by_query])
        for name in metrics_by_query[0]
    }
    assert compute_random_rank_metrics(candidates) == pytest.approx(expected)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_ranker_raises_on_non_finite_scores(value):
    with pytest.raises(InputError, match="not finite"):
        rank_test_triples(lambda heads, _: np.tile([0.0] * 13 + [value], (len(heads), 1)))


def test_ranker_raises_on_too_few_score_columns():
    with pytest.raises(InputError, match=r"shape \(\d+, 3\).* 14 columns"):
        rank_test_triples(lambda heads, _: np.zeros((len(heads), 3)))


def test_find_unique_rows_returns_first_occurrences():
    ids = np.random.default_rng(0).integers(6, size=(400, 3))
    first = {(r, h, t): row for row, (h, r, t) in reversed(list(enumerate(ids.tolist())))}
    assert find_unique_rows(ids).tolist() == [first[key] for key in sorted(first)]


def test_metrics_categories_and_unseen_counts_match_reference():
    metrics = compute_rank_metrics(np.array([1, 2, 4, 20]))
    assert metrics == {"mean_rank": 6.75, "mrr": 0.45, "hits1": 25, "hits3": 50, "hits10": 75}
    triples = Triples.from_data(
        [[0, 0, 1], [0, 1, 1], [0, 1, 2], [1, 2, 0], [2, 2, 0], [0, 0, 1], [3, 0, 2]]
    )
    assert classify_relations(triples).tolist() == ["1-1", "1-n", "n-1"]
    triples.part[-2:] = 2
    assert count_split_triples(triples, 0, np.empty((0, 3), int))[3]["value"] == 1


@pytest.fixture(params=[TransE(dim=8, epochs=5), RESCAL(rank=5)], ids=["transe", "rescal"])
def model(request):
    labels = [
        "Twin" if name in ("uk", "usa") else f"Land of {name}" for name in NATIONS.entities.texts
    ]
    return request.param.fit(replace(NATIONS, entity_labels=labels))


def test_loaded_model_resolves_names_and_labels(model, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert loaded.predict_tails("land of CUBA", "embassy") == model.predict_tails("cuba", "embassy")
    head, relation, tail = NATIONS.test[0]
    head, relation, tail = (
        NATIONS.entities[head],
        NATIONS.relations[relation],
        NATIONS.entities[tail],
    )
    heads = loaded.predict_heads(relation, tail, n=14)
    assert [answer.known for answer in heads if answer.entity == head] == ["test"]
    assert [answer.entity for answer in heads].index(head) + 1 == model.rank_triples().raw[1, 0]
    assert len({answer.entity for answer in loaded.neighbours("cuba", 20)} - {"cuba"}) == 13
    with pytest.raises(InputError, match="Did you mean 'embassy'"):
        loaded.predict_tails("cuba", "embasy")
    with pytest.raises(InputError, match=r"'twin'.*uk"):
        loaded.neighbours("twin")
