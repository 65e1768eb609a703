"""Random graphs with periods: null families in which nothing changes, and planted changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from graphmill import Graph
from graphmill.io.concatenation import concatenate_periods
from simulation import graphs

PeriodFamily = Callable[[np.random.Generator], Graph]

NODE_COUNT, GROUP_SIZE = 160, 40
EQUAL_SIZES, UNEQUAL_SIZES = (1, 1, 1), (1, 6, 2)
GROUPS = np.arange(NODE_COUNT) // GROUP_SIZE
MOVED_NODES = [0, 1, 2]
ABSENT = -1


def cut_at_random(rng: np.random.Generator, graph: Graph, sizes: tuple[int, ...]) -> Graph:
    """Put each edge into a random period, with probabilities in proportion to `sizes`."""
    periods = rng.choice(len(sizes), len(graph.sources), p=np.divide(sizes, sum(sizes)))
    return replace(graph, periods=periods, period_names=list(map(str, range(1, len(sizes) + 1))))


def repeat_edges(rng: np.random.Generator, graph: Graph) -> Graph:
    """Repeat each edge, in its period if it has one, up to 100 times."""
    repeats = np.minimum(rng.zipf(1.7, len(graph.sources)), 100)
    return graph.select_edges(np.arange(len(repeats)).repeat(repeats))


def sample_groups(rng: np.random.Generator, groups: np.ndarray, degree: int = 14) -> Graph:
    """Return a planted partition graph. A node in the group `ABSENT` has no edges."""
    is_present = groups != ABSENT
    odds = np.where(np.equal.outer(groups, groups), 60, 1) * np.outer(is_present, is_present)
    odds = odds / np.sqrt(np.outer(*[odds.sum(axis=1).clip(1)] * 2))  # equal expected degrees
    return graphs.sample_edges(rng, odds, degree * is_present.mean())


def sample_sequence(rng: np.random.Generator, *partitions: np.ndarray) -> Graph:
    """Return a period for each of `partitions`, drawn independently."""
    return join_periods([sample_groups(rng, groups) for groups in partitions])


def join_periods(members: list[Graph]) -> Graph:
    return concatenate_periods({str(index + 1): graph for index, graph in enumerate(members)})


def sample_cut(
    rng: np.random.Generator, family: graphs.GraphFamily, sizes: tuple[int, ...] = EQUAL_SIZES
) -> Graph:
    return cut_at_random(rng, family(rng, NODE_COUNT), sizes)


def sample_log(rng: np.random.Generator, node_count: int) -> Graph:
    """A directed log with weak groups and hubs, in which pairs repeat and many are mutual."""
    propensities = rng.pareto(1.8, node_count) + 1
    odds = np.outer(propensities, propensities) * np.where(np.equal.outer(GROUPS, GROUPS), 4, 1)
    return repeat_edges(rng, graphs.add_directions(rng, graphs.sample_edges(rng, odds, 16), 0.6))


def sample_bursts(rng: np.random.Generator) -> Graph:
    """All edges of a pair, in both directions, fall into one period."""
    graph = sample_cut(rng, partial(graphs.sample_heavy_tailed, degree=20), UNEQUAL_SIZES)
    graph = repeat_edges(rng, graph)
    sources, targets = rng.permuted([graph.sources, graph.targets], axis=0)
    return replace(graph, sources=sources, targets=targets, directed=True)


def sample_changing_unit(rng: np.random.Generator) -> Graph:
    """A log whose weights grow a hundredfold from each period to the next."""
    graph = sample_cut(rng, sample_log)
    return graphs.add_weights(graph, 100.0**graph.periods)


def sample_signed(rng: np.random.Generator, node_count: int) -> Graph:
    graph = graphs.sample_uniform(rng, node_count, 30)
    is_inside = GROUPS[graph.sources] == GROUPS[graph.targets]
    return graphs.add_weights(graph, np.where(is_inside, 1, -1) + rng.normal(size=len(is_inside)))


def sample_correlations(rng: np.random.Generator) -> Graph:
    """The correlation matrices of three samples of 40 from one model of four factors."""
    groups, members = GROUPS[::2], []
    pairs = np.transpose(np.triu_indices(len(groups), 1))
    for _ in EQUAL_SIZES:
        values = rng.normal(size=(4, 40))[groups] + rng.normal(size=(len(groups), 40))
        graph = graphs.build_graph(pairs, len(groups))
        members.append(graphs.add_weights(graph, np.corrcoef(values)[tuple(pairs.T)]))
    return join_periods(members)


def sample_cut_correlations(rng: np.random.Generator) -> Graph:
    """Correlation matrices without their weak correlations."""
    graph = sample_correlations(rng)
    graph = replace(graph, attributes={"correlation": graph.weights}, weight="correlation")
    return graph.select_edges(np.abs(graph.weights) >= 0.25)


def sample_turnover(rng: np.random.Generator) -> Graph:
    """No groups. Nodes come and go, and draw a new activity in each period."""
    activities = rng.lognormal(0, 0.8, (3, NODE_COUNT)) * (rng.random((3, NODE_COUNT)) < 0.7)
    return join_periods([graphs.sample_edges(rng, np.outer(row, row), 7) for row in activities])


def sample_rise(rng: np.random.Generator) -> Graph:
    """Node 0 gets eight times the odds of the others in the last period."""
    propensities = np.where(np.arange(NODE_COUNT) == 0, 8, 1)
    hub_graph = graphs.sample_edges(rng, np.outer(propensities, propensities), 10)
    return join_periods(
        [*(graphs.sample_uniform(rng, NODE_COUNT, 10) for _ in range(2)), hub_graph]
    )


MERGED_GROUPS = np.where(GROUPS == 1, 0, GROUPS)
MOVED_GROUPS = np.where(np.isin(np.arange(NODE_COUNT), MOVED_NODES), 1, GROUPS)
FEWER_GROUPS = np.where(GROUPS == 3, ABSENT, GROUPS)

NULL_PERIODS: dict[str, PeriodFamily] = {
    "sparse Erdős–Rényi": partial(sample_cut, family=partial(graphs.sample_uniform, degree=9)),
    "dense Erdős–Rényi": partial(sample_cut, family=partial(graphs.sample_uniform, degree=45)),
    "heavy-tailed degrees, unequal periods": partial(
        sample_cut, family=partial(graphs.sample_heavy_tailed, degree=20), sizes=UNEQUAL_SIZES
    ),
    "groups, ten sparse periods": partial(
        sample_cut, family=lambda rng, _: sample_groups(rng, GROUPS, 40), sizes=(1,) * 10
    ),
    "groups, independent samples": lambda rng: sample_sequence(rng, GROUPS, GROUPS, GROUPS),
    "bipartite": partial(sample_cut, family=graphs.sample_bipartite, sizes=(1, 1)),
    "log with repeats, unequal periods": partial(
        sample_cut, family=sample_log, sizes=UNEQUAL_SIZES
    ),
    "bursts within a period": sample_bursts,
    "changing unit of weight": sample_changing_unit,
    "heavy-tailed weights": partial(
        sample_cut,
        family=lambda rng, size: graphs.add_log_normal_weights(rng, sample_log(rng, size)),
    ),
    "signed": partial(sample_cut, family=sample_signed),
    "correlation matrices": sample_correlations,
    "correlation matrices, cut at 0.25": sample_cut_correlations,
}
# The change is from the second period to the third. The keys are the types of change.
PLANTED_PERIODS: dict[str, PeriodFamily] = {
    "merge": lambda rng: sample_sequence(rng, GROUPS, GROUPS, MERGED_GROUPS),
    "split": lambda rng: sample_sequence(rng, MERGED_GROUPS, MERGED_GROUPS, GROUPS),
    "birth": lambda rng: sample_sequence(rng, FEWER_GROUPS, FEWER_GROUPS, GROUPS),
    "end": lambda rng: sample_sequence(rng, GROUPS, GROUPS, FEWER_GROUPS),
    "moved": lambda rng: sample_sequence(rng, GROUPS, GROUPS, MOVED_GROUPS),
    "rose": sample_rise,
}
