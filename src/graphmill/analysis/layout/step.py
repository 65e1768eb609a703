"""The step that lays out a data set."""

from pathlib import Path

import numpy as np

from graphmill.analysis.layout.network import MAX_UNGROUPED_NODES, compute_layout
from graphmill.data.graph import Graph
from graphmill.data.triples import Triples
from graphmill.io.table_writer import read_rows

GROUP_COLUMN = "community"


def write_layout(
    data_path: Path, is_triples: bool, node_tables: list[Path], output_path: Path
) -> None:
    """Compute and save the layout of the graph or triples at `data_path`.

    A large graph is grouped by the `community` column of `node_tables`, if one has it.
    """
    if is_triples:
        triples = Triples.load(data_path)
        heads, _, tails = np.asarray(triples.known).T
        compute_layout(len(triples.entities), heads, tails, np.ones(len(heads))).save(output_path)
        return
    graph, groups = Graph.load(data_path), None
    if len(graph.names) > MAX_UNGROUPED_NODES:
        for rows in map(read_rows, node_tables):
            if GROUP_COLUMN in rows[0]:
                groups = GROUP_COLUMN, np.array([row[GROUP_COLUMN] for row in rows])
    compute_layout(len(graph.names), graph.sources, graph.targets, graph.weights, groups).save(
        output_path
    )
