"""Labels or values that are given as a mapping or a pandas Series, keyed by node."""

from collections.abc import Mapping
from typing import Any

lazy import pandas as pd

from graphmill.core.errors import InputError
from graphmill.data.names import Names
from graphmill.io.node_tables import read_node_rows
from graphmill.io.options import ReadOptions
from graphmill.io.table import TextTable


def read_keyed_rows(
    source: Any, keyword: str, names: Names, options: ReadOptions, side_names: tuple[str, ...]
) -> tuple[TextTable, int, list[str]]:
    """Return `read_node_rows(source)`, first converting a mapping or a Series to a table.

    `keyword` is the argument of `read_graph` that `source` was passed as.
    """
    # The `items` check keeps pandas from being imported for a path.
    is_keyed = hasattr(source, "items") and isinstance(source, Mapping | pd.Series)
    if keyword == "features" or not is_keyed:
        return read_node_rows(source, names, options, side_names)
    if len(source) == 0:
        raise InputError(f"`{keyword}` is empty.")
    # An index may be named after a side of a bipartite graph.
    index_name = source.index.name if isinstance(source, pd.Series) else None
    node_column = index_name if index_name in side_names else "node"
    rows = [(str(key) if isinstance(key, tuple) else key, value) for key, value in source.items()]
    value_column = keyword.removesuffix("s")
    frame = pd.DataFrame(rows, columns=[node_column, value_column])
    frame = frame.explode(value_column, ignore_index=True)
    # Inference could mistake integer labels for the node column.
    options = options.model_copy(update={"node_column": node_column})
    table, column, cells = read_node_rows(frame, names, options, side_names)
    if not any(cell in names for cell in cells):
        raise InputError(f"No key of `{keyword}` is a node of the graph, such as {names[0]!r}.")
    return table, column, cells
