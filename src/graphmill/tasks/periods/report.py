"""The report's findings, tables and alluvial diagram of the periods."""

from typing import Any

import pandas as pd

from graphmill.analysis.periods.comparison import MEMBER_COLUMNS, format_skipped_periods
from graphmill.core.text import format_count, format_list, format_p_value, join_names
from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL
from graphmill.io.table_writer import Row
from graphmill.report.formats import Cell, format_value
from graphmill.report.periods import MAX_COLORED_PER_PERIOD
from graphmill.report.section import MAX_TILE_LINES, Section, TileLine
from graphmill.tasks.periods.figure import draw_alluvial_diagram
from graphmill.tasks.results import DatasetResults

COMMUNITY_CHANGES = ("merge", "split", "birth", "end")
MAX_NAMED_CHANGES, MAX_NAMED_NODES = 4, 3
NODE_VERBS = {"moved": "moved to another community", "rose": "rose", "fell": "fell"}
TEST_DESCRIPTION = (
    "Each is a Fisher exact test of the pairs of nodes by period, in which a repeated pair counts "
    "once. The p-values are adjusted for all tests in all periods."
)


def render_section(section: Section, results: DatasetResults) -> None:
    run = results.get_first_runs("periods")[""]
    summary, nodes, communities, changes = (
        run.read_table(name, ["period", "previous_period", *MEMBER_COLUMNS])
        for name in ("summary", "nodes", "communities", "changes")
    )
    changes = changes.astype({"from_community": "Int64", "to_community": "Int64"})
    _add_findings(section, summary, changes)
    section.change_lines = _format_tile_lines(changes)
    section.add_table(
        "changes",
        [_format_change_row(change) for change in changes.itertuples()],
        f"The significant changes from the previous period. {TEST_DESCRIPTION}",
        node_columns=["node"],
        topic="changes",
    )
    section.add_heading("Periods")
    section.add_figure(
        "alluvial",
        draw_alluvial_diagram(nodes, changes),
        "The communities of each period. A bar's height is its number of nodes, and a band is the "
        "nodes that two bars share. Significant merges and splits are outlined, and ▶ and ◀ mark "
        "significant births and ends; other differences may be chance. Grey holds all but the "
        f"{MAX_COLORED_PER_PERIOD} largest communities.",
    )
    change_counts = changes.period.value_counts()
    rows = [
        {
            "period": row.period,
            "edges": row.edge_count,
            "nodes": row.node_count,
            "communities": row.community_count,
            "changes": change_counts.get(row.period, 0) if row.compared else "left out",
        }
        for row in summary.itertuples()
    ]
    section.add_table("periods", rows, "The size of each period, and its significant changes.")
    largest = communities.sort_values("size", ascending=False, kind="stable")
    largest = largest.groupby("period").head(MAX_COLORED_PER_PERIOD).sort_index()
    section.add_table(
        "period-communities",
        [_format_community_row(row) for row in largest.to_dict("records")],
        f"The {MAX_COLORED_PER_PERIOD} largest communities of each period, with their members of "
        "highest PageRank. One that matches a community of the whole network has its number.",
    )


def _add_findings(section: Section, summary: pd.DataFrame, changes: pd.DataFrame) -> None:
    names = summary.period[summary.compared == 1].tolist()
    span = f"Over {len(names)} periods ({names[0]} … {names[-1]}),"
    level = f"family-wise level {SIGNIFICANCE_LEVEL:g}"
    events = changes[changes.change.isin(COMMUNITY_CHANGES)]
    if changes.empty:
        sentences = [f"{span} no change is significant ({level})."]
    elif events.empty:
        sentences = [
            f"{span} no merge, split, birth or end of a community is significant ({level})."
        ]
    else:
        counts = events.change.value_counts()
        totals = [
            format_count(counts[change], change) for change in COMMUNITY_CHANGES if change in counts
        ]
        sentences = [
            f"{span} the significant changes of communities are {format_list(totals)} ({level})."
        ]
        sentences += [
            f"In {event.period}, {_describe_event(event)} ({format_p_value(event.p_value)})."
            for event in events.nsmallest(MAX_NAMED_CHANGES, "p_value").sort_index().itertuples()
        ]
    for change, verb in NODE_VERBS.items():
        rows = changes[changes.change == change].sort_values("p_value").drop_duplicates("name")
        if len(rows):
            examples = [
                f"{row.name} ({row.period})" for row in rows.head(MAX_NAMED_NODES).itertuples()
            ]
            measure = "" if change == "moved" else " in PageRank"
            connector = ":" if len(rows) <= MAX_NAMED_NODES else ", most clearly"
            count = format_count(len(rows), "node")
            sentences.append(f"{count} {verb}{measure}{connector} {format_list(examples)}.")
    if not summary.compared.all():
        sentences.append(format_skipped_periods(summary))
    for sentence in sentences:
        section.add_answer("changes", sentence)


def _describe_event(event: Any) -> str:
    old, new = f"community {event.from_community}", f"community {event.to_community}"
    nodes = format_count(event.node_count, "node")
    return {
        "merge": f"{old} merged into {new}, with {nodes}",
        "split": f"{new} split from {old}, with {nodes}",
        "birth": f"{new} formed, with {nodes}",
        "end": f"{old}, of {nodes}, ended",
    }[event.change]


def _describe_node_change(change: Any) -> str:
    if change.change == "moved":
        return f"community {change.from_community} → {change.to_community}"
    before, after = (
        format_value(rank) or "absent" for rank in (change.pagerank_before, change.pagerank_after)
    )
    return f"PageRank {before} → {after}"


def _format_tile_lines(changes: pd.DataFrame) -> list[TileLine]:
    """Return the most significant change of a node of each type, then the second, and so on."""
    rows = changes[~changes.change.isin(COMMUNITY_CHANGES)].sort_values("p_value", kind="stable")
    rows = rows.iloc[rows.groupby("change").cumcount().argsort(kind="stable")]
    return [
        ([Cell("Node"), Cell(row.name, nodes=(row.name,)), Cell(row.change)], Cell(row.period))
        for row in rows.head(MAX_TILE_LINES).itertuples()
    ]


def _format_change_row(change: Any) -> Row:
    is_event = change.change in COMMUNITY_CHANGES
    return {
        "period": change.period,
        "change": change.change,
        "node": change.name,
        "details": _describe_event(change) if is_event else _describe_node_change(change),
        "p-value": Cell(f"{change.p_value:.2g}", change.p_value),
    }


def _format_community_row(community: Row) -> Row:
    members = tuple(community[key] for key in MEMBER_COLUMNS[: community["size"]])
    return {
        "period": community["period"],
        "community": Cell(str(community["community"]), community["community"]),
        "nodes": community["size"],
        "PageRank": community["pagerank"],
        "leading members": Cell(join_names(members), nodes=members),
    }
