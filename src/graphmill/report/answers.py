"""The top of a data set's page: a summary tile and tables for each `Topic`."""

import re

import numpy as np

from graphmill.io.table_writer import Row
from graphmill.report.columns import CAVEAT_SUFFIX, PREDICTION_COLUMNS
from graphmill.report.formats import (
    Cell,
    format_percent_cell,
    format_target_value,
    format_value,
    to_cell,
)
from graphmill.report.network import ReportNetwork
from graphmill.report.section import MAX_TILE_LINES, Section, TileLine, Topic

TOPIC_TITLES: dict[Topic, str] = {
    "changes": "What changed",
    "groups": "Groups",
    "central": "Who matters most",
    "predictions": "Predictions",
    "missing": "Probably missing",
}
# Titles of a tile that has a test score but no lines, tables or caveat.
SCORE_ONLY_TITLES: dict[Topic, str] = {
    "predictions": "How well it predicts",
    "missing": "How well it finds what is held out",
}
MAX_TABLE_ROWS, MAX_CENTRALITY_COLUMNS = 30, 7
GROUP_COLUMNS = ("community", "block")
PREDICTION_CAVEAT_COLUMN = f"predicted{CAVEAT_SUFFIX}"
CENTRALITY_PATTERN = re.compile("degree|strength|pagerank|betweenness|closeness|^core")


def render_answer_tiles(section: Section, network: ReportNetwork) -> list[Row]:
    """Return the page data of a tile for each topic that has an answer, with its tables."""
    lines = {
        "changes": section.change_lines,
        "groups": section.group_lines,
        "central": _render_central_nodes(section, network),
        "predictions": _render_predictions(section, network),
        "missing": _render_suggestions(section, network),
    }
    tiles = []
    for topic, title in TOPIC_TITLES.items():
        caveat = section.caveats.get(topic, "")
        sentences = [text for text in section.answers.get(topic, []) if text != caveat]
        tile_lines = [
            {"cells": [cell.to_page_data() for cell in cells], "figure": value}
            for cells, value in lines[topic][:MAX_TILE_LINES]
        ]
        tables = section.answer_tables.get(topic, [])
        if not (tile_lines or tables or caveat):
            title = SCORE_ONLY_TITLES.get(topic, title)
        if tile_lines or sentences or caveat:
            tile = {"title": title, "caveat": caveat, "sentences": sentences}
            tiles.append(tile | {"lines": tile_lines, "tables": tables})
    return tiles


def _find_group_column(network: ReportNetwork) -> str | None:
    return next((key for key in GROUP_COLUMNS if key in network.columns), None)


def _render_central_nodes(section: Section, network: ReportNetwork) -> list[TileLine]:
    """Add the table of the most central nodes to `section`, and return its tile's lines."""
    size_column = network.columns[network.size_column]
    centrality_keys = [
        key for key in network.get_column_keys("measure") if CENTRALITY_PATTERN.search(key)
    ]
    keys = list(dict.fromkeys([network.size_column, *centrality_keys]))[:MAX_CENTRALITY_COLUMNS]
    if group_key := _find_group_column(network):
        keys.append(group_key)
    top_nodes = network.rank_nodes(network.size_column)[:MAX_TABLE_ROWS]
    caption = f"The leading {network.nouns['nodes']}, by {size_column.header}."
    if size_column.description:
        caption += f" That is {size_column.description[0].lower()}{size_column.description[1:]}"
    section.add_table(
        "central",
        _build_node_rows(network, top_nodes, keys),
        caption + _format_truncation_note(network, len(network.names), "nodes"),
        topic="central",
    )
    values = [
        Cell(f"{size_column.header} {format_value(size_column.values[node])}") for node in top_nodes
    ]
    tie_count = np.isclose(
        size_column.values, size_column.values[top_nodes[0]], rtol=1e-6, atol=0
    ).sum()
    if tie_count > MAX_TILE_LINES:
        return [([Cell(f"A tie of {tie_count:,} {network.nouns['nodes']}")], values[0])]
    names = map(_make_node_cell, network.names[top_nodes])
    return [([name], value) for name, value in zip(names, values, strict=True)]


