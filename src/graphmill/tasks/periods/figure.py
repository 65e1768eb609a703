"""The alluvial diagram (Rosvall and Bergstrom 2010) of the communities in each period."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from graphmill.report.periods import MAX_COLORED_PER_PERIOD, get_period_colors
from graphmill.report.style import LIGHT_GRAY, create_subplots, truncate_label

OTHERS = -1  # the bar of a period's smaller communities
BAR_WIDTH = 0.2  # of the distance between two periods
BAR_GAP = 0.02  # of the period's node count: a fixed gap would make a small period look large
MIN_LABELED_HEIGHT = 0.035  # of the largest period's node count
MAX_BANDS = 1500
MAX_LABELED_PERIODS, MAX_TICKS = 16, 24
OUTLINE_COLOR = "#1c2430"
LABEL_STYLE = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 0.8}


def draw_alluvial_diagram(nodes: pd.DataFrame, changes: pd.DataFrame) -> Figure:
    """Draw the tables `nodes` and `changes` of `compare_periods`."""
    periods, period_names = pd.factorize(nodes.period)
    colors = get_period_colors(periods, nodes.community.to_numpy()) | {OTHERS: LIGHT_GRAY}
    memberships = [_pool_small_communities(rows) for _, rows in nodes.groupby(periods)]
    flows = [
        pd.concat({"source": before, "target": after}, axis=1, join="inner").value_counts()
        for before, after in pairwise(memberships)
    ]
    scale = max(map(len, memberships))
    bars = _stack_bars(memberships, flows)
    figure, (axes,) = create_subplots(size=(float(np.clip(0.9 * len(bars), 3.6, 6.4)), 3.4))
    for period, flow in enumerate(flows):
        events = changes[changes.period == period_names[period + 1]]
        linked = events[events.change.isin(["merge", "split"])]
        outlined = set(zip(linked.from_community, linked.to_community, strict=True))
        bands = _stack_bands(flow, bars[period], bars[period + 1])
        is_outlined = bands.index.isin(outlined)
        is_drawn = is_outlined | (
            bands.height.rank(method="first", ascending=False) <= MAX_BANDS / len(flows)
        )
        _draw_bands(axes, period, bands.assign(is_outlined=is_outlined)[is_drawn], colors)
        _mark_bars(
            axes, period + 1, bars[period + 1], events.to_community[events.change == "birth"], -1
        )
        _mark_bars(axes, period, bars[period], events.from_community[events.change == "end"], 1)
    _draw_bars(axes, bars, colors, MIN_LABELED_HEIGHT * scale)
    ticks = range(0, len(bars), -(-len(bars) // MAX_TICKS))
    labels = [truncate_label(period_names[tick], 26) for tick in ticks]
    is_crowded = len(labels) * max(map(len, labels)) > 11 * figure.get_figwidth()
    axes.set_xticks(ticks, labels)
    if is_crowded:
        axes.tick_params("x", labelrotation=40, labelrotation_mode="xtick")
    axes.spines.left.set_visible(False)  # the gaps between the bars would distort a scale
    axes.set(xlim=(-0.4, len(bars) - 0.6), ylim=(0, None), yticks=[])
    return figure


def _pool_small_communities(rows: pd.DataFrame) -> pd.Series:
    """Return each node's bar by its name, from the `rows` of one period."""
    communities = rows.set_index("name").community
    sizes = communities.value_counts().sort_index()
    largest = sizes.sort_values(ascending=False, kind="stable").index[:MAX_COLORED_PER_PERIOD]
    return communities.where(communities.isin(largest), OTHERS)


