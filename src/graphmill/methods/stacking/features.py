"""Conversion of the `features` parameter to `Features`."""

import numpy as np
from scipy import sparse
lazy import pandas as pd

from graphmill.core.errors import InputError
from graphmill.data.features import CategoricalColumn, Features
from graphmill.data.names import Names


def as_features(raw_features: object, names: Names | None, node_count: int) -> Features:
    """Convert an array, sparse matrix or data frame to `Features` with `node_count` rows."""
    if isinstance(raw_features, Features):
        features = raw_features
    elif hasattr(raw_features, "iloc"):
        features = _from_data_frame(raw_features, names, node_count)
    else:
        try:
            values = (
                sparse.csr_array(raw_features)
                if sparse.issparse(raw_features)
                else np.asarray(raw_features, float)
            )
        except TypeError, ValueError:
            raise InputError("features must be numeric. Pass categories in a data frame.") from None
        if values.ndim not in (1, 2):
            raise InputError(f"features must have 1 or 2 dimensions, got shape {values.shape}.")
        features = Features.from_matrix(values.reshape(values.shape[0], -1))
    row_counts = {len(column) for column in features.numbers.values()}
    row_counts |= {len(column.codes) for column in features.categories.values()}
    if features.matrix is not None:
        row_counts.add(features.matrix.shape[0])
        if not np.isfinite(features.matrix.data).all():
            raise InputError("A sparse matrix of features must hold finite numbers.")
    if row_counts - {node_count}:
        raise InputError(
            f"features has {min(row_counts):,} rows, but graph has {node_count:,} nodes."
        )
    return features


def _from_data_frame(raw_features: object, names: Names | None, node_count: int) -> Features:
    """Align the rows with the nodes by index. A node without a row gets missing values."""
    frame = pd.DataFrame(raw_features)
    if names is not None:
        frame.index = pd.Index(_resolve_index(frame.index, names))
    if frame.index.has_duplicates:
        raise InputError("The index of the features contains duplicate nodes.")
    if pd.api.types.is_integer_dtype(frame.index):
        if not frame.index.isin(range(node_count)).all():
            raise InputError(
                f"The index of the features must hold node ids, from 0 to {node_count - 1:,}. To "
                "match the rows by their order, use `reset_index(drop=True)`."
            )
        frame = frame.reindex(range(node_count))
    features = Features()
    for column_name, column in frame.infer_objects().items():
        if pd.api.types.is_numeric_dtype(column):
            features.numbers[str(column_name)] = column.to_numpy(float, na_value=np.nan)
        elif (seconds := _to_seconds(column)) is not None:
            features.numbers[str(column_name)] = seconds
        else:
            codes, levels = pd.factorize(column)
            features.categories[str(column_name)] = CategoricalColumn(
                codes, Names(map(str, levels))
            )
    return features


def _to_seconds(column: pd.Series) -> np.ndarray | None:
    """Return dates, periods or durations as seconds from their minimum, else None."""
    inferred_type = pd.api.types.infer_dtype(column)
    if inferred_type == "period":
        column = column.dt.to_timestamp()
    elif inferred_type in ("date", "datetime", "datetime64"):
        column = pd.to_datetime(column, utc=True)
    elif inferred_type not in ("timedelta", "timedelta64"):
        return None
    return (column - column.min()).dt.total_seconds().to_numpy(float, na_value=np.nan)


def _resolve_index(index: pd.Index, names: Names) -> np.ndarray:
    try:
        return names.resolve(index.to_numpy())
    except InputError as error:
        raise InputError(f"The index of the features must hold node names. {error}") from None
