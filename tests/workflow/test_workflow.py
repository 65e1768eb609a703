"""A real run of a small study, on a copy of the product that the tests may edit."""

import json
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import assert_success, run_graphmill

from graphmill import LGC, Graph
from graphmill.evaluation.splits import load_node_splits

pytestmark = pytest.mark.slow


def test_study_metrics_match_reference(study):
    metrics = pd.read_csv(study / "results/metrics.tsv", sep="\t")
    assert list(metrics) == [
        "task",
        "dataset",
        "method",
        "variant",
        "seed",
        "setting",
        "metric",
        "value",
    ]
    assert np.isfinite(metrics.value).all()
    value = (
        metrics.fillna({"variant": ""}).set_index(["dataset", "variant", "setting", "metric"]).value
    )
    assert value["mine", "", "summary", "triangles"] == 45
    for variant in ("lgc-sweep-alpha=0.5", "parw-tuned", "small"):
        assert value["mine", variant, "50% labelled", "accuracy"] > 80
    assert value["mine", "majority", "50% labelled", "accuracy"] <= 50
    assert value["nations", "rescal", "filtered", "mrr"] > 0.55
    fitted = pd.read_csv(
        study / "results/regression/harmonic-ten/harmonic/seed1/predictions.tsv", sep="\t"
    )
    assert fitted.predicted[6:].tolist() == pytest.approx([1 / 3, -1, -1 / 3, 1])
    missing = pd.read_csv(
        study / "results/completion/presidents/rescal-toy/seed1/missing.tsv", sep="\t"
    )
    assert missing.iloc[0].tolist()[:3] == ["Bill", "party", "Party X"]


def test_the_workflow_scores_what_the_python_api_scores(study):
    graph = Graph.load(study / "results/prepared/mine/data.npz")
    splits = load_node_splits(study / "results/splits/classification/mine/seed1.npz")[-3:]
    model, of = LGC(graph.adjacency(), alpha=0.9), graph.labels.get_by_id
    expected = np.mean([model.fit(s.train, of(s.train)).score(s.test, of(s.test)) for s in splits])
    actual = pd.read_csv(
        study / "results/classification/mine/lgc-sweep-alpha=0.9/seed1/metrics.tsv", sep="\t"
    )
    assert actual[actual.metric == "accuracy"].value.iloc[-1] == pytest.approx(100 * expected)


def test_even_a_short_step_has_its_time_and_peak_memory(study):
    steps = pd.read_csv(study / "results/timings.tsv", sep="\t")
    assert (steps.seconds > 0).all()
    assert steps.peak_mb.between(10, 2000).all()


def list_planned_jobs(run, study):
    """Return what a run would redo, as `rule variant` or `rule`."""
    logs = re.findall(r"log: results/logs/(\S+)\.log", assert_success(run(study, "--dry-run")))
    return {" ".join([log.split("/")[0], *re.findall(r"([^/]+)/seed\d+$", log)]) for log in logs}


REPORTING = {"collect_metrics", "present_dataset", "build_report"}
REPORTING |= {"write_node_answers", "write_triple_answers"}
PROPAGATION = {"majority", "parw-tuned", "lgc-sweep-alpha=0.5", "lgc-sweep-alpha=0.9"}


@pytest.mark.parametrize(
    ("file", "old", "new", "rerun_jobs"),
    [
        ("config.yaml", "lamb: [0.1, 1]", "lamb: [0.1, 2]", {"classify_nodes parw-tuned"}),
        (
            "src/graphmill/methods/propagation/parw.py",
            '"""',
            '"""Edited. ',
            {"regress_values harmonic", *(f"classify_nodes {name}" for name in PROPAGATION)},
        ),
        ("src/graphmill/tasks/classification/report.py", '"""', '"""Edited. ', set()),
        (
            "src/graphmill/methods/block_model/search.py",
            '"""',
            '"""Edited. ',
            set(),
        ),
    ],
)
def test_a_change_reruns_exactly_the_steps_affected(
    run, study, product, file, old, new, rerun_jobs
):
    path = (study if file == "config.yaml" else product) / file
    original = path.read_text("utf-8")
    path.write_text(original.replace(old, new, 1), "utf-8")
    try:
        steps = list_planned_jobs(run, study)
    finally:
        path.write_text(original, "utf-8")
    assert steps - REPORTING == rerun_jobs
    assert {"present_dataset", "build_report"} <= steps


