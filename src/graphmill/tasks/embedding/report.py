"""The report section of the embedding task: a 2D projection and nearest neighbors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from graphmill.data.graph import Graph
from graphmill.report.section import Section
from graphmill.report.style import (
    LEGEND_LOCATION,
    LIGHT_GRAY,
    MARKERS,
    create_subplots,
    get_palette_color,
    truncate_label,
)
from graphmill.tasks.embedding.node_map import NodeMap
from graphmill.tasks.results import DatasetResults

MAX_ANNOTATED_NODES = 50
MAX_COLORED_CLASSES = 12
# The size of a letter, as a fraction of the panel's width and height.
LETTER_WIDTH, LETTER_HEIGHT = 0.022, 0.04


def render_section(section: Section, results: DatasetResults) -> None:
    section.add_heading("Embedding")
    for position, run in enumerate(results.get_first_runs("embedding").values()):
        node_map = NodeMap.load(run.directory / "map.npz")
        if position == 0:
            note = format_nearest_note(run.title, node_map)
            section.add_text(f"An embedding gives each node a vector of numbers. {note}")
            description = f"The nodes with the most similar vectors by {run.title}, linked or not."
            section.declare_column("nearest", "nearest", "nodes", description)
            rows = node_map.nearest.tolist()
            section.node_values["nearest"] = [[node for node in row if node >= 0] for row in rows]
        figure = _plot_node_map(results.graph, node_map)
        section.add_figure(f"{run.variant}-map", figure, format_map_caption(run.title, node_map))


def format_nearest_note(title: str, node_map: NodeMap) -> str:
    note = f"A node's card lists as nearest those whose vectors by {title} have the highest cosine."
    if not node_map.nearest_is_exact:
        note += " In a graph of this size the search is approximate, and may miss a closer node."
    return note


def format_map_caption(title: str, node_map: NodeMap) -> str:
    caption = f"The vectors of {title}"
    if node_map.dim > 2:
        caption += f", as the first two principal components of {node_map.dim} dimensions"
    caption += ". No label was used to place them."
    if len(node_map.sampled_nodes) < node_map.embedded_count:
        caption += (
            f" The map shows a random sample: {len(node_map.sampled_nodes):,} of the "
            f"{node_map.embedded_count:,} nodes that have a vector."
        )
    unembedded_count = len(node_map.nearest) - node_map.embedded_count
    if unembedded_count:
        caption += (
            f" Nodes without a vector ({unembedded_count:,}) are left out, and have no nearest "
            "nodes."
        )
    return caption


def _plot_node_map(graph: Graph, node_map: NodeMap) -> Figure:
    """Return a figure of the projection, next to the graph layout if there is one."""
    if node_map.layout is None:
        figure, (axes,) = create_subplots(1, (4.6, 3.8))
    else:
        figure, (graph_axes, axes) = create_subplots(2, (3.7, 3.3))
        positive = graph.keep_positive_edges()
        segments = node_map.layout[np.column_stack([positive.sources, positive.targets])]
        edges = LineCollection(list(segments), colors=LIGHT_GRAY, linewidths=0.6, zorder=0)
        graph_axes.add_collection(edges)
        _plot_nodes(graph_axes, graph, np.arange(len(graph.names)), node_map.layout)
        graph_axes.set_title("Graph")
        graph_axes.set_axis_off()
    _plot_nodes(axes, graph, node_map.sampled_nodes, node_map.points)
    axes.set(title="Embedding", xlabel="first direction", ylabel="second direction")
    if graph.labels:
        figure.legend(
            *axes.get_legend_handles_labels(),
            loc=LEGEND_LOCATION,
            markerscale=2 if node_map.layout is None else 1,
        )
    return figure


def _plot_nodes(axes: Axes, graph: Graph, nodes: np.ndarray, points: np.ndarray) -> None:
    """Scatter `nodes` at `points`, colored by class. Small classes and unlabeled nodes are gray."""
    node_classes = np.full(len(graph.names), -1)
    styles = {-1: ("other or none", LIGHT_GRAY if graph.labels else "C0", "o")}
    if graph.labels:
        labeled_nodes, classes = np.asarray(graph.labels.pairs).T
        largest_classes = np.argsort(-np.bincount(classes), kind="stable")[:MAX_COLORED_CLASSES]
        for position, label in enumerate(sorted(largest_classes.tolist())):
            node_classes[labeled_nodes[classes == label]] = label
            legend_label = truncate_label(graph.labels.classes[label])
            styles[label] = legend_label, get_palette_color(label, "class"), MARKERS[position % 5]
    area = float(np.clip(3000 / max(len(nodes), 1), 4, 45))
    for label in np.unique(node_classes[nodes]):
        class_points = points[node_classes[nodes] == label]
        legend_label, color, marker = styles[label]
        axes.scatter(
            class_points[:, 0],
            class_points[:, 1],
            area,
            color,
            marker=marker,
            label=legend_label,
            linewidths=0,
            alpha=0.8,
            rasterized=len(nodes) > 500,
        )
    if len(nodes) and len(graph.names) <= MAX_ANNOTATED_NODES:
        _annotate_points(axes, graph.names[nodes], points)


def _annotate_points(axes: Axes, names: np.ndarray, points: np.ndarray) -> None:
    """Annotate `points` with `names`, skipping a name that would overlap an earlier one."""
    scaled = points / np.maximum(np.ptp(points, axis=0), 1e-12)
    annotated: list[int] = []
    for position, name in enumerate(names):
        text = truncate_label(name, 12)
        extent = LETTER_WIDTH * (len(text) + 0.5), LETTER_HEIGHT
        collides = (np.abs(scaled[annotated] - scaled[position]) < extent).all(axis=1)
        if not collides.any():
            annotated.append(position)
            axes.annotate(text, points[position], (3, 3), textcoords="offset points", fontsize=7)
