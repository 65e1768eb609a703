"""Definitions of the node metrics, including their use of edge weights and directions."""

from graphmill.analysis.communities.stability import FOLD_COUNT
from graphmill.analysis.degrees.centrality import SAMPLED_SUFFIX
from graphmill.data.graph import Graph
from graphmill.report.section import NodeColumnSpec

BETWEENNESS_DEFINITION = (
    "The fraction of the shortest paths between other nodes that pass through it"
)


def describe_weights(graph: Graph) -> str:
    """Return the qualifier of a weighted metric on `graph`, such as "unweighted"."""
    if graph.weight:
        return "weighted"
    return "weighted by edge count" if graph.counts.get("parallel_edges") else "unweighted"


def get_definitions(graph: Graph) -> dict[str, str]:
    """Return, by column, the qualifier of each metric that has several common definitions."""
    directed, undirected = (", directed", ", undirected") if graph.directed else ("", "")
    definitions = {
        "pagerank": describe_weights(graph) + directed,
        "betweenness": "unweighted" + directed,
        "closeness": "harmonic, unweighted" + directed,
        "betweenness_weighted": "length 1 / weight" + directed,
        "core": "unweighted" + undirected,
        "clustering": "unweighted" + undirected,
    }
    definitions |= {key + SAMPLED_SUFFIX: definitions[key] for key in PATH_COLUMNS}
    if graph.signed:
        definitions = {key: f"{text}, positive edges" for key, text in definitions.items()}
        definitions |= dict.fromkeys(
            [*DEGREE_COLUMNS, "neighbor_count", "component"], "positive edges"
        )
    return definitions | {"community": describe_weights(graph) + undirected}


def get_node_columns(graph: Graph) -> dict[str, NodeColumnSpec]:
    """Return `NODE_COLUMNS`, with the qualifiers for `graph` appended to the descriptions."""
    definitions = get_definitions(graph)
    columns = {}
    for key, column in NODE_COLUMNS.items():
        qualifier = f" ({definitions[key]})" if key in definitions else ""
        columns[key] = column._replace(description=f"{column.description}{qualifier}.")
    return columns


DEGREE_COLUMNS = {
    "degree": NodeColumnSpec(
        "degree", "measure", "The number of its edges, parallel ones included"
    ),
    "in_degree": NodeColumnSpec("in-degree", "measure", "The number of edges that lead to it"),
    "out_degree": NodeColumnSpec("out-degree", "measure", "The number of edges that leave it"),
    "strength": NodeColumnSpec("strength", "measure", "The total weight of its edges"),
    "in_strength": NodeColumnSpec(
        "in-strength", "measure", "The weight of the edges that lead to it"
    ),
    "out_strength": NodeColumnSpec(
        "out-strength", "measure", "The weight of the edges that leave it"
    ),
}
NEGATIVE_COLUMNS = {
    key.replace("degree", "negative_degree").replace(
        "strength", "negative_strength"
    ): NodeColumnSpec(
        f"negative {column.header}",
        "measure",
        f"{column.description}, counting only negative edges, by magnitude",
    )
    for key, column in DEGREE_COLUMNS.items()
}
PATH_COLUMNS = {
    "betweenness": NodeColumnSpec("betweenness", "measure", BETWEENNESS_DEFINITION),
    "closeness": NodeColumnSpec(
        "closeness", "measure", "The mean of 1 / distance from the other nodes to it"
    ),
    "betweenness_weighted": NodeColumnSpec(
        "weighted betweenness",
        "measure",
        f"{BETWEENNESS_DEFINITION}, where a heavier edge is a shorter one",
    ),
}
SAMPLED_COLUMNS = {
    key + SAMPLED_SUFFIX: NodeColumnSpec(
        f"sampled {column.header}",
        "measure",
        f"{column.description}, estimated from a sample of the paths",
    )
    for key, column in PATH_COLUMNS.items()
}
NODE_COLUMNS = {
    "side": NodeColumnSpec("side", "group", "Its side of the two-mode graph"),
    **DEGREE_COLUMNS,
    **NEGATIVE_COLUMNS,
    **PATH_COLUMNS,
    **SAMPLED_COLUMNS,
    "neighbor_count": NodeColumnSpec(
        "neighbours", "measure", "The number of other nodes that it is linked to, in any direction"
    ),
    "rater_count": NodeColumnSpec("raters", "measure", "The number of other nodes that rate it"),
    "mean_rating": NodeColumnSpec(
        "mean rating",
        "measure",
        "The mean rating that it receives, shrunk towards that of all nodes if it has few raters",
    ),
    "pagerank": NodeColumnSpec(
        "PageRank", "measure", "The fraction of time that a random walk spends at the node"
    ),
    "core": NodeColumnSpec(
        "core", "measure", "The largest k such that it is in a part where all have k neighbours"
    ),
    "clustering": NodeColumnSpec(
        "clustering", "measure", "How often two of its neighbours are linked"
    ),
    "component": NodeColumnSpec(
        "component", "group", "A connected part of the graph, ignoring direction"
    ),
    "community": NodeColumnSpec(
        "community", "group", "Its group in the partition of highest modularity"
    ),
    "community_stability": NodeColumnSpec(
        "community stability",
        "measure",
        "The fraction of refits in which it keeps its community, each without a random "
        f"1 in {FOLD_COUNT} of the linked pairs",
    ),
}
