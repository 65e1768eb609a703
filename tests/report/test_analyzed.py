"""The report that `analyze` writes for each input type, checked against its result files."""

import json

import numpy as np
import pytest
from helpers import assert_success, load_bundled, make_planted_partition, run_graphmill
from pages import find_unprinted_words, get_figure_load_states, open_node_card, read_card_list
from scipy import sparse

from graphmill.io.table_writer import read_rows, write_columns
from graphmill.report.formats import format_value

# A reduced config that skips the slow fits on the large graph.
QUICK_STUDY = """
study:
  - {task: degrees, datasets: [data]}
  - {task: links, datasets: [data], variants: [adamic-adar], repeats: 1}
datasets:
  data: {edges: ../data.tsv}
"""


def write_karate(directory):
    karate = load_bundled("karate")
    names = np.array(["NA", "José", *(f"m{node}" for node in range(2, 34))])
    endpoints = {"source": names[karate.sources], "target": names[karate.targets]}
    write_columns(directory / "data.tsv", endpoints)
    classes = np.array(["None", "007"])[np.asarray(karate.labels.of(karate.labels.nodes))]
    write_columns(directory / "labels.tsv", {"node": names[::2], "label": classes[::2]})


def write_bipartite(directory):
    pairs = [
        (f"u{u}", f"i{i}") for u in range(16) for i in range(12) if u % 2 == i % 2 and (u + i) % 5
    ]
    users, items = zip(*pairs, strict=True)
    write_columns(directory / "data.tsv", {"user": users, "item": items})


def write_large_graph(directory):
    sources, targets = sparse.triu(make_planted_partition(5000, 5200, [1] * 8, 0.95)[0], 1).coords
    names = np.array([f"n{node}" for node in range(5000)])
    write_columns(directory / "data.tsv", {"source": names[sources], "target": names[targets]})
    (directory / "out").mkdir()
    (directory / "out/config.yaml").write_text(QUICK_STUDY)


def write_triples(directory):
    triples = [
        (f"p{a}", "knows", f"p{b}")
        for a in range(60)
        for b in range(60)
        if a != b and a % 6 == b % 6
    ]
    triples += [(f"p{a}", "lives in", ["NA", "Oslo", "Rome"][a % 3]) for a in range(11)]
    heads, relations, tails = zip(*triples, strict=True)
    write_columns(directory / "data.tsv", {"head": heads, "relation": relations, "tail": tails})


INPUT_TYPES = {
    "unlabelled": (write_karate, ["--read", "missing=[]"]),
    "partly labelled": (write_karate, ["--labels", "labels.tsv", "--read", "missing=[]"]),
    "two-mode": (write_bipartite, ["--bipartite"]),
    "large": (write_large_graph, []),
    "triples": (write_triples, ["--triples", "--read", "missing=[]"]),
}


@pytest.mark.slow
@pytest.mark.parametrize("input_type", INPUT_TYPES)
def test_report_matches_result_files(input_type, open_report, graph_tool, tmp_path):
    write_input, options = INPUT_TYPES[input_type]
    write_input(tmp_path)
    assert_success(
        run_graphmill("analyze", "data.tsv", *options, "--out", "out", "--cores", 1, cwd=tmp_path)
    )
    results = tmp_path / "out/results"
    page = open_report(results / "report.html", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    findings = json.loads((results / "sections/data.json").read_bytes())["findings"]
    assert set(findings) == set(page.locator(".tile p, .remarks li").all_text_contents())
    assert (" discs, by community" in page.locator(".status").text_content()) == (
        input_type == "large"
    )

    answers, input_rows = results / "answers/data", read_rows(tmp_path / "data.tsv")
    if input_type == "triples":
        check_triples(page, read_rows(answers / "facts.tsv"), input_rows)
    else:
        nodes = read_rows(answers / "nodes.tsv")
        check_nodes(page, nodes, [tuple(row.values()) for row in input_rows])
        check_links(page, read_rows(answers / "links.tsv"))
    if input_type == "partly labelled":
        check_predictions(page, nodes)
    assert find_unprinted_words(page, tmp_path) == []
    assert all(get_figure_load_states(page))


def check_nodes(page, nodes, edges):
    top_node = max(nodes, key=lambda row: float(row["pagerank"]))
    central = page.locator("[data-name=data-central] td").all_text_contents()
    assert central[1] == format_value(float(top_node["pagerank"]))
    card, properties = open_node_card(page, top_node["name"])
    community = top_node["community"] + top_node.get("community_caveat", "")
    assert (properties["degree"], properties["community"]) == (top_node["degree"], community)
    neighbors = {end for edge in edges if top_node["name"] in edge for end in edge}
    assert set(read_card_list(card, "Neighbours")) == neighbors - {top_node["name"]}
    card.locator("a[href*='/group/community/']").click()
    members = {row["name"] for row in nodes if row["community"] == top_node["community"]}
    card.get_by_text("Members as CSV").wait_for()
    assert set(read_card_list(card, "Members")) == members


def check_links(page, links):
    if not links:
        assert page.locator(".tile .caveat").last.text_content().startswith("No missing link")
        assert page.locator("[data-name=data-likely-links]").count() == 0
        return
    top_cells = page.locator("[data-name=data-likely-links] td").all_text_contents()
    assert top_cells[:2] == [links[0]["source"], links[0]["target"]]
    card, _ = open_node_card(page, links[0]["source"])
    assert links[0]["target"] in read_card_list(card, "Likely links")


def check_predictions(page, nodes):
    row = next(row for row in nodes if row["name"] == "José")
    assert (row["known"], row["predicted"]) == ("", "None")
    card, _ = open_node_card(page, "José")
    probability = format_value(float(row["probability"]))
    assert card.locator("dd").all_text_contents()[:2] == ["None by Stack", probability]


def check_triples(page, predicted_triples, input_rows):
    first = [predicted_triples[0][key] for key in ("head", "relation", "tail")]
    assert page.locator("[data-name=data-likely-facts] td").all_text_contents()[:3] == first
    card, _ = open_node_card(page, "NA")
    residents = {row["head"] for row in input_rows if row["tail"] == "NA"}
    assert set(read_card_list(card, "Facts (")) == residents
    card, _ = open_node_card(page, first[0])
    assert first[2] in read_card_list(card, "Likely facts")
