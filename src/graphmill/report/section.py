"""A section of the report. Each figure and table that goes into it is also saved as files."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from matplotlib.figure import Figure

from graphmill.io.table_writer import Row
from graphmill.report.figures import save_figure
from graphmill.report.formats import Cell, format_value
from graphmill.report.table import ReportTable

Topic = Literal["groups", "central", "predictions", "missing", "changes"]
NodeColumnType = Literal["measure", "group", "text", "nodes"]
# A line of a tile: its cells, and a right-aligned value.
TileLine = tuple[list[Cell], Cell]

MAX_TILE_LINES = 4
# Predictions come first: they are the main result when labels or values are supplied.
TOPIC_ORDER: tuple[Topic, ...] = ("predictions", "changes", "groups", "central", "missing")


class NodeColumnSpec(NamedTuple):
    """The declaration of a column of the node table.

    A "nodes" column has a list of node indices for each node. `method` names the method that
    predicted the values.
    """

    header: str
    column_type: NodeColumnType
    description: str = ""
    method: str = ""


class Section:
    """The content of one page of the report, to which each task appends items.

    `findings` are the sentences that the overview and the terminal show. `node_values` has extra
    columns for the node cards, by key and in node order. `caveats` has the warning that invalidates
    a topic's result. `score_description` explains the scores of predicted links or triples. The
    page links to the saved figures and tables by paths relative to `page_directory`.
    """

    def __init__(
        self,
        title: str,
        figure_directory: Path,
        table_directory: Path,
        figure_formats: list[str],
        page_directory: Path = Path(),
    ) -> None:
        self._page_directory = page_directory
        self.title = title
        self.credit = ""
        self.items: list[Row] = []
        self.findings: list[str] = []
        self.answers: dict[Topic, list[str]] = {}
        self.caveats: dict[Topic, str] = {}
        self.group_lines: list[TileLine] = []
        self.change_lines: list[TileLine] = []
        self.score_description = "The scores give an order, and are not probabilities."
        self.answer_tables: dict[Topic, list[Row]] = {}
        self.node_values: dict[str, Sequence[object]] = {}
        self.column_specs: dict[str, NodeColumnSpec] = {}
        self._figure_directory, self._table_directory = figure_directory, table_directory
        self._figure_formats = figure_formats
        for directory in (figure_directory, table_directory):
            directory.mkdir(parents=True, exist_ok=True)

    def add_answer(self, topic: Topic, sentence: str, is_first: bool = False) -> None:
        """Add `sentence` to `findings`, and to the tile of `topic`."""
        sentences = self.answers.setdefault(topic, [])
        sentences.insert(0 if is_first else len(sentences), sentence.strip())
        self.findings.append(sentence.strip())

    def add_caveat(self, topic: Topic, sentence: str) -> None:
        """Add a highlighted first sentence to the tile of `topic`, which invalidates its result."""
        self.add_answer(topic, sentence, is_first=True)
        self.caveats[topic] = sentence.strip()

    def declare_column(
        self,
        key: str,
        header: str,
        column_type: NodeColumnType,
        description: str = "",
        method: str = "",
    ) -> None:
        """Declare the header and type of the column `key` of `nodes.tsv` or `node_values`."""
        self.column_specs[key] = NodeColumnSpec(header, column_type, description, method)

    def add_heading(self, text: str) -> None:
        self.items.append({"kind": "heading", "text": text})

    def add_text(self, text: str) -> None:
        if text:
            self.items.append({"kind": "text", "text": text})

    def add_command(self, text: str) -> None:
        self.items.append({"kind": "command", "text": text})

    def add_listing(self, caption: str, text: str) -> None:
        self.items.append({"kind": "listing", "caption": caption, "text": text})

    def add_numbers(self, values: Mapping[str, object]) -> None:
        pairs = [[name.replace("_", " "), format_value(value)] for name, value in values.items()]
        self.items.append({"kind": "numbers", "pairs": pairs})

    def add_figure(self, name: str, figure: Figure, caption: str) -> None:
        """Save `figure` under `name` in each figure format, and append it to `items`."""
        item = {"kind": "figure", "name": name, "caption": caption}
        item["file"] = os.path.relpath(self._figure_directory / f"{name}.svg", self._page_directory)
        self.items.append(
            item | save_figure(figure, self._figure_directory, name, self._figure_formats)
        )

    def add_table(
        self,
        name: str,
        rows: list[Row],
        caption: str,
        collapsed: bool = False,
        node_columns: Collection[str] = (),
        show_all_rows: bool = False,
        topic: Topic | None = None,
    ) -> None:
        """Save `rows` under `name` in each table format, and add the table unless it is empty.

        The cells of `node_columns` are node names, and link to their cards. A `collapsed` table
        opens on click. A long one initially shows only its first rows, unless `show_all_rows`. With
        a `topic`, the table goes to `answer_tables` instead of `items`.
        """
        if not rows:
            return
        table = ReportTable(rows, caption, node_columns)
        table.save(self._table_directory, name)
        item = {
            "kind": "table",
            "name": name,
            "caption": caption,
            "folded": collapsed,
            "whole": show_all_rows,
        }
        item["file"] = os.path.relpath(self._table_directory / f"{name}.tsv", self._page_directory)
        destination = self.answer_tables.setdefault(topic, []) if topic else self.items
        destination.append(item | table.to_page_data())

    def to_page_data(self) -> Row:
        """Return the section as JSON data for the templates.

        `findings` starts with the answers in `TOPIC_ORDER`. `summary` has the main ones, for the
        overview.
        """
        answers = {topic: self.answers[topic] for topic in TOPIC_ORDER if topic in self.answers}
        findings = [sentence for sentences in answers.values() for sentence in sentences]
        summary = [
            sentence
            for topic, sentences in answers.items()
            for sentence in (sentences if topic == "predictions" else sentences[:1])
        ]
        return {
            "title": self.title,
            "credit": self.credit,
            "items": self.items,
            "findings": list(dict.fromkeys([*findings, *self.findings])),
            "summary": summary or self.findings,
            "answers": answers,
        }
