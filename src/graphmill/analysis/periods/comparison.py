"""`compare_periods`: the communities and centralities of each period, and their changes."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from graphmill.analysis.communities.parameters import DEFAULT_RESOLUTION
from graphmill.analysis.communities.search import find_communities
from graphmill.analysis.degrees.description import DescriptionParameters
from graphmill.analysis.periods.changes import (
    CHANGE_TYPES,
    NO_NODE,
    adjust_transition_tests,
    run_transition_tests,
)
from graphmill.analysis.periods.selection import PeriodSelection, select_periods
from graphmill.analysis.periods.snapshots import Snapshot, fit_snapshot
from graphmill.analysis.periods.tracking import NO_COMMUNITY, align_numbers, track_communities
from graphmill.analysis.periods.transition import Transition
from graphmill.core.parameters import Seed
from graphmill.core.text import format_count, format_list
from graphmill.core.threads import WorkerPool
from graphmill.data.graph import Graph
from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL
from graphmill.io.adjacency import as_graph
from graphmill.io.concatenation import concatenate_periods
from graphmill.kernels.random import resolve_seed

MEMBER_COLUMNS = ["member1", "member2", "member3"]


@dataclass(repr=False)
class PeriodComparison:
    """The result of `compare_periods`, whose docstring defines each attribute."""

    periods: pd.DataFrame
    nodes: pd.DataFrame
    communities: pd.DataFrame
    changes: pd.DataFrame
    p_value: float

    def __repr__(self) -> str:
        counts = [
            f"{count:,} {change}" for change, count in self.changes.groupby("change").size().items()
        ]
        return (
            f"{self.periods.to_string(index=False, max_rows=20)}\n\n"
            f"Significant changes: {', '.join(counts) or 'none'}\n"
            "Tables: .periods, .nodes, .communities, .changes"
        )


def compare_periods(
    graph: object,
    random_state: Seed = 0,
    *,
    resolution: float = DEFAULT_RESOLUTION,
    n_jobs: int | None = -1,
) -> PeriodComparison:
    """Find the communities and the PageRank in each period, and test what changed.

    Parameters
    ----------
    graph : Graph, or dict or list of graphs
        A graph that was read with `period`. Or a graph for each period, by its name and in order:
        their nodes are matched by name. A period with too few edges is left out, with a warning.
    random_state : int, RandomState, Generator or None, default=0
        Seed of the communities and of the cross-validation folds.
    resolution : float, default=1.0
        Resolution of the communities: a higher value gives more and smaller ones.
    n_jobs : int or None, default=-1
        The number of threads; -1 is all cores. The result does not depend on it.

    Returns
    -------
    PeriodComparison
        periods : DataFrame
            A row for each period: `period`, `compared`, `edge_count`, `node_count` and
            `community_count`.
        nodes : DataFrame
            A row for each node in each period in which it has an edge: `name`, `period`,
            `community` and `pagerank`. A community keeps its number across periods.
        communities : DataFrame
            A row for each community in each period: `period`, `community`, `size`, the sum of its
            `pagerank`, and its three members of highest PageRank.
        changes : DataFrame
            A row for each significant change between `previous_period` and `period`. `change` is
            "merge", "split", "birth" or "end" for a community, and "moved", "rose" or "fell" for
            the node `name`. The other columns are `from_community`, `to_community`, `node_count`,
            `pagerank_before`, `pagerank_after` and `p_value`, which is adjusted for all tests.
        p_value : float
            The p-value of the hypothesis that nothing changed.

    References
    ----------
    Greene, Doyle and Cunningham (2010). Tracking the evolution of communities in dynamic social
    networks. ASONAM.

    Tarone (1990). A modified Bonferroni method for discrete data. Biometrics 46.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import compare_periods
    >>> before, after = np.arange(40) < 20, np.arange(40) < 19
    >>> cliques = [np.equal.outer(side, side) - np.eye(40) for side in (before, after)]
    >>> compare_periods(cliques).changes[["period", "change", "name"]].to_numpy().tolist()
    [['2', 'moved', '19']]
    """
    parameters = DescriptionParameters(
        resolution=resolution, random_state=random_state, n_jobs=n_jobs
    ).get_validated_params()
    if isinstance(graph, list | tuple):
        graph = {str(index + 1): member for index, member in enumerate(graph)}
    if isinstance(graph, Mapping):
        graph = concatenate_periods({str(name): as_graph(member) for name, member in graph.items()})
    comparison = analyze_periods(
        as_graph(graph),
        parameters.resolution,
        resolve_seed(parameters.random_state),
        parameters.n_jobs,
    )
    if not comparison.periods.compared.all():
        warnings.warn(format_skipped_periods(comparison.periods), stacklevel=2)
    return comparison


def analyze_periods(
    graph: Graph, resolution: float = DEFAULT_RESOLUTION, seed: int = 0, n_jobs: int | None = 1
) -> PeriodComparison:
    """Return the result of `compare_periods`, without its warning."""
    selection = select_periods(graph)
    assert graph.periods is not None
    edges = np.split(np.argsort(graph.periods, kind="stable"), np.cumsum(selection.edge_counts))
    whole_membership = find_communities(graph, seed, resolution, n_jobs).membership
    with WorkerPool(n_jobs) as pool:
        snapshots = pool.run(
            lambda period: fit_snapshot(graph, edges[period], resolution, seed), selection.indices
        )
        for snapshot, numbers in zip(snapshots, track_communities(snapshots), strict=True):
            snapshot.renumber(numbers)
        tests = pool.run(
            lambda pair: run_transition_tests(Transition.from_snapshots(graph, *pair, seed)),
            pairwise(snapshots),
        )
    numbers = align_numbers(snapshots, whole_membership)
    for snapshot in snapshots:
        snapshot.renumber(numbers)
    names = np.array(graph.period_names, object)[selection.indices]
    candidates = adjust_transition_tests(tests)
    nodes = _tabulate_nodes(graph, snapshots, names)
    return PeriodComparison(
        periods=_tabulate_periods(graph, selection, snapshots),
        nodes=nodes,
        communities=_tabulate_communities(nodes),
        changes=_tabulate_changes(graph, candidates, names, numbers),
        p_value=float(np.min(candidates.p_value.to_numpy(), initial=1)),
    )


def format_skipped_periods(periods: pd.DataFrame) -> str:
    """Return the sentence that names the periods that were not compared."""
    skipped = periods[~periods.compared.astype(bool)]
    entries = [
        f"{row.period} ({format_count(row.edge_count, 'edge')})" for row in skipped.itertuples()
    ]
    count = format_count(len(skipped), "period")
    return f"Left out {count} with too few edges: {format_list(entries)}."


def _tabulate_periods(
    graph: Graph, selection: PeriodSelection, snapshots: list[Snapshot]
) -> pd.DataFrame:
    periods = pd.DataFrame(
        {
            "period": graph.period_names,
            "compared": selection.edge_counts >= selection.min_edge_count,
            "edge_count": selection.edge_counts,
        }
    )
    fits = pd.DataFrame(
        [(len(s.nodes), len(np.unique(s.membership))) for s in snapshots],
        selection.indices,
        ["node_count", "community_count"],
    )
    return periods.join(fits.astype("Int64"))


def _tabulate_nodes(graph: Graph, snapshots: list[Snapshot], names: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "name": graph.names[np.concatenate([snapshot.nodes for snapshot in snapshots])],
            "period": names.repeat([len(snapshot.nodes) for snapshot in snapshots]),
            "community": np.concatenate([snapshot.membership for snapshot in snapshots]),
            "pagerank": np.concatenate([snapshot.pagerank for snapshot in snapshots]),
        }
    )


def _tabulate_communities(nodes: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each community of each period, in the order of the periods and numbers."""
    order = np.lexsort((-nodes.pagerank, nodes.community, pd.factorize(nodes.period)[0]))
    groups = nodes.take(order).groupby(["period", "community"], sort=False)
    table = groups.pagerank.agg(size="size", pagerank="sum").reset_index()
    sizes = table["size"].to_numpy()
    for rank, column_name in enumerate(MEMBER_COLUMNS):
        rows = order[np.cumsum(sizes) - sizes + np.minimum(rank, sizes - 1)]
        table[column_name] = np.where(sizes > rank, nodes.name.take(rows), "")
    return table


