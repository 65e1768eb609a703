"""The completion task's answers: the predicted new triples and their model."""

import math
from functools import partial

from graphmill.core.atomic import copy_file
from graphmill.evaluation.method_comparison import Comparison
from graphmill.report.columns import read_string_table
from graphmill.tasks.answers import Answers
from graphmill.tasks.claims import Claim
from graphmill.tasks.ranking.declaration import TASK as RANKING
from graphmill.tasks.results import DatasetResults, RunResult


def get_validation_mrrs(results: DatasetResults) -> dict[str, float]:
    """Return the mean validation MRR of each completion variant that the ranking task also ran."""
    rows = results.metrics.query("task == 'ranking' and setting == 'validation'")
    means = rows.groupby("variant").value.mean()
    return {name: means[name] for name in results.get_first_runs("completion") if name in means}


def select_best_run(results: DatasetResults) -> RunResult:
    """Return the run with the highest validation MRR, or the first run if none was validated."""
    runs, scores = results.get_first_runs("completion"), get_validation_mrrs(results)
    return runs[max(scores, key=scores.__getitem__)] if scores else next(iter(runs.values()))


def get_precision_comparison(results: DatasetResults, run: RunResult) -> Comparison | None:
    """Return the significance test of the precision at k of `run.variant`, or None."""
    key = "ranking", "precision", run.variant
    return next(
        (row for row in results.comparisons if (row.task, row.measure, row.variant) == key), None
    )


def has_valid_rules(results: DatasetResults, run: RunResult) -> bool:
    """Return False if `run` was tested, and beats no baseline on held-out triples."""
    comparisons = [
        row for row in results.comparisons if (row.task, row.variant) == ("ranking", run.variant)
    ]
    return not comparisons or any(row.beats_baseline for row in comparisons)


def add_answers(results: DatasetResults, answers: Answers) -> None:
    """Add the best run's new triples, rules and model file to `answers`."""
    run = select_best_run(results)
    claim = Claim("triples", "", "none: no triples were held out", math.nan)
    if comparison := get_precision_comparison(results, run):
        claim = Claim.from_comparison("triples", comparison, RANKING.metrics["precision"].baseline)
    answers.add_ranked_list(claim, run.directory / "missing.tsv", "facts")
    # Rules that predict no held-out triple are coincidences of the graph.
    rules = read_string_table(run.directory / "rules.tsv")
    answers.outputs["rules"] = dict(
        rules.head(len(rules) if has_valid_rules(results, run) else 0).items()
    )
    answers.outputs["model"] = partial(copy_file, run.directory / "model.npz")
