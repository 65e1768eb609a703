"""The report's table and tile lines that describe communities or blocks."""

import pandas as pd

from graphmill.analysis.communities.groups import MEMBER_COLUMNS
from graphmill.core.text import format_count, join_names
from graphmill.data.graph import Graph
from graphmill.io.table_writer import Row
from graphmill.report.formats import Cell, format_percent_cell
from graphmill.report.section import MAX_TILE_LINES, Section, TileLine
from graphmill.tasks.results import RunResult

MAX_TABLE_GROUPS = 200


def read_groups(run: RunResult, table: str) -> pd.DataFrame:
    return run.read_table(
        table,
        text_columns=[
            *MEMBER_COLUMNS,
            "side",
            "links_to",
            "negative_links_to",
            "marked_by",
            "main_mark",
        ],
    )


def format_group_lines(groups: pd.DataFrame, noun: str) -> list[TileLine]:
    """Return a tile line for each of the largest groups: its main enriched value and a member."""
    lines: list[TileLine] = []
    for group in groups.head(MAX_TILE_LINES).to_dict("records"):
        group_id, member = str(group["group"]), group[MEMBER_COLUMNS[0]]
        cells = [Cell(f"{noun.capitalize()} {group_id}", group=(noun, group_id))]
        if group["main_mark"]:
            cells.append(Cell(f"({group['main_mark']})"))
        cells += [Cell("includes node"), Cell(member, nodes=(member,))]
        lines.append((cells, Cell(format_count(group["size"], "node"))))
    return lines


def render_group_table(
    section: Section,
    name: str,
    graph: Graph,
    groups: pd.DataFrame,
    noun: str,
    description: str,
    has_cards: bool,
) -> None:
    """Add the table `name`, with a row for each of the first `MAX_TABLE_GROUPS` groups.

    `noun` is "community" or "block". If `has_cards`, it is a column of `nodes.tsv`, and each row
    links to its group's card.
    """
    rows = []
    for group in groups.head(MAX_TABLE_GROUPS).to_dict("records"):
        group_id = str(group["group"])
        row: Row = {
            noun: Cell(group_id, group["group"], group=(noun, group_id) if has_cards else None)
        }
        row["nodes"] = group["size"]
        if "side" in group:
            row["side"] = group["side"]
        members = tuple(group[column_name] for column_name in MEMBER_COLUMNS[: group["size"]])
        row["leading members"] = Cell(join_names(members), nodes=members)
        row["inside"] = format_percent_cell(100 * group["inside"], 0)
        row["links to"] = group["links_to"]
        if "negative_inside" in group:
            row["negative inside"] = format_percent_cell(100 * group["negative_inside"], 0)
            row["negative to"] = group["negative_links_to"]
        if "stability" in group:
            row["stability"] = group["stability"]
        if groups.marked_by.any():
            row["marked by"] = group["marked_by"]
        rows.append(row)
    weight_noun, sort_key = ("edge weight", "strength") if graph.weight else ("edges", "degree")
    caption = (
        f"What each {noun} is. {description} Members lead by {sort_key}. The percentages are the "
        f"shares of their {weight_noun} that stay inside, or go to another {noun}."
    )
    if "negative_inside" in groups:
        caption += " Positive and negative edges are counted apart."
    if "stability" in groups:
        caption += " Stability is the mean of its nodes' values."
    if len(groups) > MAX_TABLE_GROUPS:
        caption += f" These are the largest {MAX_TABLE_GROUPS} of {len(groups):,}."
    section.add_table(name, rows, caption, topic="groups" if has_cards else None)
