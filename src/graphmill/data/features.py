"""Node features: numeric, categorical and sparse columns."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd
lazy from scipy import sparse

from graphmill.data.names import Names

MISSING_CATEGORY = -1

# A dataclass evaluates the types of its fields; an alias leaves SciPy unimported.
type SparseColumns = sparse.csr_array


class CategoricalColumn(NamedTuple):
    """Node i is in the category `levels[codes[i]]`. The code -1 marks a missing cell."""

    codes: np.ndarray
    levels: Names

    def to_strings(self) -> np.ndarray:
        """Return each node's category, and None where it is missing."""
        return np.append(self.levels.texts, np.array([None]))[self.codes]


@dataclass(eq=False)
class Features:
    """Columns with a row for each node, under distinct names.

    `numbers` are floats, NaN where missing. `matrix` holds many numeric columns that are mostly
    zero, such as word counts; it has no missing cells, and `matrix_columns` names its columns.
    """

    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    categories: dict[str, CategoricalColumn] = field(default_factory=dict)
    matrix: SparseColumns | None = None
    matrix_columns: list[str] = field(default_factory=list)

    @classmethod
    def from_matrix(cls, values: np.ndarray | sparse.sparray) -> Features:
        """Build features from (nodes, columns) numeric `values`, with columns named x0, x1, ..."""
        column_names = [f"x{column}" for column in range(values.shape[1])]
        if sparse.issparse(values) or is_wide_and_sparse(values):
            return cls(
                matrix=sparse.csr_array(values, dtype=np.float64), matrix_columns=column_names
            )
        return cls(dict(zip(column_names, np.array(values.T, np.float64, order="C"), strict=True)))

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.categories, *self.matrix_columns]

    def drop_columns(self, column_names: Collection[str]) -> Features:
        """Return a shallow copy without the columns `column_names`."""
        remaining = replace(
            self,
            numbers={
                name: column for name, column in self.numbers.items() if name not in column_names
            },
            categories={
                name: column for name, column in self.categories.items() if name not in column_names
            },
        )
        keep_indices = [
            i
            for i, column_name in enumerate(self.matrix_columns)
            if column_name not in column_names
        ]
        if self.matrix is not None and len(keep_indices) < len(self.matrix_columns):
            remaining.matrix = self.matrix[:, keep_indices] if keep_indices else None
            remaining.matrix_columns = [self.matrix_columns[i] for i in keep_indices]
        return remaining

    def to_pandas(self, index: np.ndarray | None = None) -> pd.DataFrame:
        """Return a row for each node. The columns of `matrix` become dense."""
        columns: dict[str, object] = dict(self.numbers)
        for column_name, column in self.categories.items():
            columns[column_name] = pd.Categorical.from_codes(column.codes, column.levels.texts)
        if self.matrix is not None:
            columns.update(zip(self.matrix_columns, self.matrix.T.toarray(), strict=True))
        return pd.DataFrame(columns, index=index)

    def to_stored(self) -> dict[str, object]:
        """Return the arrays and values to store, under keys that start with `feature`."""
        levels = {
            column_name: column.levels.texts.tolist()
            for column_name, column in self.categories.items()
        }
        stored: dict[str, object] = {
            "feature_numbers": list(self.numbers),
            "feature_levels": levels,
            "feature_matrix_columns": self.matrix_columns,
        }
        for i, numbers in enumerate(self.numbers.values()):
            stored[f"feature_number{i}"] = numbers
        for i, column in enumerate(self.categories.values()):
            stored[f"feature_codes{i}"] = column.codes
        if self.matrix is not None:
            for part in ("data", "indices", "indptr"):
                stored[f"feature_matrix_{part}"] = getattr(self.matrix, part)
        return stored

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Features:
        features = cls(matrix_columns=stored["feature_matrix_columns"])
        for i, column_name in enumerate(stored["feature_numbers"]):
            features.numbers[column_name] = stored[f"feature_number{i}"]
        for i, (column_name, levels) in enumerate(stored["feature_levels"].items()):
            features.categories[column_name] = CategoricalColumn(
                stored[f"feature_codes{i}"], Names(levels)
            )
        if features.matrix_columns:
            parts = tuple(stored[f"feature_matrix_{p}"] for p in ("data", "indices", "indptr"))
            shape = len(parts[2]) - 1, len(features.matrix_columns)
            features.matrix = sparse.csr_array(parts, shape=shape)
        return features


def is_wide_and_sparse(values: np.ndarray) -> bool:
    """Return whether `values` is finite, has at least 100 columns, and is at most 25% nonzero.

    Such columns are stored in `Features.matrix`.
    """
    is_wide = values.shape[1] >= 100 and bool(np.isfinite(values).all())
    return is_wide and int(np.count_nonzero(values)) <= values.size // 4
