"""Detect adjacency and incidence matrices, with or without row and column names."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.inference import headers
from graphmill.io.inference.header_layout import HeaderLayout, count_preamble_rows
from graphmill.io.inference.matrix_annotations import find_annotations
from graphmill.io.inference.matrix_entries import (
    TRUE_TOKENS,
    ZERO_TOKENS,
    are_entries,
    are_mostly_entries,
)
from graphmill.io.inference.totals import has_total_column
from graphmill.io.options import ReadOptions
from graphmill.io.table import TextTable, is_number

# Three rows of three numbers are likelier to be weighted edges.
MIN_UNLABELED_MATRIX_SIZE = 4
MAX_SAMPLED_COLUMNS = 30


class MatrixLayout(NamedTuple):
    header_layout: HeaderLayout
    name_column_count: int
    is_incidence: bool
    unused_column_names: tuple[str, ...] = ()


def infer_matrix_layout(table: TextTable, options: ReadOptions) -> MatrixLayout | None:
    """Return the layout if `table` is a matrix, else None. Raise if that is ambiguous."""
    if options.matrix is False or options.columns:
        return None
    preamble_row_count = count_preamble_rows(table, options.header)
    trimmed = table.drop_leading_rows(preamble_row_count)
    top_row = trimmed.header or trimmed.get_row(0)
    first_row = 0 if trimmed.header else 1
    if (
        not any(top_row[:2])
        and all(top_row[2:])
        and _has_two_name_columns(_sample_entries(trimmed))
    ):
        # Each row has an id and a name, and the columns have one of the two.
        header_layout = HeaderLayout(preamble_row_count, top_row, not trimmed.header)
        return MatrixLayout(
            header_layout,
            2,
            options.bipartite or len(header_layout.extract_body(table)) != len(top_row) - 2,
        )
    # R omits the empty cell above the row names.
    has_short_header = bool(
        top_row[0] and not top_row[-1] and all(trimmed.sample_strings(len(top_row) - 1)[first_row:])
    )
    header = ["", *top_row[:-1]] if has_short_header else top_row
    unused_columns, is_certain = find_annotations(trimmed, header, first_row, bool(options.matrix))
    has_text_columns = bool(unused_columns)
    if has_total_column(replace(trimmed, header=header), first_row, unused_columns):
        unused_columns = (*unused_columns, len(header) - 1)
    unused_names = tuple(
        repr(header[c]) if header[c] else f"column {c + 1}" for c in unused_columns
    )
    header = [name for column, name in enumerate(header) if column not in unused_columns]
    if is_certain:
        options = options.apply_overrides({"matrix": True})
    matrix = _infer_from_header(
        table, HeaderLayout(preamble_row_count, header, unused_columns=unused_columns), options
    )
    if matrix and has_text_columns and not is_certain:
        raise _make_matrix_error(
            matrix.header_layout._replace(unused_columns=(), header=top_row).extract_body(table)
        )
    return matrix and matrix._replace(unused_column_names=unused_names)


def _sample_entries(table: TextTable) -> list[list[str]]:
    """Return a sample of the first columns, without the row that may be their header."""
    column_count = min(len(table.columns), MAX_SAMPLED_COLUMNS)
    return [table.sample_strings(i)[0 if table.header else 1 :] for i in range(column_count)]


def _infer_from_header(
    table: TextTable, candidate: HeaderLayout, options: ReadOptions
) -> MatrixLayout | None:
    """Return the matrix layout that starts from `candidate`, or None if `table` is no matrix.

    `candidate.header` is the first row, aligned with the columns, and may turn out to be entries.
    """
    trimmed = table.drop_leading_rows(candidate.preamble_row_count).drop_columns(
        candidate.unused_columns
    )
    top_row, header = trimmed.header or trimmed.get_row(0), candidate.header or []
    columns = _sample_entries(trimmed)
    # With row names, a few text cells are invalid entries, which are reported later.
    has_row_names = len(top_row) > 3 and not are_entries(columns[0])
    has_row_names = has_row_names and (not top_row[0] or any(map(is_number, columns[1])))
    is_numeric = (
        are_mostly_entries(columns[1:]) if has_row_names else all(map(are_entries, columns[1:]))
    )
    is_certain = options.matrix or _has_header_as_row_names(trimmed, top_row, columns)
    if not is_certain and (len(top_row) < 3 or not columns[0] or not is_numeric):
        return None

    has_corner = not header[0] and all(columns[0]) and all(header[1:])
    has_corner |= set(columns[0]) == set(header[1:]) and not is_number(header[0])
    has_text_rows = not are_entries(columns[0])
    has_header = (
        has_corner or not are_entries(top_row[1:]) if options.header is None else options.header
    )
    has_header = has_header or bool(trimmed.header)
    has_row_names = has_text_rows or (has_header and has_corner)
    header_layout = candidate._replace(
        header=header if has_header else None, header_is_row=has_header and not trimmed.header
    )
    header_layout = header_layout._replace(has_totals=has_row_names)
    body = header_layout.extract_body(table)
    width = len(top_row) - 1 if has_row_names else len(top_row)
    is_square = len(body) == width
    row_names, column_names = set(body.sample_strings(0)), set(header[1:])
    is_named = has_header and has_row_names
    has_matching_names = is_named and is_square and set(body.get_strings(0)) == column_names
    if not (is_certain or has_matching_names or _has_matrix_entries(body, has_row_names)):
        return None
    if len(body) == 0 or width <= 0 or body.overflow:
        raise InputError(f"{table.path}: a matrix needs numeric rows of equal length.")
    if not is_square and options.bipartite is False and not is_named:
        raise InputError(
            t"{table.path}: the matrix is not square ({len(body)} by {width}), so "
            t"{Option('bipartite', False)} does not apply."
        )
    is_ambiguous = is_square or not are_entries(list(row_names & column_names))
    if is_named and not has_matching_names and is_ambiguous and options.bipartite is None:
        interpretations = {"they are two kinds of node": {"bipartite": True}}
        order = ", in the same order" if is_square else ", matched by name"
        interpretations[f"they are the same nodes{order}"] = {"bipartite": False}
        unmatched_name = min(row_names ^ column_names, default="")
        raise body.make_ambiguity_error(
            f"the rows and the columns differ in their names, as {unmatched_name!r}.",
            interpretations,
        )
    is_incidence = not is_square if options.bipartite is None else options.bipartite
    return MatrixLayout(header_layout, int(has_row_names), is_incidence)


def _has_two_name_columns(columns: list[list[str]]) -> bool:
    return len(columns) > 3 and not are_entries(columns[1]) and all(map(are_entries, columns[2:]))


def _has_header_as_row_names(
    table: TextTable, top_row: list[str], columns: list[list[str]]
) -> bool:
    """Return whether the unnamed column repeats the other columns' names, as no edge list does."""
    if top_row.count("") != 1 or (corner := top_row.index("")) >= len(columns):
        return False
    names = {name for name in top_row if name and not is_number(name)}
    shared_count = len(names.intersection(columns[corner]))
    is_unique = len(set(columns[corner])) == len(columns[corner]) <= 2 * len(top_row)
    other_cells = [cell for cells in columns for cell in cells if cells is not columns[corner]]
    if (
        shared_count < max(2, len(names) / 2)
        or not is_unique
        or not any(map(is_number, other_cells))
    ):
        return False
    if corner:
        raise table.make_error(0, "the names of a matrix's rows belong in its first column.")
    return True


