"""Choose the community search that suits a graph's weights."""

from graphmill.analysis.communities.factors import FactorLeiden, is_dense_correlation
from graphmill.analysis.communities.leiden import Communities, Leiden
from graphmill.data.graph import Graph


def build_leiden(graph: Graph) -> Leiden:
    """Return the search on the graph's weights."""
    return (FactorLeiden if is_dense_correlation(graph) else Leiden)(graph, graph.weights)


def find_communities(
    graph: Graph, seed: int, resolution: float = 1, n_jobs: int | None = 1
) -> Communities:
    """Return the communities on the graph's weights."""
    return build_leiden(graph).find_best_partition(seed, resolution, n_jobs)
