"""A user's plain rules beside graphmill's."""

import re
import shlex
import subprocess
import sys

import pytest
from helpers import ROOT, assert_success, run_graphmill
from studies import copy_product

from graphmill.io.table_writer import read_rows

pytestmark = pytest.mark.slow

RULES = """
rule count_lines:
    input: "results/metrics.tsv"
    output: "results/line_count.txt"
    {log}
    script: "../scripts/count_lines.py"

rule copy_count:
    input: "results/line_count.txt"
    output: "results/copy.txt"
    {log}
    shell: "echo first > {{output}}"
"""
SCRIPT = """
with open(snakemake.input[0]) as metrics, open(snakemake.output[0], "w") as output:
    print("lines", len(metrics.readlines()), file=output)
"""


def run_snakemake(directory, *arguments):
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    return assert_success(process) + process.stderr


def test_manual_example_runs_and_follows_its_config(tmp_path):
    page = (ROOT / "docs/own-rule.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.S))
    (tmp_path / "scripts").mkdir()
    (tmp_path / "Snakefile").write_text(blocks["snakemake"])
    (tmp_path / "scripts/top_nodes.py").write_text(blocks["python"])
    (tmp_path / "config.yaml").write_text(blocks["yaml"])
    for line in blocks["sh"].splitlines():
        assert_success(run_graphmill(*shlex.split(line, comments=True)[1:], cwd=tmp_path))
    top_nodes = tmp_path / "results/top_nodes.tsv"
    assert [row["name"] for row in read_rows(top_nodes)] == ["34", "1", "33"]
    assert (tmp_path / "results/report.html").exists()

    (tmp_path / "config.yaml").write_text(blocks["yaml"].replace("3", "1"))
    run_snakemake(tmp_path)
    assert [row["name"] for row in read_rows(top_nodes)] == ["34"]


@pytest.mark.parametrize("log", ["", 'log: "results/logs/{name}.log"'])
def test_plain_rule_in_checkout_reruns_when_edited(tmp_path, log):
    copy_product(tmp_path)
    first, second = RULES.split("\n\n")
    logs = [log.format(name=name) for name in ("count_lines", "copy_count")]
    rules, script = (
        tmp_path / "workflow/rules/mine.smk",
        tmp_path / "workflow/scripts/count_lines.py",
    )
    rules.write_text(first.format(log=logs[0]) + "\n\n" + second.format(log=logs[1]))
    script.write_text(SCRIPT)
    with (tmp_path / "Snakefile").open("a") as snakefile:
        snakefile.write('\ninclude: "workflow/rules/mine.smk"\n')
    (tmp_path / "mine.yaml").write_text("study: [{task: degrees, datasets: [karate]}]")
    arguments = ["results/copy.txt", "--configfile", "mine.yaml"]

    run_snakemake(tmp_path, *arguments)
    line_count = len((tmp_path / "results/metrics.tsv").read_text().splitlines())
    assert (tmp_path / "results/line_count.txt").read_text() == f"lines {line_count}\n"

    rules.write_text(rules.read_text().replace("first", "second"))
    assert "rule count_lines" not in run_snakemake(tmp_path, *arguments)
    assert (tmp_path / "results/copy.txt").read_text() == "second\n"

    (tmp_path / "results/logs/other.log").write_text("{not JSON")
    script.write_text(SCRIPT.replace('"lines"', '"rows"'))
    assert "rule describe_degrees" not in run_snakemake(tmp_path, "all", *arguments)
    assert (tmp_path / "results/line_count.txt").read_text() == f"rows {line_count}\n"


def test_documented_results_are_declared_outputs(tmp_path):
    targets = [
        "summary/links.tex",
        "summary/classification.csv",
        "answers/celegansneural/links.tsv",
        "answers/football/nodes.tsv",
        "answers/football/graph.graphml",
        "answers/football/claims.tsv",
        "answers/umls/facts.tsv",
        "answers/umls/model.npz",
        "figures/karate/network.svg",
        "splits/classification/football/seed1/splits.tsv",
        "splits/ranking/umls/seed1/test.tsv",
        "paper/summary/rivals.tex",
    ]
    paths = [f"results/{target}" for target in targets]
    planned = assert_success(run_graphmill("run", *paths, "--dry-run", cwd=tmp_path))
    outputs = ", ".join(re.findall(r"output: (.*)", planned)).split(", ")
    assert set(paths) <= set(outputs)
