"""The table and the figure of the links between classes."""

import numpy as np
import pandas as pd

from graphmill.io.table_writer import Row
from graphmill.report.formats import Cell, format_value
from graphmill.report.section import Section
from graphmill.tasks.degrees.figure import draw_mixing
from graphmill.tasks.results import RunResult

MAX_TABLE_CLASSES, MAX_FIGURE_CLASSES = 8, 50


def render_mixing(section: Section, run: RunResult) -> None:
    table = run.read_table("mixing", text_columns=["source", "target"])
    if not table.observed.any():
        return
    classes = pd.unique(table.source).tolist()
    observed, expected = (
        table[key].to_numpy().reshape(len(classes), -1) for key in ("observed", "expected")
    )
    rows: list[Row] = []
    for source, source_class in enumerate(classes[:MAX_TABLE_CLASSES]):
        row: Row = {"class": source_class}
        for target, target_class in enumerate(classes[:MAX_TABLE_CLASSES]):
            count, mean = int(observed[source, target]), expected[source, target]
            row[f"to {target_class}"] = Cell(f"{format_value(count)} ({mean:,.1f})", count)
        rows.append(row)
    caption = (
        "The links between classes, and in brackets the number expected if their ends were paired "
        "at random. An undirected link counts in both directions."
    )
    if len(classes) > MAX_TABLE_CLASSES:
        caption += (
            f" These are the {MAX_TABLE_CLASSES} largest classes; "
            f"{run.display_path}/mixing.tsv has {len(classes):,}."
        )
    section.add_table("mixing", rows, caption)
    if len(classes) > MAX_TABLE_CLASSES:
        corner, names = (
            np.s_[:MAX_FIGURE_CLASSES, :MAX_FIGURE_CLASSES],
            classes[:MAX_FIGURE_CLASSES],
        )
        section.add_figure(
            "mixing",
            draw_mixing(names, observed[corner], expected[corner]),
            f"The observed and expected links between {len(names)} classes, the largest first.",
        )
