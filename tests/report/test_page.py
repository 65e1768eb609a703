"""Browser tests of the page, on answer tables with known values."""

import csv
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import load_bundled, make_graph
from pages import (
    build_page,
    create_section,
    download_text,
    find_unprinted_words,
    get_figure_load_states,
    open_node_card,
    read_card_list,
    search_nodes,
    write_test_report,
)

from graphmill import read_triples
from graphmill.core.text import join_names
from graphmill.data.features import Features
from graphmill.data.names import Names
from graphmill.report.formats import Cell, format_mean_std
from graphmill.report.style import create_subplots

MARKUP = "</script><b>'$x$ & 5%\"/#"
RENEE = unicodedata.normalize("NFD", "Renée")
SPECIAL_NAMES = [
    MARKUP,
    "NA",
    "None",
    "007",
    "7",
    "José",
    "Jon-Snow",
    RENEE,
    "=1+1",
    "Søren Strauß",
    "東京",
]
NAMES = [*SPECIAL_NAMES, *(f"member {number}" for number in range(len(SPECIAL_NAMES), 34))]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("page")
    karate = load_bundled("karate")
    club = make_graph(np.column_stack([karate.sources, karate.targets]))
    club.names = Names(NAMES)
    club.features = Features({"born": 1600.0 + np.arange(34)})
    section = create_section(directory, "club")
    section.add_answer("predictions", "Nine in ten are right.")
    section.add_answer("groups", "There are two communities.")
    section.declare_column("known", "known", "group")
    section.declare_column("predicted", "predicted", "group")
    section.node_values["nearest"] = [[2, 1]] + [[]] * 33
    scores = [
        {"method": f"m{row}", "score": format_mean_std(row * 7 % 20, 1), "exact": row / 3}
        for row in range(20)
    ]
    section.add_table("scores", scores, "Scores.")
    wide = {f"column_{i}": format_mean_std(1000.5 + i, 10.5 + i) for i in range(14)}
    section.add_table("wide", [wide | {"sum": "abcdef0123456789" * 4}], "Wide.", collapsed=True)
    figure, all_axes = create_subplots(3)
    all_axes[0].set_title("the first panel")
    section.add_figure("three", figure, "Three panels.")
    nodes = {
        "name": NAMES,
        "pagerank": np.arange(34, 0, -1) / 595,
        "community": np.arange(34) // 20,
        "known": ["NA", "None"] + [""] * 32,
        "predicted": ["NA", "None"] * 17,
        "probability": [np.nan] * 2 + [0.75] * 32,
    }
    links = {"source": ["NA", "007"], "target": ["東京", "NA"], "score": [0.9, 0.4]}
    rows = [("NA", "likes", "http://example.org/people#Zoë"), ("b", "likes", "NA")]
    triples = read_triples(pd.DataFrame(rows, columns=["head", "relation", "tail"]), missing=[])
    predicted_triples = {"head": ["NA"], "relation": ["likes"], "tail": ["b"], "score": [-1.5]}
    pages = [
        build_page(directory, section, club, nodes=nodes, links=links),
        build_page(
            directory, create_section(directory, "provenance"), triples, facts=predicted_triples
        ),
    ]
    return write_test_report(directory, pages)


@pytest.mark.slow
def test_navigation_shows_one_dataset_with_its_tiles(open_report, report):
    page = open_report(report)
    assert page.locator("h1:visible").all_text_contents() == ["Overview"]
    page.get_by_role("navigation").get_by_text("club").click()
    page.get_by_text("Showing all 34 nodes, and 78 edges.").wait_for()
    assert page.url.endswith("#data/club")
    assert page.locator("h1:visible").all_text_contents() == ["club"]
    tiles = page.locator(".current .tile")
    titles = ["Groups", "Who matters most", "Predictions", "Probably missing"]
    assert tiles.locator("h2").all_text_contents() == titles
    assert tiles.nth(1).locator("li a").all_text_contents() == NAMES[:4]
    assert tiles.nth(2).locator("p").text_content() == "Nine in ten are right."
    assert tiles.nth(2).locator("li").first.text_content().split() == ["None", "→", "NA", "75%"]
    assert (
        open_report(report, "data/provenance").locator("h1:visible").text_content() == "provenance"
    )


