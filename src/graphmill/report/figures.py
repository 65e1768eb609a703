"""Saving a figure as files, and as minified SVG for the page."""

import base64
import io
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from graphmill.core.atomic import write_atomically, write_text
from graphmill.io.table_writer import Row
from graphmill.report.fonts import add_fallback_fonts, replace_missing_glyphs
from graphmill.report.style import sanitize_xml_text

# Omitting the dates makes the files reproducible. A higher `compress_level` is slow.
SAVEFIG_OPTIONS: dict[str, Row] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 2}},
    "eps": {},
}
# A wider figure is too small to read on a phone, and is shown panel by panel there.
MAX_PHONE_WIDTH_INCHES = 5.5
PADDING_INCHES = 0.12
MAX_LOSSLESS_IMAGE_BYTES = 50_000


def save_figure(figure: Figure, directory: Path, name: str, formats: Iterable[str]) -> Row:
    """Write `figure` to `directory/name.*`, as SVG and in each of `formats`.

    Return its page data: the minified `svg`, `width` and `height` in inches, and `panels`.
    """
    FigureCanvasAgg(figure)  # caches one renderer, and with it the text extents
    missing_glyphs = add_fallback_fonts(figure)
    svg_buffer = io.StringIO()
    with warnings.catch_warnings():
        # SVG stores text as text, which the browser renders with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        panels = _arrange_panels(figure)
        figure.savefig(svg_buffer, format="svg", **SAVEFIG_OPTIONS["svg"])
    svg = sanitize_xml_text(svg_buffer.getvalue())
    write_text(directory / f"{name}.svg", svg)
    if missing_glyphs:
        replace_missing_glyphs(figure, missing_glyphs)
    for suffix in set(formats) - {"svg"}:
        with (
            write_atomically(directory / f"{name}.{suffix}") as temporary_path,
            temporary_path.open("wb") as file,
        ):
            figure.savefig(
                file,
                format=suffix,
                bbox_inches="tight" if missing_glyphs else None,
                **SAVEFIG_OPTIONS[suffix],
            )
    width, height = figure.get_size_inches().tolist()
    return {"svg": _minify_svg(svg), "width": width, "height": height, "panels": panels}


def apply_layout(figure: Figure) -> list[Bbox]:
    """Run the layout engine once for all formats. Return the boxes of the plots and legends.

    The boxes are in figure coordinates. A plot's box includes its colorbar.
    """
    _enlarge_for_labels(figure)
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    figure.set_layout_engine(None)
    boxes: list[Bbox] = []
    for axes in sorted(figure.axes, key=lambda axes: axes.get_position().x0):
        box = _get_tight_bbox(axes)
        boxes.append(Bbox.union([boxes.pop(), box]) if axes.get_label() == "<colorbar>" else box)
    boxes += [legend.get_window_extent() for legend in figure.legends]
    return [box.padded(2).transformed(figure.transFigure.inverted()) for box in boxes]


def _enlarge_for_labels(figure: Figure) -> None:
    """Grow `figure` by the extent of its labels, legends and colorbars.

    Constrained layout keeps the figure's size, so long labels would otherwise collapse a plot.
    """
    extra_width = sum(legend.get_window_extent().width for legend in figure.legends)
    extra_height = 0.0
    for axes in figure.axes:
        box = _get_tight_bbox(axes)
        extra_width += box.width - (0 if axes.get_label() == "<colorbar>" else axes.bbox.width)
        extra_height = max(extra_height, box.height - axes.bbox.height)
    padding = np.array([len(figure.axes), 1]) * PADDING_INCHES
    extra_size = np.array([extra_width, extra_height]) / figure.dpi + padding
    figure.set_size_inches(*(figure.get_size_inches() + extra_size))


def _get_tight_bbox(axes: Axes) -> Bbox:
    box = axes.get_tightbbox()
    assert box is not None
    return box


def _arrange_panels(figure: Figure) -> list[list[float]]:
    """Apply the layout, and return each panel's [left, top, width, height] as fractions.

    The list is empty if there is one panel, or the figure fits `MAX_PHONE_WIDTH_INCHES`.
    """
    boxes = apply_layout(figure) if figure.get_layout_engine() else []
    if len(boxes) < 2 or figure.get_figwidth() <= MAX_PHONE_WIDTH_INCHES:
        return []
    return np.round([[box.x0, 1 - box.y1, box.width, box.height] for box in boxes], 4).tolist()


def _minify_svg(svg: str) -> str:
    """Remove indentation, truncate path coordinates to 2 decimals, and quantize large PNGs."""
    svg = re.sub(r"(?<=>)\n +(?=<)", "", svg)
    svg = re.sub(r'(?<=<path d=")[^"]+', _truncate_path_decimals, svg)
    return re.sub(r"(?<=data:image/png;base64,)[\w+/=\s]+", _quantize_png, svg)


def _truncate_path_decimals(match: re.Match[str]) -> str:
    return re.sub(r"(?<=\.\d\d)\d+|\n", "", match[0])


def _quantize_png(match: re.Match[str]) -> str:
    """Return the matched base64 PNG, with 256 colors if it exceeds `MAX_LOSSLESS_IMAGE_BYTES`."""
    png = base64.b64decode(match[0])
    if len(png) > MAX_LOSSLESS_IMAGE_BYTES:
        image = Image.open(io.BytesIO(png)).convert("RGBA")
        on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        quantized = on_white.convert("RGB").quantize(255, Image.Quantize.FASTOCTREE)
        quantized.paste(255, mask=image.getchannel("A").point(lambda alpha: 255 * (alpha == 0)))
        png_buffer = io.BytesIO()
        quantized.putpalette([*(quantized.getpalette() or []), *[255] * 768][:768])
        quantized.save(png_buffer, "png", transparency=255)
        png = png_buffer.getvalue()
    return base64.b64encode(png).decode()
