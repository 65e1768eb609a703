import csv
import io
import re

import numpy as np
import pytest
from helpers import ROOT, assert_success, load_bundled, make_graph, run_graphmill

from graphmill import RESCAL, InputError, load_model
from graphmill.cli.predict import predict
from graphmill.data.embedding import Embedding
from graphmill.data.names import Names
from graphmill.methods.link_prediction.classic import CommonNeighbors

STORED = ROOT / "tests" / "stored" / "v1-rescal.npz"


@pytest.fixture
def ask(capsys):
    def read_rows(*arguments, **options):
        predict(*arguments, **options)
        printed = io.StringIO(capsys.readouterr().out, newline="")
        return list(csv.DictReader(printed, delimiter="\t"))

    return read_rows


@pytest.mark.slow
def test_predict_prints_new_triples_and_names_unknown_entity():
    lines = assert_success(run_graphmill("predict", STORED, "Bill", "--new", "--relation", "party"))
    assert lines.startswith("head\trelation\ttail\tscore\nBill\tparty\tParty X\t0.")
    failed = run_graphmill("predict", STORED, "Lindon")
    assert failed.stderr == "graphmill: Unknown entity 'Lindon'. Did you mean 'Lyndon'?\n"


def test_queries_for_tails_and_heads(ask):
    answers = ask(STORED, "Al", "vicePresidentOf", count=2)
    assert {row["entity"]: row["known"] for row in answers} == {"Bill": "train", "John": ""}
    assert ask(STORED, "John", "vicePresidentOf", heads=True, count=1)[0]["entity"] == "Lyndon"


def test_names_with_tabs_breaks_and_quotes_stay_whole(ask, tmp_path):
    names = ["a\tb", "c\nd", 'say "NA"', "NA"]
    model = RESCAL(rank=2).fit([["hub", "r", name] for name in names])
    model.save(tmp_path / "model")
    assert {row["entity"] for row in ask(tmp_path / "model", "hub")} == set(names)
    vectors = ask(tmp_path / "model", vectors=True)
    assert [row["name"] for row in vectors] == ["hub", *names]
    assert [float(row["x1"]) for row in vectors] == model.entity_embedding_[:, 0].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Bill\tparty\tParty X\nAl\tparty\tParty X\nAl\tvicePresidentOf\tJohn\n",
        "s,p,o\nBill,party,Party X\nAl,party,Party X\nAl,vicePresidentOf,John\n",
        "id,Tail,Head,Relation\n1,Party X,Bill,party\n2,Party X,Al,party\n"
        "3,John,Al,vicePresidentOf\n",
    ],
)
def test_candidates_are_scored_in_their_order(ask, write, text):
    new, known, second = ask(STORED, candidates=write(text))
    assert (new["head"], new["known"]) == ("Bill", "")
    assert new["score"] == ask(STORED, new=True)[0]["score"]
    assert (known["score"], known["known"]) == ("1", "train")
    assert (second["score"], round(float(second["model_score"]), 2)) == ("0", 0.49)


def test_unknown_candidates_are_counted_and_get_no_score(write, capsys):
    predict(STORED, candidates=write("Al\tparty\tParty X\nBil\tparty\tParty X\nAl\thates\tBill\n"))
    printed = capsys.readouterr()
    assert printed.out.splitlines()[1].startswith("Al\tparty\tParty X\t1\t")
    assert printed.out.splitlines()[2:] == ["Bil\tparty\tParty X\t\t\t", "Al\thates\tBill\t\t\t"]
    assert re.search(r"data\.txt.*2: 2 of 3 candidates have an unknown name.*'Bil'", printed.err)


@pytest.mark.slow
def test_update_adds_entities_and_answers_come_with_reasons(ask, write, tmp_path):
    model, update = ROOT / "tests" / "stored" / "v3-triples-model.npz", tmp_path / "new.csv"
    update.write_text("head,relation,tail\nAna,married,Bo\n")
    (answer,) = ask(model, "Bo", "married", update=update, count=1)
    assert (answer["entity"], answer["rule"]) == ("Ana", "married(X, Y) ← married(Y, X)")
    assert answer["reason"] == "Ana married Bo; true in 100% of 200 cases"
    likely, unlikely = ask(
        model, candidates=write("Bo,married,Ana\nBo,married,h1\n"), update=update
    )
    assert likely["probability"] == answer["score"]
    assert float(likely["probability"]) > 0.5 > 0.05 > float(unlikely["probability"]) > 0
    assert ask(model, new=True, update=update, count=1)[0]["score"] == likely["score"]


@pytest.mark.slow
def test_update_matches_known_entities_by_label(write, tmp_path, capsys):
    model = load_model(ROOT / "tests" / "stored" / "v3-triples-model.npz")
    model.triples_.entity_labels = [f"Person {name}" for name in model.triples_.entities.texts]
    model.save(tmp_path / "model.npz")
    predict(
        tmp_path / "model.npz", "Bo", "married", update=write("Person w1\tmarried\tBo\n"), count=1
    )
    printed = capsys.readouterr()
    assert printed.out.splitlines()[1].startswith("1\tw1\tPerson w1\t")
    assert "read 1 triple. New entities: 1. New relations: 0." in printed.err


def test_update_is_refused_by_a_model_that_needs_training(write):
    with pytest.raises(InputError, match=r"--update: .* RESCAL model"):
        predict(STORED, "Al", update=write("Al\tknows\tBo\n"))


def test_predict_notes_held_out_triples(tmp_path, capsys):
    RESCAL(rank=2).fit(load_bundled("nations")).save(tmp_path / "model")
    predict(tmp_path / "model", "cuba")
    assert "fitted without 400 of its 1,992 facts" in capsys.readouterr().err


def test_link_models_and_node_vectors_answer_too(ask, write, tmp_path):
    CommonNeighbors().fit(make_graph([(0, 1), (1, 2), (2, 3), (3, 0), (3, 4)])).save(
        tmp_path / "links"
    )
    (scored,) = ask(tmp_path / "links", candidates=write("0,2\n"))
    assert scored["score"] == ask(tmp_path / "links", new=True)[0]["score"] == "2"
    Embedding(Names("abc"), np.array([[1.0, 0], [0, 1], [3, 4]])).save(tmp_path / "vectors")
    assert ask(tmp_path / "vectors", "b", count=1) == [{"node": "c", "cosine": "0.8"}]
    with pytest.raises(InputError, match="a node embedding has no relations"):
        predict(tmp_path / "vectors", "a", "knows")


@pytest.mark.parametrize(
    ("name", "message"), [("v1-graph.npz", "holds a graph"), ("absent", "No such file")]
)
def test_a_file_that_is_no_model_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        predict(STORED.with_name(name), "Al")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name an entity"),
        ({"entity": "Al", "heads": True}, "--heads needs a relation"),
        ({"entity": "Al", "of_relation": "party"}, "--relation needs --new"),
        ({"candidates": STORED, "count": 3}, "-n and --candidates"),
    ],
)
def test_predict_raises_on_incompatible_options(options, message):
    with pytest.raises(InputError, match=message):
        predict(STORED, **options)
