"""Random graph families: null families without groups, and families with planted groups."""

from collections.abc import Callable
from dataclasses import replace

import networkx as nx
import numpy as np

from graphmill import Graph
from graphmill.data.names import Names

# Takes a generator and the node count.
GraphFamily = Callable[[np.random.Generator, int], Graph]

MEAN_DEGREE = 6
PLANTED_GROUP_COUNT = 4


def build_graph(edges: np.ndarray, node_count: int, directed: bool = False) -> Graph:
    sources, targets = np.asarray(edges, np.int32).T.copy()
    return Graph(Names.from_count(node_count), sources, targets, directed)


def add_weights(graph: Graph, weights: np.ndarray) -> Graph:
    return replace(graph, attributes={"weight": weights.astype(float)}, weight="weight")


def sample_edges(rng: np.random.Generator, odds: np.ndarray, mean_degree: float) -> Graph:
    """Connect each pair independently, with odds in proportion to the symmetric matrix `odds`."""
    odds = odds * mean_degree * len(odds) / odds.sum()
    is_edge = rng.random(odds.shape) < odds / (1 + odds)
    return build_graph(rng.permutation(np.argwhere(np.triu(is_edge, 1))), len(odds))


def sample_uniform(rng: np.random.Generator, node_count: int, degree: int = MEAN_DEGREE) -> Graph:
    return sample_edges(rng, np.ones((node_count, node_count)), degree)


def sample_heavy_tailed(
    rng: np.random.Generator, node_count: int, degree: int = MEAN_DEGREE
) -> Graph:
    """The β-model, in which all graphs with the same degrees are equally likely."""
    propensities = rng.pareto(1.8, node_count) + 1
    return sample_edges(rng, np.outer(propensities, propensities), degree)


def sample_tree(rng: np.random.Generator, node_count: int) -> Graph:
    tree = nx.from_prufer_sequence(rng.integers(node_count, size=node_count - 2).tolist())
    return build_graph(np.array(tree.edges), node_count)


def sample_bipartite(rng: np.random.Generator, node_count: int) -> Graph:
    sides = (np.arange(node_count) >= node_count // 3).astype(np.int8)
    propensities = rng.lognormal(0, 0.5, node_count)
    odds = np.outer(propensities, propensities) * np.not_equal.outer(sides, sides)
    return replace(sample_edges(rng, odds, MEAN_DEGREE), sides=sides)


def sample_complete(rng: np.random.Generator, node_count: int) -> Graph:
    """A complete graph with as many edges as a sparse graph of `node_count` nodes."""
    size = round((MEAN_DEGREE * node_count) ** 0.5)
    return build_graph(rng.permutation(np.transpose(np.triu_indices(size, 1))), size)


def add_log_normal_weights(rng: np.random.Generator, graph: Graph) -> Graph:
    return add_weights(graph, rng.lognormal(0, 2, len(graph.sources)))


def add_product_weights(rng: np.random.Generator, graph: Graph, noise_std: float = 0.3) -> Graph:
    """Multiply each weight by size(source) × size(target) × noise."""
    sizes, noise = (
        rng.lognormal(0, 1, len(graph.names)),
        rng.lognormal(0, noise_std, len(graph.sources)),
    )
    return add_weights(graph, graph.weights * sizes[graph.sources] * sizes[graph.targets] * noise)


def add_product_counts(rng: np.random.Generator, graph: Graph) -> Graph:
    return add_weights(graph, 1 + rng.poisson(3 * add_product_weights(rng, graph, 0).weights))


def add_bursts(rng: np.random.Generator, graph: Graph) -> Graph:
    repeats = np.minimum(rng.zipf(2, len(graph.sources)), 100)
    edges = np.column_stack([graph.sources, graph.targets]).repeat(repeats, axis=0)
    return build_graph(edges, len(graph.names))


def add_directions(rng: np.random.Generator, graph: Graph, mutual_fraction: float) -> Graph:
    """Orient each edge at random, and add the reverse edge of `mutual_fraction` of them."""
    edges = rng.permuted(np.column_stack([graph.sources, graph.targets]), axis=1)
    reverse_edges = edges[rng.random(len(edges)) < mutual_fraction, ::-1]
    return build_graph(np.vstack([edges, reverse_edges]), len(graph.names), directed=True)


def get_planted_groups(node_count: int) -> np.ndarray:
    return np.arange(node_count) % PLANTED_GROUP_COUNT


def sample_planted(rng: np.random.Generator, node_count: int, odds_ratio: float = 20) -> Graph:
    groups = get_planted_groups(node_count)
    return sample_edges(rng, np.where(np.equal.outer(groups, groups), odds_ratio, 1), 8)


def sample_small_groups(rng: np.random.Generator, node_count: int) -> Graph:
    """Groups of ten nodes, in which about three in five pairs are adjacent."""
    groups = np.arange(node_count) // 10
    return sample_edges(rng, np.where(np.equal.outer(groups, groups), 100, 1), 16)


def sample_planted_weights(rng: np.random.Generator, node_count: int) -> Graph:
    """A complete graph whose groups show only in its weights, which also follow node sizes."""
    graph = sample_complete(rng, node_count)
    groups = get_planted_groups(len(graph.names))
    is_inside = groups[graph.sources] == groups[graph.targets]
    return add_product_weights(rng, add_weights(graph, np.where(is_inside, 5, 1)))


NULL_GRAPHS: dict[str, GraphFamily] = {
    "Erdős–Rényi": sample_uniform,
    "sparse Erdős–Rényi": lambda rng, size: sample_uniform(rng, size, degree=2),
    "dense, heavy-tailed degrees": lambda rng, size: sample_heavy_tailed(rng, size // 2, size // 5),
    "heavy-tailed degrees": sample_heavy_tailed,
    "tree": sample_tree,
    "bipartite": sample_bipartite,
    "bursts": lambda rng, size: add_bursts(rng, sample_uniform(rng, size)),
    "directed": lambda rng, size: add_directions(rng, sample_heavy_tailed(rng, size), 0),
    "half of the pairs mutual": lambda rng, size: add_directions(
        rng, sample_uniform(rng, size), 0.5
    ),
    "all pairs mutual": lambda rng, size: add_directions(rng, sample_uniform(rng, size), 1),
    "heavy-tailed weights": lambda rng, size: add_log_normal_weights(
        rng, sample_uniform(rng, size)
    ),
    "product weights": lambda rng, size: add_product_weights(rng, sample_heavy_tailed(rng, size)),
    "product counts": lambda rng, size: add_product_counts(rng, sample_uniform(rng, size)),
    "complete, product weights": lambda rng, size: add_product_weights(
        rng, sample_complete(rng, size)
    ),
}
PLANTED_GRAPHS: dict[str, GraphFamily] = {
    "planted groups": sample_planted,
    "small dense groups": sample_small_groups,
    "planted groups, product weights": lambda rng, size: add_product_weights(
        rng, sample_planted(rng, size)
    ),
    "groups in the weights only": sample_planted_weights,
}