def _has_matrix_entries(body: TextTable, has_row_names: bool) -> bool:
    """Return whether the cells suggest a matrix: binary, sparse, zero diagonal, or symmetric.

    Raises `AmbiguousFileError` if an edge list is as likely.
    """
    first_column = 1 if has_row_names else 0
    width, header = len(body.columns) - first_column, body.header or []
    is_series = bool(headers.find_numbered_series(header, min_length=3))
    if (
        len(body) < 2
        or headers.find_source_and_target(header)
        or (headers.is_header(header[:3]) and not is_series)
    ):
        return False
    columns = [
        body.sample_strings(i)
        for i in range(first_column, min(len(body.columns), MAX_SAMPLED_COLUMNS))
    ]
    is_zero, is_one = _match_digit("0", columns), _match_digit("1", columns)
    is_binary = (is_zero | is_one).all() and is_zero.any()
    if is_binary and (has_row_names or (width >= 3 and len(body) >= 3)):
        return True
    if not has_row_names and len(body) == width >= MIN_UNLABELED_MATRIX_SIZE:
        square = [cells[: len(columns)] for cells in columns]
        is_symmetric = list(map(tuple, square)) == list(zip(*square, strict=True))
        if is_zero.diagonal().all() or is_symmetric or width >= 2 * MIN_UNLABELED_MATRIX_SIZE:
            return True
    row_names = body.sample_strings(0)
    if has_row_names and len(set(row_names)) < len(row_names):
        return False
    # Columns of ids are seldom zero.
    is_sparse = is_zero[:2].mean(axis=1).min() >= 0.25
    if has_row_names and not are_entries(row_names):
        if width >= 3 and (is_sparse or header[:1] == [""]):
            return True
        is_ambiguous = width >= 3 or header[:1] == [""]
    else:
        is_ambiguous = width >= 5 and is_sparse
    if is_ambiguous:
        raise _make_matrix_error(body)
    return False


def _make_matrix_error(body: TextTable) -> AmbiguousFileError:
    interpretations = {"it is a matrix": {"matrix": True}, "each row is an edge": {"matrix": False}}
    return body.make_ambiguity_error(
        "the table could be a matrix, or a list of edges.", interpretations
    )


def _match_digit(digit: str, columns: list[list[str]]) -> np.ndarray:
    """Return a (columns, rows) mask of the cells equal to `digit`. Missing cells count as 0."""
    pattern = re.compile(rf"{digit}([.,]0*)?([eE]\+0+)?")
    tokens = {cell for cells in columns for cell in set(cells) if pattern.fullmatch(cell)}
    if digit == "0":
        tokens |= ZERO_TOKENS
    else:
        tokens |= TRUE_TOKENS
    return np.array([[cell in tokens for cell in cells] for cells in columns])
