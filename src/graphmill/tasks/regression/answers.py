"""Each node's known and predicted value."""

import pandas as pd

from graphmill.tasks.answers import Answers, get_baseline_claim, select_answer_run
from graphmill.tasks.results import DatasetResults


def add_answers(results: DatasetResults, answers: Answers) -> None:
    """Add the known and predicted values of the answering run to `answers.nodes`."""
    run = select_answer_run(results, "regression")
    predictions = run.read_table("predictions")
    for column_name, answer_column in get_column_names(results).items():
        if column_name in predictions:
            answers.nodes[answer_column] = pd.to_numeric(predictions[column_name]).to_numpy()
    answers.add_claim(
        get_baseline_claim(results, run, "values"), get_column_names(results)["predicted"]
    )


def get_column_names(results: DatasetResults) -> dict[str, str]:
    """Map prediction columns to answer columns, with "_value" appended if classification ran."""
    suffix = "_value" if results.get_first_runs("classification") else ""
    return {
        column_name: column_name + suffix
        for column_name in ("known", "predicted", "low", "high", "unreached")
    }
