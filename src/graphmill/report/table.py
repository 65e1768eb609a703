"""A table of the report, rendered for the page and as TSV, CSV, Markdown and LaTeX."""

import re
from collections.abc import Collection
from pathlib import Path

from graphmill.core.atomic import write_text
from graphmill.io.table_writer import Row, write_rows
from graphmill.report.formats import Cell, to_cell
from graphmill.report.latex import escape_latex, format_latex_table

MAX_PAGE_ROWS = 500
MAX_UNBROKEN_WORD_LENGTH = 24


class ReportTable:
    """Formatted rows with a caption. The cells of `node_columns` link to node cards."""

    def __init__(self, rows: list[Row], caption: str, node_columns: Collection[str] = ()) -> None:
        self._rows, self._caption = rows, caption
        self.headers = list(dict.fromkeys(header for row in rows for header in row))
        self.cells = [
            [
                _link_node_cell(to_cell(row.get(header)), header in node_columns)
                for header in self.headers
            ]
            for row in rows
        ]
        self.numeric = [
            any(column) and all(cell.value is not None for cell in column if cell)
            for column in zip(*self.cells, strict=True)
        ]

    def save(self, directory: Path, name: str) -> None:
        write_rows(directory / f"{name}.tsv", self._rows)
        write_rows(directory / f"{name}.csv", self._rows)
        write_text(directory / f"{name}.md", self.to_markdown())
        write_text(directory / f"{name}.tex", self._format_latex(self.cells))

    def to_markdown(self) -> str:
        alignments = [" ---: " if is_numeric else " --- " for is_numeric in self.numeric]
        delimiter_row = f"|{'|'.join(alignments)}|\n"
        header_row = _format_markdown_row([Cell(header) for header in self.headers])
        return header_row + delimiter_row + "".join(map(_format_markdown_row, self.cells))

    def to_page_data(self) -> Row:
        cells = self.cells[:MAX_PAGE_ROWS]
        return {
            "titles": self.headers,
            "numeric": self.numeric,
            "rows": [[cell.to_page_data() for cell in row] for row in cells],
            "total": len(self.cells),
            "latex": self._format_latex(cells),
            "letters": self._compute_min_width(),
        }

    def _format_latex(self, cells: list[list[Cell]]) -> str:
        """Return `cells` as a LaTeX table, preceded by the caption as a comment."""
        table = format_latex_table(self.headers, cells, self.numeric)
        return f"% {escape_latex(self._caption)}\n{table}"

    def _compute_min_width(self) -> int:
        """Return the width in characters with all text wrapped, which sets the print font size."""
        width = 0
        for header, *cells in zip(self.headers, *self.cells, strict=True):
            words = " ".join([header, *cells]).split()
            width += 2 + min(max(map(len, words), default=0), MAX_UNBROKEN_WORD_LENGTH)
        return width


def _link_node_cell(cell: Cell, is_node: bool) -> Cell:
    return Cell(cell, nodes=(str(cell),)) if is_node and cell and not cell.nodes else cell


def _format_markdown_row(cells: list[Cell]) -> str:
    texts = []
    for cell in cells:
        text = re.sub(r"([\\`*_|<>\[\]$&~])", r"\\\1", " ".join(cell.split()))
        texts.append(f"**{text}**" if cell.bold else text)
    return "| " + " | ".join(texts) + " |\n"
