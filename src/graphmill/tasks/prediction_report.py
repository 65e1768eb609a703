"""Report text that classification and regression share."""

from graphmill.evaluation.method_comparison import Comparison
from graphmill.report.section import Section
from graphmill.tasks.comparison_text import format_score
from graphmill.tasks.registry import TASKS
from graphmill.tasks.results import DatasetResults, RunResult


def get_run_comparison(results: DatasetResults, run: RunResult) -> Comparison:
    """Return the headline comparison of the variant of `run`."""
    return next(
        row for row in results.get_headline_comparisons(run.task) if row.variant == run.variant
    )


def add_score_finding(
    section: Section, results: DatasetResults, run: RunResult, noun: str, scope: str
) -> None:
    """Add the one finding on the scores: the best method, its ties, and whether that is `run`.

    `noun` is what `run` predicts, and `scope` a sentence on the training data.
    """
    comparison, comparisons = (
        get_run_comparison(results, run),
        results.get_headline_comparisons(run.task),
    )
    text = results.describe_comparison(run.task)
    if not comparison.beats_baseline:
        section.add_caveat("predictions", f"Do not rely on the predicted {noun}. {text} {scope}")
        return
    if len(comparisons) > 1:
        text += f" The predictions come from {run.title}"
        if not comparison.has_best_mean:
            text += (
                f" ({format_score(comparison.mean, TASKS[run.task].metrics[comparison.measure])})"
            )
        text += "."
    section.add_answer("predictions", f"{text} {scope}")


def render_run_notes(section: Section, runs: dict[str, RunResult]) -> None:
    """Add each distinct note in the runs' `remark.txt` once, with the titles of its runs."""
    titles_by_note: dict[str, list[str]] = {}
    for run in runs.values():
        titles_by_note.setdefault((run.directory / "remark.txt").read_text("utf-8"), []).append(
            run.title
        )
    for note, titles in titles_by_note.items():
        if note:
            section.add_text(f"{', '.join(titles)}: {note}")
