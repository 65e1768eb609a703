"""The radial drawing of a block hierarchy, with edges bundled along it (Holten 2006)."""

import itertools
import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from graphmill.data.graph import Graph
from graphmill.data.keys import decode_pairs, encode_pairs
from graphmill.data.names import Names
from graphmill.report.style import (
    add_color_bar,
    create_subplots,
    get_palette_colors,
    truncate_label,
)

MAX_NODES, MAX_EDGES, MAX_NAMES = 2000, 20_000, 320
MAX_VECTOR_CURVES = 1500
BUNDLING_STRENGTH = 0.85
POINTS_PER_CURVE = 20
# Viridis without its yellow end, which thin lines on white would not show.
WEIGHT_COLORMAP = ListedColormap(colormaps["viridis"](np.linspace(0.75, 0, 192)))


def is_drawn_by_block(graph: Graph) -> bool:
    return len(graph.names) > MAX_NODES or len(graph.sources) > MAX_EDGES


def draw_hierarchy(graph: Graph, blocks: np.ndarray, by_weight: bool = False) -> Figure:
    """Draw the nodes on a circle, or for a large graph its lowest blocks."""
    by_block = is_drawn_by_block(graph)
    if by_block:
        sizes = np.bincount(blocks[0])
        colorbar_label = "weight" if by_weight else "edges"
        graph, blocks = _build_block_graph(graph, blocks, by_weight)
        colors = get_palette_colors(np.arange(len(sizes)), "block")
    else:
        sizes = np.bincount(np.append(graph.sources, graph.targets), minlength=len(graph.names))
        colorbar_label = "weight" if by_weight else ""
        colors = get_palette_colors(blocks[0], "block")
    figure_size = float(np.clip(4.5 + len(graph.names) / 50, 5.5, 9.5))
    figure, (axes,) = create_subplots(1, (figure_size, figure_size))
    positions = _compute_positions(blocks, np.zeros(len(sizes)) if by_block else sizes)
    curves = _compute_edge_curves(graph, positions)
    if colorbar_label:
        lines = _build_weighted_lines(curves, graph.weights)
        add_color_bar(axes, lines, colorbar_label)
    else:
        opacity = float(np.clip(16 / np.sqrt(len(curves)), 0.1, 0.7))
        edge_colors = colors[graph.sources]
        lines = LineCollection(list(curves), colors=edge_colors, linewidths=0.6, alpha=opacity)
    lines.set_rasterized(len(curves) > MAX_VECTOR_CURVES)
    axes.add_collection(lines)
    _draw_tree(axes, positions)
    areas = np.clip(4000 / len(sizes), 4, 50) * (0.4 + 1.6 * np.sqrt(sizes / sizes.max(initial=1)))
    axes.scatter(positions[0].real, positions[0].imag, areas, colors, linewidths=0, zorder=4)
    if not by_block:
        _draw_block_numbers(axes, blocks[0], positions[1], colors)
    axis_limit = 1.05
    if len(graph.names) <= MAX_NAMES:
        axis_limit = _draw_names(axes, graph.names, positions[0], figure_size)
    elif by_block:
        labeled_blocks = np.arange(0, len(sizes), 10)
        axis_limit = _draw_names(
            axes, Names(map(str, labeled_blocks)), positions[0][labeled_blocks], figure_size
        )
    axes.set(xlim=(-axis_limit, axis_limit), ylim=(-axis_limit, axis_limit))
    axes.set_axis_off()
    return figure


def _build_weighted_lines(curves: np.ndarray, weights: np.ndarray) -> LineCollection:
    """Return `curves` as lines that are darker, wider and drawn later for larger magnitudes.

    With negative `weights`, those are red and the positive ones blue.
    """
    order = np.argsort(np.abs(weights), kind="stable")
    min_weight, max_weight = weights.min(), weights.max()
    is_log_scale = min_weight > 0 and max_weight > 20 * min_weight
    norm = LogNorm(min_weight, max_weight) if is_log_scale else Normalize(min_weight, max_weight)
    widths = np.asarray(norm(weights[order]))
    if min_weight < 0:
        norm = CenteredNorm(halfrange=max(-min_weight, max_weight))
        widths = np.abs(weights[order]) / np.abs(weights).max()
    return LineCollection(
        list(curves[order]),
        array=weights[order],
        norm=norm,
        cmap="coolwarm_r" if min_weight < 0 else WEIGHT_COLORMAP,
        linewidths=0.3 + 2 * widths,
        alpha=0.7,
    )


def _draw_block_numbers(
    axes: Axes, membership: np.ndarray, positions: np.ndarray, colors: np.ndarray
) -> None:
    blocks, members = np.unique(membership, return_index=True)
    for block, member in zip(blocks, members, strict=True):
        axes.text(
            positions[member].real,
            positions[member].imag,
            str(block),
            fontsize=8 if len(blocks) <= 40 else 5,
            ha="center",
            va="center",
            zorder=5,
            bbox={"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": colors[member]},
        )