@pytest.mark.slow
def test_search_ignores_case_accents_and_punctuation(open_report, report):
    page = open_report(report, "data/club")
    for query, name in {
        "jose": "José",
        "Jon Snow": "Jon-Snow",
        "snow, jon": "Jon-Snow",
        "Renée": RENEE,
        "soren strauss": "Søren Strauß",
        "東": "東京",
        "</SCRIPT>": MARKUP,
        "7": "7",
        "zoe": "Zoë",
    }.items():
        assert search_nodes(page, query)[0][0] == name
    assert search_nodes(page, "nobody") == ([], "Nothing has that name.")


def test_node_card_shows_properties_neighbors_and_suggestions(open_report, report):
    page = open_report(report, "data/club")
    card, properties = open_node_card(page, "NA")
    assert properties == {
        "known": "None",
        "community": "0",
        "pagerank": "0.0555 (no. 2)",
        "degree": "9",
        "born": "1601",
    }
    karate = load_bundled("karate").adjacency().toarray()
    assert set(read_card_list(card, "Neighbours")) == {NAMES[i] for i in np.flatnonzero(karate[1])}
    assert read_card_list(card, "Likely links") == ["東京", "007"]
    assert "None were computed for this node." in card.text_content()

    _, properties = open_node_card(page, "007")
    assert (properties["predicted"], properties["probability"], properties["born"]) == (
        "None",
        "0.750",
        "1603",
    )

    card, _ = open_node_card(page, MARKUP)
    assert read_card_list(card, "Nearest") == ["None", "NA"]
    page.reload()
    assert card.locator("h3 span").text_content() == MARKUP


def test_class_color_is_consistent_and_differs_from_community_color(open_report, report):
    table = open_report(report, "data/club").locator(".current .all-nodes")
    swatches = table.locator("a:has(i)").evaluate_all(
        "links => links.map(a => [...a.hash.split('/').slice(-2), a.firstChild.style.background])"
    )
    colors = {(key, value): color for key, value, color in swatches}
    assert colors["known", "None"] == colors["predicted", "None"]
    assert colors["community", "0"] not in {colors["known", "NA"], colors["known", "None"]}


def test_names_with_commas_are_joined_by_semicolons(open_report, tmp_path):
    names, section = ("Du Bois, W.", "Fauset, J."), create_section(tmp_path)
    graph = make_graph([(0, 1)])
    graph.names = Names(names)
    section.add_table("pair", [{"members": Cell(join_names(names), nodes=names)}], "A pair.")
    page = open_report(write_test_report(tmp_path, [build_page(tmp_path, section, graph)]))
    table = page.locator("[data-name=mine-pair]")
    assert table.locator("td").text_content() == "Du Bois, W.; Fauset, J."
    assert download_text(page, table.get_by_text("CSV")) == 'members\n"Du Bois, W.; Fauset, J."\n'


def test_entity_card_lists_known_and_predicted_triples(open_report, report):
    card, properties = open_node_card(open_report(report, "data/provenance"), "NA")
    assert properties == {"facts": "2 (no. 1)"}
    lines = ["… likes bscore -1.50", "… likes Zoë", "b likes …"]
    assert card.locator("li").all_text_contents() == lines


def test_group_card_lists_and_downloads_members(open_report, report):
    page = open_report(report, "data/club/group/community/0")
    card = page.locator(".current .card")
    by_degree = np.argsort(-load_bundled("karate").adjacency().sum(axis=1)[:20], kind="stable")
    members = [NAMES[node] for node in by_degree]
    assert read_card_list(card, "Members") == members
    rows = list(csv.DictReader(io.StringIO(download_text(page, card.get_by_text("as CSV")))))
    assert [row["name"] for row in rows] == [n.replace("=", "'=") for n in members]
    assert float(rows[0]["pagerank"]) == pytest.approx(34 / 595)


