"""The manual's examples run, and its reference tables are those of the code."""

import re
import runpy
import shlex
import sys

import pytest
import yaml
from helpers import ROOT, assert_success, run_graphmill

from graphmill.core.importing import import_class
from graphmill.io.table_writer import read_rows
from graphmill.pipeline.plan import Study

OWN_RULE = ROOT / "docs" / "own-rule.md"  # tests/workflow/test_own_rule.py runs its example
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
OWN_METHOD = ROOT / "docs" / "own-method.md"


def list_code_blocks(language, pages=PAGES):
    return [
        b
        for page in pages
        if page != OWN_RULE
        for b in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
    ]


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    people = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo", "Kit", "Lu"]
    pairs = [(a, b) for team in (people[:7], people[6:]) for a in team for b in team if a < b]
    for name in ("edges.csv", "spring.csv", "autumn.csv"):
        (tmp_path / name).write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    (tmp_path / "labels.csv").write_text(
        "node,team\n" + "".join(f"{p},{'red' if p < 'Gus' else 'blue'}\n" for p in people)
    )
    (tmp_path / "facts.tsv").write_text("".join(f"{a}\tknows\t{b}\n" for a, b in pairs))
    (tmp_path / "mine.py").write_text(list_code_blocks("python", [OWN_METHOD])[0])
    (tmp_path / "mine-vectors.csv").write_text("node,x,y\nAda,1,0\nLu,0,1\n")
    (tmp_path / "splits.csv").write_text("node,split\nAda,train\nLu,train\nBo,test\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("mine", None)
    import_class.cache_clear()


@pytest.mark.slow
def test_python_and_shell_examples_run(example_files):
    namespace = {}
    for block in list_code_blocks("python"):
        exec(block, namespace)
    assert namespace["search"].best_score_ > 0.8
    commands = [
        line.partition(" #")[0] for block in list_code_blocks("sh") for line in block.splitlines()
    ]
    ran = 0
    for program, *arguments in map(shlex.split, filter(str.strip, commands)):
        if program == "snakemake" or arguments[:1] == ["run"]:
            if not {"--profile", "--sdm", "--report", "--configfile"} & set(arguments):
                assert_success(
                    run_graphmill("run", "--dry-run", *arguments[program == "graphmill" :])
                )
        elif program == "graphmill":
            # `analyze` has full runs among the tests of the commands.
            assert_success(run_graphmill(*arguments, *["--help"] * (arguments[0] == "analyze")))
            ran += 1
        elif program == "make":
            assert all(f"\n{target}:" in (ROOT / "Makefile").read_text() for target in arguments)
    assert ran > 5


def test_config_examples_are_valid(example_files):
    default = yaml.safe_load((ROOT / "config.yaml").read_text())
    assert all(Study(default | yaml.safe_load(block)).runs for block in list_code_blocks("yaml"))


@pytest.mark.slow
def test_custom_method_example_reaches_latex_table(tmp_path):
    (tmp_path / "mine.py").write_text(list_code_blocks("python", [OWN_METHOD])[0])
    (tmp_path / "config.yaml").write_text(list_code_blocks("yaml", [OWN_METHOD])[0])
    assert_success(
        run_graphmill(*shlex.split(list_code_blocks("sh", [OWN_METHOD])[0])[1:], cwd=tmp_path)
    )
    table = (tmp_path / "results/summary/classification.tex").read_text("utf-8")
    (row,) = [line for line in table.splitlines() if line.startswith("Neighbour vote")]
    scores = [
        float(metric["value"])
        for metric in read_rows(tmp_path / "results/metrics.tsv")
        if (metric["method"], metric["metric"]) == ("mine:Vote", "accuracy")
    ]
    football, adjnoun = row.split("&")[1:]
    assert f"{scores[0]:.1f}" in football
    assert f"{scores[1]:.1f}" in adjnoun
    # Teams play in their own conference, but adjectives stand next to nouns.
    assert scores[0] > 70
    assert scores[1] < 45


def test_the_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs/make_reference.py"))["build_reference"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == written, "run docs/make_reference.py"


def test_link_targets_exist():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
