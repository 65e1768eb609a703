"""Assembling a data set's page: its answers, network, task sections and parse summary."""

import json
from pathlib import Path
from pkgutil import resolve_name

from graphmill.analysis.layout.network import NetworkLayout
from graphmill.core.text import format_count
from graphmill.data.storage import pack_fields
from graphmill.evaluation.method_comparison import COLUMNS
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import Row, to_columns
from graphmill.report.answers import render_answer_tiles
from graphmill.report.explorer import build_explorer_data
from graphmill.report.network import SWATCH_PALETTES, ReportNetwork
from graphmill.report.network_figure import render_network_figure
from graphmill.report.section import Section
from graphmill.tasks.answers import collect_answers
from graphmill.tasks.claims import tabulate_claims
from graphmill.tasks.results import DatasetResults
from graphmill.tasks.signed import render_negative_edges_note

MAIN_COUNTS = ("nodes", "edges", "classes", "entities", "relations", "triples")


def render_dataset(
    section: Section,
    results: DatasetResults,
    parse_record: Row,
    layout: NetworkLayout,
    answer_paths: dict[str, Path],
) -> Outputs:
    """Render every task into `section`, and return the page, the comparisons and the claims.

    `section` saves the figures and tables. `parse_record` is the content of `reading.json`.
    """
    for task in results.tasks:
        resolve_name(task.report)(section, results)
    render_negative_edges_note(section, results)
    _render_parse_summary(section, parse_record)
    data = results.triples if "triples" in parse_record["counts"] else results.graph
    page = build_dataset_page(
        section, ReportNetwork(data, layout, answer_paths, results.answers_directory)
    )
    return {
        "section": json.dumps(page, allow_nan=False),
        "standings": to_columns(
            [pack_fields(row, COLUMNS) for row in results.comparisons], COLUMNS
        ),
        "claims": tabulate_claims(collect_answers(results).claims),
    }


def build_dataset_page(section: Section, network: ReportNetwork) -> Row:
    """Return the page data of `section`, with the tiles, network figure and viewer data."""
    network.read_columns(section.column_specs, section.node_values)
    tiles = render_answer_tiles(section, network)
    render_network_figure(section, network)
    network_figure = section.items.pop()  # shown beside the viewer, not among the tasks' items
    answer_sentences = {
        sentence for sentences in section.answers.values() for sentence in sentences
    }
    items = [*section.items, *(table for tile in tiles for table in tile["tables"])]
    cells = [cell for item in items for row in item.get("rows", []) for cell in row]
    cells += [cell for tile in tiles for line in tile["lines"] for cell in line["cells"]]
    node_names = {name for cell in cells for name in cell["nodes"]}
    return section.to_page_data() | {
        "description": _describe_network(network),
        "tiles": tiles,
        "drawing": network_figure,
        "remarks": [finding for finding in section.findings if finding not in answer_sentences],
        "labels": {name: network.get_label(name) for name in sorted(node_names)},
        "colours": {key: network.get_group_colors(key) for key in network.get_column_keys("group")},
        "swatches": SWATCH_PALETTES,
        "explorer": build_explorer_data(network),
    }


def _render_parse_summary(section: Section, parse_record: Row) -> None:
    section.add_heading("How it was read")
    section.add_text(" ".join(parse_record["account"]))
    counts = {
        name: parse_record["counts"].get(name) for name in (*MAIN_COUNTS, *parse_record["counts"])
    }
    section.add_numbers({name: count for name, count in counts.items() if count})


def _describe_network(network: ReportNetwork) -> str:
    nouns, edge_count = network.nouns, len(network.sources)
    nodes = format_count(len(network.names), nouns["node"], nouns["nodes"])
    if network.relation_names:
        relations = format_count(len(network.relation_names), "relation")
        return f"{nodes}, {relations} and {format_count(edge_count, 'fact')}."
    if "side" in network.columns:
        sides = [
            f"{size:,} '{side}'" for side, size in network.columns["side"].value_counts.items()
        ]
        nodes += f" on two sides ({', '.join(sides)})"
    edge_noun = "directed edge" if network.directed else "edge"
    weights = "" if network.weights is None else ", with weights"
    if network.weights is not None and network.signed:
        weights += f" ({(network.weights < 0).sum():,} negative)"
    return f"{nodes} and {format_count(edge_count, edge_noun)}{weights}."
