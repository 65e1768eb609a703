import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from helpers import load_bundled
from numpy.testing import assert_allclose, assert_array_equal

from graphmill import ComplEx, InputError, TriplePredictor, Triples, load_model
from graphmill.data.triples import TEST
from graphmill.evaluation.calibration import compute_calibration_error

pytestmark = pytest.mark.slow
COUPLES = [[f"{a}{i}", "married", f"{b}{i}"] for i in range(30) for a, b in ("wh", "hw")]


@pytest.fixture(scope="module")
def nations_model():
    return TriplePredictor().fit(load_bundled("nations"))


def list_rows(table):
    return table[["head", "relation", "tail"]].to_numpy().tolist()


def test_default_is_at_least_as_accurate_as_complex(nations_model):
    baseline = ComplEx().fit(nations_model.triples_)
    mrrs = [np.mean(1 / model.rank_triples().filtered) for model in (nations_model, baseline)]
    assert mrrs[0] > mrrs[1] > 0.7


def test_planted_rule_is_the_best_rule_with_its_true_confidence(citizen_model):
    rule = citizen_model.rules_.query("relation == 'citizenOf' and cases > 1000").iloc[0]
    assert rule.rule == "citizenOf(X, Y) ← bornIn(X, A), cityOf(A, Y)"
    assert rule.confidence == pytest.approx(0.8 * 0.9, abs=0.03)


def test_probabilities_of_hidden_queries_are_calibrated(citizens, citizen_model):
    observed, hidden = citizens
    known = {head for head, _, _ in observed}
    hidden = [row for row in hidden if row[0] in known]
    heads, relations, _ = citizen_model.triples_.resolve_ids(hidden).T
    tails = citizen_model.triples_.entities[
        citizen_model.make_scorer()(heads, relations).argmax(axis=1)
    ]
    rows = [[*row[:2], tail] for row, tail in zip(hidden, tails, strict=True)]
    probabilities = citizen_model.predict_proba(rows)
    is_correct = np.array([row == expected for row, expected in zip(rows, hidden, strict=True)])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert compute_calibration_error(is_correct[:, None], probabilities[:, 1:]) < 0.05
    assert probabilities[:, 1].std() > 0.2


def test_scores_and_precision_of_the_list_match_the_planted_probability(citizens, citizen_model):
    table = citizen_model.missing(200)
    precision = np.mean([row in citizens[1] for row in list_rows(table)])
    assert precision == pytest.approx(0.8, abs=0.06)
    assert table.score.mean() == pytest.approx(0.8, abs=0.1)
    assert_allclose(table.probability, citizen_model.predict_proba(list_rows(table))[:, 1])
    assert table.score.is_monotonic_decreasing
    assert (table.score <= table.probability).all()


def test_second_answer_of_a_functional_relation_is_unlikely_but_not_ruled_out(
    citizens, citizen_model
):
    births = [row for row in citizens[0] if row[1] == "bornIn"][:50]
    rows = [[head, relation, f"city{(int(tail[4:]) + 12) % 60}"] for head, relation, tail in births]
    probabilities = citizen_model.predict_proba([*rows, ["land0", "plays", "city1"]])[:, 1]
    assert 0 < probabilities.min() < probabilities.max() < 0.1
    assert_array_equal(citizen_model.predict_proba(births)[:, 1], 1)


def test_triple_scores_equal_those_of_their_queries(nations_model):
    ids = np.asarray(nations_model.triples_.test)
    expected = nations_model.make_scorer()(ids[:, 0], ids[:, 1])[np.arange(len(ids)), ids[:, 2]]
    assert_allclose(nations_model.score_triples(nations_model.triples_.test), expected, rtol=1e-3)


def test_reason_is_in_labels_and_says_when_no_rule_applies(citizen_model):
    model = copy.deepcopy(citizen_model)
    update = Triples.from_data([["Q1", "bornIn", "city3"], ["Q2", "likes", "Q3"]])
    update.entity_labels, update.relation_labels = ["Ana", "Lima", "", ""], ["was born in", ""]
    reasons = model.update_graph(update).explain_triples(
        [["Q1", "citizenOf", "land3"], ["Q2", "plays", "Q3"]], n=9
    )
    assert any(
        reason.startswith("Ana was born in Lima, Lima cityOf land3; true in 7")
        for reason in reasons.reason
    )
    assert reasons.reason.iloc[-1] == "no rule applies; only frequencies support it"


