"""The same study without the fork server, under a storage provider, and with failing tasks."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml
from helpers import ROOT, assert_success, run_graphmill

from graphmill.core.cache import get_cache_directory
from graphmill.io.table_writer import read_json, read_rows

pytestmark = pytest.mark.slow

CONFIG = """
study:
  - {task: degrees, datasets: [mine]}
  - {task: classification, datasets: [mine], variants: [lgc, given], splits: splits.csv}
datasets: {mine: {edges: edges.csv, labels: labels.csv}}
variants: {given: {method: vectors, file: vectors.csv}}
"""
NODES = "abcdefghijkl"
PAIRS = [(a, b) for group in (NODES[:7], NODES[6:]) for a in group for b in group if a < b]
FILES = {
    "edges.csv": "source,target\n" + "".join(f"{a},{b}\n" for a, b in PAIRS),
    "labels.csv": "node,team\n" + "".join(f"{n},{'red' if n < 'g' else 'blue'}\n" for n in NODES),
    "splits.csv": "node,split\na,train\nl,train\nb,test\nk,test\n",
    "vectors.csv": "node,x,y\na,1,0\nb,1,0\nk,0,1\nl,0,1\n",
}
# Runs a job in an empty directory, as a machine without a shared file system would.
SUBMIT_SCRIPT = """#!/bin/sh
directory=$(mktemp -d -p {nodes})
cp "$1" "$directory/job.sh"
cd "$directory"
if sh job.sh >>{nodes}/jobs.log 2>&1; then echo success; else echo failed; fi
"""


def write_files(directory, files):
    directory.mkdir(exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    directory = write_files(tmp_path_factory.mktemp("reference"), FILES | {"config.yaml": CONFIG})
    assert_success(run_graphmill("run", "--cores", 2, cwd=directory))
    return directory / "results"


def assert_same_results(results, reference):
    for name in ("metrics.tsv", "findings.json", "answers/mine/nodes.tsv", "sections/mine.json"):
        assert (results / name).read_bytes() == (reference / name).read_bytes(), name


def test_study_without_fork_server_gives_the_same_bytes(reference, tmp_path):
    write_files(tmp_path, FILES | {"config.yaml": CONFIG})
    assert_success(run_graphmill("run", "--cores", 2, cwd=tmp_path, GRAPHMILL_FORK_SERVER="0"))
    assert_same_results(tmp_path / "results", reference)
    # Only Snakemake's own sampling fills this column.
    for results, is_sampled in ((tmp_path / "results", True), (reference, False)):
        (benchmark,) = read_rows(results / "benchmarks/present_dataset/mine.tsv")
        assert benchmark["max_vms"][0].isdigit() == is_sampled


def test_accelerator_patches_nothing_under_unknown_version(monkeypatch):
    import snakemake.script

    from graphmill.pipeline.accelerator import accelerate_scripts

    attributes = dict(vars(snakemake.script.PythonScript))
    monkeypatch.setattr(snakemake, "__version__", "9.270.0")
    with accelerate_scripts([]):
        assert vars(snakemake.script.PythonScript) == attributes


def test_study_runs_without_shared_file_system(reference, tmp_path):
    if not shutil.which("rsync"):
        pytest.skip("needs rsync, for the fs storage provider")
    storage, nodes = write_files(tmp_path / "storage", FILES), write_files(tmp_path / "nodes", {})
    files = {
        "Snakefile": f"include: {str(ROOT / 'Snakefile')!r}",
        "config.yaml": CONFIG,
        "submit": SUBMIT_SCRIPT.format(nodes=nodes),
    }
    directory = write_files(tmp_path / "login", files)
    arguments = {
        "executor": "cluster-generic",
        "cluster-generic-submit-cmd": f"sh {directory / 'submit'}",
        "cluster-generic-status-cmd": "echo",
        "seconds-between-status-checks": 1,
        "jobs": 4,
        "shared-fs-usage": "none",
        "default-storage-provider": "fs",
        "default-storage-prefix": storage,
    }
    options = [f"--{key}={value}" for key, value in arguments.items()]
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # noqa: PTH120
    process = subprocess.run(
        [sys.executable, "-m", "snakemake", "all", "--job-deploy-sources", *options],
        cwd=directory,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, (nodes / "jobs.log").read_text()[-3000:]
    assert_same_results(storage / "results", reference)
    assert not (directory / "results").exists()


def test_cluster_profile_sends_jobs_to_the_cluster(tmp_path):
    profile = {"executor": "cluster-generic", "cluster-generic-submit-cmd": "sh submit", "jobs": 1}
    profile["seconds-between-status-checks"] = 1
    write_files(tmp_path / "cluster", {"config.yaml": yaml.safe_dump(profile)})
    write_files(tmp_path, {"submit": "touch submitted; exit 1"})
    target = "results/prepared/karate/data.npz"
    assert run_graphmill("run", target, "--profile", "cluster", cwd=tmp_path).returncode == 1
    assert (tmp_path / "submitted").exists()
    assert not (tmp_path / target).exists()


def test_edited_input_reruns_under_mtime_trigger(tmp_path):
    write_files(tmp_path, FILES | {"config.yaml": CONFIG})
    arguments = ["run", "results/prepared/mine/reading.json", "-c1", "--rerun-triggers", "mtime"]
    for extra_row, edge_count in (("", len(PAIRS)), ("a,l\n", len(PAIRS) + 1)):
        (tmp_path / "edges.csv").write_text(FILES["edges.csv"] + extra_row)
        assert_success(run_graphmill(*arguments, cwd=tmp_path))
        assert read_json(tmp_path / arguments[1])["counts"]["edges"] == edge_count


def test_analyze_without_graph_tool_delivers_the_other_answers(tmp_path, monkeypatch):
    write_files(tmp_path, FILES)
    write_files(tmp_path / "cluster", {"config.yaml": "executor: no-such-executor"})
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(tmp_path / "cluster"))
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", (tmp_path / "no channels").as_uri())
    cache = write_files(tmp_path / "cache", {})
    (cache / "kernels").symlink_to(get_cache_directory("kernels"))
    environment = {"GRAPHMILL_CACHE": str(cache), "HOME": str(tmp_path / "edges.csv" / "home")}
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    results = tmp_path / "edges-analysis/results"

    process = run_graphmill(
        "analyze", "edges.csv", "--labels", "labels.csv", cwd=tmp_path, **environment
    )
    assert "communities" in assert_success(process)
    (line,) = [line for line in process.stderr.splitlines() if "graph-tool" in line]
    assert "graph_tool_python" in line
    assert "graph-tool is not available" in (results / "report.html").read_text("utf-8")
    columns = read_rows(results / "answers/edges/nodes.tsv")[0]
    assert {"community", "predicted"} <= columns.keys()
    assert "block" not in columns

    # Without labels, nothing of the classification remains, except for a file of the user's.
    notes = results / "classification/edges/notes.txt"
    notes.write_text("mine")
    assert_success(run_graphmill("analyze", "edges.csv", cwd=tmp_path, **environment))
    assert [path for path in results.glob("classification/**/*") if path.is_file()] == [notes]
    assert not list(results.glob("s*/classification*"))
    assert "predicted" not in read_rows(results / "answers/edges/nodes.tsv")[0]


def test_failed_variant_is_left_out_of_the_report(reference, tmp_path):
    directory = shutil.copytree(reference.parent, tmp_path / "copy")
    (directory / "vectors.csv").write_text("node,x,y\na,1,not a number\n")
    process = run_graphmill("run", "--cores", 2, cwd=directory)
    assert process.returncode == 1
    assert "vectors.csv" in process.stderr
    assert "Report: results/report.html" in process.stdout
    assert {row["variant"] for row in read_rows(directory / "results/metrics.tsv")} == {"", "lgc"}
    assert "Left out: embedding, mine, given" in (directory / "results/report.html").read_text(
        "utf-8"
    )


def test_task_dropped_from_the_study_leaves_no_summary_table(reference, tmp_path):
    directory = shutil.copytree(reference.parent, tmp_path / "copy")
    config = yaml.safe_load(CONFIG)
    del config["study"][1]
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    assert_success(run_graphmill("run", "--cores", 2, cwd=directory))
    assert (reference / "summary/classification.tex").exists()
    assert not (directory / "results/summary/classification.tex").exists()
    assert (directory / "results/classification/mine/lgc/seed1/metrics.tsv").exists()
