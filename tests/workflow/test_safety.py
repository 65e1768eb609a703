"""Real runs of one small step, whose method is a user's and waits for as long as it is told."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from helpers import ROOT, assert_success, run_graphmill

from graphmill.cli.analysis import _add_checksum_line

pytestmark = pytest.mark.slow

GRAPHMILL = [sys.executable, "-m", "graphmill"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "1"]
ANALYZE = ["analyze", "edges.csv", "--out", ".", "--cores", "1"]
RESULT = "results/embedding/edges/mine/seed1/vectors.txt"
CONFIG = """
study: [{task: embedding, datasets: [edges], variants: [mine]}]
datasets: {edges: {edges: edges.csv}}
variants: {mine: {method: "mine:Constant"}}
"""
METHOD = """
import os, subprocess
import numpy as np
from helper import VALUE

class Constant:
    def fit(self, graph):
        if pids := os.environ.get("WAIT_AND_NOTE_PIDS"):
            child = subprocess.Popen(["sleep", "60"])
            with open(pids, "w") as file:
                print(os.getpid(), child.pid, file=file)
            child.wait()
        self.embedding_ = np.full((len(graph.names), 2), VALUE)
        return self
"""


@pytest.fixture
def directory(tmp_path):
    directory = tmp_path / "a study"
    directory.mkdir()
    files = {"config.yaml": CONFIG, "mine.py": METHOD, "helper.py": "VALUE = 7.0"}
    for name, text in (files | {"edges.csv": "source,target\na,b\nb,c\n"}).items():
        (directory / name).write_text(text)
    return directory


def run_snakemake(directory, *arguments):
    return subprocess.run([*SNAKEMAKE, *arguments], cwd=directory, capture_output=True, text=True)


def read_contents(directory):
    files = (file for file in directory.rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if ".snakemake" not in file.parts}


@contextmanager
def start_blocked_run(directory, command, **environment):
    """Yield a run that is in the middle of its job, and the job's processes."""
    pids = directory.parent / "pids"
    pids.write_text("")
    with subprocess.Popen(
        command,
        cwd=directory,
        env=os.environ | {"WAIT_AND_NOTE_PIDS": str(pids)} | environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        try:
            while not pids.read_text().endswith("\n"):
                assert run.poll() is None
                time.sleep(0.02)
            yield run, [psutil.Process(int(pid)) for pid in pids.read_text().split()]
        finally:
            run.kill()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until_exited(processes):
    deadline = time.monotonic() + 20
    while any(map(is_alive, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_second_run_is_refused_and_kill_leaves_no_job(directory):
    with start_blocked_run(directory, [*GRAPHMILL, *ANALYZE]) as (run, jobs):
        mine = {
            path: text
            for path, text in read_contents(directory).items()
            if path.parent == directory
        }
        for second in (run_graphmill(*ANALYZE, cwd=directory), run_snakemake(directory)):
            assert second.returncode == 1
            assert ".snakemake/graphmill.lock" in second.stderr
        assert mine.items() <= read_contents(directory).items()
        assert all(map(is_alive, jobs))
        run.send_signal(signal.SIGTERM)
        assert run.wait(20) == 128 + signal.SIGTERM
        wait_until_exited(jobs)
    for fork_server in ("1", "0"):
        command = [*GRAPHMILL, "run", "--cores", "1", RESULT]
        with start_blocked_run(directory, command, GRAPHMILL_FORK_SERVER=fork_server) as (
            run,
            jobs,
        ):
            processes = psutil.Process(run.pid).children(recursive=True)
            run.kill()
            wait_until_exited([*jobs, *processes])
    assert_success(run_snakemake(directory, RESULT))
    assert "\na 7" in (directory / RESULT).read_text()


def test_interrupt_exits_with_130(directory):
    with start_blocked_run(directory, [*GRAPHMILL, "run", "--cores", "1", RESULT]) as (run, jobs):
        run.send_signal(signal.SIGINT)
        assert run.wait(20) == 130
        assert run.stderr.read().startswith("graphmill: interrupted")
        assert not any(map(is_alive, jobs))


def test_reruns_follow_a_users_code_and_never_replace_a_users_file(directory):
    assert_success(
        run_graphmill("run", "--directory", directory, "--cores", 1, RESULT, cwd=directory.parent)
    )
    assert "\na 7" in (directory / RESULT).read_text()

    # Without Snakemake's notes nothing says that the result is up to date.
    shutil.rmtree(directory / ".snakemake")
    assert "embed_nodes" in assert_success(run_snakemake(directory, "--dry-run", RESULT))
    assert_success(run_snakemake(directory, RESULT))
    dates = (directory / "helper.py").stat()
    (directory / "helper.py").write_text("VALUE = 8.0")
    os.utime(directory / "helper.py", ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert_success(run_snakemake(directory, RESULT))
    assert "\na 8" in (directory / RESULT).read_text()

    users = ["results/report.html", "results/summary/steps.tex", "results/figures/edges/mine.png"]
    for name in users:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("mine")
    before = read_contents(directory)
    for refused in (run_snakemake(directory), run_graphmill("run", "--cores", 1, cwd=directory)):
        assert refused.returncode == 1
        assert all(f"  {directory / name}\n" in refused.stderr for name in users)
        assert read_contents(directory) == before

    (directory / RESULT).write_text("edited")
    assert RESULT in run_graphmill("run", "--delete-all-output", "-c1", cwd=directory).stderr
    assert (directory / RESULT).read_text() == "edited"


def test_a_refused_analyze_leaves_its_config(directory):
    (directory / "config.yaml").write_text(_add_checksum_line(CONFIG))
    (directory / "results").mkdir()
    (directory / "results/metrics.tsv").write_text("mine")
    before = read_contents(directory)
    assert "results/metrics.tsv" in run_graphmill(*ANALYZE, cwd=directory).stderr
    assert read_contents(directory) == before


def test_workflow_runs_as_module(directory):
    (directory / "Snakefile").write_text(f"""
configfile: "config.yaml"

rule all:
    input: "report size.txt"

module graphs:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: config

use rule * from graphs exclude all as graphs_*

rule make_edges:
    output: "edges.csv"
    shell: "printf 'source,target\\\\na,b\\\\nb,c' > {{output}}"

rule measure:
    input: "results/report.html"
    output: "report size.txt"
    shell: "wc -c < {{input}} > {{output:q}}"
""")
    (directory / "edges.csv").unlink()
    (directory / "report size.txt").write_text("the importing workflow's own business")
    os.utime(directory / "report size.txt", (1, 1))
    command = [sys.executable, "-m", "snakemake", "--cores", "1"]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert_success(done)
    report = directory / "results/report.html"
    assert int((directory / "report size.txt").read_text()) == report.stat().st_size
    assert not (directory / "results/.graphmill").exists()
