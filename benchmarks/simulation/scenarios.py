"""The simulation scenarios: each statistical claim on each family of data."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simulation import claims, groups, periods, targets
from simulation.graphs import NULL_GRAPHS, PLANTED_GRAPHS

TRIAL_COUNT, SLOW_TRIAL_COUNT = 200, 20
# For link prediction, a complete graph has no candidates, and reciprocity is a real signal.
COMPLETE_FAMILIES = ("complete, product weights", "groups in the weights only")
RECIPROCAL_FAMILIES = ("half of the pairs mutual",)


class Scenario(NamedTuple):
    """`sample` draws a data set, and `is_claimed` says whether graphmill makes `claim` of it."""

    claim: str
    family: str
    is_null: bool
    sample: Callable[[np.random.Generator], Any]
    is_claimed: Callable[[Any], bool]
    trial_count: int = TRIAL_COUNT

    def run_trial(self, seed: int) -> bool:
        return self.is_claimed(self.sample(np.random.default_rng([seed, *self.family.encode()])))


def list_graph_scenarios() -> list[Scenario]:
    scenarios = []
    for family, sample_graph in (NULL_GRAPHS | PLANTED_GRAPHS).items():

        def sample(rng: np.random.Generator, sample_graph: Callable = sample_graph) -> Any:
            return sample_graph(rng, targets.NODE_COUNT)

        is_null = family in NULL_GRAPHS
        scenarios += [
            Scenario(
                "communities", family, is_null, sample, claims.is_community_structure_significant
            ),
            Scenario(
                "blocks",
                family,
                is_null,
                sample,
                claims.is_block_structure_significant,
                SLOW_TRIAL_COUNT,
            ),
        ]
        if family not in COMPLETE_FAMILIES:
            is_null = is_null and family not in RECIPROCAL_FAMILIES
            scenarios.append(
                Scenario("links", family, is_null, sample, claims.is_link_prediction_significant)
            )
    return scenarios


def list_group_scenarios() -> list[Scenario]:
    is_significant = claims.is_community_structure_significant
    scenarios = [
        Scenario("signed", family, True, sample, is_significant, TRIAL_COUNT // 2)
        for family, sample in groups.SIGNED_NULL_GRAPHS.items()
    ]
    for family, sample_planted in groups.SIGNED_PLANTED_GRAPHS.items():
        scenarios += [
            Scenario(
                "signed",
                family,
                False,
                sample_planted,
                lambda planted: is_significant(planted.graph),
                SLOW_TRIAL_COUNT,
            ),
            Scenario("recovery", family, False, sample_planted, groups.are_groups_recovered),
        ]
    return scenarios + [
        Scenario(
            "stability", family, True, sample, groups.is_stable_node_misplaced, SLOW_TRIAL_COUNT
        )
        for family, sample in groups.STABILITY_GRAPHS.items()
    ]


def list_period_scenarios() -> list[Scenario]:
    scenarios = [
        Scenario("changes", family, True, sample, claims.has_significant_change)
        for family, sample in periods.NULL_PERIODS.items()
    ]
    family = "only the activity of nodes changes"
    scenarios.append(
        Scenario("changes", family, True, periods.sample_turnover, claims.has_community_change)
    )
    for change, sample in periods.PLANTED_PERIODS.items():
        is_detected = partial(claims.is_planted_change_detected, change=change)
        scenarios.append(Scenario("changes", f"planted: {change}", False, sample, is_detected))
    return scenarios


def list_node_scenarios() -> list[Scenario]:
    null_labels = {
        "60 random labels": partial(targets.sample_random_labels, class_sizes=[30, 30]),
        "12 random labels": partial(targets.sample_random_labels, class_sizes=[6, 6]),
        "70 random labels, 10 of them positive": partial(
            targets.sample_random_labels, class_sizes=[60, 10]
        ),
        "random label sets": targets.sample_random_label_sets,
    }
    planted_labels = {
        f"{count} planted labels": partial(targets.sample_planted_labels, label_count=count)
        for count in (24, 60)
    }
    scenarios = [
        Scenario(claim, family, family in null_labels, sample, is_claimed)
        for claim, is_claimed in (
            ("classes", claims.is_classification_significant),
            ("marks", claims.has_significant_enrichment),
        )
        for family, sample in (null_labels | planted_labels).items()
    ]
    for family, effect in (("60 random values", 0), ("60 planted values", 1.5)):
        sample = partial(targets.sample_values, effect=effect)
        scenarios.append(
            Scenario("values", family, not effect, sample, claims.is_regression_significant)
        )
    return scenarios


def list_score_scenarios() -> list[Scenario]:
    def is_claimed(data: tuple[np.ndarray, np.ndarray], metric: str) -> bool:
        comparisons = claims.compare_scores(*data, metric)
        if len(comparisons) == 1:
            return comparisons[0].beats_baseline
        return any(comparison.status == "behind" for comparison in comparisons)

    families = {
        "noise beats the baseline, 5 positives": (5, [0]),
        "noise beats the baseline, 20 positives": (20, [0]),
        "two noise methods differ, balanced classes": (100, [0, 0]),
        "any of ten equal methods is behind": (20, [1] * 10),
        "a signal beats the baseline, 20 positives": (20, [1.5]),
        "a signal differs from noise, balanced classes": (100, [1, 0]),
    }
    return [
        Scenario(
            metric,
            family,
            len(set(separations)) == 1 and (len(separations) > 1 or not separations[0]),
            partial(targets.sample_scores, positive_count=count, separations=separations),
            partial(is_claimed, metric=metric),
        )
        for metric in ("auc", "average_precision")
        for family, (count, separations) in families.items()
    ]


def list_triple_scenarios() -> list[Scenario]:
    families = {
        "random triples": targets.sample_triples,
        "random triples, skewed frequencies": partial(targets.sample_triples, skew=1.5),
        "planted triples": partial(targets.sample_triples, planted=True),
    }
    return [
        Scenario(
            "triples",
            family,
            "random" in family,
            sample,
            claims.is_triple_ranking_significant,
            SLOW_TRIAL_COUNT,
        )
        for family, sample in families.items()
    ]


SCENARIOS = [
    *list_graph_scenarios(),
    *list_group_scenarios(),
    *list_period_scenarios(),
    *list_node_scenarios(),
    *list_score_scenarios(),
    *list_triple_scenarios(),
]
