import warnings
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.cm import ScalarMappable
from pages import create_section

from graphmill.report.figures import apply_layout
from graphmill.report.fonts import add_fallback_fonts
from graphmill.report.style import (
    GRAY,
    LEGEND_LOCATION,
    PALETTES,
    add_color_bar,
    create_subplots,
    get_palette_colors,
    truncate_label,
)
from graphmill.tasks.classification.figures import plot_learning_curves
from graphmill.tasks.results import RunResult


def create_labeled_figure(*names):
    figure, (axes,) = create_subplots()
    for name in names:
        axes.plot([0, 1], label=truncate_label(name))
    axes.set_yticks(range(len(names)), map(truncate_label, names))
    axes.legend()
    return figure


def save_and_read(directory, figure):
    """Return the SVG's texts and the PNG. A missing glyph is an error."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        create_section(directory, formats=["png"]).add_figure("f", figure, "")
    svg = ElementTree.parse(directory / "figures/mine/f.svg")
    texts = [element.text.strip("\u200b") for element in svg.findall(".//{*}text")]
    return texts, (directory / "figures/mine/f.png").read_bytes()


def test_save_figure_keeps_special_names_as_text(tmp_path):
    texts, _ = save_and_read(tmp_path, create_labeled_figure("_hidden", "a\x01b", "$x_1$ <&>"))
    assert [texts.count(name) for name in ("_hidden", "a\ufffdb", "$x_1$ <&>")] == [2, 2, 2]


def test_save_figure_uses_installed_cjk_font(tmp_path):
    if add_fallback_fonts(create_labeled_figure("東京", "서울")):
        pytest.skip("needs a CJK font, such as Debian's fonts-wqy-microhei")
    figure = create_labeled_figure("東京", "서울")
    assert save_and_read(tmp_path, figure)[0].count("東京") == 2
    assert figure.axes[0].get_yticklabels()[1].get_text() == "서울"


def test_save_figure_distinguishes_names_without_font(tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    (texts, first), (_, second) = (
        save_and_read(tmp_path, create_labeled_figure(n)) for n in ("東京", "大阪")
    )
    assert "東京" in texts
    assert first != second


def test_apply_layout_keeps_labels_inside_panels():
    figure, all_axes = create_subplots(2)
    for axes in all_axes:
        axes.plot([0, 1e4], ["a rather long name of a class", "b"], label="a line")
        axes.set(title="title", xlabel="across", ylabel="up")
    add_color_bar(all_axes[0], ScalarMappable(), "shade")
    legend = figure.legend(loc=LEGEND_LOCATION)
    boxes = [box.transformed(figure.transFigure) for box in apply_layout(figure)]
    figure.draw_without_rendering()
    for artist, box in zip([*all_axes, legend], boxes, strict=True):
        assert box.padded(0.5).count_contains(artist.get_tightbbox().corners()) == 4
        assert figure.bbox.padded(0.5).count_contains(box.corners()) == 4
    assert all(left.x1 <= right.x0 for left, right in pairwise(boxes))


def test_learning_curve_axis_is_clipped_to_0_and_100():
    index = pd.MultiIndex.from_product([["m"], ["few", "many"]])
    scores = pd.DataFrame({"accuracy": [3, 98], "accuracy_sd": [9, 9]}, index)
    runs = {"m": RunResult("classification", "lgc", "m", 1, "M", "#000000", None, "")}
    (axes,) = plot_learning_curves(
        scores, runs, {"few": 10, "many": 50}, {"accuracy": "accuracy"}
    ).axes
    assert axes.get_ylim() == (0, 100)


def test_palette_colors_are_unique_across_palettes():
    colors = {color for palette in PALETTES for color in get_palette_colors(np.arange(60), palette)}
    assert len(colors) == 180
    assert GRAY not in colors
