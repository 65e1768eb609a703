"""The finding on the most distrusted nodes of a signed graph, and their table."""

import pandas as pd

from graphmill.core.text import format_count, join_names
from graphmill.data.graph import Graph
from graphmill.report.section import Section
from graphmill.tasks.degrees.definitions import NODE_COLUMNS

MAX_NODES_IN_TEXT, MAX_NODES_IN_TABLE = 3, 10
TABLE_COLUMNS = ["mean_rating", "rater_count", "negative_strength"]


def render_distrusted_nodes(section: Section, graph: Graph, nodes: pd.DataFrame) -> None:
    """Name the nodes whose shrunk mean rating is lowest, negative, and below that of all nodes."""
    ratings = (nodes.mean_rating / (nodes.mean_rating.abs().max() or 1)).round(6)
    is_low = (ratings < min(0, round(ratings.mean(), 6))) & (nodes.negative_strength > 0)
    if not is_low.any():
        return
    ranks = ratings[is_low].rank(method="max").sort_values(kind="stable")
    adjective = "lowest rated" if graph.bipartite else "most distrusted"
    criterion = "by mean rating received (shrunk for few ratings)"
    lowest = nodes.loc[ranks.index[ranks <= MAX_NODES_IN_TEXT]]
    if lowest.empty:
        sentence = f"{format_count(int(ranks.min()), 'node')} tie as the {adjective}, {criterion}."
    else:
        entries = join_names(
            f"{' '.join(row['name'].split())} ({row['mean_rating']:.3g} from "
            f"{format_count(row['rater_count'], 'rater')})"
            for row in lowest.to_dict("records")
        )
        subject = "node" if len(lowest) == 1 else "nodes"
        sentence = f"The {adjective} {subject}, {criterion}: {entries}."
    section.add_answer("central", sentence)
    table = nodes.loc[ranks.index[:MAX_NODES_IN_TABLE], ["name", *TABLE_COLUMNS]]
    headers = {key: NODE_COLUMNS[key].header for key in TABLE_COLUMNS}
    section.add_table(
        "distrusted",
        table.rename(columns=headers).to_dict("records"),
        f"The {adjective} nodes, {criterion}.",
        node_columns=["name"],
        topic="central",
    )
