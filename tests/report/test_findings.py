"""The findings and caveats of a study, in the terminal, the page and the files."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import assert_success, run_graphmill
from pages import open_node_card
from simulation import graphs

from graphmill.io.table_writer import read_rows

CONFIG = """
study:
  - {{task: degrees, datasets: [data]}}
  - {{task: classification, datasets: [data], variants: [stack, lgc], fractions: [0.8], repeats: 4}}
  - {{task: links, datasets: [data], variants: [links], repeats: 3}}
datasets:
  data: {{edges: edges.csv, labels: labels.csv, directed: {directed}}}
"""


def run_study(directory, graph, labels):
    graph.to_pandas().to_csv(directory / "edges.csv", index=False)
    pd.Series(labels, name="team").rename_axis("node").to_csv(directory / "labels.csv")
    (directory / "config.yaml").write_text(CONFIG.format(directed=str(graph.directed).lower()))
    output = assert_success(run_graphmill("run", "--cores", 2, cwd=directory))
    findings = [line[2:] for line in output.splitlines() if line.startswith("- ")]
    return directory / "results", findings


@pytest.fixture(scope="module")
def null_study(tmp_path_factory):
    """A random tree with coin-flip labels, and a pair of nodes that no label reaches."""
    rng = np.random.default_rng(0)
    tree = graphs.sample_tree(rng, 120)
    edges = np.vstack([np.column_stack([tree.sources, tree.targets]), [[120, 121]]])
    labels = dict(enumerate(rng.choice(["red", "blue"], 60)))
    return run_study(tmp_path_factory.mktemp("null"), graphs.build_graph(edges, 122), labels)


@pytest.fixture(scope="module")
def planted_study(tmp_path_factory):
    """Ten dense groups with weights and directions, and three detached pairs."""
    rng = np.random.default_rng(0)
    groups = graphs.add_directions(rng, graphs.sample_small_groups(rng, 100), 0.5)
    pairs = np.arange(100, 106).reshape(3, 2)
    edges = np.vstack([np.column_stack([groups.sources, groups.targets]), pairs])
    graph = graphs.build_graph(edges, 106, directed=True)
    graph = graphs.add_weights(graph, rng.uniform(1, 2, len(edges)).round(3))
    labels = {node: f"team{node // 10}" for node in range(100) if node % 10}
    return run_study(tmp_path_factory.mktemp("planted"), graph, labels)


@pytest.mark.slow
def test_null_findings_start_with_caveats_and_name_no_link_or_method(null_study):
    results, findings = null_study
    assert findings[0].startswith(
        "Do not rely on the predicted classes. No method is significantly"
    )
    assert "Stack" not in findings[0] and "LGC" not in findings[0]
    assert findings[1].startswith("There are no significant communities (p = 1).")
    assert any(finding.startswith("No missing link is named") for finding in findings)
    assert (results / "answers/data/links.tsv").read_text() == "source\ttarget\tscore\treason\n"


def test_answer_files_have_caveat_columns(null_study):
    answers = null_study[0] / "answers/data"
    claims = {row["claim"]: row["significant"] for row in read_rows(answers / "claims.tsv")}
    assert claims == {"communities": "0", "classes": "0", "links": "0"}
    nodes = {row["name"]: row for row in read_rows(answers / "nodes.tsv")}
    assert {row["community_caveat"] for row in nodes.values()} == {"not significant (p = 1)"}
    assert nodes["0"]["predicted_caveat"] == ""
    assert nodes["100"]["predicted_caveat"].startswith("not significant (p = ")
    assert nodes["121"]["predicted_caveat"] == "no path to a labelled node"


@pytest.mark.slow
def test_tiles_and_cards_show_caveats_and_method(null_study, open_report):
    page = open_report(null_study[0] / "report.html", "data/data/node/100")
    assert page.locator(".tile .caveat").count() == 3
    card = open_node_card(page, "100")[0].inner_text()
    assert "by Stack" in card
    assert card.count("not significant (p = ") == 2


@pytest.mark.slow
def test_findings_start_with_predictions_and_give_one_comparison(planted_study):
    results, findings = planted_study
    assert findings[0].startswith("Of 16 nodes without a label, Stack predicts")
    assert "Not significantly different from it: " in findings[1]
    assert "The predictions come from Stack" in findings[1]
    page = (results / "sections/data.json").read_text()
    assert len(set(re.findall(r"[\d.]+% for the majority class", page))) == 1
    assert {row["significant"] for row in read_rows(results / "answers/data/claims.tsv")} == {"1"}
    assert "community_caveat" not in read_rows(results / "answers/data/nodes.tsv")[0]


def test_findings_state_metric_definitions(planted_study):
    text = "\n".join(planted_study[1])
    assert "10 communities, besides 3 disconnected components left whole (modularity 0." in text
    assert ", weighted, undirected; p < 0.001)" in text
    assert "PageRank (weighted, directed)" in text
    assert "betweenness (unweighted, directed)" in text
    assert "on held-out links (mean of 3 runs), against" in text


def test_groups_tile_shows_community_enrichment_and_first_member(planted_study, open_report):
    results, _ = planted_study
    largest = read_rows(results / "degrees/data/communities.tsv")[0]
    page = open_report(results / "report.html")
    line = " ".join(page.locator(".tile li").first.inner_text().split())
    assert (
        line == f"Community 0 ({largest['main_mark']}) includes node {largest['member1']} 10 nodes"
    )
    assert largest["main_mark"] == f"team team{int(largest['member1']) // 10}"
    assert "probability of the link, if a tenth of all links" in page.content()
