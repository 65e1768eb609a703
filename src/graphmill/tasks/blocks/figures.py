"""Heat maps of the edges between blocks, and the trace of the refinement."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm, Normalize, SymLogNorm
from matplotlib.figure import Figure

from graphmill.report.style import add_color_bar, create_subplots, set_integer_ticks


class HeatMap(NamedTuple):
    title: str
    values: pd.Series
    colormap: str
    norm: Normalize


def draw_heat_maps(pairs: pd.DataFrame, block_count: int, weighted: bool) -> Figure:
    """Draw the edge counts, the residuals and, if `weighted`, the mean weights of `pairs`."""
    heat_maps = [HeatMap("Edges", pairs.edges, "viridis", SymLogNorm(1, vmin=0))]
    if weighted and (pairs.mean_weight < 0).any():
        heat_maps.append(HeatMap("Mean weight", pairs.mean_weight, "RdBu", CenteredNorm()))
    elif weighted:
        log_weights = np.log10(pairs.mean_weight.where(pairs.mean_weight > 0))
        heat_maps.append(HeatMap("Mean weight (log10)", log_weights, "cividis", Normalize()))
    heat_maps.append(HeatMap("Residual", pairs.residual, "RdBu_r", CenteredNorm()))
    figure, all_axes = create_subplots(len(heat_maps), (2.2, 2.2))
    for axes, (title, values, colormap, norm) in zip(all_axes, heat_maps, strict=True):
        cells = np.full((block_count, block_count), np.nan)
        cells[pairs.source, pairs.target] = values
        image = axes.imshow(cells, colormap, norm, interpolation="nearest")
        add_color_bar(axes, image)
        axes.set(title=title, xlabel="to block", ylabel="from block")
        set_integer_ticks(axes)
        axes.yaxis.set_major_locator(axes.xaxis.get_major_locator())
    return figure


def draw_trace(trace: pd.DataFrame) -> Figure:
    figure, (axes,) = create_subplots(1, (4.0, 2.3))
    for _, steps in trace.groupby("restart"):
        axes.plot(steps["round"], steps.description_length, linewidth=1)
    axes.set(xlabel="round", ylabel="description length (nats)")
    set_integer_ticks(axes)
    return figure