def _build_block_graph(
    graph: Graph, blocks: np.ndarray, by_weight: bool
) -> tuple[Graph, np.ndarray]:
    """Return the graph of the lowest blocks, and those blocks' memberships on the upper levels.

    Only the `MAX_EDGES` pairs of blocks with the largest edge count or weight are kept.
    """
    endpoints = blocks[0][np.array([graph.sources, graph.targets])]
    edge_weights = graph.weights if by_weight else np.ones(len(graph.sources))
    _, members = np.unique(blocks[0], return_index=True)
    first, second = endpoints if graph.directed else np.sort(endpoints, axis=0)
    pair_keys, pair_indices = np.unique(encode_pairs(first, second), return_inverse=True)
    totals = np.bincount(pair_indices, edge_weights)
    top_indices = np.argsort(-np.abs(totals), kind="stable")[:MAX_EDGES]
    sources, targets = decode_pairs(pair_keys[top_indices])
    names = Names.from_count(len(members))
    block_graph = Graph(
        names, sources, targets, graph.directed, {"total": totals[top_indices]}, "total"
    )
    upper_levels = blocks[1:] if len(blocks) > 1 else np.zeros_like(blocks)
    return block_graph, upper_levels[:, members]


def _compute_positions(blocks: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """Return complex positions: of each node, and then of its ancestor on each level."""
    order = np.lexsort((-sizes, *blocks))
    slots = np.empty(len(order))
    gaps = np.cumsum(np.diff(blocks[0][order], prepend=0) != 0)  # one follows each block
    slots[order] = np.arange(len(order)) + gaps
    angles = 2 * np.pi * slots / (slots.max() + 2)
    positions = [np.exp(1j * angles)]
    rings = [level for level in blocks if level.max() > 0]
    for height, level in enumerate(rings, 1):
        mean_angles = np.bincount(level, angles) / np.bincount(level)
        positions.append((1 - height / (len(rings) + 1)) * np.exp(1j * mean_angles[level]))
    return [*positions, np.zeros(len(order), complex)]


def _compute_edge_curves(graph: Graph, positions: list[np.ndarray]) -> np.ndarray:
    """Return (edges, points, 2): Bézier curves whose control points follow the hierarchy."""
    path = np.array(positions)
    source_paths, target_paths = path[:, graph.sources], path[:, graph.targets]
    # Above the lowest common ancestor, the path stays at that ancestor.
    common_ancestor = np.maximum(np.argmax(source_paths == target_paths, axis=0), 1)
    heights = np.minimum(np.arange(len(path))[:, None], common_ancestor)
    source_paths, target_paths = (
        np.take_along_axis(endpoint_paths, heights, axis=0)
        for endpoint_paths in (source_paths, target_paths)
    )
    control_points = np.concatenate([source_paths, target_paths[-2::-1]])
    control_points = BUNDLING_STRENGTH * control_points + (1 - BUNDLING_STRENGTH) * np.linspace(
        source_paths[0], target_paths[0], len(control_points)
    )
    t, degree = np.linspace(0, 1, POINTS_PER_CURVE), len(control_points) - 1
    basis = [math.comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(degree + 1)]
    points = control_points.T @ basis
    return np.stack([points.real, points.imag], axis=-1)


def _draw_tree(axes: Axes, positions: list[np.ndarray]) -> None:
    for lower, upper in itertools.pairwise(positions[1:]):
        branches = np.unique(np.column_stack([lower, upper]), axis=0)
        axes.plot(
            branches.real.T,
            branches.imag.T,
            "s-",
            color="#333333",
            linewidth=1,
            markersize=4,
            zorder=3,
        )


def _draw_names(axes: Axes, names: Names, positions: np.ndarray, figure_size: float) -> float:
    """Draw each name radially and upright, and return the axis limit that contains them."""
    spacing = np.diff(np.sort(np.angle(positions))).min(initial=1)
    font_size = float(np.clip(25 * figure_size * spacing, 5, 9))
    texts = [truncate_label(name, 18) for name in names.texts]
    for text, position in zip(texts, positions, strict=True):
        on_left = position.real < 0
        axes.text(
            1.035 * position.real,
            1.035 * position.imag,
            text,
            fontsize=font_size,
            va="center",
            ha="right" if on_left else "left",
            rotation_mode="anchor",
            rotation=np.angle(position, deg=True) + (180 if on_left else 0),
            in_layout=False,
        )
    return 1.05 / (1 - 0.62 * font_size * max(map(len, texts)) / (36 * figure_size))