def _render_predictions(section: Section, network: ReportNetwork) -> list[TileLine]:
    """Add the table of predictions for unlabeled nodes, and return its tile's lines."""
    if "predicted" not in network.columns:
        return []
    is_unlabeled = network.get_non_missing_mask("predicted") & ~network.get_non_missing_mask(
        "known"
    )
    ranked = network.rank_nodes(network.size_column)
    unlabeled_nodes = ranked[is_unlabeled[ranked]]
    keys = [
        key for key in (*PREDICTION_COLUMNS, PREDICTION_CAVEAT_COLUMN) if key in network.columns
    ]
    rows = _build_node_rows(network, unlabeled_nodes[:MAX_TABLE_ROWS], keys)
    sort_header = network.columns[network.size_column].header
    caption = (
        f"Predictions for the nodes without a known answer, those of highest {sort_header} first."
    )
    section.add_table(
        "predictions",
        rows,
        caption + _format_truncation_note(network, len(unlabeled_nodes), "nodes"),
        topic="predictions",
    )
    lines: list[TileLine] = []
    for row in rows:
        name, *values = row.values()
        by_key = dict(zip(keys, values, strict=True))
        lines.append(([name, Cell("→"), to_cell(by_key["predicted"])], _format_confidence(by_key)))
    return lines


def _format_confidence(row: Row) -> Cell:
    """Return "unreliable" if `row` has a caveat, else its probability or prediction interval."""
    if row.get(PREDICTION_CAVEAT_COLUMN):
        return Cell("unreliable")
    if "probability" in row:
        # Rounding must not make a prediction look certain.
        probability = row["probability"]
        return Cell("> 99%") if probability > 0.99 else format_percent_cell(100 * probability, 0)
    if row.get("low"):
        return Cell(f"{row['low']} to {row['high']}")
    return Cell("")


def _render_suggestions(section: Section, network: ReportNetwork) -> list[TileLine]:
    """Add the tables of predicted links and triples, and return their tile's lines."""
    lines: list[TileLine] = []
    for name, table, endpoint_columns in (
        ("links", network.suggested_links, ("source", "target")),
        ("facts", network.suggested_triples, ("head", "tail")),
    ):
        top_rows = table.head(MAX_TABLE_ROWS)
        rows = top_rows.rename(columns=lambda key: key.replace("_", " ")).to_dict("records")
        caption = (
            f"The highest-scoring {name} that the data does not have. {section.score_description}"
        )
        section.add_table(
            f"likely-{name}",
            rows,
            caption + _format_truncation_note(network, len(table), name),
            node_columns=endpoint_columns,
            topic="missing",
        )
        for row in rows:
            source, target = (_make_node_cell(row[column]) for column in endpoint_columns)
            connector = row.get("relation", "→" if network.directed else "and")
            lines.append(([source, Cell(connector), target], _format_confidence(row)))
    return lines


def _build_node_rows(network: ReportNetwork, nodes: np.ndarray, keys: list[str]) -> list[Row]:
    """Return a table row for each index in `nodes`: its name, then the columns `keys`."""
    rows = []
    for node in nodes:
        row = {network.nouns["node"]: _make_node_cell(network.names[node])}
        for key in keys:
            column = network.columns[key]
            value = column.values[node]
            if column.column_type == "group" and value:
                value = Cell(value, group=(key, value))
            elif column.column_type == "measure" and key in ("predicted", "low", "high"):
                value = format_target_value(value)
            row[column.header] = value
        rows.append(row)
    return rows


def _make_node_cell(name: str) -> Cell:
    return Cell(name, nodes=(name,))


def _format_truncation_note(network: ReportNetwork, row_count: int, table_name: str) -> str:
    """Return the caption's suffix if `row_count` exceeds `MAX_TABLE_ROWS`, else ""."""
    if row_count <= MAX_TABLE_ROWS:
        return ""
    path = f"{network.answers_directory}/{table_name}.tsv"
    location = f"; all are in {path}" if table_name in network.answer_paths else ""
    return f" These are the first {MAX_TABLE_ROWS} of {row_count:,}{location}."