def test_view_responds_to_mouse_and_keyboard(open_report, report):
    page = open_report(report, "data/club")
    canvas = page.locator(".current canvas")
    get_position_script = """async () => {
        const { getExplorer } = await import("report/explorer.js");
        const { view, network } = await getExplorer(document.querySelector(".page.current"));
        return view.getScreenPosition(network.findNode("José"));
    }"""
    x, y = page.evaluate(get_position_script)
    canvas.press("ArrowDown")
    assert page.evaluate(get_position_script) == pytest.approx([x, y - 60])
    canvas.press("0")
    canvas.click(position={"x": x, "y": y})
    page.locator(".current .card h3", has_text="José").wait_for()

    for select, column in (("Colour", "pagerank"), ("Size", "degree")):
        before = canvas.evaluate("canvas => canvas.toDataURL()")
        page.locator(".current").get_by_role("combobox", name=select).select_option(column)
        assert canvas.evaluate("canvas => canvas.toDataURL()") != before


def test_tables_sort_filter_and_download(open_report, report):
    page = open_report(report, "data/club")
    table = page.locator("[data-name=club-scores]")
    table.get_by_role("button", name="score").press("Enter")
    visible_scores = table.locator("tr:visible td:nth-child(2)").all_text_contents()
    assert visible_scores == [f"{score}.0 ± 1.0" for score in range(19, 9, -1)]
    table.get_by_placeholder("Filter").fill("M19")
    expected = "method,score,exact\nm19,13.0 ± 1.0,6.333333333\n"
    assert download_text(page, table.get_by_text("CSV")) == expected
    latex = (report.parent / "tables/club/scores.tex").read_text("utf-8")
    assert download_text(page, table.get_by_text("LaTeX")) == latex
    assert page.get_by_text("Scores.").bounding_box()["y"] < table.bounding_box()["y"]

    nodes = page.locator(".current .all-nodes")
    nodes.get_by_placeholder("Filter").fill("member 3")
    matching_names = set(nodes.locator("td:first-child").all_text_contents())
    assert matching_names == {f"member {number}" for number in (13, 23, 30, 31, 32, 33)}
    svg = download_text(page, page.locator("[data-name=club-three]").get_by_text("SVG"))
    assert ">the first panel</text>" in svg


