"""`describe`: a graph's structure as data frames."""

from dataclasses import dataclass

import pandas as pd

from graphmill.analysis.communities.parameters import (
    DEFAULT_RESOLUTION,
    MAX_RESOLUTION,
    RESOLUTION_DESCRIPTION,
)
from graphmill.analysis.degrees.structure import analyze_structure
from graphmill.core.parameters import (
    Parameters,
    Seed,
    declare_n_jobs,
    declare_parameter,
    declare_random_state,
)
from graphmill.core.threads import resolve_n_jobs
from graphmill.io.adjacency import as_graph
from graphmill.kernels.random import resolve_seed


@dataclass(eq=False, kw_only=True)
class DescriptionParameters(Parameters):
    resolution: float = declare_parameter(
        DEFAULT_RESOLUTION, RESOLUTION_DESCRIPTION, gt=0, le=MAX_RESOLUTION
    )
    random_state: Seed = declare_random_state()
    n_jobs: int | None = declare_n_jobs()


@dataclass(repr=False)
class Description:
    """The result of `describe`, whose docstring defines each attribute."""

    summary: dict[str, float]
    degrees: pd.DataFrame
    binned: pd.DataFrame
    tails: pd.DataFrame
    nodes: pd.DataFrame
    communities: pd.DataFrame
    resolutions: pd.DataFrame
    mixing: pd.DataFrame

    def __repr__(self) -> str:
        lines = [
            f"{name}: {value:.4g}" if isinstance(value, float) else f"{name}: {value:,}"
            for name, value in self.summary.items()
        ]
        top_nodes = self.nodes.nlargest(5, "pagerank").to_string(index=False)
        tables = "Tables: .nodes, .communities, .resolutions, .mixing, .degrees, .binned, .tails"
        return "\n".join([*lines, "", top_nodes, "", tables])


def describe(
    graph: object,
    random_state: Seed = 0,
    *,
    resolution: float = DEFAULT_RESOLUTION,
    n_jobs: int | None = -1,
) -> Description:
    """Compute a graph's summary statistics, centralities, communities and degree distributions.

    Parameters
    ----------
    graph : Graph, NetworkX or igraph graph, data frame, or matrix of shape (nodes, nodes)
        The graph. Its labels and node attributes are tested for enrichment in each community.
        With negative weights, the communities maximize signed modularity, and the degrees and
        centralities are those of the positive edges. The communities of a correlation matrix are
        then split into its factors.
    random_state : int, RandomState, Generator or None, default=0
        Seed of the communities, of the sampled paths and of the p-values.
    resolution : float, default=1.0
        Resolution of the communities: a higher value gives more and smaller ones.
    n_jobs : int or None, default=-1
        Threads, where -1 is all cores. It never changes a result.

    Returns
    -------
    Description
        summary : dict
            Counts, components, triangles, clustering, assortativity, the modularity of the
            communities, their stability, and `communities_p_value`, which tests them on held-out
            edges.
        nodes : DataFrame
            A row for each node: `name`, `degree`, `strength`, `neighbor_count`, `pagerank`, `core`,
            `clustering`, `betweenness`, `closeness`, `betweenness_weighted`, `component`,
            `community` and `community_stability`. In a large graph, the names of the betweenness
            and closeness columns end with `_sampled`. A signed graph has `negative_degree` and
            `negative_strength` too, and if its weights are ratings, `rater_count` and
            `mean_rating`.
        communities : DataFrame
            A row for each community: its size, the fraction of its edges that are internal, its
            top members, the adjacent communities, and the values that are enriched in it.
        resolutions : DataFrame
            The number of communities at each of several resolutions.
        mixing : DataFrame
            With labels, the `observed` and `expected` number of links between each two classes.
        degrees, binned : DataFrame
            The distribution of each type of degree: exact, and in logarithmic bins.
        tails : DataFrame
            The fit of a power law to each type of degree, with a verdict.

    References
    ----------
    Traag, Waltman and van Eck (2019). From Louvain to Leiden: guaranteeing well-connected
    communities. Scientific Reports 9.

    Gómez, Jensen and Arenas (2009). Analysis of community structure in networks of correlated
    data. Physical Review E 80.

    Clauset, Shalizi and Newman (2009). Power-law distributions in empirical data. SIAM Review 51.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import describe
    >>> path = np.eye(5, k=1) + np.eye(5, k=-1)
    >>> describe(path).nodes.betweenness.round(2).tolist()
    [0.0, 0.5, 0.67, 0.5, 0.0]
    """
    parameters = DescriptionParameters(
        resolution=resolution, random_state=random_state, n_jobs=n_jobs
    ).get_validated_params()
    structure = analyze_structure(
        as_graph(graph),
        resolve_seed(parameters.random_state),
        parameters.resolution,
        resolve_n_jobs(parameters.n_jobs),
    )
    tails = []
    for degree_type, tail in structure.tails.items():
        tails.append({"kind": degree_type, **tail.metrics, "verdict": tail.conclusion})
    return Description(
        summary=structure.summary | structure.community_metrics,
        degrees=pd.DataFrame(structure.distribution),
        binned=pd.DataFrame(structure.binned),
        tails=pd.DataFrame(tails),
        nodes=pd.DataFrame(structure.nodes),
        communities=pd.DataFrame(structure.communities),
        resolutions=pd.DataFrame(structure.resolutions),
        mixing=pd.DataFrame(structure.mixing),
    )
