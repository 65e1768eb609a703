"""The finding on the communities, and their table."""

import pandas as pd

from graphmill.analysis.communities.factors import is_dense_correlation
from graphmill.analysis.communities.parameters import DEFAULT_RESOLUTION
from graphmill.analysis.communities.stability import FOLD_COUNT, STABLE_THRESHOLD
from graphmill.core.text import format_count, format_p_value
from graphmill.report.section import Section
from graphmill.tasks.degrees.answers import get_communities_claim
from graphmill.tasks.degrees.definitions import describe_weights
from graphmill.tasks.degrees.figure import draw_resolutions
from graphmill.tasks.groups import format_group_lines, read_groups, render_group_table
from graphmill.tasks.results import DatasetResults

METHOD_DESCRIPTION = (
    "The Leiden algorithm maximises modularity: the fraction of the edges inside communities, less "
    "that expected from the degrees. The p-value tests whether held-out edges lie inside them."
)
SIGNED_METHOD_DESCRIPTION = (
    "The Leiden algorithm maximises signed modularity, which rewards positive edges inside "
    "communities and negative edges between them. The p-value tests that on held-out edges."
)
FACTOR_DESCRIPTION = " The weights are correlations, so a community of several factors is split."
RESOLUTION_COLUMNS = {
    "resolution": "resolution",
    "communities": "communities",
    "component_communities": "whole components among them",
    "largest_community": "nodes in the largest",
}


def render_communities(section: Section, results: DatasetResults) -> None:
    graph, claim = results.graph, get_communities_claim(results)
    scores = results.aggregate_scores("degrees").loc["", "communities"]
    partition = _format_partition(int(scores.communities), int(scores.component_communities))
    definition = describe_weights(graph) + (", undirected" if graph.directed else "")
    if scores.resolution != DEFAULT_RESOLUTION:
        definition += f", at resolution {scores.resolution:g}"
    modularity = f"{'signed ' * graph.signed}modularity {scores.modularity:.2f}, {definition}"
    p_value = format_p_value(claim.p_value)
    description = SIGNED_METHOD_DESCRIPTION if graph.signed else METHOD_DESCRIPTION
    description += FACTOR_DESCRIPTION * is_dense_correlation(graph)
    if claim.is_significant:
        section.add_answer("groups", f"Leiden finds {partition} ({modularity}; {p_value}).")
        section.add_answer("groups", _format_stability(scores))
    elif scores.communities == 1:
        section.add_answer("groups", "Leiden finds no communities: no split raises the modularity.")
    else:
        description += f" These communities are {claim.caveat}."
        section.add_caveat(
            "groups",
            f"There are no significant communities ({p_value}). Leiden returns {partition} "
            f"({modularity}), as it may for a random graph.",
        )
    groups = read_groups(results.get_first_runs("degrees")[""], "communities")
    render_group_table(
        section, "communities", graph, groups, "community", description, has_cards=True
    )
    if claim.is_significant:
        section.group_lines = format_group_lines(groups, "community")
    _render_resolutions(section, results, scores.resolution)


def _format_stability(scores: pd.Series) -> str:
    return (
        f"{_format_fraction(scores.stable_fraction)} of the linked nodes are stable: they keep "
        f"their community in over {STABLE_THRESHOLD:.0%} of refits that each leave out 1 in "
        f"{FOLD_COUNT} links. The mean stability is {scores.mean_stability:.2f}."
    )


def _format_fraction(fraction: float) -> str:
    """Format a percentage that is 0% or 100% only if `fraction` is exactly that."""
    if 0 < fraction < 0.01:
        return "Under 1%"
    return "Over 99%" if 0.99 < fraction < 1 else f"{fraction:.0%}"


def _render_resolutions(section: Section, results: DatasetResults, resolution: float) -> None:
    table = results.get_first_runs("degrees")[""].read_table("resolutions")
    section.add_heading("Resolution of the communities")
    caption = (
        "The number of communities at each resolution, besides whole components. The ring marks "
        "the one in use. A plateau suggests a natural scale."
    )
    section.add_figure("resolutions", draw_resolutions(table, resolution), caption)
    rows = table[list(RESOLUTION_COLUMNS)].rename(columns=RESOLUTION_COLUMNS).to_dict("records")
    section.add_table("resolutions", rows, "The communities at each resolution.", collapsed=True)


def _format_partition(community_count: int, component_count: int) -> str:
    """Format the community count, with the `component_count` whole components listed apart."""
    if component_count == community_count:
        return f"{community_count:,} communities, which are the connected components"
    text = format_count(community_count - component_count, "community", "communities")
    if component_count:
        text += f", besides {format_count(component_count, 'disconnected component')} left whole"
    return text
