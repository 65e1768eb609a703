"""Build `Features` from node tables, excluding columns that would leak the target."""

import numpy as np

from graphmill.core.text import format_count, format_list
from graphmill.data.features import (
    MISSING_CATEGORY,
    CategoricalColumn,
    Features,
    is_wide_and_sparse,
)
from graphmill.data.graph import Graph
from graphmill.data.names import Names
from graphmill.io.inference.layout import validate_row_widths
from graphmill.io.inference.node_columns import find_metadata_columns
from graphmill.io.node_tables import NodeTable
from graphmill.io.parsing.arrays import is_in, match_regex
from graphmill.io.spelling import (
    describe_near_duplicates,
    infer_missing_tokens,
    normalize_categories,
)
from graphmill.io.table import MISSING_TOKENS, TextTable

# With fewer labeled nodes, a feature could match the labels by chance.
MIN_NODES_FOR_LEAKAGE_CHECK = 20
MAX_CATEGORY_CODES = 30


def add_features(
    graph: Graph,
    sources: list[NodeTable],
    target_columns: list[tuple[TextTable, int]],
    missing: list[str] | None,
) -> None:
    """Merge the columns of `sources` into `graph.features`, except those that repeat a target.

    `target_columns` has the table and position of each column that the labels and values came from.
    """
    node_count = len(graph.names)
    features = graph.features or Features()
    for column_name, column in features.numbers.items():
        features.numbers[column_name] = np.append(column, np.full(node_count - len(column), np.nan))
    if features.matrix is not None:
        features.matrix.resize(node_count, features.matrix.shape[1])
    target_names = {
        table.get_column_name(column).casefold() for table, column in target_columns if table.header
    }
    unnamed_targets = [
        table.columns[column] for table, column in target_columns if not table.header
    ]
    for source in sources:
        # A node with several labels has several rows, which differ only there.
        feature_columns = [
            c
            for c in source.columns
            if source.table.get_column_name(c).casefold() not in target_names
        ]
        feature_columns = [
            c
            for c in feature_columns
            if not any(map(source.table.columns[c].equals, unnamed_targets))
        ]
        features = _merge_table(features, source._replace(columns=feature_columns), graph, missing)
    features = features.drop_columns({t for t in features.columns if t.casefold() in target_names})
    if duplicates := _find_target_duplicates(graph, features):
        features = features.drop_columns(duplicates)
        formatted_names = format_list(list(map(repr, duplicates)))
        graph.notes.append(
            f"Left {formatted_names} out of the attributes, for repeating what is predicted."
        )
    _convert_to_sparse(features)
    graph.features = features if features.columns else None
    if graph.features:
        graph.counts["node_attributes"] = len(features.columns)
        formatted_names = format_list(list(map(repr, features.columns)))
        graph.notes.append(
            f"The nodes have {format_count(len(features.columns), 'attribute')}: {formatted_names}."
        )


def _merge_table(
    features: Features, source: NodeTable, graph: Graph, missing: list[str] | None
) -> Features:
    """Return `features` with the columns of `source`, which replace those of the same name."""
    table, nodes, node_count = source.table, source.nodes, len(graph.names)
    if table.header:
        validate_row_widths(table, "or name the column in the header")
    metadata_columns = find_metadata_columns(table)
    if metadata_names := [
        table.format_column_name(c)
        for c in source.columns
        if c in metadata_columns and table.has_column_name(c)
    ]:
        graph.notes.append(
            f"Left {format_list(metadata_names)} out of the attributes, as ids or splits."
        )
    positions_by_name: dict[str, int] = {}
    for column in source.columns:
        if column not in metadata_columns:
            column_name = table.get_column_name(column)
            positions_by_name[
                f"column {column + 1}" if column_name in positions_by_name else column_name
            ] = column
    _validate_duplicate_rows(source, list(positions_by_name.values()), graph.names)
    features = features.drop_columns(positions_by_name)
    for column_name, column in positions_by_name.items():
        if (numbers := _parse_numeric_feature(table, column, graph.notes)) is not None:
            features.numbers[column_name] = np.full(node_count, np.nan)
            features.numbers[column_name][nodes] = numbers
            continue
        cells = table.get_strings(column)
        cells = list(map(normalize_categories(cells).__getitem__, cells))
        levels = Names(sorted(set(cells) - infer_missing_tokens(set(cells), missing)))
        if len(levels):
            codes_by_level = {level: code for code, level in enumerate(levels.texts)}
            codes = np.full(node_count, MISSING_CATEGORY, np.int32)
            codes[nodes] = [codes_by_level.get(cell, MISSING_CATEGORY) for cell in cells]
            features.categories[column_name] = CategoricalColumn(codes, levels)
            graph.notes += describe_near_duplicates(levels, f"categories of {column_name!r}")
    return features


