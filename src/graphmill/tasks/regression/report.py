"""The report section of node regression."""

import pandas as pd
from matplotlib.figure import Figure

from graphmill.io.table_writer import Row
from graphmill.report.formats import format_value
from graphmill.report.section import Section
from graphmill.report.style import GRAY, create_subplots
from graphmill.tasks.answers import select_answer_run
from graphmill.tasks.prediction_report import (
    add_score_finding,
    get_run_comparison,
    render_run_notes,
)
from graphmill.tasks.regression.answers import get_column_names
from graphmill.tasks.regression.declaration import TASK
from graphmill.tasks.regression.evaluate import INTERVAL_COVERAGE
from graphmill.tasks.results import DatasetResults, RunResult
from graphmill.tasks.tuning_report import render_tuning_curve

MAX_TABLE_ROWS = 20
METRIC_HEADERS = {
    "mse": "MSE",
    "mse_of_mean": "MSE of the mean",
    "mae": "mean absolute error",
    "coverage": f"inside the {INTERVAL_COVERAGE:.0%} interval (%)",
    "test_nodes": "test nodes",
}


def render_section(section: Section, results: DatasetResults) -> None:
    """Add the findings, the error table and the scatter plot of regression to `section`."""
    runs, scores = results.get_first_runs(TASK.name), results.aggregate_scores(TASK.name)
    run = select_answer_run(results, TASK.name)
    run_scores = scores.loc[run.variant, get_run_comparison(results, run).setting]
    nodes = run.read_table("predictions")
    y_true = pd.to_numeric(nodes.known)

    section.add_heading(TASK.title)
    column = results.graph.value_column
    noun = "values" if column in (None, "value") else f"values of '{column}'"
    if get_run_comparison(results, run).beats_baseline:
        section.add_answer("predictions", _summarize_errors(run, run_scores, noun))
    add_score_finding(section, results, run, noun, scope="")
    rows: list[Row] = []
    for (variant, setting), setting_scores in scores.iterrows():
        rows.append({"method": runs[variant].title, "splits": setting})
        rows[-1] |= {
            header: setting_scores[metric]
            for metric, header in METRIC_HEADERS.items()
            if metric in setting_scores
        }
    caption = "The mean squared error (MSE) on held-out values, beside that of guessing the mean."
    section.add_table("regression", rows, caption)
    render_run_notes(section, runs)
    for tuned_run in runs.values():
        render_tuning_curve(section, tuned_run, "MSE", sign=-1)
    section.add_figure(
        "regression",
        _plot_held_out_predictions(y_true, nodes.held_out, run),
        f"Each known value against what {run.title} makes of it when it is held out. The line is a "
        "perfect fit.",
    )
    unlabeled = nodes.assign(predicted=pd.to_numeric(nodes.predicted).round(6))[y_true.isna()]
    if len(unlabeled) <= MAX_TABLE_ROWS:
        records = unlabeled.filter(["node", "predicted", "low", "high"]).to_dict("records")
        caption = f"The nodes that had no value. {section.caveats.get('predictions', '')}"
        section.add_table("values", records, caption.strip(), node_columns=("node",))

    column_names = get_column_names(results)
    section.declare_column(column_names["known"], "known value", "measure")
    section.declare_column(
        column_names["predicted"], "predicted value", "measure", f"By {run.title}.", run.title
    )
    for bound in ("low", "high"):
        section.declare_column(
            column_names[bound],
            bound,
            "measure",
            f"The {bound} end of the {INTERVAL_COVERAGE:.0%} interval.",
        )
    section.declare_column(
        column_names["unreached"], "unreached", "group", "1 if no path leads to a known value."
    )


def _summarize_errors(run: RunResult, run_scores: pd.Series, noun: str) -> str:
    mae = format_value(run_scores.mae)
    text = f"{run.title} predicts the {noun} with a mean absolute error of {mae}."
    if pd.isna(run_scores.get("coverage")):
        return text
    return (
        f"{text} Its {INTERVAL_COVERAGE:.0%} intervals cover {run_scores.coverage:.0f}% of the "
        "held-out values."
    )


def _plot_held_out_predictions(y_true: pd.Series, y_pred: pd.Series, run: RunResult) -> Figure:
    figure, (axes,) = create_subplots()
    low, high = min(y_true.min(), y_pred.min()), max(y_true.max(), y_pred.max())
    margin = 0.08 * (high - low) or 1
    limits = low - margin, high + margin
    axes.axline((y_true.mean(), y_true.mean()), slope=1, color=GRAY, linewidth=1)
    axes.plot(y_true, y_pred, "o", color=run.color, alpha=0.6, rasterized=len(y_true) > 2000)
    axes.set(xlim=limits, ylim=limits, xlabel="true value", ylabel="fitted value, when held out")
    return figure
