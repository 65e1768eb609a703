"""The job of the periods task."""

import pandas as pd

from graphmill.analysis.periods.comparison import analyze_periods
from graphmill.data.graph import Graph
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import build_metric_rows, to_columns


def compare_dataset_periods(graph: Graph, resolution: float, threads: int) -> Outputs:
    """Compare the periods of `graph`, and return the task's tables by output name."""
    comparison = analyze_periods(graph, resolution, n_jobs=threads)
    metrics = {
        "periods": int(comparison.periods.compared.sum()),
        "changes": len(comparison.changes),
        "changes_p_value": comparison.p_value,
    }
    return {
        "metrics": to_columns(build_metric_rows("periods", metrics)),
        "summary": _to_columns(comparison.periods.astype({"compared": int})),
        "nodes": _to_columns(comparison.nodes),
        "communities": _to_columns(comparison.communities),
        "changes": _to_columns(comparison.changes),
    }


def _to_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    return {name: column.astype(object).where(column.notna(), "") for name, column in table.items()}
