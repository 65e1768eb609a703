from dataclasses import replace

import numpy as np
import pytest
from helpers import configure_builtin, load_bundled, load_results, write_answers, write_run

from graphmill import load_model
from graphmill.cli.sizing.knowledge import plan_experiments
from graphmill.data.names import Names
from graphmill.io.table_writer import read_rows
from graphmill.report.section import Section
from graphmill.tasks.completion import report as completion_report
from graphmill.tasks.completion.step import complete_triples
from graphmill.tasks.ranking import report as ranking_report
from graphmill.tasks.ranking.step import evaluate_ranking

EDGE_CASE_NAMES = [
    "NA",
    "None",
    "nan",
    "null",
    "N/A",
    "007",
    "7",
    "7.0",
    "a\tb",
    "NaN",
    "<NA>",
    "1e3",
    "#",
    '"',
]


def test_analyze_plans_only_the_model_of_its_answer():
    ranking, completion = plan_experiments(load_bundled("nations")).experiments
    assert (ranking["task"], completion["task"]) == ("ranking", "completion")
    assert ranking["variants"] == completion["variants"] == ["triples"]


def run_tasks(tmp_path, triples, methods, queries):
    triples.save(tmp_path / "prepared" / "data" / "data.npz")
    runs = []
    for name, method in methods.items():
        write_run(
            tmp_path / "ranking" / name,
            "ranking",
            evaluate_ranking(triples, triples.part, method, queries),
        )
        write_run(
            tmp_path / "completion" / name, "completion", complete_triples(triples, method, queries)
        )
        common_fields = {
            "method": method.method,
            "variant": name,
            "title": name,
            "seed": 1,
            "color": "red",
        }
        for task in ("ranking", "completion"):
            runs.append(
                common_fields | {"task": task, "dataset": "data", "directory": f"{task}/{name}"}
            )
    return load_results(tmp_path, "data", runs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", [configure_builtin("rescal", rank=5), configure_builtin("triples", embedding=None)]
)
def test_random_triples_yield_no_predictions(method, tmp_path):
    umls, rng = load_bundled("umls"), np.random.default_rng(0)
    shape = len(umls.entities), len(umls.relations), len(umls.entities)
    id_columns = np.unravel_index(rng.choice(np.prod(shape), len(umls.ids), replace=False), shape)
    triples = replace(umls, ids=np.column_stack(id_columns).astype(umls.ids.dtype))
    section = Section("data", tmp_path / "figures", tmp_path / "tables", [])
    results = run_tasks(tmp_path, triples, {"model": method}, [])
    completion_report.render_section(section, results)
    write_answers(results, tmp_path / "answers")
    assert (
        read_rows(tmp_path / "answers/facts.tsv") == read_rows(tmp_path / "answers/rules.tsv") == []
    )
    assert section.findings[0].startswith("No new fact is named")
    assert "The likeliest new fact is" not in section.findings[0]


@pytest.mark.slow
def test_answers_use_best_validated_model_and_preserve_names(tmp_path, monkeypatch):
    # Nations is too dense for RESCAL's precision to be significant.
    for module in ("paired", "method_comparison"):
        monkeypatch.setattr(f"graphmill.evaluation.{module}.SIGNIFICANCE_LEVEL", 1.01)
    triples = replace(load_bundled("nations"), entities=Names(EDGE_CASE_NAMES))
    methods = {
        "poor": configure_builtin("rescal", rank=1),
        "good": configure_builtin("rescal", rank=10),
    }
    results = run_tasks(tmp_path, triples, methods, [["NA", "embassy"]])
    write_answers(results, tmp_path / "answers")

    model = load_model(tmp_path / "answers" / "model.npz")
    assert (model.rank, len(model.triples_.train)) == (10, 1992)
    best = model.missing(1).iloc[0]
    answer_rows = read_rows(tmp_path / "answers" / "facts.tsv")
    assert list(answer_rows[0].values())[:3] == best.tolist()[:3]
    assert {row["head"] for row in answer_rows} == set(EDGE_CASE_NAMES)

    section = Section("data", tmp_path / "figures", tmp_path / "tables", [])
    ranking_report.render_section(section, results)
    completion_report.render_section(section, results)
    assert "on 201 held-out triples" in section.findings[0]
    assert "141 of the test facts reverse a training fact" in section.findings[0]
    assert "({}, {}, {})".format(*best.tolist()) in section.findings[1]
    table_rows = read_rows(tmp_path / "tables" / "completion-good-query-1.tsv")
    expected = [answer.entity for answer in model.predict_tails("NA", "embassy")]
    assert [row["answer"] for row in table_rows] == expected


@pytest.mark.slow
def test_answers_and_report_give_reasons_and_rules_in_labels(tmp_path):
    triples = load_bundled("nations")
    triples.entity_labels = [name.upper() for name in triples.entities.texts]
    triples.relation_labels = [f"has {name}" for name in triples.relations.texts]
    results = run_tasks(
        tmp_path, triples, {"triples": configure_builtin("triples", embedding=None)}, []
    )
    write_answers(results, tmp_path / "answers")
    best, rule = (read_rows(tmp_path / "answers" / f"{name}.tsv")[0] for name in ("facts", "rules"))
    assert (best["head_label"], best["relation_label"]) == (
        best["head"].upper(),
        f"has {best['relation']}",
    )
    assert rule["rule"].startswith(f"has {rule['relation']}(")
    section = Section("data", tmp_path / "figures", tmp_path / "tables", [])
    completion_report.render_section(section, results)
    assert (
        f"({best['head_label']}, {best['relation_label']}, {best['tail_label']})"
        in section.findings[0]
    )
    assert best["reason"] in section.findings[0]
    assert len(read_rows(tmp_path / "tables" / "completion-rules.tsv")) > len(triples.relations)
