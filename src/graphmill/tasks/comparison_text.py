"""Sentences that report method comparisons and their significance."""

from graphmill.core.text import format_list, format_p_value
from graphmill.evaluation.method_comparison import Comparison
from graphmill.report.formats import format_two_digits, format_value
from graphmill.tasks.task import MetricSpec

MAX_NAMED_TIES = 4
BOLD_LEGEND = (
    "Bold marks the best mean and those not significantly different from it, provided that they "
    "are significantly better than the baseline (paired tests at 5%, with Holm's correction)."
)


def format_comparison(comparisons: list[Comparison], metric: MetricSpec) -> str:
    """Describe the best score, its test against the baseline, and the variants tied with it.

    All `comparisons` must have the same setting and metric.
    """
    ranked = rank_comparisons(comparisons, metric)
    best = next((comparison for comparison in ranked if comparison.beats_baseline), ranked[0])
    title = f"{metric.title[0].upper()}{metric.title[1:]}"
    scope = f"{title} on {_format_test_size(best, metric)}{format_run_count(best)}"
    score, baseline_text = format_score(best.mean, metric), format_baseline(best, metric)
    if not best.beats_baseline:
        subject = f"{best.title} is not" if len(ranked) == 1 else "No method is"
        score = score if len(ranked) == 1 else f"{score} at best"
        return (
            f"{subject} significantly better than {metric.baseline}. {scope}: {score}, "
            f"{baseline_text}."
        )
    text = f"{scope}: {score} for {best.title}, {baseline_text}."
    if len(ranked) == 1 or best.status == "behind":
        return text
    ties = [other.title for other in ranked if other.status == "tied" and other is not best]
    if not ties:
        return f"{text} That is significantly better than every other method."
    return f"{text} Not significantly different from it: {format_list(ties, MAX_NAMED_TIES)}."


def rank_comparisons(comparisons: list[Comparison], metric: MetricSpec) -> list[Comparison]:
    """Return `comparisons` sorted from the best mean to the worst."""
    return sorted(
        comparisons, key=lambda comparison: comparison.mean, reverse=metric.higher_is_better
    )


def is_bold(comparison: Comparison) -> bool:
    """Return whether the variant beats the baseline and is not significantly behind the best."""
    return comparison.status != "behind" and comparison.beats_baseline


def format_run_count(comparison: Comparison) -> str:
    """Return " (mean of N runs)" for N > 1, which explains a score such as 15% of 8 links."""
    return f" (mean of {comparison.split_count} runs)" if comparison.split_count > 1 else ""


def format_baseline(comparison: Comparison, metric: MetricSpec) -> str:
    score, p_value = format_score(comparison.baseline, metric), comparison.baseline_p_value
    return f"against {score} for {metric.baseline} ({format_p_value(p_value)})"


def format_precision(comparison: Comparison, metric: MetricSpec, k: int) -> str:
    """Return the sentence on precision at `k` and its baseline."""
    return (
        f"Precision at {k:,} is {format_score(comparison.mean, metric)} on held-out {metric.items}"
        f"{format_run_count(comparison)}, {format_baseline(comparison, metric)}."
    )


def format_score(value: float, metric: MetricSpec) -> str:
    # An error metric has the target's unit, so its magnitude is arbitrary.
    if not metric.higher_is_better:
        return format_value(value)
    if 1e-9 < value < 10**-metric.digits:
        return f"{format_two_digits(value)}{metric.unit}"
    return f"{abs(value):.{metric.digits}f}{metric.unit}"


def _format_test_size(comparison: Comparison, metric: MetricSpec) -> str:
    count = round(comparison.mean_test_size)
    return f"{count:,} held-out {metric.items.removesuffix('s') if count == 1 else metric.items}"
