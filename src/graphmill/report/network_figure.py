"""The static, labeled figure of a network."""

import math
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from graphmill.report.labels import LabelPlacer
from graphmill.report.network import ReportNetwork
from graphmill.report.section import Section
from graphmill.report.style import LIGHT_GRAY, truncate_label

WIDTH_INCHES, LEGEND_LINE_LENGTH = 6.8, 96
MAX_EDGES, MAX_VECTOR_EDGES, MAX_LABELS, MAX_LEGEND_ENTRIES = 30_000, 1500, 80, 12
# Labels of the top-ranked nodes may overlap lower-ranked markers. Other labels must avoid them.
PRIORITY_LABEL_COUNT, MAX_AVOIDED_MARKERS = 14, 400
EDGE_COLOR = "#7d8794"
# The color, line style and legend label of the positive and of the negative edges.
EDGE_STYLES: tuple[tuple[str, Literal["solid", "dotted"], str], ...] = (
    (EDGE_COLOR, "solid", "positive edge"),
    ("#b2182b", "dotted", "negative edge"),
)


def render_network_figure(section: Section, network: ReportNetwork) -> None:
    """Add the figure "network" to `section`: a disc per group if the layout is grouped."""
    layout, nouns = network.layout, network.nouns
    if layout.grouped_by:
        centers, radii = layout.discs[:, :2], layout.discs[:, 2:]
        figure, axes, scale = _create_canvas(np.vstack([centers - radii, centers + radii]), 0)
        _draw_groups(axes, network, scale)
        caption = (
            f"The network by {network.columns[layout.grouped_by].header}. A disc grows with its "
            f"number of {nouns['nodes']}, which the larger ones state. Lines are "
            f"each disc's strongest ties, thicker for more {nouns['edges']}."
        )
        if network.signed:
            caption += " Only positive edges count."
    else:
        handles = _build_legend_handles(network)
        max_label_length = max((len(str(handle.get_label())) for handle in handles), default=0)
        row_count = math.ceil(len(handles) / (LEGEND_LINE_LENGTH // (max_label_length + 6)))
        figure, axes, scale = _create_canvas(
            layout.positions, 0.3 + 0.19 * row_count if handles else 0
        )
        _draw_nodes(axes, network, scale)
        caption = (
            f"The network. A dot's size shows its {network.columns[network.size_column].header}"
        )
        if handles:
            header = network.columns[network.color_column].header
            figure.legend(
                handles=handles,
                loc="lower center",
                ncols=math.ceil(len(handles) / row_count),
                title=header,
                handletextpad=0,
                columnspacing=0.8,
            )
            caption += f", and its colour its {header}"
        caption += "."
        if network.signed:
            _add_sign_legend(axes)
            caption += " Dotted lines are negative edges, which do not attract in the layout."
        if network.square_side:
            caption += f" Squares are the '{network.square_side}' nodes."
        if len(network.sources) > MAX_EDGES:
            caption += f" {MAX_EDGES:,} of the {nouns['edges']}, chosen at random, are drawn."
    section.add_figure("network", figure, caption)


def _create_canvas(points: np.ndarray, legend_inches: float) -> tuple[Figure, Axes, float]:
    """Return a figure and axes that fit `points`, and the scale in points per layout unit."""
    center, span = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0) + 0.1
    max_width = WIDTH_INCHES if len(points) > 20 else 4.5
    inches_per_unit = min((max_width - 0.9) / span[0], 0.8 * max_width / span[1])
    width, height = max_width, inches_per_unit * span[1] + 0.3
    figure = Figure(figsize=(width, height + legend_inches))
    legend_fraction = legend_inches / (height + legend_inches)
    axes = figure.add_axes((0, legend_fraction, 1, 1 - legend_fraction))
    bounds_per_inch = np.array([-0.5, 0.5]) / inches_per_unit
    axes.set(xlim=center[0] + width * bounds_per_inch, ylim=center[1] + height * bounds_per_inch)
    axes.set_axis_off()
    return figure, axes, 72 * inches_per_unit


def _build_legend_handles(network: ReportNetwork) -> list[Line2D]:
    if not network.color_column:
        return []
    colors = list(network.get_group_colors(network.color_column).items())[:MAX_LEGEND_ENTRIES]
    return [
        Line2D(
            [], [], marker="o", markersize=6, linewidth=0, color=color, label=truncate_label(value)
        )
        for value, color in colors
    ]


def _add_sign_legend(axes: Axes) -> None:
    handles = [
        Line2D([], [], color=color, linestyle=style, linewidth=1.2, label=label)
        for color, style, label in EDGE_STYLES
    ]
    axes.legend(handles=handles, loc="upper left", borderaxespad=0.1)


def _draw_edges(axes: Axes, network: ReportNetwork) -> None:
    """Draw up to `MAX_EDGES` random edges, the negative ones dotted and on top."""
    edges = np.random.default_rng(0).permutation(len(network.sources))[:MAX_EDGES]
    endpoints = np.column_stack([network.sources[edges], network.targets[edges]])
    weights = np.ones(len(edges)) if network.weights is None else network.weights[edges]
    for mask, (color, style, _) in zip((weights >= 0, weights < 0), EDGE_STYLES, strict=True):
        if mask.any():
            lines = LineCollection(
                list(network.layout.positions[endpoints[mask]]),
                colors=color,
                linestyles=style,
                linewidths=(0.6 if len(edges) < 500 else 0.35) * (1 if style == "solid" else 1.6),
                alpha=float(np.clip(14 / np.sqrt(mask.sum() + 1), 0.06, 0.5)),
                rasterized=len(edges) > MAX_VECTOR_EDGES,
            )
            axes.add_collection(lines, autolim=False)


def _draw_nodes(axes: Axes, network: ReportNetwork, scale: float) -> None:
    """Draw the edges, all nodes, and up to `MAX_LABELS` labels."""
    positions, node_count = network.layout.positions, len(network.names)
    _draw_edges(axes, network)
    size_values = np.nan_to_num(network.columns[network.size_column].values).clip(0)
    min_radius = float(np.clip(28 / np.sqrt(node_count), 0.9, 3))
    sizes = np.sqrt(size_values / (size_values.max() or 1))
    radii = min_radius + min(3 + min_radius, 45 / np.sqrt(node_count) / (sizes.mean() or 1)) * sizes
    ranked = network.rank_nodes(network.size_column)
    is_square = np.zeros(node_count, bool)
    if network.square_side:
        is_square = network.columns["side"].values == network.square_side
    colors, draw_order = network.get_node_colors(network.color_column), ranked[::-1]
    for marker, nodes in (
        ("o", draw_order[~is_square[draw_order]]),
        ("s", draw_order[is_square[draw_order]]),
    ):
        axes.scatter(
            positions[nodes, 0],
            positions[nodes, 1],
            s=(2 * radii[nodes]) ** 2,
            c=colors[nodes].tolist(),
            marker=marker,
            edgecolors="white",
            linewidths=0.3,
            zorder=3,
            rasterized=node_count > 1000,
        )
    placer = LabelPlacer(axes, scale)
    half_sizes = 0.7 * radii[ranked, None]
    marker_boxes = np.hstack(
        [scale * positions[ranked] - half_sizes, scale * positions[ranked] + half_sizes]
    )
    for rank, node in enumerate(ranked[:MAX_LABELS]):
        text = truncate_label(network.get_label(network.names[node]), 20)
        is_placed = placer.add_beside(
            text, positions[node], radii[node], marker_boxes[:MAX_AVOIDED_MARKERS]
        )
        if not is_placed and rank < PRIORITY_LABEL_COUNT:
            placer.add_beside(text, positions[node], radii[node], marker_boxes[:rank])


def _draw_groups(axes: Axes, network: ReportNetwork, scale: float) -> None:
    """Draw a labeled disc for each group, and the aggregated edges between discs."""
    layout = network.layout
    if len(layout.disc_edges):
        segments, counts = layout.discs[layout.disc_edges[:, :2], :2], layout.disc_edges[:, 2]
        widths = 0.3 + 5 * np.sqrt(counts / counts.max())
        lines = LineCollection(list(segments), colors=EDGE_COLOR, linewidths=widths, alpha=0.35)
        axes.add_collection(lines, autolim=False)
    colors, sizes = network.get_group_colors(layout.grouped_by), np.bincount(layout.disc_indices)
    header = network.columns[layout.grouped_by].header
    placer = LabelPlacer(axes, scale, has_background=False)
    for index, (x, y, radius) in enumerate(layout.discs):
        value = layout.disc_values[index]
        color = LIGHT_GRAY if value is None else colors.get(value, LIGHT_GRAY)
        red, green, blue = 0.65 + 0.35 * np.array(to_rgb(color))
        axes.add_patch(
            Circle((x, y), radius, facecolor=(red, green, blue), edgecolor=color, zorder=3)
        )
        name = "smaller groups" if value is None else f"{header} {value}"
        text = f"{name}\n{sizes[index]:,}" if radius * scale > 25 else value or "others"
        placer.add_at(text, scale * np.array([x, y]))
