"""Comment removal that preserves names containing `#`, such as `#python` and `Room # 4`."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from graphmill.io.ambiguity import Interpretations
from graphmill.io.inference import headers
from graphmill.io.parsing.arrays import as_arrow, is_in, match_regex, to_string_array
from graphmill.io.parsing.dialect import WHITESPACE
from graphmill.io.table import TextTable, is_number

PLAIN_COMMENT = r"^([#%]([\s#%]|$)|//(\s|$)|```)"
_COMMENT_PREFIX = r"^([#%]|//(\s|$)|```)"
_TRAILING_COMMENT = r"\s+#\s.*$"
_INTERPRETATIONS: Interpretations = {
    "it is a comment": {"comments": True},
    "it is data": {"comments": "plain"},
}


def strip_comments(table: TextTable, mode: bool | str | None, has_quotes: bool) -> TextTable:
    """Return `table` without comment rows and trailing comments.

    `mode` is the `comments` option: False removes nothing, "plain" only rows that match
    `PLAIN_COMMENT`, and True every candidate. None infers which candidates are comments, and raises
    `AmbiguousFileError` if it cannot.
    """
    if mode is False:
        return table
    is_comment = match_regex(
        table.columns[0], PLAIN_COMMENT if mode == "plain" else _COMMENT_PREFIX
    )
    if is_comment.any():
        if mode is None:
            is_comment[is_comment] = _classify_prefixed_rows(table, is_comment)
        if is_comment[0] and not is_comment[1:2].any():  # it may be the header
            table = replace(
                table, comments=[*table.comments, table.delimiter.join(table.get_row(0))]
            )
        table = table.drop_rows(is_comment, "comment_rows")
    if mode == "plain":
        return table
    if table.delimiter == WHITESPACE:
        return _strip_trailing_comment_cells(table)
    return _strip_trailing_comments(table, bool(mode), has_quotes)


def _classify_prefixed_rows(table: TextTable, is_prefixed: np.ndarray) -> np.ndarray:
    """Return, for each row selected by `is_prefixed`, whether it is a comment and not data."""
    candidates, unprefixed = table.drop_rows(~is_prefixed, ""), table.drop_rows(is_prefixed, "")
    rows = list(candidates.iter_nonempty_cells())
    sample = list(unprefixed.iter_nonempty_cells(200))
    width_counts = Counter(map(len, sample or rows))
    modal_width = max(width_counts, key=width_counts.__getitem__)
    if table.delimiter == WHITESPACE:
        has_data_width = np.array([len(row) == modal_width for row in rows])
    else:
        has_data_width = np.array(
            [min(modal_width, 2) <= len(row) <= max(width_counts) + 1 for row in rows]
        )
    is_plain_comment = match_regex(candidates.columns[0], PLAIN_COMMENT)
    is_data_like = has_data_width & ~is_plain_comment
    if is_prefixed[0] and headers.is_header([rows[0][0].lstrip("#%"), *rows[0][1:]]):
        is_data_like[0] = False
    # A prefixed cell that also occurs in the second column is a node name.
    is_name = np.zeros(len(rows), bool)
    if len(table.columns) > 1:
        second_column = table.drop_rows(
            is_prefixed & match_regex(table.columns[0], PLAIN_COMMENT), ""
        ).columns[1]
        prefixed_names = pc.unique(
            second_column.filter(as_arrow(match_regex(second_column, "^[#%]")))
        ).to_pylist()
        is_name = is_in(candidates.columns[0], prefixed_names) & (
            has_data_width | ~is_plain_comment
        )
        if prefixed_names and table.delimiter != WHITESPACE:
            return ~(is_name | is_data_like)
    if not is_data_like.any() or (
        sample and all(is_number(row[0]) for row in sample[1:] or sample)
    ):
        return ~is_name
    if is_name.any() or is_data_like.sum() > len(unprefixed):
        return ~(is_name | is_data_like)
    data_like_rows = [
        row for row, is_selected in zip(rows, is_data_like, strict=True) if is_selected
    ]
    if table.delimiter == WHITESPACE:
        # If their second cells occur in no other row, the rows are comments.
        if not _find_occurring_names(
            unprefixed, {row[min(1, len(row) - 1)] for row in data_like_rows}
        ):
            return ~is_name
    else:
        # Without the prefix, commented-out edges start with names that occur in other rows.
        stripped_names = {row[0][1:] for row in data_like_rows}
        if 2 * len(_find_occurring_names(unprefixed, stripped_names)) <= len(stripped_names):
            return ~is_data_like
    reason = f"{data_like_rows[0][0]!r} could start a comment, or be a name."
    raise table.make_ambiguity_error(
        reason, _INTERPRETATIONS, np.flatnonzero(is_prefixed)[is_data_like.argmax()]
    )


def _find_occurring_names(table: TextTable, names: set[str]) -> set[str]:
    """Return the subset of `names` that occurs in the first four columns."""
    occurring: set[str] = set()
    for cells in table.columns[:4]:
        occurring.update(pc.unique(cells.filter(as_arrow(is_in(cells, list(names))))).to_pylist())
    return occurring


def _strip_trailing_comment_cells(table: TextTable) -> TextTable:
    """Strip trailing comments from a whitespace-delimited table.

    A comment starts at a cell `#` that follows at least two cells and precedes another.
    """
    start_columns = np.full(len(table), len(table.columns))
    for column in reversed(range(2, len(table.columns) - 1)):
        start_columns[is_in(table.columns[column], ["#"]) & ~table.is_empty(column + 1)] = column
    return _clear_cells_from(
        table, start_columns, int(np.count_nonzero(start_columns < len(table.columns)))
    )


def _strip_trailing_comments(table: TextTable, is_explicit: bool, has_quotes: bool) -> TextTable:
    """Strip ` # text` from the last cell of the most common row width, and clear later cells.

    Unless `is_explicit`, the text is retained if it appears to be part of a name, and
    `AmbiguousFileError` is raised if the evidence conflicts.
    """
    width_counts = Counter(map(len, table.iter_nonempty_cells(200)))
    last_column = max(width_counts, key=width_counts.__getitem__, default=1) - 1
    has_comment = match_regex(table.columns[last_column], _TRAILING_COMMENT)
    if last_column == 0 or not has_comment.any():
        return table
    stripped_column = pc.replace_substring_regex(table.columns[last_column], _TRAILING_COMMENT, "")
    if not is_explicit:
        cells = table.columns[last_column].filter(as_arrow(has_comment)).to_pylist()
        stripped_values = set(stripped_column.filter(as_arrow(has_comment)).to_pylist())
        if match_regex(table.columns[0], _TRAILING_COMMENT).any():
            return table
        if has_quotes or not all(map(is_number, stripped_values)):
            is_numbered = all(re.search(r"#\s+\d", cell) for cell in cells)
            if not _find_occurring_names(table, stripped_values) and (
                is_numbered or has_quotes or last_column > 1
            ):
                return table
            if is_numbered or has_quotes or not _find_occurring_names(table, stripped_values):
                reason = f"{cells[0]!r} could end in a comment, or be one name."
                raise table.make_ambiguity_error(
                    reason, _INTERPRETATIONS, int(has_comment.argmax())
                )
    table = replace(
        table,
        columns=[*table.columns[:last_column], stripped_column, *table.columns[last_column + 1 :]],
    )
    start_columns = np.where(has_comment, last_column + 1, len(table.columns))
    return _clear_cells_from(table, start_columns, int(has_comment.sum()))


def _clear_cells_from(table: TextTable, start_columns: np.ndarray, comment_count: int) -> TextTable:
    """Clear row i from column `start_columns[i]` on, and record `comment_count` comments."""
    if comment_count == 0:
        return table
    columns = [
        pc.if_else(
            as_arrow(start_columns <= column), to_string_array([""]).cast(cells.type)[0], cells
        )
        for column, cells in enumerate(table.columns)
    ]
    skipped_counts = table.skipped_counts + Counter(trailing_comments=comment_count)
    return replace(table, columns=columns, skipped_counts=skipped_counts)
