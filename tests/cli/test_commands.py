import re
import subprocess
import sys
import sysconfig
import venv
from functools import partial
from importlib.metadata import version

import pytest
import yaml
from helpers import ROOT, assert_success, run_graphmill

from graphmill import InputError
from graphmill.cli import analysis
from graphmill.cli.file_options import FileOptions
from graphmill.cli.init import init
from graphmill.cli.progress import Progress
from graphmill.cli.sizing import structure
from graphmill.cli.sizing.plan import PartialStudy
from graphmill.cli.snakemake_process import Invocation
from graphmill.pipeline.plan import Study

EDGES = "from,to\n007,b\nb,None\nNone,d\nb,007\n"
LABELS = "007,red\nd,blue\nalone,\n"


def test_version():
    assert assert_success(run_graphmill("--version")) == f"graphmill {version('graphmill')}\n"


def test_init_writes_valid_config_without_overwriting(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    init(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "mine"
    assert Study(yaml.safe_load((tmp_path / "config.yaml").read_bytes())).runs
    with pytest.raises(InputError, match="already exists"):
        init(tmp_path)
    init(tmp_path / "new")
    assert "/results/" in (tmp_path / "new/.gitignore").read_text()


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """The command, with a run that starts and does nothing."""

    def run_study(arguments, verbose, on_start, fork_client):
        on_start()
        (tmp_path / "out/results").mkdir(exist_ok=True)
        return [Invocation(True, Progress(tmp_path, False, on_start))] * 2

    monkeypatch.setattr(analysis, "run_study", run_study)
    return lambda file, **options: analysis.analyze_file(
        file, FileOptions(**options), tmp_path / "out", None, False
    )


def test_analyze_keeps_edited_config_and_refuses_other_studies(analyze, write, tmp_path):
    edges, labels = write(EDGES), write(LABELS, "labels.csv")
    config = tmp_path / "out/config.yaml"
    analyze(edges)
    analyze(edges, labels=labels)
    assert "classification" in config.read_text()
    assert yaml.safe_load(config.read_bytes())["datasets"] == {
        "data": {"edges": "../data.txt", "labels": "../labels.csv"}
    }
    edited = config.read_text().replace("../data.txt", str(edges)) + "seeds: [1, 2]\n"
    config.write_text(edited)
    analyze(edges, labels=labels)
    for file, options in ((edges, {"directed": True}), (write(EDGES, "other.csv"), {})):
        with pytest.raises(InputError, match="other files or options"):
            analyze(file, labels=labels, **options)
    assert config.read_text() == edited
    config.unlink()
    with pytest.raises(InputError, match="already exists"):
        analyze(edges, labels=labels)


def test_analyze_writes_resolution_and_never_ignores_it(analyze, write, tmp_path):
    edges, config = write(EDGES), tmp_path / "out/config.yaml"
    run = partial(analysis.analyze_file, edges, FileOptions(), tmp_path / "out", 1, False)
    run(resolution=2.5)
    (resolution,) = (
        experiment["resolution"]
        for experiment in yaml.safe_load(config.read_text())["study"]
        if experiment["task"] == "degrees"
    )
    assert resolution == 2.5
    config.write_text(config.read_text() + "seeds: [3]\n")
    run(resolution=2.5)
    with pytest.raises(InputError, match="has another resolution"):
        run(resolution=1)
    with pytest.raises(InputError, match="--resolution 0: expected above 0"):
        run(resolution=0)


def test_analyze_omits_parse_summary_for_edited_config(analyze, write, tmp_path, capsys):
    edges, config = write(EDGES), tmp_path / "out/config.yaml"
    analyze(edges)
    assert "3 undirected edges" in capsys.readouterr().err
    config.write_text(config.read_text().replace("../data.txt", "../data.txt, directed: true"))
    analyze(edges)
    stderr = capsys.readouterr().err
    assert stderr.startswith(f"Using {config} as you edited it.")
    assert "undirected" not in stderr


def test_analyze_reports_skipped_experiment(analyze, write, tmp_path, monkeypatch, capsys):
    experiments = [{"task": "degrees"}, {"task": "blocks", "skip": "too slow"}]
    monkeypatch.setattr(
        structure, "plan_experiments", lambda *arguments: PartialStudy(experiments, {})
    )
    analyze(write(EDGES))
    assert "Leaving out blocks: too slow. Delete its `skip` line" in capsys.readouterr().err
    monkeypatch.chdir(tmp_path / "out")
    planned = Study(yaml.safe_load((tmp_path / "out/config.yaml").read_bytes()))
    assert "blocks" not in {run.task for run in planned.runs}
    assert "too slow" in [
        experiment.get("skip") for experiment in planned.resolve_config()["study"]
    ]


@pytest.mark.slow
def test_analyze_reports_unsplittable_triples_and_failed_job(write, tmp_path):
    path = write("a r b\nc r d\ne s f\n")
    (tmp_path / "default").mkdir()  # no profile, whatever its name
    assert "report.html" in assert_success(
        run_graphmill("analyze", path, "--triples", cwd=tmp_path)
    )
    assert "There is no test set" in (tmp_path / "data-analysis/results/report.html").read_text(
        "utf-8"
    )
    config = tmp_path / "data-analysis/config.yaml"
    study = yaml.safe_load(config.read_text())
    study["study"][1]["variants"] = ["transe-modern"]
    study["variants"] = {
        "transe-modern": {"method": "transe", "loss": "softmax", "learning_rate": 1e12}
    }
    config.write_text(yaml.safe_dump(study))
    failed = run_graphmill("analyze", path, "--triples", cwd=tmp_path)
    assert "TransE diverged" in failed.stderr
    assert re.search(r"data-analysis/results/logs/\S+/transe-modern/seed1.log", failed.stderr)
    assert "Traceback" not in failed.stderr


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_runs_workflow(source, graph_tool, write, tmp_path):
    """The new environment borrows this one's libraries, but has a graphmill of its own."""
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    pip, home = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "My Projects" / "venv"
    origin = ROOT if source == "wheel" else f"git+{ROOT.as_uri()}"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, origin], check=True)
    venv.create(home, symlinks=True)
    subprocess.run(
        [*pip, "--python", home, "install", *offline, *tmp_path.glob("*.whl")], check=True
    )
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    installed = sorted(packages.rglob("*"))

    def run_command(*arguments):
        return assert_success(
            subprocess.run(
                [home / "bin/graphmill", *arguments], cwd=tmp_path, capture_output=True, text=True
            )
        )

    assert str(packages / "graphmill/packaged/Snakefile") in run_command("run", "--dry-run")
    if source == "wheel":
        assert "block model" in run_command(
            "analyze", write(EDGES), "--labels", write(LABELS, "labels.csv"), "--out", "out"
        )
        assert (tmp_path / "out/results/report.html").exists()
    else:
        write("study: [{task: blocks, datasets: [karate]}]", "config.yaml")
        # Under --debug each job starts the interpreter by its path, which has a space.
        run_command("run", "--cores", "1", "--debug", "results/metrics.tsv")
        assert "description_length" in (tmp_path / "results/metrics.tsv").read_text()
    assert sorted(packages.rglob("*")) == installed
