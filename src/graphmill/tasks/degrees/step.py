"""The job of the degrees task."""

from graphmill.analysis.communities.parameters import DEFAULT_RESOLUTION
from graphmill.analysis.degrees.distribution import stack_tables
from graphmill.analysis.degrees.structure import analyze_structure
from graphmill.data.graph import Graph
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import build_metric_rows, to_columns


def describe_degrees(
    graph: Graph, resolution: float = DEFAULT_RESOLUTION, threads: int = 1
) -> Outputs:
    """Analyze the structure of `graph`, and return the task's tables by output name."""
    structure = analyze_structure(graph, resolution=resolution, n_jobs=threads)
    metrics = build_metric_rows("summary", structure.summary)
    for degree_type, tail in structure.tails.items():
        metrics += build_metric_rows(degree_type, tail.metrics)
    metrics += build_metric_rows("communities", structure.community_metrics)
    conclusions = [
        {"kind": degree_type, "verdict": tail.conclusion}
        for degree_type, tail in structure.tails.items()
    ]
    curves = {
        degree_type: tail.curves for degree_type, tail in structure.tails.items() if tail.curves
    }
    return {
        "metrics": to_columns(metrics),
        "tails": to_columns(conclusions),
        "curves": stack_tables(curves),
        "distribution": structure.distribution,
        "binned": structure.binned,
        "nodes": structure.nodes,
        "communities": structure.communities,
        "resolutions": structure.resolutions,
        "mixing": structure.mixing,
    }
