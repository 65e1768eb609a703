"""A table as LaTeX that needs only the booktabs package, and fits the line of an article."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from graphmill.report.formats import Cell

# Characters per line of the `article` class, at the normal size and at \footnotesize.
NORMAL_LINE_LENGTH, SMALL_LINE_LENGTH = 64, 76
# Characters added to a column for the gap. Text gets more, as capitals are wider than digits.
NUMERIC_PADDING, TEXT_PADDING = 2, 4
MAX_WORD_LENGTH = 16

_GREEK = {
    letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "≈": r"$\approx$",
        "→": r"$\to$",
        "←": r"$\gets$",
    }
    | {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | _GREEK
)


@dataclass
class _LatexColumn:
    """Lengths are in characters, with padding: `min_length` wrapped, `max_length` on one line."""

    header: Cell
    cells: list[Cell]
    numeric: bool
    min_length: int
    max_length: int

    @classmethod
    def from_cells(cls, header: Cell, cells: list[Cell], numeric: bool) -> _LatexColumn:
        cell_length = max(map(len, cells), default=0)
        word_length = max(map(len, header.split()), default=0)
        min_length = min(max(cell_length, word_length), MAX_WORD_LENGTH)
        if numeric:
            min_length = max(min_length, cell_length)
        max_length = max(cell_length, len(header))
        padding = NUMERIC_PADDING if numeric else TEXT_PADDING
        return cls(header, cells, numeric, min_length + padding, max_length + padding)


def format_latex_table(
    headers: Sequence[str], rows: Sequence[Sequence[Cell]], numeric: Sequence[bool]
) -> str:
    """Return the table as LaTeX. `numeric` marks the right-aligned columns.

    Text goes in `p` columns, which LaTeX wraps. Excess columns go to a further `tabular`.
    """
    columns = [
        _LatexColumn.from_cells(Cell(header), [row[index] for row in rows], numeric[index])
        for index, header in enumerate(headers)
    ]
    font_size, line_length = "", NORMAL_LINE_LENGTH
    if sum(column.min_length for column in columns) > line_length:
        font_size, line_length = r"\footnotesize", SMALL_LINE_LENGTH
    body = "\\par\\medskip\\noindent\n".join(
        _format_tabular(group, line_length) for group in _split_columns(columns, line_length)
    )
    return f"{{{font_size}\\setlength{{\\tabcolsep}}{{4pt}}%\n{body.rstrip()}}}%\n"


def escape_latex(text: str) -> str:
    printable = re.sub(r"[\x00-\x1f\x7f]", " ", unicodedata.normalize("NFC", text))
    return re.sub(r"-(?=-)", "-{}", " ".join(printable.split()).translate(_ESCAPES))


def _split_columns(columns: list[_LatexColumn], line_length: int) -> list[list[_LatexColumn]]:
    """Return groups of columns that fit `line_length`. Each repeats the first column."""
    groups = [columns[:1]]
    for column in columns[1:]:
        length = sum(other.min_length for other in [*groups[-1], column])
        if len(groups[-1]) > 1 and length > line_length:
            groups.append(columns[:1])
        groups[-1].append(column)
    return groups


def _format_tabular(columns: list[_LatexColumn], line_length: int) -> str:
    free_length = max(line_length - sum(column.min_length for column in columns), 0)
    excess_length = sum(column.max_length - column.min_length for column in columns)
    scale = min(free_length / max(excess_length, 1), 1)
    column_specs, formatted_columns = "", []
    for column in columns:
        length = column.min_length + scale * (column.max_length - column.min_length)
        paragraph_spec = rf"p{{\dimexpr{length / line_length:.3f}\linewidth-2\tabcolsep}}"
        column_specs += "r" if column.numeric else paragraph_spec
        # \multicolumn replaces the column's whole specification, with the outer @{}.
        paragraph_spec = "@{}" * (column is columns[0]) + paragraph_spec
        paragraph_spec += "@{}" * (column is columns[-1])
        formatted_columns.append(_format_column(column, paragraph_spec, wraps=scale < 1))
    header, *body = map(_format_row, zip(*formatted_columns, strict=True))
    return (
        f"\\begin{{tabular}}{{@{{}}{column_specs}@{{}}}}\n\\toprule\n{header}\\midrule\n"
        f"{''.join(body)}\\bottomrule\n\\end{{tabular}}\n"
    )


def _format_column(column: _LatexColumn, paragraph_spec: str, wraps: bool) -> list[str]:
    """Return the header and the cells. Without the array package, each cell aligns itself."""
    header, *cells = map(_format_cell, [column.header, *column.cells])
    if not wraps or column.min_length == column.max_length:
        return [header, *cells]
    if column.numeric:
        return [rf"\multicolumn{{1}}{{{paragraph_spec}}}{{\raggedleft {header}}}", *cells]
    return [rf"\raggedright {text}" for text in [header, *cells]]


def _format_row(cells: Sequence[str]) -> str:
    # \raggedright redefines \\ until the end of its cell.
    terminator = r"\tabularnewline" if cells[-1].startswith(r"\raggedright") else r"\\"
    return f"{' & '.join(cells)} {terminator}\n"


def _format_cell(cell: Cell) -> str:
    text = " ".join(map(_format_word, cell.split()))
    return rf"\textbf{{{text}}}" if cell.bold else text


def _format_word(word: str) -> str:
    """Allow line breaks in a word over `MAX_WORD_LENGTH`, such as a checksum or a URL."""
    if len(word) <= MAX_WORD_LENGTH:
        return escape_latex(word)
    word = unicodedata.normalize("NFC", word)
    return r"\allowbreak{}".join(escape_latex(word[i : i + 4]) for i in range(0, len(word), 4))