def _stack_bars(memberships: list[pd.Series], flows: list[pd.Series]) -> list[pd.DataFrame]:
    """Return the `bottom` and `height` of each period's bars, by community.

    A bar is placed by the mean position of its sources, so that few bands cross. In the first
    period, the communities that go to the same one are adjacent.
    """
    bars: list[pd.DataFrame] = []
    for period, membership in enumerate(memberships):
        heights = membership.value_counts().sort_index()
        flow = flows[max(period - 1, 0)].rename("count").reset_index()
        if period == 0:
            positions = flow.drop_duplicates("source").set_index("source").target
        else:
            centers = bars[-1].bottom + bars[-1].height / 2
            moments = (flow.source.map(centers) * flow["count"]).groupby(flow.target).sum()
            positions = moments / flow.groupby("target")["count"].sum()
        positions = positions.reindex(heights.index).mask(heights.index == OTHERS)
        order = np.lexsort((heights.index == OTHERS, positions.fillna(np.inf)))
        heights, gap = heights.iloc[order], BAR_GAP * len(membership)
        bars.append(
            pd.DataFrame({"bottom": (heights + gap).cumsum() - heights - gap, "height": heights})
        )
    return bars


def _stack_bands(
    flow: pd.Series, left_bars: pd.DataFrame, right_bars: pd.DataFrame
) -> pd.DataFrame:
    """Return each band's `height`, and its `left` and `right` bottom, by source and target."""
    bands = flow.rename("height").to_frame()
    bands["left"] = left_bars.bottom[bands.index.get_level_values("source")].to_numpy()
    bands["right"] = right_bars.bottom[bands.index.get_level_values("target")].to_numpy()
    bands = bands.sort_values(["left", "right"])
    for side, level in (("left", "source"), ("right", "target")):
        bands[side] += bands.groupby(level).height.cumsum() - bands.height
    return bands


def _draw_bands(axes: Axes, period: int, bands: pd.DataFrame, colors: dict[int, str]) -> None:
    steps = np.linspace(0, 1, 17)
    x, easing = period + BAR_WIDTH / 2 + (1 - BAR_WIDTH) * steps, steps**2 * (3 - 2 * steps)
    polygons, face_colors, edge_colors = [], [], []
    for band in bands.sort_values("is_outlined", kind="stable").itertuples():
        y = band.left + (band.right - band.left) * easing
        polygons.append(
            np.column_stack([np.append(x, x[::-1]), np.append(y, y[::-1] + band.height)])
        )
        face_colors.append(to_rgba(colors[band.Index[0]], 0.65 if band.is_outlined else 0.35))
        edge_colors.append(OUTLINE_COLOR if band.is_outlined else "none")
    axes.add_collection(
        PolyCollection(polygons, facecolors=face_colors, edgecolors=edge_colors, linewidths=0.9)
    )


def _mark_bars(
    axes: Axes, period: int, bars: pd.DataFrame, communities: pd.Series, side: int
) -> None:
    """Point at the bars of `communities` from the left (`side` -1) or from the right (1)."""
    marked = bars[bars.index.isin(communities)]
    x = np.full(len(marked), period + side * 0.85 * BAR_WIDTH)
    y = marked.bottom + marked.height / 2
    axes.plot(x, y, "<" if side > 0 else ">", color=OUTLINE_COLOR, markersize=5, zorder=4)


def _draw_bars(
    axes: Axes, bars: list[pd.DataFrame], colors: dict[int, str], min_labeled_height: float
) -> None:
    polygons, face_colors = [], []
    for period, period_bars in enumerate(bars):
        left, right = period - BAR_WIDTH / 2, period + BAR_WIDTH / 2
        for community, bottom, height in period_bars.itertuples():
            top = bottom + height
            polygons.append([(left, bottom), (right, bottom), (right, top), (left, top)])
            face_colors.append(colors[community])
            is_legible = height >= min_labeled_height and len(bars) <= MAX_LABELED_PERIODS
            if is_legible and community != OTHERS:
                axes.text(
                    period,
                    bottom + height / 2,
                    str(community),
                    size=6.5,
                    ha="center",
                    va="center",
                    bbox=LABEL_STYLE,
                )
    line_width = 1.2 if len(bars) > MAX_TICKS else 0  # the bars of many periods would vanish
    axes.add_collection(
        PolyCollection(polygons, color=face_colors, linewidths=line_width, zorder=2)
    )
