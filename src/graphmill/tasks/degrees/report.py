"""The report section on communities, top nodes, summary statistics and degree distributions."""

import pandas as pd

from graphmill.analysis.degrees.structure import format_side_key
from graphmill.analysis.degrees.tail import BOOTSTRAP_SAMPLES
from graphmill.core.text import format_count, join_names
from graphmill.data.graph import Graph
from graphmill.io.table_writer import Row
from graphmill.report.formats import format_p_value_cell
from graphmill.report.section import Section
from graphmill.report.style import truncate_label
from graphmill.tasks.degrees.answers import read_nodes
from graphmill.tasks.degrees.communities_report import render_communities
from graphmill.tasks.degrees.definitions import NODE_COLUMNS, get_definitions, get_node_columns
from graphmill.tasks.degrees.figure import draw_distribution
from graphmill.tasks.degrees.mixing_report import render_mixing
from graphmill.tasks.degrees.ratings_report import render_distrusted_nodes
from graphmill.tasks.results import DatasetResults, RunResult

SIMPLE_GRAPH_NOTE = (
    "These statistics count linked pairs of nodes: they are unweighted, parallel edges count once, "
    "and only reciprocity uses direction."
)
SIGNED_NOTE = "They and the distributions below are those of the positive edges."
STATISTIC_DEFINITIONS = {
    "components": "Components are the parts of the graph with no edge between them.",
    "largest_component": "",
    "triangles": "",
    "mean_clustering": "",
    "transitivity": (
        "Transitivity is how often two neighbours of a node are linked; mean clustering is the "
        "same, with each node counting alike."
    ),
    "reciprocity": "Reciprocity is the share of links that are returned.",
    "assortativity": "Assortativity is above 0 if hubs link to hubs, and below if they avoid them.",
    "homophily": "Homophily is the share of linked pairs of labelled nodes that share a class.",
    "homophily_by_chance": "By chance, it is that share with the links' ends paired at random.",
}
# A bipartite graph has no triangles.
TRIANGLE_STATISTICS = ["triangles", "mean_clustering", "transitivity"]
TAIL_COLUMNS = {
    "mean": "mean",
    "max": "largest",
    "zeros": "zeros",
    "x_min": "tail from",
    "tail_size": "tail nodes",
    "alpha": "α",
    "p_value": "p-value",
}
DEGREE_UNITS = {"degree": "edge count", "strength": "total edge weight"}
MAX_TOP_NODES_IN_TEXT, MAX_TOP_NODES_IN_TABLE = 3, 10


def render_section(section: Section, results: DatasetResults) -> None:
    run = results.get_first_runs("degrees")[""]
    scores = results.aggregate_scores("degrees").loc[""]
    nodes = read_nodes(results)
    section.column_specs |= get_node_columns(results.graph)
    if len(results.graph.sources):
        render_communities(section, results)
        _render_top_nodes(section, nodes, get_definitions(results.graph))
    if "mean_rating" in nodes:
        render_distrusted_nodes(section, results.graph, nodes)
    section.add_heading("Summary and degrees")
    statistics = scores.loc["summary"].reindex(STATISTIC_DEFINITIONS).dropna()
    if results.graph.sides is not None:
        statistics = statistics.drop(TRIANGLE_STATISTICS, errors="ignore")
    section.add_numbers(statistics.to_dict())
    definitions = [
        STATISTIC_DEFINITIONS[name] for name in statistics.index if STATISTIC_DEFINITIONS[name]
    ]
    notes = [SIMPLE_GRAPH_NOTE, SIGNED_NOTE] if results.graph.signed else [SIMPLE_GRAPH_NOTE]
    section.add_text(" ".join([*notes, *definitions]))
    render_mixing(section, run)
    _render_distributions(section, results.graph, run)
    _render_tails(section, results.graph, run, scores)