def test_reason_names_the_embedding_where_it_stands_alone():
    reasons = TriplePredictor().fit(COUPLES).explain_triples([["w1", "married", "h2"]])
    assert reasons.reason.tolist() == ["no rule applies; only the embedding supports it"]


@pytest.mark.parametrize("embedding", ["complex", None])
def test_update_graph_predicts_for_new_entities_and_relations(embedding):
    model = TriplePredictor(embedding=embedding).fit(COUPLES)
    rules = model.rules_
    with pytest.raises(InputError, match="Unknown entity 'Bo'"):
        model.predict_tails("Bo", "married")
    model.update_graph(
        [["Ana", "married", "Bo"], ["Cy", "married", "w0"], ["Ana", "knows", 7], COUPLES[0]]
    )
    assert len(model.triples_.train) == len(COUPLES) + 3
    assert model.predict_tails("Bo", "married")[0].entity == "Ana"
    assert model.predict_heads("married", "Ana")[0].entity == "Bo"
    assert [answer.entity for answer in model.predict_tails("w0", "married", 2)] == ["h0", "Cy"]
    assert model.predict_tails("Ana", "knows")[0].entity == "7"
    assert model.rules_.equals(rules)


def test_replaced_graph_is_ranked_as_well_as_the_training_graph(citizens, citizen_model):
    observed, hidden = ([[f"new {h}", r, f"new {t}"] for h, r, t in rows] for rows in citizens)
    model = copy.deepcopy(citizen_model).update_graph(observed[::-1], replace=True)
    assert len(model.triples_.entities) == len(citizen_model.triples_.entities)
    rows = [
        i
        for i, row in enumerate(hidden)
        if row[1] == "citizenOf" and row[0] in model.triples_.entities
    ]
    ranks = model.rank_triples([hidden[i] for i in rows]).filtered[0]
    expected = citizen_model.rank_triples([citizens[1][i] for i in rows]).filtered[0]
    assert np.mean(1 / ranks) == pytest.approx(np.mean(1 / expected), abs=0.02)
    assert np.mean(1 / ranks) > 0.7


def test_stored_bytes_depend_on_neither_threads_nor_test_triples(nations_model, tmp_path):
    triples = nations_model.triples_
    ids = triples.ids.copy()
    ids[triples.part == TEST] = ids[triples.part == TEST][:, ::-1]
    other = TriplePredictor(n_jobs=3).fit(replace(triples, ids=ids))
    other.triples_ = triples
    for name, model in (("a", nations_model), ("b", other)):
        model.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_trees_are_the_same_on_any_thread_count(citizens, citizen_model, tmp_path):
    citizen_model.save(tmp_path / "a")
    TriplePredictor(embedding=None, n_jobs=3).fit(citizens[0]).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_saved_and_pickled_models_give_the_same_list(nations_model, tmp_path):
    nations_model.save(tmp_path / "model.npz")
    expected = nations_model.missing(20, entity="usa")
    for model in (load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(nations_model))):
        assert model.missing(20, entity="usa").equals(expected)
    assert all("usa" in row for row in list_rows(expected))
    assert not set(map(tuple, list_rows(expected))) & {
        (
            nations_model.triples_.entities[h],
            nations_model.triples_.relations[r],
            nations_model.triples_.entities[t],
        )
        for h, r, t in nations_model.triples_.ids
    }


def test_neighbours_share_triples():
    triples = [
        [name, "likes", item]
        for name, items in (("a", "xy"), ("b", "xy"), ("c", "xz"))
        for item in items
    ]
    answers = TriplePredictor(embedding=None).fit(triples).neighbours("a", 2)
    assert [answer.entity for answer in answers] == ["b", "c"]
    assert answers[0].score == pytest.approx(1)


@pytest.mark.parametrize("embedding", ["complex", None])
@pytest.mark.parametrize(
    "triples", [[["a", "r", "a"]], [["a", "r", "b"]], [["a", "r", "b"]] * 30 + [["b", "s", "c"]]]
)
def test_tiny_graphs_get_modest_probabilities(triples, embedding):
    model = TriplePredictor(embedding=embedding).fit(triples)
    assert model.predict_tails("a", "r")[0].known == "train"
    assert model.missing(5).score.between(0, 0.1).all()
    assert model.rules_.empty
