import numpy as np
import pytest
from helpers import ROOT, assert_success, run_graphmill
from pages import create_section
from studies import copy_product

from graphmill import InputError
from graphmill.evaluation.published import COLUMNS, compare_with_published
from graphmill.io.table_writer import read_rows, write_rows
from graphmill.pipeline.assembly.scoreboard import render_scoreboard
from graphmill.pipeline.assembly.timings import JobTiming
from graphmill.pipeline.papers import Papers

RUN = {"task": "ranking", "dataset": "toy", "variant": "v", "setting": "filtered"}


def make_published_row(metric, value, better="higher", **overrides):
    score = {"id": metric, "source": "Doe 2020", "row": "Toy", "column": metric, "rival": "R"}
    score |= {"metric": metric, "published": value, "better": better, "tolerance": "0.5"}
    score |= {"read_in": "paper", "secondary": "no", "ours": "", "if_worse": ""}
    return RUN | score | overrides


def make_metric_rows(**values):
    return [RUN | {"metric": name, "value": v} for name, seeds in values.items() for v in seeds]


def test_compare_with_published_pools_std_over_splits_and_seeds():
    scores = np.array([[1.0, 2, 6], [3, 5, 10]])
    rows = make_metric_rows(mrr=scores.mean(axis=1), mrr_sd=scores.std(axis=1), splits=[3, 3])
    (row,) = compare_with_published([make_published_row("mrr", "4")], rows)
    assert (row["measured"], row["spread"]) == (4.5, round(scores.std(ddof=1), 1))
    assert (
        compare_with_published([make_published_row("mrr", "4")], make_metric_rows(mrr=[4]))[0][
            "spread"
        ]
        is None
    )


def test_compare_with_published_raises_on_missing_metric():
    with pytest.raises(InputError, match="'hits1'"):
        compare_with_published([make_published_row("hits1", "4")], make_metric_rows(mrr=[4]))


def test_scoreboard_lists_misses_and_counts_baselines_separately(tmp_path):
    published = {
        "comparison": [
            make_published_row("hits1", "50.0", secondary="yes", read_in="a README"),
            make_published_row("hits10", "90.0", if_worse="Too few epochs."),
            make_published_row("mean_rank", "20", "lower"),
        ],
        "rivals": [
            make_published_row("hits1", "40.0"),
            make_published_row("mrr", "1", dataset="not run"),
        ],
        "replications": [make_published_row("hits10", "99")],
    }
    measured = make_metric_rows(hits1=[50, 51], hits10=[80], mean_rank=[10])
    for name, rows in published.items():
        write_rows(tmp_path / f"{name}.tsv", compare_with_published(rows, measured), COLUMNS)
    comparisons = {name: read_rows(tmp_path / f"{name}.tsv") for name in published}
    timings = [JobTiming("fit_model", f"fit_model/toy/{v}/seed1", 7, None, 1) for v in ("v", "v2")]
    section = create_section(tmp_path)
    render_scoreboard(section, published, comparisons, timings)

    assert section.findings == [
        "Of 3 published figures: 1 matched, 1 bettered, 1 missed.",
        "Missed: Toy, hits10 (80.0 against 90.0 in Doe 2020).",
        "Of 1 rival score: 0 matched, 1 bettered, 0 missed. These are no reproductions, and are "
        "counted apart.",
    ]
    table = next(item for item in section.items if item["kind"] == "table")
    assert [[cell["text"] for cell in row[1:]] for row in table["rows"]] == [
        ["hits1", "50.5 ± 0.7", "50.0 †", "0.5", "matches"],
        ["hits10", "80.0", "90.0", "0.5", "worse"],
        ["mean_rank", "10.0", "20", "0.5", "better"],
    ]
    assert [row[-1]["tone"] for row in table["rows"]] == ["good", "bad", "better"]
    assert table["caption"].endswith("Their steps took 7 s.")
    assert {"Too few epochs.", "† Read in: a README."} < {i.get("text") for i in section.items}


@pytest.mark.parametrize("file", ["published", "rivals", "replications"])
def test_every_published_score_has_a_run(file):
    directory = ROOT / "workflow/papers"
    runs = {(run.task, run.dataset, run.variant) for run in Papers(directory).study.runs}
    published = read_rows(directory / f"{file}.tsv")
    assert {(row["task"], row["dataset"], row["variant"]) for row in published} <= runs
    assert len({row["id"] for row in published}) == len(published)


@pytest.mark.slow
def test_paper_target_writes_comparisons_and_scoreboard(open_report, tmp_path):
    papers = copy_product(tmp_path / "product") / "workflow/papers"
    for config in papers.glob("*.yaml"):
        config.unlink()
    (papers / "toy.yaml").write_text(
        "study: [{task: classification, datasets: [karate], variants: [majority], repeats: 2}]"
    )
    run = {"task": "classification", "dataset": "karate", "variant": "majority"}
    run["setting"] = "50% labelled"
    write_rows(papers / "published.tsv", [make_published_row("accuracy", "99", **run)])
    write_rows(papers / "rivals.tsv", [make_published_row("macro_f1", "1", **run)])
    source = str(tmp_path / "product/src")
    assert_success(
        run_graphmill("run", "--cores", 1, "paper", "toy", cwd=tmp_path, PYTHONPATH=source)
    )

    for file, expected in {
        "comparison": {"accuracy": "worse"},
        "rivals": {"macro_f1": "better"},
        "comparisons/toy": {"accuracy": "worse", "macro_f1": "better"},
    }.items():
        rows = read_rows(tmp_path / f"results/paper/{file}.tsv")
        assert tuple(rows[0]) == COLUMNS
        assert {row["id"]: row["verdict"] for row in rows} == expected
    page = open_report(tmp_path / "results/paper/report.html", "scoreboard")
    assert page.locator(".lead:visible").nth(1).text_content().startswith("Missed: Toy, accuracy")
    assert page.locator(".bad:visible, .better:visible").all_text_contents() == ["worse", "better"]
