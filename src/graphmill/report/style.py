"""Matplotlib settings, palettes and axis helpers that all figures share."""

import colorsys
import re
import unicodedata
from typing import Final, Literal, TypedDict

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

Palette = Literal["community", "block", "class"]

# Okabe and Ito's palette, then Paul Tol's. Both are colorblind-safe.
OKABE_ITO = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"]
TOL = ["#332288", "#999933", "#882255", "#44AA99"]
LINE_COLORS = [*OKABE_ITO, *TOL, "#000000", "#999999"]
# The palettes are disjoint: a shared color would suggest that a class equals a community.
PALETTES: dict[Palette, list[str]] = {
    "community": [*OKABE_ITO, *TOL],
    "block": ["#EE6677", "#225555", "#CCBB44", "#8C9EFF", "#AA3377", "#66A61E", "#B8865B"],
    "class": ["#6A3D9A", "#A6C40F", "#7F3B08", "#17BECF", "#E7298A", "#1A237E", "#F2C9A0"],
}
FIRST_HUES: dict[Palette, float] = {"community": 0.13, "block": 0.46, "class": 0.8}
MARKERS = "osD^vPX<>*"
GRAY = "#999999"
LIGHT_GRAY = "#c5cad1"
LEGEND_LOCATION: Final = "outside right center"

matplotlib.rcParams.update(
    {
        "font.size": 9.5,
        "axes.titlesize": 10,
        "axes.titley": 1.0,  # automatic title placement measures the ticks on every draw
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=LINE_COLORS),
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "lines.markersize": 4,
        "figure.dpi": 150,
        "savefig.dpi": 150,
        "text.hinting": "no_hinting",  # faster, and glyph widths match SVG
        "text.parse_math": False,  # a `$` in a name is a dollar sign
        "svg.fonttype": "none",
        "svg.hashsalt": "graphmill",
    }
)


class LineStyle(TypedDict):
    color: str
    marker: str
    linewidth: float


def create_subplots(
    count: int = 1, size: tuple[float, float] = (3.0, 2.6)
) -> tuple[Figure, list[Axes]]:
    """Return a row of `count` plots. `size` is that of each in inches, without its labels."""
    width, height = size
    figure = Figure(figsize=(count * width, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def add_color_bar(axes: Axes, mappable: ScalarMappable, label: str = "") -> None:
    axes.figure.colorbar(mappable, ax=axes, label=label, format="%g", shrink=0.8).minorticks_off()


def get_line_style(color: str, marker_index: int) -> LineStyle:
    """Return `plot` keywords. The marker distinguishes variants, which share a method's color."""
    return {"color": color, "marker": MARKERS[marker_index % len(MARKERS)], "linewidth": 1.4}


def get_palette_colors(groups: np.ndarray, palette: Palette) -> np.ndarray:
    """Return the color of each index in `groups`. Gray is reserved for "no group"."""
    unique_groups, inverse = np.unique(groups, return_inverse=True)
    return np.array([get_palette_color(group, palette) for group in unique_groups.tolist()])[
        inverse
    ]


def get_palette_color(index: int, palette: Palette) -> str:
    """Return the hex color at `index` of `palette`, generating one beyond the palette's end."""
    if index < len(PALETTES[palette]):
        return PALETTES[palette][index]
    # Rotating by the golden angle keeps successive hues far apart.
    hue = (0.381966 * index + FIRST_HUES[palette]) % 1
    lightness, saturation = ((0.68, 0.75), (0.3, 0.6), (0.52, 0.7))[index % 3]
    channels = colorsys.hls_to_rgb(hue, lightness, saturation)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def set_log_scale(axes: Axes, axis_names: str) -> None:
    """Make `axis_names` ("x", "y" or "xy") logarithmic, with plain tick labels.

    Call it after plotting, because the ticks depend on the axis limits.
    """
    for axis_name in axis_names:
        axes.set(**{f"{axis_name}scale": "log"})
        axis = getattr(axes, f"{axis_name}axis")
        low, high = axis.get_view_interval()
        if high < 4 * low:
            axis.set_major_locator(MaxNLocator(5, integer=high > 1))
        else:
            steps = (1, 2, 5) if high < 60 * low else (1,)
            axis.set_major_locator(LogLocator(subs=steps, numticks=7))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_locator(NullLocator())


def set_integer_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def truncate_label(name: str, max_length: int = 22) -> str:
    """Return `name` sanitized for a figure, and truncated to `max_length` characters."""
    name = " ".join(sanitize_xml_text(unicodedata.normalize("NFC", name)).split())
    if len(name) > max_length:
        name = name[: max_length - 1] + "…"
    # Matplotlib's legend omits labels that start with an underscore.
    return "\N{ZERO WIDTH SPACE}" + name if name.startswith("_") else name


def sanitize_xml_text(text: str) -> str:
    """Replace control characters and noncharacters, which XML forbids, with U+FFFD."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]", "\ufffd", text)
