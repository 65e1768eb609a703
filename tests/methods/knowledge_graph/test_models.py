"""Behaviour that all knowledge graph models share."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import load_bundled
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold

from graphmill import InputError, Triples, load_model, read_triples
from graphmill.data.triples import to_triple_names
from graphmill.estimators import knowledge
from graphmill.estimators.knowledge import RESCAL, ComplEx, TransE

NATIONS = load_bundled("nations")
MODELS = {
    "complex": ComplEx(dim=8, epochs=5),
    "transe": TransE(dim=8, epochs=5),
    "transe-softmax": TransE(loss="softmax", dim=8, epochs=5),
    "rescal": RESCAL(rank=5),
    "rescal-normalized": RESCAL(rank=5, normalize_pairs=True),
}


@pytest.fixture(params=MODELS.values(), ids=MODELS)
def model(request):
    return clone(request.param).set_params(n_jobs=1)


def format_tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.fixture
def numeric_names(write):
    """The same triples read from two files, with numeric names and different ids."""
    rows = np.unique(np.random.default_rng(0).integers(1, [9, 4, 9], (90, 3)), axis=0).astype(str)
    rows = np.random.default_rng(1).permutation(rows)
    rows[:, 1] = np.char.add("r", rows[:, 1])
    first = read_triples(write(format_tsv(rows), "first.tsv"), header=False)
    extra = write("0\tr1\t0\n", "extra.tsv")
    second = read_triples(write(format_tsv(rows[::-1]), "second.tsv"), test=extra, header=False)
    assert (second.train[::-1] != first.train).any()
    return rows, first, second


def test_score_triples_matches_tail_scorer(model):
    model.fit(NATIONS)
    ids = np.asarray(NATIONS.test)
    expected = model.make_scorer()(ids[:, 0], ids[:, 1])[np.arange(len(ids)), ids[:, 2]]
    assert_allclose(model.score_triples(NATIONS.test), expected, rtol=1e-4, atol=1e-5)
    best = model.predict_tails("cuba", "embassy")[0]
    scores = model.score_triples([["cuba", "embassy", best.entity]])
    assert scores == pytest.approx([best.score], rel=1e-4)


def test_rank_triples_resolves_ids_and_names_from_another_file(model, numeric_names):
    rows, first, second = numeric_names
    expected = model.fit(first).rank_triples(first.train).raw
    other = second.train[::-1]
    forms = [
        other,
        other.copy(),
        other.tolist(),
        list(other),
        np.concatenate([other[:5], other[5:]]),
        pickle.loads(pickle.dumps(other)),
        rows,
        rows.tolist(),
        [(int(head), relation, int(tail)) for head, relation, tail in rows],
        pd.DataFrame(rows),
    ]
    for form in forms:
        assert_array_equal(model.rank_triples(form).raw, expected)
        assert model.score(form) == model.score(first.train)
    head, relation, _ = other[3]
    assert model.predict_tails(head, relation) == model.predict_tails(*rows[3, :2].tolist())
    assert_array_equal(model.transform(other[:, 2]), model.transform(rows[:, 2]))


def test_rank_triples_raises_on_ambiguous_untagged_ids(numeric_names):
    _, first, second = numeric_names
    model = RESCAL(rank=2).fit(first)
    for untagged_ids in (np.asarray(second.train), second.train + 0, second.train[:, ::-1]):
        with pytest.raises(InputError, match=r"triples\.tagged"):
            model.rank_triples(untagged_ids)
    assert_array_equal(
        model.score_triples(first.tagged(first.ids)), model.score_triples(first.train)
    )


def test_rank_triples_skips_duplicate_test_triples(write):
    train, valid = write("a r b\nb r c\nc r d\n", "train"), write("a r b\na r c\n", "valid")
    triples = read_triples(train, valid, write("b r c\na r c\nb r d\n", "test"))
    model = RESCAL(rank=2).fit(triples)
    assert to_triple_names(model.triples_.valid).tolist() == [["a", "r", "c"]]
    assert to_triple_names(model.triples_.test).tolist() == [["b", "r", "d"]]
    assert model.rank_triples().filtered.shape == (2, 1)


@pytest.mark.parametrize(
    "convert", [lambda ids: ids, np.asarray, to_triple_names], ids=["ids", "plain", "names"]
)
def test_grid_search_scores_each_fold_by_its_filtered_mrr(model, convert):
    is_common = np.bincount(NATIONS.train[:, 1]) > 30
    X = convert(NATIONS.train[is_common[NATIONS.train[:, 1]]])
    folds = KFold(2, shuffle=True, random_state=0)
    size_parameter = "rank" if isinstance(model, RESCAL) else "dim"
    search = GridSearchCV(model, {size_parameter: [2, 6]}, cv=folds, error_score="raise").fit(X)
    train, test = next(folds.split(X))
    ranks = (
        clone(model).set_params(**{size_parameter: 6}).fit(X[train]).rank_triples(X[test]).filtered
    )
    assert search.cv_results_["split0_test_score"][1] == pytest.approx(np.mean(1 / ranks))


def test_score_counts_unknown_entity_as_miss():
    model = RESCAL(rank=2, reg=0.01).fit([["a", "r", "b"]])
    assert model.score([["a", "r", "b"], ["a", "r", "new"]]) == 0.5
    with pytest.raises(InputError, match="Unknown entity 'new'"):
        model.score([["a", "r", "new"]])


@pytest.mark.parametrize("missing_value", [None, np.nan])
def test_fit_raises_on_missing_value(missing_value):
    with pytest.raises(InputError, match="Triple 1 is"):
        RESCAL().fit(pd.DataFrame([["a", "r", "b"], ["a", "r", missing_value]]))


def test_unfitted_model_raises_not_fitted_error(model):
    with pytest.raises(NotFittedError, match="not fitted"):
        model.score_triples([[0, 0, 1]])


def test_save_and_load_preserve_scores_and_vectors(model, tmp_path):
    model.fit(NATIONS).save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert type(loaded) is type(model)
    assert_array_equal(loaded.score_triples(NATIONS.test), model.score_triples(NATIONS.test))
    named = loaded.named()
    assert_array_equal(named.vectors[named.names.get_ids(["uk"])], model.transform(["uk"]))


def test_iris_resolve_by_local_name_or_label_literal():
    base_iri = "http://example.org/"
    model = RESCAL(rank=4, reg=0.01).fit(
        Triples.from_data(
            [
                [f"{base_iri}people/p1", f"{base_iri}terms#knows", f"{base_iri}people/p2"],
                [f"{base_iri}people/p2", f"{base_iri}terms#name", '"Bo Ek"@sv'],
                [f"{base_iri}places/p1", f"{base_iri}terms#knows", f"{base_iri}people/p3"],
            ]
        )
    )
    best = model.predict_heads("knows", "bo ek")[0]
    assert (best.entity, best.label) == (f"{base_iri}people/p1", "p1")
    assert model.predict_tails(best.entity, "knows")[0].label == "Bo Ek"
    assert model.neighbours("p2") == model.neighbours("Bo Ek")
    with pytest.raises(InputError, match=r"'p1'.*people/p1.*places/p1"):
        model.neighbours("p1")


def test_docstring_examples_pass():
    failed, attempted = doctest.testmod(knowledge)
    assert attempted > failed == 0


def test_failed_refit_preserves_fitted_state(model):
    expected = model.fit(NATIONS).predict_tails("usa", "embassy")
    with pytest.raises(InputError, match="random_state"):
        model.set_params(random_state=-1).fit(load_bundled("umls"))
    assert model.set_params(random_state=0).predict_tails("usa", "embassy") == expected
