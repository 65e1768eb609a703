"""The predicted links in the study's answers."""

from graphmill.tasks.answers import Answers, get_baseline_claim, select_run
from graphmill.tasks.results import DatasetResults, RunResult


def select_answer_run(results: DatasetResults) -> RunResult:
    """Return the experiment's first run that the significance tests do not reject."""
    return select_run(results, "links", list(results.get_first_runs("links").values()))


def add_answers(results: DatasetResults, answers: Answers) -> None:
    run = select_answer_run(results)
    answers.add_ranked_list(
        get_baseline_claim(results, run, "links"), run.directory / "links.tsv", "links"
    )