def _render_top_nodes(section: Section, nodes: pd.DataFrame, definitions: dict[str, str]) -> None:
    if not nodes.degree.any():
        return  # all edges are negative
    if "side" not in nodes:
        section.add_answer(
            "central", _describe_top_nodes(nodes, "pagerank", definitions["pagerank"])
        )
        for key in nodes.columns.intersection(["betweenness", "betweenness_sampled"]):
            if nodes[key].nunique() > 1:
                section.add_answer("central", _describe_top_nodes(nodes, key, definitions[key]))
        return
    sort_key = "strength" if "strength" in nodes else "degree"
    keys = nodes.columns.intersection(["degree", "strength", "pagerank", "community"])
    headers = {key: NODE_COLUMNS[key].header for key in keys}
    for side_index, (side, members) in enumerate(nodes.groupby("side", sort=False)):
        section.add_answer(
            "central",
            _describe_top_nodes(members, sort_key, DEGREE_UNITS[sort_key], f"'{side}' node"),
        )
        top = members.nlargest(MAX_TOP_NODES_IN_TABLE, sort_key)[["name", *keys]].rename(
            columns=headers
        )
        section.add_table(
            f"leaders-{side_index + 1}",
            top.to_dict("records"),
            f"The leading '{side}' nodes, by {sort_key}.",
            node_columns=["name"],
            topic="central",
        )


def _describe_top_nodes(nodes: pd.DataFrame, key: str, definition: str, noun: str = "node") -> str:
    """Return a sentence that names the top nodes by `key`, omitting a tie too large to list."""
    title = f"{NODE_COLUMNS[key].header} ({definition})"
    values = (nodes[key] / (nodes[key].max() or 1)).round(6)
    ranks = values.rank(method="max", ascending=False)
    top = values[ranks <= MAX_TOP_NODES_IN_TEXT].sort_values(ascending=False, kind="stable")
    if top.empty:
        return f"By {title}, {format_count(int(ranks.min()), noun)} tie for the lead."
    names = join_names(" ".join(name.split()) for name in nodes.name[top.index])
    subject = noun if len(top) == 1 else f"{noun}s"
    return f"The {subject} of highest {title}: {names.removesuffix('.')}."


def _render_distributions(section: Section, graph: Graph, run: RunResult) -> None:
    curves, binned = run.read_table("curves"), run.read_table("binned")
    for degree_type, table in run.read_table("distribution").groupby("kind", sort=False):
        if not (table.value > 0).any():
            continue
        title = _format_distribution_title(graph, degree_type)
        fits = curves[curves.kind == degree_type]
        figure = draw_distribution(
            truncate_label(title, 40), table, binned[binned.kind == degree_type], fits
        )
        caption = (
            f"The share of nodes whose {title} is exactly, at most (CDF) and at least (CCDF) each "
            "value."
        )
        if (table.value <= 0).any():
            caption += " Zeros count in the shares, but have no place on these axes."
        if len(fits):
            caption += " A power law is a straight line on the right."
        section.add_figure(degree_type, figure, caption)


def _render_tails(section: Section, graph: Graph, run: RunResult, scores: pd.DataFrame) -> None:
    conclusions = run.read_table("tails").set_index("kind").verdict
    numbers = scores.loc[conclusions.index].reindex(columns=TAIL_COLUMNS).dropna(axis=1, how="all")
    rows, sentences, tested_sentences = [], [], []
    for degree_type, conclusion in conclusions.items():
        title = _format_distribution_title(graph, degree_type)
        row: Row = {"kind": title} | numbers.loc[degree_type].rename(TAIL_COLUMNS).to_dict()
        sentences.append(f"{title[0].upper()}{title[1:]}: {conclusion[0].lower()}{conclusion[1:]}")
        if pd.notna(row.get("p-value")):
            row["p-value"] = format_p_value_cell(row["p-value"], BOOTSTRAP_SAMPLES)
            tested_sentences.append(sentences[-1])
        rows.append(row)
    section.add_table("tails", rows, "The degrees, and the fit of a power law to their tail.")
    if tested_sentences:
        sentences.append("α is the power law's exponent, and a small p-value speaks against it.")
    section.add_text(" ".join(sentences))
    if tested_sentences:
        section.findings.append(tested_sentences[0])


def _format_distribution_title(graph: Graph, degree_type: str) -> str:
    """Return the title of a distribution's key, such as "degree (user)" for "degree-side1"."""
    titles = {
        format_side_key(base_type, side_index): f"{base_type} ({side_name})"
        for unit in DEGREE_UNITS
        for base_type in (unit, f"in-{unit}", f"out-{unit}")
        for side_index, side_name in enumerate(graph.side_names)
    }
    return titles.get(degree_type, degree_type)
