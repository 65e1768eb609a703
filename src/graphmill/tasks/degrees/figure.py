"""The figures of a degree distribution, of the resolutions and of the mixing matrix."""

import numpy as np
import pandas as pd
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphmill.io.table_writer import Row
from graphmill.report.style import add_color_bar, create_subplots, set_log_scale, truncate_label

MODEL_LINE_STYLES = {
    "power law": ("k", "-"),
    "log-normal": ("C3", "--"),
    "exponential": ("C2", ":"),
}
# Beyond this, points are drawn as one image, or a vector file would grow with the graph.
MAX_VECTOR_POINTS = 2000
# A line through fewer bins would suggest a slope that the values do not have.
MIN_BINS = 4
MAX_CLASS_TICKS = 22


def draw_distribution(
    title: str, table: pd.DataFrame, binned: pd.DataFrame, fits: pd.DataFrame
) -> Figure:
    """Draw the PMF or density, the CDF, and the CCDF with the fitted curves in `fits`."""
    figure, (pmf_axes, cdf_axes, ccdf_axes) = create_subplots(3, (2.4, 2.1))
    table = table[table.value > 0]
    binned = binned[binned.nodes > 0]
    marker_style: Row = {"markersize": 3, "rasterized": len(table) > MAX_VECTOR_POINTS}
    is_integer = bool((table.value % 1 == 0).all())
    if is_integer:
        pmf_axes.plot(
            table.value, table.probability, "o", alpha=0.6, label="each value", **marker_style
        )
    if not is_integer or len(binned) >= MIN_BINS:
        upper_bounds = binned.high - 1 if is_integer else binned.high
        pmf_axes.plot(
            (binned.low * upper_bounds) ** 0.5, binned.density, "-", color="C3", label="log-binned"
        )
        pmf_axes.legend(loc="lower left")
    pmf_axes.set(title="Distribution", ylabel="share of nodes" if is_integer else "density")
    cdf_axes.step(table.value, table.cdf, where="post", rasterized=marker_style["rasterized"])
    cdf_axes.set(title="CDF", ylabel="share at most", ylim=(0, 1.02))
    ccdf_axes.plot(table.value, table.ccdf, "o", alpha=0.6, **marker_style)
    ccdf_axes.set(title="CCDF", ylabel="share at least", ylim=(table.ccdf.min() / 2, 1.3))
    if len(fits):
        for name, (color, line_style) in MODEL_LINE_STYLES.items():
            ccdf_axes.plot(
                fits.value, fits[name], line_style, color=color, linewidth=1.2, label=name
            )
        ccdf_axes.legend(loc="lower left")
    for axes, log_axes in ((pmf_axes, "xy"), (cdf_axes, "x"), (ccdf_axes, "xy")):
        axes.set_xlabel(title)
        set_log_scale(axes, log_axes)
    return figure


def draw_resolutions(table: pd.DataFrame, resolution: float) -> Figure:
    """Draw the number of communities at each resolution, with a ring at `resolution`."""
    figure, (axes,) = create_subplots(1, (3.6, 2.2))
    counts = table.communities - table.component_communities
    axes.plot(table.resolution, counts, "o-")
    index = (table.resolution - resolution).abs().idxmin()
    axes.plot(resolution, counts[index], "o", color="C3", markersize=10, fillstyle="none")
    axes.set(xlabel="resolution", ylabel="communities", ylim=(0, 1.1 * max(counts.max(), 1)))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    set_log_scale(axes, "x")
    return figure


def draw_mixing(classes: list[str], observed: np.ndarray, expected: np.ndarray) -> Figure:
    """Draw the two matrices of links between `classes`, on one color scale."""
    figure, all_axes = create_subplots(2, (3.6, 3.3))
    norm = SymLogNorm(1, vmin=0, vmax=max(observed.max(), expected.max(), 1))
    ticks = range(0, len(classes), len(classes) // MAX_CLASS_TICKS + 1)
    labels = [truncate_label(classes[index], 14) for index in ticks]
    for axes, title, counts in zip(
        all_axes, ("Observed", "Expected"), (observed, expected), strict=True
    ):
        image = axes.imshow(counts, "viridis", norm, interpolation="nearest")
        axes.set(title=title, xlabel="to class", ylabel="from class")
        axes.set_xticks(ticks, labels, rotation=90, fontsize=7)
        axes.set_yticks(ticks, labels, fontsize=7)
    add_color_bar(axes, image, "links")
    return figure
