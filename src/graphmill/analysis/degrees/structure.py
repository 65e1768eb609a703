"""Summary statistics, degree distributions, centralities and communities in one analysis."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphmill.analysis.communities.groups import build_group_table
from graphmill.analysis.communities.parameters import DEFAULT_RESOLUTION
from graphmill.analysis.communities.resolution import build_resolution_table, summarize_partition
from graphmill.analysis.communities.search import build_leiden
from graphmill.analysis.communities.significance import compute_communities_p_value
from graphmill.analysis.communities.stability import compute_stability, summarize_stability
from graphmill.analysis.degrees.centrality import compute_centralities
from graphmill.analysis.degrees.distribution import (
    ColumnArrays,
    compute_distribution,
    compute_log_binned_density,
    compute_node_degrees,
    stack_tables,
)
from graphmill.analysis.degrees.mixing import build_mixing_table
from graphmill.analysis.degrees.ratings import compute_rating_columns, has_ratings
from graphmill.analysis.degrees.simple_graph import SimpleGraph
from graphmill.analysis.degrees.summary import summarize_graph
from graphmill.analysis.degrees.tail import TailAnalysis, analyze_tail
from graphmill.data.graph import Graph
from graphmill.data.matrices import build_boolean_matrix

# Below this, the kernels are so short that threads mostly wait for the GIL.
MIN_THREADED_EDGES = 3000


@dataclass
class GraphStructure:
    """The result of `analyze_structure`.

    The degree tables and `tails` are keyed by degree type: "degree", "in-strength" and so on. In a
    bipartite graph each side has its own, such as "degree-side1".
    """

    summary: dict[str, float]
    community_metrics: dict[str, float]
    distribution: ColumnArrays
    binned: ColumnArrays
    tails: dict[str, TailAnalysis]
    nodes: ColumnArrays
    communities: ColumnArrays
    resolutions: ColumnArrays
    mixing: ColumnArrays


def analyze_structure(
    graph: Graph, seed: int = 0, resolution: float = DEFAULT_RESOLUTION, n_jobs: int | None = 1
) -> GraphStructure:
    """Analyze `graph`. Only the communities, the ratings and `negative_*` use negative edges."""
    if len(graph.sources) < MIN_THREADED_EDGES:
        n_jobs = 1
    positive_graph = graph.keep_positive_edges()
    simple, degrees = SimpleGraph(positive_graph), compute_node_degrees(positive_graph)
    degrees_by_type = degrees if graph.sides is None else _split_by_side(degrees, graph.sides)
    tails = {}
    for degree_type, values in degrees_by_type.items():
        if "degree" in degree_type:
            tails[degree_type] = tail = analyze_tail(values, seed)
            tail.metrics = {"mean": values.mean(), "max": values.max()} | tail.metrics
    nodes = {"name": graph.names.texts}
    if graph.sides is not None:
        nodes["side"] = np.array(graph.side_names, object)[graph.sides]
    nodes |= _build_degree_columns(degrees)
    nodes |= compute_centralities(positive_graph, simple, seed, n_jobs)
    components = simple.components
    if graph.signed:
        nodes |= _build_signed_columns(graph)
        all_edges = build_boolean_matrix(graph.sources, graph.targets, len(graph.names))
        components = connected_components(all_edges, connection="weak")[1]

    leiden = build_leiden(graph)
    communities = leiden.find_best_partition(seed, resolution, n_jobs)
    nodes["community"] = membership = communities.membership
    stability = compute_stability(leiden, membership, seed, resolution, n_jobs)
    nodes["community_stability"] = stability
    is_split = membership.max() > 0
    p_value = compute_communities_p_value(graph, seed, resolution, leiden) if is_split else 1.0
    return GraphStructure(
        summary=summarize_graph(graph, simple),
        community_metrics={
            "resolution": resolution,
            **summarize_partition(communities, components),
            "communities_p_value": p_value,
            **summarize_stability(stability),
        },
        distribution=stack_tables(
            {
                degree_type: compute_distribution(values)
                for degree_type, values in degrees_by_type.items()
            }
        ),
        binned=stack_tables(
            {
                degree_type: compute_log_binned_density(values)
                for degree_type, values in degrees_by_type.items()
            }
        ),
        tails=tails,
        nodes=nodes,
        communities=build_group_table(graph, membership, stability),
        resolutions=build_resolution_table(
            leiden, communities, resolution, components, seed, n_jobs
        ),
        mixing=build_mixing_table(graph, simple),
    )


def format_side_key(degree_type: str, side_index: int) -> str:
    """Return the key of `degree_type` on one side of a bipartite graph, such as "degree-side1"."""
    return f"{degree_type}-side{side_index + 1}"


def _split_by_side(degrees: ColumnArrays, sides: np.ndarray) -> ColumnArrays:
    by_side = {}
    for degree_type, values in degrees.items():
        for side in np.unique(sides):
            by_side[format_side_key(degree_type, side)] = values[sides == side]
    return by_side


def _build_degree_columns(degrees: ColumnArrays, prefix: str = "") -> ColumnArrays:
    """Return the node table's degree and strength columns, with `prefix` before those two words."""
    columns = {}
    for degree_type in ("degree", "strength"):
        key = prefix + degree_type
        if degree_type in degrees:
            columns[key] = degrees[degree_type]
        elif f"in-{degree_type}" in degrees:
            in_degrees, out_degrees = degrees[f"in-{degree_type}"], degrees[f"out-{degree_type}"]
            columns |= {
                key: in_degrees + out_degrees,
                f"in_{key}": in_degrees,
                f"out_{key}": out_degrees,
            }
    return columns


def _build_signed_columns(graph: Graph) -> ColumnArrays:
    """Return the count and total magnitude of each node's negative edges, and any ratings."""
    degrees = compute_node_degrees(graph.select_edges(graph.weights < 0))
    magnitudes = {degree_type: np.abs(values) for degree_type, values in degrees.items()}
    columns = _build_degree_columns(magnitudes, "negative_")
    return columns | (compute_rating_columns(graph) if has_ratings(graph) else {})
