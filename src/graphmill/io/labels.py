"""Build node `Labels` from a table, and drop missing labels from those read as an array."""

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Message, Option
from graphmill.core.text import format_count, format_list
from graphmill.data.graph import Graph, Labels, LabelSplit
from graphmill.data.names import Names
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.inference import headers
from graphmill.io.inference.node_columns import find_data_columns, select_target_column
from graphmill.io.node_tables import NodeTable
from graphmill.io.parsing.arrays import match_regex, to_string_column
from graphmill.io.parsing.numbering import factorize_names
from graphmill.io.spelling import (
    describe_near_duplicates,
    infer_missing_tokens,
    normalize_categories,
    normalize_visually,
)
from graphmill.io.table import TextTable

# The one class of a label file that only lists nodes.
POSITIVE_CLASS = "positive"


def add_labels(
    graph: Graph, source: NodeTable, column_key: str | None, missing: list[str] | None
) -> list[int]:
    """Set `graph.labels` from `source`, and return the positions of the label columns.

    `column_key` is the `label_column` option. A table that only lists nodes gives them
    `POSITIVE_CLASS`.
    """
    table = source.table
    if column_key or find_data_columns(source):
        columns, node_labels = _extract_labels(source, column_key)
    else:
        columns, node_labels = [], _label_as_positive(source, len(graph.names))
    missing_tokens = _infer_missing_labels(
        {label for _, label in node_labels}, missing, str(table.path)
    )
    pairs = sorted(
        {pair for pair in node_labels if pair[1] not in missing_tokens}, key=lambda pair: pair[::-1]
    )
    if not pairs:
        raise InputError(f"{table.path}: no row has a label.")
    classes, (ids,) = factorize_names([to_string_column([label for _, label in pairs])])
    graph.labels = Labels(classes, np.column_stack([[node for node, _ in pairs], ids]))
    graph.label_column = (
        table.get_column_name(columns[0]) if len(columns) == 1 and table.header else None
    )

    node_phrase = format_count(len(graph.labels.nodes), "node")
    if columns:
        class_phrase = f"{len(classes):,} classes" if len(classes) > 1 else "one class"
        column_names = format_list(list(map(table.format_column_name, columns)))
        graph.notes.append(f"The labels are in {column_names}: {class_phrase} on {node_phrase}.")
    else:
        header_phrase = f" below the header {table.format_column_name(0)}" if table.header else ""
        graph.notes.append(
            f"{table.path.name} lists {node_phrase}{header_phrase}: "
            f"their class is {POSITIVE_CLASS!r}."
        )
    if missing_cells := [label for _, label in node_labels if label and label in missing_tokens]:
        token = missing_cells[0]
        note = f"Took {token!r} for no label, in {format_count(missing_cells.count(token), 'row')}."
        if missing is None:
            note = Message(t"{note} If it is a class, set {Option('missing', [])}.")
        graph.notes.append(note)
    if graph.labels.multilabel:
        multilabel_nodes = np.flatnonzero(np.bincount(graph.labels.pairs[:, 0]) > 1)
        graph.notes.append(
            f"Found several labels on {format_count(len(multilabel_nodes), 'node')}, such as "
            f"{graph.names[multilabel_nodes[0]]!r}."
        )
    graph.notes += describe_near_duplicates(classes, "classes")
    return columns


def drop_missing_labels(labels: Labels, missing: list[str] | None, origin: str) -> Labels:
    """Return `labels` without the classes that are missing-value tokens, and their nodes."""
    missing_tokens = _infer_missing_labels(set(labels.classes.texts), missing, origin)
    is_class = np.array([name not in missing_tokens for name in labels.classes.texts], bool)
    if is_class.all():
        return labels
    nodes, classes = labels.pairs[is_class[labels.pairs[:, 1]]].T
    pairs = np.column_stack([nodes, np.cumsum(is_class)[classes] - 1])
    splits = [
        LabelSplit(*(np.intersect1d(part, nodes) for part in split)) for split in labels.splits
    ]
    return Labels(Names(labels.classes.texts[is_class]), pairs, splits=splits)


def _infer_missing_labels(
    labels: set[str], missing: list[str] | None, origin: str
) -> frozenset[str]:
    """Return the tokens that mean no label. Raise `AmbiguousFileError` if -1 could be one.

    scikit-learn and many benchmarks give -1 to unlabeled nodes.
    """
    missing_tokens = infer_missing_tokens(labels, missing)
    numbers = {normalize_visually(label) for label in labels - missing_tokens - {"-1", "-1.0"}}
    minus_one = sorted(labels & {"-1", "-1.0"})
    if missing is None and minus_one and "0" in numbers and all(map(str.isdecimal, numbers)):
        other_tokens = sorted(labels & missing_tokens - {""})
        interpretations = {
            "it means no label": {"missing": minus_one + other_tokens},
            "it is a class": {"missing": other_tokens},
        }
        raise AmbiguousFileError(
            f"{origin}: the label -1 could be missing, or a class.", interpretations
        )
    return missing_tokens


def _label_as_positive(source: NodeTable, node_count: int) -> list[tuple[int, str]]:
    """Return (node, `POSITIVE_CLASS`) pairs. Raise if the only column looks like classes."""
    row_count, distinct_count = len(source.nodes), len(np.unique(source.nodes))
    if 2 * distinct_count <= row_count or distinct_count < row_count == node_count:
        raise InputError(
            f"{source.table.path}: has one column, whose cells repeat. If they are classes, add "
            "a column of node names."
        )
    return [(node, POSITIVE_CLASS) for node in source.nodes.tolist()]


def _extract_labels(
    source: NodeTable, column_key: str | None
) -> tuple[list[int], list[tuple[int, str]]]:
    """Return the positions of the label columns, and all (node, label) pairs.

    A node has several labels if it has several rows, a longer row, indicator columns, or `a|b` in a
    cell.
    """
    table, nodes, columns = source.table, source.nodes.tolist(), find_data_columns(source)
    column_names = [
        table.get_column_name(column) for column in columns if table.get_column_name(column) != "y"
    ]
    is_named = column_key or headers.find_by_role(column_names, "class")
    if not is_named and len(columns) > 1 and _are_indicators(table, columns):
        return columns, [
            (nodes[row], table.get_column_name(column).removeprefix("column "))
            for column in columns
            for row in np.flatnonzero(table.parse_numbers(column))
        ]
    are_lists = not table.header and not column_key and table.is_empty(columns[-1]).any()
    if not are_lists:
        columns = [select_target_column(source, column_key, "label_column")]
    pairs = [
        (node, label)
        for column in columns
        for node, cell in zip(nodes, table.get_strings(column), strict=True)
        for label in cell.split("|")
    ]
    canonical_labels = normalize_categories(label for _, label in pairs)
    return columns, [(node, canonical_labels[label]) for node, label in pairs]


def _are_indicators(table: TextTable, columns: list[int]) -> bool:
    return all(match_regex(table.columns[column], r"^[01](\.0+)?$").all() for column in columns)
