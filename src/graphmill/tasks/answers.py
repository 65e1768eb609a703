"""Collecting the final results, by node name, for `results/answers/DATASET/`."""

import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from graphmill.io.graphml_writer import write_graphml
from graphmill.io.outputs import Outputs
from graphmill.report.columns import CAVEAT_SUFFIX, read_string_table
from graphmill.tasks.claims import Claim
from graphmill.tasks.comparison_text import rank_comparisons
from graphmill.tasks.registry import TASKS
from graphmill.tasks.results import DatasetResults, RunResult

GROUP_KEYS, PREDICTION_KEYS = ("community", "block"), ("predicted", "score")
UNREACHED_CAVEAT = "no path to a labelled node"


@dataclass
class Answers:
    """The answers of one data set.

    A task adds a column of shape (node_count,) to `nodes`, or a file to `outputs`.
    """

    outputs: Outputs = field(default_factory=dict)
    nodes: dict[str, np.ndarray] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)

    def add_claim(self, claim: Claim, column: str) -> None:
        """Record `claim`, which supports `nodes[column]`, and add any caveat column for it.

        For predictions, labeled nodes get no caveat, and unreached nodes get `UNREACHED_CAVEAT`.
        """
        self.claims.append(claim)
        if column in GROUP_KEYS and np.ptp(self.nodes[column]) == 0:
            return  # a single group needs no caveat
        caveats = np.full(len(self.nodes[column]), claim.caveat, object)
        if column.startswith(PREDICTION_KEYS):
            suffix = column.removeprefix("predicted").removeprefix("score")
            caveats[self.nodes[f"unreached{suffix}"] == 1] = UNREACHED_CAVEAT
            known = pd.Series(self.nodes[f"known{suffix}"])
            caveats[(known.notna() & (known != "")).to_numpy()] = ""
        if caveats.any():
            self.nodes[column + CAVEAT_SUFFIX] = caveats

    def add_ranked_list(self, claim: Claim, source: Path, name: str) -> None:
        """Record `claim`, and add the table at `source` to `outputs` as `name`.

        If `claim` is not significant, only the header is kept. If it is untested, the table gets a
        `caveat` column.
        """
        self.claims.append(claim)
        table = read_string_table(source)
        if math.isnan(claim.p_value):
            table["caveat"] = claim.caveat
        elif not claim.is_significant:
            table = table.head(0)
        self.outputs[name] = dict(table.items())


def collect_answers(results: DatasetResults) -> Answers:
    """Call each task's `add_answers`, then add the node table and GraphML to the outputs."""
    answers = Answers()
    for task in results.tasks:
        if task.answers:
            resolve_name(task.answers)(results, answers)
    if any(task.answer_type == "nodes" for task in results.tasks):
        answers.outputs["nodes"] = {"name": results.graph.names.texts} | answers.nodes
        answers.outputs["graphml"] = partial(write_graphml, results.graph, answers.nodes)
    return answers


def select_answer_run(results: DatasetResults, task: str) -> RunResult:
    """Return the run that supplies the answers: an ensemble, unless significantly worse.

    A small lead among several methods is often noise, and an ensemble's probabilities are
    calibrated.
    """
    return select_run(results, task, get_ensemble_runs(results, task))


def select_run(results: DatasetResults, task: str, preferred: list[RunResult]) -> RunResult:
    """Return the first of `preferred` that is not significantly behind, or else the best variant.

    If any variant is significantly better than the baseline, only such a one is selected.
    """
    comparisons, runs = results.get_headline_comparisons(task), results.get_first_runs(task)
    if not comparisons:
        return next(iter([*preferred, *runs.values()]))
    eligible = [row for row in comparisons if row.beats_baseline] or comparisons
    for run in preferred:
        if any(row.variant == run.variant and row.status != "behind" for row in eligible):
            return run
    return runs[rank_comparisons(eligible, TASKS[task].metrics[eligible[0].measure])[0].variant]


def get_baseline_claim(results: DatasetResults, run: RunResult, name: str) -> Claim:
    """Return the claim, called `name`, that `run` is better than its task's baseline."""
    comparison = next(
        row for row in results.get_headline_comparisons(run.task) if row.variant == run.variant
    )
    return Claim.from_comparison(
        name, comparison, TASKS[run.task].metrics[comparison.measure].baseline
    )


def get_ensemble_runs(results: DatasetResults, task: str) -> list[RunResult]:
    """Return the first-seed run of each variant of `task` whose metric `blend` is 1."""
    ensemble_rows = results.metrics.query("task == @task and metric == 'blend' and value == 1")
    return [results.get_first_runs(task)[variant] for variant in ensemble_rows.variant.unique()]
