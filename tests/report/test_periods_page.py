"""The report of a signed graph with periods, from the task's step to the browser."""

import numpy as np
import pytest
from helpers import load_results, write_run
from pages import build_page, create_section, open_node_card, read_card_list, write_test_report
from simulation.graphs import add_weights
from simulation.periods import GROUPS, MERGED_GROUPS, MOVED_GROUPS, sample_sequence

from graphmill.data.names import Names
from graphmill.tasks.answers import collect_answers
from graphmill.tasks.periods.report import render_section
from graphmill.tasks.periods.step import compare_dataset_periods

pytestmark = pytest.mark.slow

PERIOD_NAMES = ["007", "</option><b>NA", "empty", "last"]
COUNT_NEGATIVE_PIXELS = """canvas => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let i = 0; i < data.length; i += 4)
    count += data[i + 3] > 20 && data[i] > 165 && data[i + 1] < 45 && data[i + 2] > 30;
  return count;
}"""


@pytest.fixture(scope="module")
def graph():
    """Node 0 moves in the second period, and two groups merge in the last. One edge is negative."""
    later_groups = np.where(np.arange(160) < 150, MERGED_GROUPS, -1)
    graph = sample_sequence(np.random.default_rng(0), GROUPS, MOVED_GROUPS, later_groups)
    graph.names = Names(f"n{node:03}" for node in range(160))
    graph.periods[graph.periods == 2], graph.period_names = 3, PERIOD_NAMES
    graph.sources[0], graph.targets[0] = 0, 159
    return add_weights(graph, np.where(np.arange(len(graph.sources)) == 0, -3, 1))


@pytest.fixture(scope="module")
def page_data(graph, tmp_path_factory):
    root = tmp_path_factory.mktemp("periods")
    graph.save(root / "prepared/log/data.npz")
    write_run(root / "periods/log", "periods", compare_dataset_periods(graph, 1, threads=1))
    run = {"task": "periods", "dataset": "log", "directory": "periods/log", "seed": None}
    run |= dict.fromkeys(["method", "variant", "title", "color"], "")
    results, section = load_results(root, "log", [run]), create_section(root, "log")
    render_section(section, results)
    return root, build_page(root, section, graph, **collect_answers(results).outputs)


@pytest.fixture(scope="module")
def report(page_data):
    root, page = page_data
    return write_test_report(root, [page])


def test_findings_name_the_changes_and_the_skipped_period(page_data):
    root, page = page_data
    findings = " ".join(page["findings"])
    assert "Over 3 periods (007 … last)" in findings
    assert "significant changes of communities are 1 merge" in findings
    assert "n000 (</option><b>NA)" in findings
    assert "too few edges: empty (0 edges)" in findings
    assert "&lt;/option&gt;&lt;b&gt;NA" in (root / "figures/log/alluvial.svg").read_text()
    network_figure = (root / "figures/log/network.svg").read_text()
    assert "negative edge" in network_figure
    assert "stroke-dasharray" in network_figure


@pytest.mark.parametrize("width", [1280, 360])
def test_keyboard_steps_through_the_periods(open_report, report, graph, width):
    page = open_report(report, "data/log", width)
    status, edge_counts = page.locator(".status"), np.bincount(graph.periods)
    page.get_by_role("button", name="Next period").focus()
    expected_texts = [
        f"007: Showing all 160 nodes, and {edge_counts[0]:,} edges.",
        f"</option><b>NA: Showing all 160 nodes, and {edge_counts[1]:,} edges.",
        f"last: Showing 150 of the 160 nodes, and {edge_counts[3]:,} edges between them.",
    ]
    for expected, community_count in zip(expected_texts, (4, 4, 3), strict=True):
        page.keyboard.press("Enter")
        assert status.text_content() == expected
        assert page.locator(".card li").count() == community_count
    page.keyboard.press("Enter")
    assert status.text_content() == f"Showing all 160 nodes, and {edge_counts.sum():,} edges."
    page.get_by_role("combobox", name="Period").focus()
    page.keyboard.press("ArrowDown")
    assert status.text_content() == expected_texts[0]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("canvas").bounding_box()["height"] > 250


def test_card_follows_the_period_and_shows_signs(open_report, report, graph):
    page = open_report(report, "data/log")
    card, _ = open_node_card(page, "n000")
    history = card.locator("h4:has-text('by period') + div .group").all_text_contents()
    assert len(history) == 3
    assert history[0] != history[1]
    for index in (0, 1):
        page.get_by_role("button", name="Next period").click()
        period = graph.select_edges(graph.periods == index)
        edges = np.array([period.sources, period.targets])
        expected = set(graph.names[edges[::-1][edges == 0]])
        assert set(read_card_list(card, "Neighbours")) == expected
        assert card.locator("dd").first.text_content() == history[index]
        negative_lines = card.locator("li", has_text="negative").all_text_contents()
        assert negative_lines == (["n159negative, weight -3"] if index == 0 else [])
        assert (page.locator("canvas").evaluate(COUNT_NEGATIVE_PIXELS) > 0) == (index == 0)
    assert page.locator(".signs").inner_text().split() == ["positive", "edge", "negative", "edge"]
