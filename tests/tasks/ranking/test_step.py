import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import configure_builtin, load_bundled, load_results, write_run

from graphmill import InputError, Triples, load_model
from graphmill.data.triples import TEST, is_in_triples
from graphmill.evaluation.rule_baseline import RuleBaseline, infer_inverse_triples
from graphmill.io.table_writer import read_rows
from graphmill.tasks.completion.step import complete_triples
from graphmill.tasks.ranking.split import split_triples
from graphmill.tasks.ranking.step import evaluate_ranking
from graphmill.tasks.tensor.split import assign_entry_folds
from graphmill.tasks.tensor.step import score_tensor

NATIONS = load_bundled("nations")
CUSTOM_SCORER_SOURCE = """
import numpy as np
from graphmill.methods.knowledge_graph.rescal import RESCAL

seen = []

class Model:
    def __init__(self, rank=5, fault=None):
        self.rank, self.fault = rank, fault

    def fit(self, triples):
        seen.append(triples.ids.copy())
        self.inner = RESCAL(rank=self.rank, n_jobs=1).fit(triples)
        triples.ids[:] = 0

    def score_triples(self, facts):
        scores = self.inner.score_triples(facts)
        return {None: scores, "short": scores[1:], "nan": scores * np.nan}[self.fault]
"""


@pytest.fixture
def custom_method(write, tmp_path, monkeypatch):
    write(CUSTOM_SCORER_SOURCE, "custom_scorer.py")
    monkeypatch.syspath_prepend(tmp_path)
    code = "custom_scorer:Model"
    yield replace(configure_builtin("rescal"), method=code, code=code, parameters={})
    sys.modules.pop("custom_scorer", None)


def read_metrics(directory):
    rows = read_rows(directory / "metrics.tsv")
    return {(row["setting"], row["metric"]): float(row["value"]) for row in rows}


def run_ranking(triples, method, directory):
    write_run(
        directory, "ranking", evaluate_ranking(triples, split_triples(triples, 0.1, 1), method)
    )
    return read_metrics(directory)


def make_results(root, *runs):
    common_fields = {"method": "rescal", "dataset": "data", "seed": 1, "color": ""}
    records = [
        common_fields
        | {"task": task, "variant": name, "title": name, "directory": f"{task}/{name}"}
        for task, name in runs
    ]
    return load_results(root, "data", records)


def make_random_triples(triple_count, entity_count=150, relation_count=3):
    triple_ids = np.random.default_rng(0).integers(
        [entity_count, relation_count, entity_count], size=(triple_count, 3)
    )
    return np.random.default_rng(1).permutation(np.unique(triple_ids, axis=0))


def test_inverses_and_rule_baseline_equal_brute_force():
    train = np.asarray(NATIONS.train)
    triple_ids = {fact for fact in map(tuple, train.tolist()) if fact[0] != fact[2]}
    implied = set()
    for source in range(55):
        pairs = [(h, t) for h, s, t in triple_ids if s == source]
        for target in range(55):
            inverses = {(t, target, h) for h, t in pairs}
            if len(inverses & triple_ids) > len(pairs) / 2:
                implied |= inverses
    assert set(map(tuple, infer_inverse_triples(train, 55).tolist())) == implied
    for head, relation, _ in train[:40]:
        (scores,) = RuleBaseline(NATIONS)(np.array([head]), np.array([relation]))
        frequencies = np.bincount(train[train[:, 1] == relation, 2], minlength=14)
        keys = [((head, relation, tail) in implied, frequencies[tail]) for tail in range(14)]
        assert np.argsort(scores, kind="stable").tolist() == sorted(range(14), key=keys.__getitem__)


