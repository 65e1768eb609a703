"""Each node's known and predicted class."""

from graphmill.tasks.answers import Answers, get_baseline_claim, select_answer_run
from graphmill.tasks.results import DatasetResults


def add_answers(results: DatasetResults, answers: Answers) -> None:
    """Add the known and predicted classes of the answering run to `answers.nodes`."""
    run = select_answer_run(results, "classification")
    predictions = run.read_table("predictions")
    for column_name in ("known", "predicted", "probability", "score", "rank", "unreached"):
        if column_name in predictions:
            answers.nodes[column_name] = predictions[column_name].to_numpy()
    if "calibrated" in predictions:
        answers.nodes["probability"] = predictions.calibrated.to_numpy()
    column = "predicted" if "predicted" in predictions else "score"
    answers.add_claim(get_baseline_claim(results, run, "classes"), column)
