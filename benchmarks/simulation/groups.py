"""Simulations of signed communities, and of the stability of each node's community."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from graphmill import Graph, read_graph
from graphmill.analysis.communities.leiden import Leiden
from graphmill.analysis.communities.search import find_communities
from graphmill.analysis.communities.stability import STABLE_THRESHOLD, compute_stability
from graphmill.evaluation.agreement import compute_agreement
from simulation import graphs

MIN_RAND_INDEX = 0.95


class PlantedGraph(NamedTuple):
    graph: Graph
    groups: np.ndarray


type PlantedFamily = Callable[[np.random.Generator], PlantedGraph]


def add_random_signs(rng: np.random.Generator, graph: Graph, negative_fraction: float) -> Graph:
    signs = np.where(rng.random(len(graph.sources)) < negative_fraction, -1, 1)
    return graphs.add_weights(graph, signs * graph.weights)


def add_reputation_signs(rng: np.random.Generator, graph: Graph) -> Graph:
    """Give each node a reputation. The log-odds of a positive edge are the sum of the two."""
    reputations = rng.normal(0.5, 2, len(graph.names))
    probabilities = expit(reputations[graph.sources] + reputations[graph.targets])
    return graphs.add_weights(
        graph, np.where(rng.random(len(probabilities)) < probabilities, 1, -1)
    )


def sample_factions(
    rng: np.random.Generator, group_count: int, degree: int, flip_fraction: float
) -> PlantedGraph:
    """Groups that show only in the signs, of which `flip_fraction` are wrong."""
    graph, groups = graphs.sample_uniform(rng, 200, degree), np.arange(200) % group_count
    is_inside = groups[graph.sources] == groups[graph.targets]
    graph = graphs.add_weights(graph, np.where(is_inside, 1, -1))
    return PlantedGraph(add_random_signs(rng, graph, flip_fraction), groups)


def sample_correlations(
    rng: np.random.Generator,
    sizes: tuple[int, ...],
    loading: float,
    observation_count: int,
    common_loading: float = 0,
    min_weight: float | None = None,
) -> PlantedGraph:
    """The sample correlations of variables: a group's factor, a common factor and unit noise."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    factors = rng.normal(size=(len(sizes) + 1, observation_count))
    data = rng.normal(size=(len(groups), observation_count))
    data += loading * factors[groups] + common_loading * factors[-1]
    matrix = np.corrcoef(data)
    return PlantedGraph(read_graph((matrix + matrix.T) / 2, min_weight=min_weight), groups)


def sample_planted_partition(
    rng: np.random.Generator,
    node_count: int,
    group_count: int,
    degree: int,
    mixing: float,
    is_heavy_tailed: bool,
) -> PlantedGraph:
    """A degree-corrected block model in which the fraction `mixing` of the edges joins groups."""
    groups = np.arange(node_count) % group_count
    propensities = rng.pareto(1.8, node_count) + 1 if is_heavy_tailed else np.ones(node_count)
    affinities = np.where(np.equal.outer(groups, groups), 1 - mixing, mixing / (group_count - 1))
    odds = np.outer(propensities, propensities) * affinities
    return PlantedGraph(graphs.sample_edges(rng, odds, degree), groups)


def compute_rand_index(planted: PlantedGraph) -> float:
    return compute_agreement(planted.groups, find_communities(planted.graph, 0).membership)[1]


def are_groups_recovered(planted: PlantedGraph) -> bool:
    return compute_rand_index(planted) > MIN_RAND_INDEX


def check_stable_nodes(planted: PlantedGraph) -> np.ndarray:
    """Return, for each stable node, whether its community is the match of its planted group.

    The matching is one to one, so all but one part of a split group count as wrong.
    """
    leiden = Leiden(planted.graph, planted.graph.weights)
    membership = leiden.find_best_partition(0).membership
    overlaps = np.zeros((membership.max() + 1, planted.groups.max() + 1))
    np.add.at(overlaps, (membership, planted.groups), 1)
    communities, groups = linear_sum_assignment(overlaps, maximize=True)
    matches = np.full(len(overlaps), -1)
    matches[communities] = groups
    is_stable = compute_stability(leiden, membership, 0) > STABLE_THRESHOLD
    return (matches[membership] == planted.groups)[is_stable]


