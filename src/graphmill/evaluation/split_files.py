"""Import and export of node splits as a table: a row for each node, a column for each split."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.data.names import Names
from graphmill.evaluation.splits import NodeSplit
from graphmill.io.table_writer import write_columns
lazy from graphmill.io.node_tables import read_node_table

CUSTOM_SPLITS_SETTING = "your splits"
UNUSED_CELLS = ("", "valid", "val", "validation")


def export_node_splits(path: Path, names: Names, splits: list[NodeSplit]) -> None:
    """Write `splits` to `path`, with columns named "SETTING #N" and cells "train" or "test"."""
    columns, split_counts = {"node": names.texts}, Counter[str]()
    for split in splits:
        split_counts[split.setting] += 1
        cells = np.full(len(names), "", object)
        cells[split.train], cells[split.test] = "train", "test"
        columns[f"{split.setting} #{split_counts[split.setting]}"] = cells
    write_columns(path, columns)


def import_node_splits(
    path: Path, names: Names, labeled_nodes: np.ndarray, target: str
) -> list[NodeSplit]:
    """Read the format of `export_node_splits`. Only `labeled_nodes` may be in train or test.

    `target` is the noun for what those nodes have, such as "label", in error messages.
    """
    node_table = read_node_table(path, names)
    table, nodes, splits = node_table.table, node_table.nodes, []
    if not node_table.columns:
        raise InputError(f"{path}: needs a column of nodes, and one of `train` and `test`.")
    first_rows = np.unique(nodes, return_index=True)[1]
    if len(first_rows) < len(nodes):
        row = np.setdiff1d(np.arange(len(nodes)), first_rows)[0]
        cause = f"{names[nodes[row]]!r} has two rows. Give each split a column of its own."
        raise table.make_error(row, cause)
    for column in node_table.columns:
        parts = np.array([cell.lower() for cell in table.get_strings(column)])
        is_used = np.isin(parts, ("train", "test"))
        invalid_rows = np.flatnonzero(~is_used & ~np.isin(parts, UNUSED_CELLS))
        if len(invalid_rows):
            cell = table.get_row(invalid_rows[0])[column]
            raise table.make_error(
                invalid_rows[0], f"{cell!r} should be train, test, valid or empty."
            )
        unlabeled_rows = np.flatnonzero(is_used & ~np.isin(nodes, labeled_nodes))
        if len(unlabeled_rows):
            raise table.make_error(
                unlabeled_rows[0], f"{names[nodes[unlabeled_rows[0]]]!r} has no {target}."
            )
        train, test = nodes[parts == "train"], nodes[parts == "test"]
        if len(train) == 0 or len(test) == 0:
            raise InputError(
                f"{path}: {table.format_column_name(column)} needs both `train` and `test` nodes."
            )
        setting, fraction = _parse_column_name(table.get_column_name(column))
        splits.append(NodeSplit(setting, train, test, fraction))
    return splits


def _parse_column_name(column_name: str) -> tuple[str, float | None]:
    """Return the setting and the training fraction that a header of the user's file declares."""
    match = re.fullmatch(r"((\d+(?:\.\d+)?(?:e-\d+)?)% labelled|.+) #\d+", column_name)
    if match is None:
        return CUSTOM_SPLITS_SETTING, None
    return match[1], float(match[2]) / 100 if match[2] else None