def test_reruns_follow_an_inputs_content_and_not_its_date(run, study):
    path = study / "мои данные/labels.csv"
    original, times = path.read_bytes(), path.stat()
    path.write_bytes(original.replace(b"officer", b"OFFICER"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    try:
        rerun_jobs = re.findall(
            r"wildcards: .*dataset=([\w-]+)", assert_success(run(study, "--dry-run"))
        )
    finally:
        path.write_bytes(original)
    assert set(rerun_jobs) == {"mine"}
    assert "Nothing to be done" in assert_success(run(study, "--dry-run"))


def test_deleted_report_input_is_rebuilt(run, study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy", symlinks=True)
    confusion = copy / "results/classification/mine/parw-tuned/seed1/confusion.tsv"
    expected = confusion.read_bytes()
    confusion.unlink()
    (copy / "results/report.html").unlink()
    (copy / "results/sections/mine.json").unlink()
    assert_success(run(copy, "--cores", 2))
    assert confusion.read_bytes() == expected
    assert (copy / "results/report.html").exists()


def test_a_wrong_config_stops_before_any_job(run, tmp_path):
    (tmp_path / "config.yaml").write_text("seeeds: [1]")
    done = run(tmp_path, "--cores", 1)
    assert done.returncode == 1
    assert "Did you mean 'seeds'?" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "results").exists()


def test_dry_runs_need_no_data_and_each_paper_can_be_built_alone(tmp_path):
    cache = tmp_path / "cache"
    planned = assert_success(
        run_graphmill("run", "-n", "nickel2011", cwd=tmp_path, GRAPHMILL_CACHE=str(cache))
    )
    assert set(re.findall(r"dataset=([\w-]+)", planned)) == {
        f"{n}-tensor" for n in ("kinships", "umls", "nations")
    }
    assert "provide_graph_tool" in assert_success(
        run_graphmill("run", "-n", "all", "paper", cwd=tmp_path, GRAPHMILL_CACHE=str(cache))
    )
    assert not cache.exists()


def test_snakemake_report_includes_figures(run, study):
    assert_success(run(study, "--report", "own.html"))
    assert "classification.svg" in (study / "own.html").read_text("utf-8")


def test_block_models_are_compared_in_a_named_interpreter(run, graph_tool, tmp_path):
    (tmp_path / "edges.csv").write_text(
        "".join(
            f"{a},{b},{1000.5 if a % 2 == b % 2 else 0.5}\n" for a in range(12) for b in range(a)
        )
    )
    config = {
        "study": [{"task": "blocks", "datasets": ["mine"], "variants": ["m"]}],
        "datasets": {"mine": {"edges": "edges.csv"}},
        "variants": {
            "m": {
                "method": "sbm",
                "sweeps": 2,
                "restarts": 1,
                "samples": 4,
                "sweep": {"weights": ["exponential", "poisson"]},
            }
        },
        "graph_tool_python": str(graph_tool),
        "figure_formats": ["pdf", "eps"],
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    assert_success(run(tmp_path, "--cores", 2))
    section = json.loads((tmp_path / "results/sections/mine.json").read_bytes())
    assert any("poisson model cannot hold" in item.get("text", "") for item in section["items"])
    nodes = pd.read_csv(
        tmp_path / "results/blocks/mine/m-weights=exponential/seed1/nodes.tsv", sep="\t"
    )
    assert nodes.confidence.between(0, 1).sum() == 12
    assert {file.suffix for file in (tmp_path / "results/figures/mine").glob("m-*")} == {
        ".svg",
        ".pdf",
        ".eps",
    }