def test_figures_split_into_panels_in_narrow_viewport(open_report, report):
    page = open_report(report, "data/club", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    boxes = [panel.bounding_box() for panel in page.locator(".current .panels div").all()]
    assert len(boxes) == 3
    assert all(300 < box["width"] < 390 - box["x"] for box in boxes)
    page.get_by_role("button", name="Contents").click()
    page.get_by_role("navigation").get_by_text("Provenance", exact=True).click()
    page.get_by_text("The config.").wait_for()


def test_tables_do_not_overflow_narrow_viewport(open_report, report):
    page = open_report(report, "data/club", width=390)
    page.get_by_text("Wide.").click()
    page.locator("[data-name=club-wide] .wide").wait_for()
    overflows = "frames => frames.map(frame => frame.scrollWidth - frame.clientWidth)"
    assert set(page.locator(".current .scroll").evaluate_all(overflows)) == {0}
    assert page.locator("[data-name=club-scores] .wide").count() == 0
    nodes = page.locator(".current .all-nodes")
    nodes.get_by_role("button", name="born").click()
    assert nodes.locator("td[data-title=born]").first.text_content() == "1633"


@pytest.mark.slow
def test_figures_load_lazily_on_scroll_or_print(open_report, report, tmp_path):
    page = open_report(report, "provenance")
    assert not any(get_figure_load_states(page))
    page.pdf(path=tmp_path / "report.pdf")
    assert set(get_figure_load_states(page)) == {True}
    page = open_report(report, "data/club")
    image = page.locator(".current").get_by_alt_text("Three panels.")
    image.scroll_into_view_if_needed()
    page.wait_for_function("image => image.naturalWidth", arg=image.element_handle())


def test_print_includes_every_table_cell(open_report, report, tmp_path):
    missing = find_unprinted_words(open_report(report, "data/provenance"), tmp_path)
    assert set(missing) <= {RENEE, RENEE + ","}  # the PDF's text has the accent elsewhere


def test_large_network_shows_groups_and_reports_truncation(open_report, tmp_path):
    node_count, rng = 6000, np.random.default_rng(0)
    sources = np.append(np.arange(node_count), rng.integers(600, size=3000))
    graph = make_graph(
        np.column_stack([sources, (sources + 3 * rng.integers(1, 200, 9000)) % node_count])
    )
    communities = (np.arange(node_count) % 3).astype(str)
    nodes = {"name": graph.names.texts, "community": communities, "noise": rng.random(node_count)}
    dataset = build_page(
        tmp_path, create_section(tmp_path), graph, ("community", communities), nodes=nodes
    )
    max_bytes = write_test_report(tmp_path, [dataset]).stat().st_size - 20_000
    report = write_test_report(tmp_path, [dataset], max_bytes=max_bytes)
    assert report.stat().st_size <= max_bytes

    page = open_report(report)
    assert "6,000 nodes in 3 discs, by community" in page.locator(".status").text_content()
    page.locator(".card").get_by_role("link", name="1", exact=True).click()
    page.get_by_text("2,000 nodes, of which this page holds").wait_for()
    assert page.locator(".status").text_content().startswith("Showing")
    last = graph.names[
        np.argsort(-np.bincount(np.append(graph.sources, graph.targets)), kind="stable")[-1]
    ]
    names, note = search_nodes(page, last)
    assert names == []
    assert "of the 6,000 nodes of mine. The others are in answers/mine/." in note


def test_page_renders_single_node_with_self_loop(open_report, tmp_path):
    page = open_report(
        write_test_report(
            tmp_path, [build_page(tmp_path, create_section(tmp_path), make_graph([(0, 0)]))]
        )
    )
    assert page.locator(".status").text_content() == "Showing all 1 node, and 1 edge."
    card, properties = open_node_card(page, "0")
    assert properties == {"degree": "1 (no. 1)"}
    assert card.locator("h4").all_text_contents() == ["Neighbours (0)"]
    assert card.locator("li .aside").text_content() == "loop"


RING = [(node, (node + 1) % 8) for node in range(8)]


def test_tiles_omit_tied_nodes_and_redundant_predictions(open_report, tmp_path):
    section, years = create_section(tmp_path), 1620 + np.arange(8)
    section.add_answer("predictions", "It misses by 3.")
    nodes = {"name": make_graph(RING).names.texts, "known": years, "predicted": years}
    page = open_report(
        write_test_report(tmp_path, [build_page(tmp_path, section, make_graph(RING), nodes=nodes)])
    )
    titles = page.locator(".tile h2").all_text_contents()
    assert titles == ["Who matters most", "How well it predicts"]
    assert page.locator(".tile li").all_text_contents() == ["A tie of 8 nodes degree 2"]
    header = page.locator(".all-nodes th").all_text_contents()
    assert "known" in header and "predicted" not in header
    assert open_node_card(page, "3")[1]["known"] == "1623"


def test_predicted_year_has_no_thousands_separator(open_report, tmp_path):
    years = 1620.5 + np.arange(8)
    nodes = {
        "name": make_graph(RING).names.texts,
        "known": [*years[:7], np.nan],
        "predicted": years,
    }
    nodes |= {"low": years - 9, "high": years + 9}
    dataset = build_page(tmp_path, create_section(tmp_path), make_graph(RING), nodes=nodes)
    page = open_report(write_test_report(tmp_path, [dataset]))
    assert page.locator(".tile li").last.text_content() == "7 → 1627.5 1618.5 to 1636.5"