def _tabulate_changes(
    graph: Graph, candidates: pd.DataFrame, names: np.ndarray, numbers: np.ndarray
) -> pd.DataFrame:
    """Return the significant `candidates`, by period, type of change and p-value.

    A node that appears with a new community, or disappears with an ended one, is not listed again.
    """
    rows = candidates[candidates.p_value < SIGNIFICANCE_LEVEL]
    keys = ["transition", "from_community", "to_community"]
    births_and_ends = pd.MultiIndex.from_frame(rows.loc[rows.change.isin(["birth", "end"]), keys])
    rows = rows[
        (rows.node == NO_NODE) | ~pd.MultiIndex.from_frame(rows[keys]).isin(births_and_ends)
    ]
    rows = rows.assign(rank=rows.change.map(CHANGE_TYPES.index))
    rows = rows.sort_values(["transition", "rank", "p_value"], ignore_index=True)
    table = pd.DataFrame(
        {
            "period": pd.array(names[rows.transition + 1], "str"),
            "previous_period": pd.array(names[rows.transition], "str"),
            "change": rows.change,
            "name": pd.array(np.where(rows.node == NO_NODE, None, graph.names[rows.node]), "str"),
        }
    )
    for key in ("from_community", "to_community"):
        table[key] = pd.Series(numbers[rows[key]], dtype="Int64").mask(rows[key] == NO_COMMUNITY)
    return table.join(rows[["node_count", "pagerank_before", "pagerank_after", "p_value"]])