def is_stable_node_misplaced(planted: PlantedGraph) -> bool:
    """Return whether a node drawn from the stable ones, if there are any, is in a wrong group."""
    is_correct = check_stable_nodes(planted)
    rng = np.random.default_rng(len(planted.graph.sources))
    return len(is_correct) > 0 and not rng.choice(is_correct)


def sample_null_correlations(rng: np.random.Generator, **arguments: float) -> Graph:
    return sample_correlations(rng, (50,), 0, **arguments).graph


SIGNED_NULL_GRAPHS: dict[str, Callable[[np.random.Generator], Graph]] = {
    "random signs": lambda rng: add_random_signs(rng, graphs.sample_uniform(rng, 200), 0.5),
    "a tenth negative, heavy-tailed degrees": lambda rng: add_random_signs(
        rng, graphs.sample_heavy_tailed(rng, 200), 0.1
    ),
    "only negative edges": lambda rng: add_random_signs(rng, graphs.sample_uniform(rng, 200), 1),
    "random signs, product weights": lambda rng: add_random_signs(
        rng, graphs.add_product_weights(rng, graphs.sample_complete(rng, 200)), 0.4
    ),
    "signs by reputation": lambda rng: add_reputation_signs(
        rng, graphs.sample_heavy_tailed(rng, 200, 20)
    ),
    "correlations of noise, 20 observations": partial(
        sample_null_correlations, observation_count=20
    ),
    "correlations of noise, 200 observations": partial(
        sample_null_correlations, observation_count=200
    ),
    "correlations of noise, cut": partial(
        sample_null_correlations, observation_count=50, min_weight=0.2
    ),
    "correlations of one factor": partial(
        sample_null_correlations, observation_count=50, common_loading=0.7
    ),
    "correlations of one factor, cut": partial(
        sample_null_correlations, observation_count=50, common_loading=0.7, min_weight=0.3
    ),
}
SIGNED_PLANTED_GRAPHS: dict[str, PlantedFamily] = {
    "two factions": partial(sample_factions, group_count=2, degree=16, flip_fraction=0.1),
    "five factions": partial(sample_factions, group_count=5, degree=50, flip_fraction=0.05),
    "correlations of four factors": partial(
        sample_correlations, sizes=(15, 15, 15, 15), loading=0.8, observation_count=100
    ),
    "correlations of four unequal factors": partial(
        sample_correlations, sizes=(25, 15, 10, 10), loading=0.8, observation_count=100
    ),
    "correlations of ten factors": partial(
        sample_correlations, sizes=(8,) * 10, loading=0.8, observation_count=100
    ),
    "correlations of four factors and a common one": partial(
        sample_correlations,
        sizes=(15, 15, 15, 15),
        loading=0.8,
        observation_count=100,
        common_loading=0.6,
    ),
    "correlations of four unequal factors, cut": partial(
        sample_correlations,
        sizes=(25, 15, 10, 10),
        loading=0.8,
        observation_count=100,
        min_weight=0.2,
    ),
}
# By node count, group count and mean degree: the mixing fractions. The last is below the threshold
# of detectability, 1 - mixing · groups / (groups - 1) = 1 / √degree, and the one before is near it.
MIXING_FRACTIONS = {
    (200, 2, 16): (0.1, 0.2, 0.33, 0.42),
    (300, 4, 16): (0.3, 0.4, 0.5, 0.65),
    (400, 4, 5): (0.05, 0.15, 0.35, 0.5),
    (60, 3, 10): (0.1, 0.25, 0.4, 0.55),
    (600, 20, 16): (0.2, 0.4, 0.6, 0.8),
}
STABILITY_GRAPHS: dict[str, PlantedFamily] = {
    f"{node_count} nodes, {group_count} groups, degree {degree}, mixing {mixing}{suffix}": partial(
        sample_planted_partition,
        node_count=node_count,
        group_count=group_count,
        degree=degree,
        mixing=mixing,
        is_heavy_tailed=bool(suffix),
    )
    for suffix in ("", ", heavy-tailed degrees")
    for (node_count, group_count, degree), fractions in MIXING_FRACTIONS.items()
    for mixing in fractions
}