def _validate_duplicate_rows(source: NodeTable, columns: list[int], names: Names) -> None:
    """Raise `InputError` if two rows for the same node differ in one of `columns`."""
    _, first_rows, inverse = np.unique(source.nodes, return_index=True, return_inverse=True)
    if len(first_rows) == len(inverse):
        return
    for column in columns:
        cells = np.array(source.table.get_strings(column), object)
        conflicting_rows = np.flatnonzero(cells != cells[first_rows[inverse]])
        if len(conflicting_rows):
            name, column_name = (
                names[source.nodes[conflicting_rows[0]]],
                source.table.format_column_name(column),
            )
            raise source.table.make_error(
                conflicting_rows[0], f"{name!r} has conflicting values in {column_name}."
            )


def _parse_numeric_feature(table: TextTable, column: int, notes: list[str]) -> np.ndarray | None:
    """Return `column` as floats with NaN for invalid cells, or None if it is categorical.

    Codes such as 007, or 1 to 22 with X and Y, are categorical. Invalid cells are reported in
    `notes`.
    """
    cells = table.columns[column]
    is_present = ~is_in(cells, list(MISSING_TOKENS))
    if (
        2 * match_regex(cells, r"^[-+.,]*\d").sum() <= is_present.sum()
        or match_regex(cells, r"^0\d").any()
    ):
        return None
    numbers = table.parse_numbers(column)
    is_number = np.isfinite(numbers)
    invalid_rows = np.flatnonzero(is_present & ~is_number)
    if len(invalid_rows):
        distinct_count = len(np.unique(numbers[is_number]))
        are_codes = distinct_count <= min(MAX_CATEGORY_CODES, is_number.sum() / 2)
        if 4 * len(invalid_rows) > is_present.sum() or are_codes:
            return None
        notes.append(
            f"{table.format_column_name(column)} holds numbers, so "
            f"{format_count(len(invalid_rows), 'other cell')} counted as missing, "
            f"such as {table.get_row(invalid_rows[0])[column]!r}."
        )
    return np.where(is_number, numbers, np.nan)


def _find_target_duplicates(graph: Graph, features: Features) -> list[str]:
    """Return the names of features that equal the values, or map one-to-one to the labels."""
    columns = dict(features.numbers)
    for column_name, categories in features.categories.items():
        columns[column_name] = np.where(categories.codes < 0, np.nan, categories.codes)
    duplicates = []
    for column_name, column in columns.items():
        if graph.labels is not None and not graph.labels.multilabel:
            nodes, classes = graph.labels.pairs.T
            if _is_one_to_one(column[nodes], classes):
                duplicates.append(column_name)
        if graph.values is not None and column_name not in duplicates:
            is_comparable = np.isfinite(column) & np.isfinite(graph.values)
            if is_comparable.sum() >= 3 and np.array_equal(
                column[is_comparable], graph.values[is_comparable]
            ):
                duplicates.append(column_name)
    return duplicates


def _is_one_to_one(column: np.ndarray, classes: np.ndarray) -> bool:
    is_present = np.isfinite(column)
    if is_present.sum() < MIN_NODES_FOR_LEAKAGE_CHECK:
        return False
    levels, codes = np.unique(column[is_present], return_inverse=True)
    if not 1 < len(levels) == len(np.unique(classes[is_present])) <= is_present.sum() / 2:
        return False
    return len(np.unique(classes[is_present] * np.int64(len(levels)) + codes)) == len(levels)


def _convert_to_sparse(features: Features) -> None:
    """Move many mostly zero columns, such as word counts, into `features.matrix` in place."""
    if features.matrix is not None or len(features.numbers) < 2:
        return
    values = np.column_stack(list(features.numbers.values()))
    values[np.isnan(values).all(axis=1)] = 0  # a node that has no row has no words
    if is_wide_and_sparse(values):
        features.matrix = Features.from_matrix(values).matrix
        features.matrix_columns, features.numbers = list(features.numbers), {}
