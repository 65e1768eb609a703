"""What `analyze` runs on a graph that has periods."""

from graphmill.analysis.periods.selection import select_periods
from graphmill.cli.sizing.plan import ConfigEntry, PartialStudy
from graphmill.data.graph import Graph


def plan_experiments(graph: Graph, resolution: float | None) -> PartialStudy:
    """Raise `InputError`, before any job starts, if the periods cannot be compared."""
    if graph.periods is None:
        return PartialStudy([], {})
    select_periods(graph)
    experiment: ConfigEntry = {"task": "periods"}
    if resolution is not None:
        experiment["resolution"] = resolution
    return PartialStudy([experiment], {})