def test_random_graph_skips_duplicates_and_has_no_significant_method(tmp_path):
    triple_ids = make_random_triples(1500)
    triples = Triples.from_data(np.concatenate([triple_ids, triple_ids[:300]]))
    triples.part[-500:] = TEST
    for name, rank in (("small", 5), ("large", 150)):
        metrics = run_ranking(
            triples, configure_builtin("rescal", rank=rank), tmp_path / "ranking" / name
        )
        assert (metrics["split", "test_triples"], metrics["split", "repeats_not_scored"]) == (
            200,
            300,
        )
        assert metrics["chance", "mrr"] == pytest.approx(0.038, abs=0.001)
        assert metrics["filtered", "mrr"] < 0.06
    conclusion = make_results(
        tmp_path, ("ranking", "small"), ("ranking", "large")
    ).describe_comparison("ranking")
    assert conclusion.startswith("No method is significantly better than")
    assert "on 200 held-out triples" in conclusion


def test_inverse_test_triples_are_counted_and_scored_separately(tmp_path):
    triple_ids = make_random_triples(1200, relation_count=2)
    triple_ids = triple_ids[triple_ids[:, 0] != triple_ids[:, 2]]
    inverses = triple_ids[triple_ids[:, 1] == 0][:, ::-1] + [0, 2, 0]
    triples = Triples.from_data(np.concatenate([triple_ids, inverses]))
    triples.part[:100] = TEST
    metrics = run_ranking(triples, configure_builtin("complex", dim=64), tmp_path)
    split = load_model(tmp_path / "model.npz").triples_
    train = set(map(tuple, np.asarray(split.train).tolist()))
    expected = sum(r == 0 and (t, 2, h) in train for h, r, t in triple_ids[:100].tolist())
    assert metrics["split", "test_with_inverse"] == expected > 40
    assert metrics["rule", "hits10"] >= expected
    assert metrics["filtered, no inverse", "mrr"] < 0.1 < 0.3 < metrics["filtered", "mrr"]
    hits = [row for row in read_rows(tmp_path / "missing.tsv") if row["known"]]
    assert metrics["new facts", "hits"] == len(hits) > 10
    assert metrics["new facts", "hits_without_inverses"] < 5


def test_custom_scorer_matches_builtin_and_receives_no_test_triples(custom_method, tmp_path):
    grid = {"rank": [1, 6]}
    expected = run_ranking(NATIONS, configure_builtin("rescal", grid), tmp_path / "builtin")
    assert run_ranking(NATIONS, replace(custom_method, tune=grid), tmp_path) == pytest.approx(
        expected
    )
    assert json.loads((tmp_path / "parameters.json").read_text())["parameters"] == {"rank": 6}
    seen = sys.modules["custom_scorer"].seen
    assert len(seen) == 3
    assert not is_in_triples(np.concatenate(seen), np.asarray(NATIONS.test)).any()
    with pytest.raises(InputError, match=r"cannot open.*custom_scorer:Model"):
        load_model(tmp_path / "model.npz")


def test_custom_scorer_is_tuned_in_completion_and_tensor_tasks(custom_method, tmp_path):
    grid, outputs = {"rank": [1, 6]}, []
    for method in (replace(custom_method, tune=grid), configure_builtin("rescal", grid)):
        write_run(tmp_path, "completion", complete_triples(NATIONS, method, [["cuba", "embassy"]]))
        new_triples = [list(row.values())[:3] for row in read_rows(tmp_path / "missing.tsv")[:20]]
        answers = [row["entity"] for row in read_rows(tmp_path / "answers.tsv")]
        write_run(
            tmp_path, "tensor", score_tensor(NATIONS, assign_entry_folds(NATIONS, 3, 1), method)
        )
        # A symmetric relation has exact ties, whose order depends on rounding.
        outputs.append((sorted(new_triples), answers, read_metrics(tmp_path)))
    assert outputs[0] == outputs[1]
    assert len(outputs[0][0]) == 20


@pytest.mark.parametrize(("fault", "cause"), [("short", "must have the shape"), ("nan", "NaN")])
def test_ranking_raises_on_contract_violation(custom_method, fault, cause, tmp_path):
    with pytest.raises(InputError, match=f"custom_scorer:Model breaks the contract.*{cause}"):
        run_ranking(NATIONS, replace(custom_method, parameters={"fault": fault}), tmp_path)
