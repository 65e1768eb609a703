"""What `analyze` runs to describe a graph and to find its groups."""

from graphmill.cli.sizing.plan import ConfigEntry, PartialStudy
from graphmill.data.graph import Graph

# The block model sizes its own search, which takes some minutes for a graph this large.
MAX_EDGES_FOR_BLOCKS = 5_000_000


def plan_experiments(graph: Graph, resolution: float | None = None) -> PartialStudy:
    degrees: ConfigEntry = {"task": "degrees"}
    if resolution is not None:
        degrees["resolution"] = resolution
    blocks: ConfigEntry = {"task": "blocks"}
    if len(graph.sources) > MAX_EDGES_FOR_BLOCKS:
        blocks["skip"] = f"too slow for {len(graph.sources):,} edges"
    sbm: ConfigEntry = {"method": "sbm", "restarts": 1}
    if graph.weight:
        sbm["weights"] = "auto"
    return PartialStudy([degrees, blocks], {"sbm": sbm})
