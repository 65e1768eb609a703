"""The columns of the page's node table, from `nodes.tsv` and from the node attributes."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from graphmill.data.features import Features
from graphmill.report.section import NodeColumnSpec, NodeColumnType

CAVEAT_SUFFIX = "_caveat"
# A column with a matching name is categorical, even if its values are numeric.
GROUP_COLUMN_PATTERN = re.compile(
    r"(community|block|component|side|class|label)(?!.*(confidence|size))"
)
CLASS_COLUMNS = ("known", "predicted")
PREDICTION_COLUMNS = ("predicted", "probability", "low", "high")
# The page depends on these columns: they are kept if constant, and no attribute replaces them.
RESERVED_COLUMNS = (
    "degree",
    "pagerank",
    "community",
    "block",
    "cluster",
    "side",
    "known",
    *PREDICTION_COLUMNS,
)
ATTRIBUTE_DESCRIPTION = "It came with the data."


@dataclass
class NodeColumn:
    """A column of the node table.

    `values` has shape (node_count,). A missing value is NaN in a "measure" column, and an empty
    string otherwise.
    """

    header: str
    column_type: NodeColumnType
    description: str
    values: np.ndarray
    is_attribute: bool = False
    method: str = ""

    @cached_property
    def value_counts(self) -> pd.Series:
        """The number of nodes with each value, largest first."""
        counts = pd.Series(self.values[self.values != ""]).value_counts(sort=False)
        return counts.sort_values(ascending=False, kind="stable")


def build_node_column(
    key: str, strings: pd.Series, spec: NodeColumnSpec | None, has_classes: bool
) -> NodeColumn | None:
    """Return the column `key` parsed from `strings`, or None if it is empty or constant.

    Its type is inferred unless `spec` gives it. `RESERVED_COLUMNS` may be constant, and caveat
    columns are always kept.
    """
    is_present = strings != ""
    if key.endswith(CAVEAT_SUFFIX):
        header, description = key.replace("_", " "), "Why that value is not to be relied on."
        return NodeColumn(header, "text", description, strings.to_numpy(object))
    is_constant = (strings == strings.iloc[0]).all()
    if not is_present.any() or (is_constant and key not in RESERVED_COLUMNS):
        return None
    column = spec or NodeColumnSpec(
        key.replace("_", " "), _infer_column_type(key, strings, has_classes)
    )
    values = strings.to_numpy(object)
    if column.column_type == "measure":
        values = pd.to_numeric(strings.where(is_present)).to_numpy(float)
    return NodeColumn(
        column.header, column.column_type, column.description, values, method=column.method
    )


def build_attribute_columns(features: Features) -> list[NodeColumn]:
    columns = []
    for header, categories in features.categories.items():
        strings = pd.Series(categories.to_strings()).fillna("")
        column_type = _infer_string_column_type(strings)
        columns.append(
            NodeColumn(
                header,
                column_type,
                ATTRIBUTE_DESCRIPTION,
                strings.to_numpy(object),
                is_attribute=True,
            )
        )
    for header, numbers in features.numbers.items():
        columns.append(
            NodeColumn(header, "measure", ATTRIBUTE_DESCRIPTION, numbers, is_attribute=True)
        )
    return columns


def read_string_table(path: Path) -> pd.DataFrame:
    """Read a TSV file without type inference, so that `NA` and `007` remain strings."""
    return pd.read_csv(path, sep="\t", dtype=str, na_filter=False, skip_blank_lines=False)


def is_numeric_column(strings: pd.Series) -> bool:
    """Return whether every non-empty value of `strings` parses as a number."""
    try:
        pd.to_numeric(strings[strings != ""])
    except ValueError:
        return False
    return True


def _infer_column_type(key: str, strings: pd.Series, has_classes: bool) -> NodeColumnType:
    if GROUP_COLUMN_PATTERN.match(key) or (key in CLASS_COLUMNS and has_classes):
        return "group"
    return "measure" if is_numeric_column(strings) else _infer_string_column_type(strings)


def _infer_string_column_type(strings: pd.Series) -> NodeColumnType:
    """Return "group" if at most half of the values, or at most 2, are distinct, else "text"."""
    return "group" if strings.nunique() <= max(len(strings) / 2, 2) else "text"
