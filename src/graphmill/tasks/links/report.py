"""The report section of the links task: each method's scores on held-out edges."""

import pandas as pd
from matplotlib.figure import Figure

from graphmill.core.text import format_count, join_names
from graphmill.evaluation.method_comparison import Comparison
from graphmill.io.table_writer import Row
from graphmill.report.formats import format_mean_std
from graphmill.report.section import Section
from graphmill.report.style import LEGEND_LOCATION, create_subplots, set_log_scale, truncate_label
from graphmill.tasks.comparison_text import BOLD_LEGEND, format_precision, is_bold
from graphmill.tasks.links.answers import select_answer_run
from graphmill.tasks.links.declaration import TASK
from graphmill.tasks.prediction_report import get_run_comparison
from graphmill.tasks.results import DatasetResults, RunResult
from graphmill.tasks.tuning_report import render_tuning_curve

LINE_STYLES = ("-", "--", "-.", ":")
PROBABILITY_DESCRIPTION = (
    "A score is the probability of the link, if a tenth of all links are missing at random."
)
FORECAST_DESCRIPTION = (
    "A score is the probability that the pair is linked in the next tenth of new links."
)


def render_section(section: Section, results: DatasetResults) -> None:
    run = select_answer_run(results)
    comparison = get_run_comparison(results, run)
    _render_answer(section, results, run, comparison)

    section.add_heading(TASK.title)
    if len(results.get_headline_comparisons(TASK.name)) > 1:
        section.add_text(results.describe_comparison(TASK.name))
    if comparison.beats_baseline:
        section.add_text(
            f"The list of likely links comes from {run.title}, fitted to all links. To ask it "
            "about any node:"
        )
        section.add_command(f"graphmill predict {run.display_path}/model.npz NODE --new")
    test_edge_count = round(comparison.mean_test_size)
    caption = (
        f"Scores on {format_count(test_edge_count, 'held-out link')} ({comparison.setting}). AUC "
        "is how often, in percent, one of them outscores a random pair without a link, or at equal "
        "degrees a pair whose nodes have the same degrees; chance is 50. Precision at k is their "
        f"share of a method's k = {test_edge_count:,} best pairs. Its degree-matched baseline is "
        "the same share after rewiring the held-out links."
    )
    if comparison.split_count > 1:
        caption += f" Mean ± standard deviation over {comparison.split_count} splits."
    section.add_table("links-scores", _build_score_rows(results), f"{caption} {BOLD_LEGEND}")
    section.add_figure(
        "links-precision",
        _plot_precision(results),
        "Precision at k: the share of held-out links among each method's k best pairs.",
    )
    for variant_run in results.get_first_runs(TASK.name).values():
        render_tuning_curve(section, variant_run, "precision at k (%)")


def _render_answer(
    section: Section, results: DatasetResults, run: RunResult, comparison: Comparison
) -> None:
    """Add the top predicted link to `section`, or a caveat if `run` does not beat its baseline."""
    scores = results.aggregate_scores(TASK.name).loc[run.variant, comparison.setting]
    is_forecast = pd.notna(scores.get("repeat_percent"))
    noun = "new link" if is_forecast else "missing link"
    text = format_precision(comparison, TASK.metrics["hits"], round(comparison.mean_test_size))
    if is_forecast and scores.repeat_percent > 0:
        text += (
            f" Repeats of an existing pair, {scores.repeat_percent:.0f}% of the latest edges, are "
            "not predicted."
        )
    if not comparison.beats_baseline:
        reason = "no list is significantly better than the degrees alone"
        section.add_caveat("missing", f"No {noun} is named: {reason}. {text}")
        return
    links = run.read_table("links", text_columns=["source", "target"])
    if len(links):
        text = f"The likeliest {noun} is ({join_names([links.source[0], links.target[0]])}). {text}"
    section.add_answer("missing", text)
    if scores.get("calibrated") == 1:
        section.score_description = FORECAST_DESCRIPTION if is_forecast else PROBABILITY_DESCRIPTION


def _build_score_rows(results: DatasetResults) -> list[Row]:
    runs = results.get_first_runs("links")
    rows: dict[str, Row] = {variant: {"method": run.title} for variant, run in runs.items()}
    for comparison in results.comparisons:
        if comparison.task == "links":
            metric = TASK.metrics[comparison.measure]
            header = f"{metric.title}, {metric.unit}" if metric.unit else metric.title
            cell = format_mean_std(comparison.mean, comparison.std, bold=is_bold(comparison))
            rows[comparison.variant][header] = cell
            if comparison.measure == "hits":
                rows[comparison.variant]["degree-matched, %"] = format_mean_std(
                    comparison.baseline, None
                )
    for (variant, _), scores in results.aggregate_scores("links").iterrows():
        rows[variant]["precision at 100, %"] = format_mean_std(
            scores.hits_at_100, scores.hits_at_100_sd
        )
    return list(rows.values())


def _plot_precision(results: DatasetResults) -> Figure:
    figure, (axes,) = create_subplots(1, (3.8, 2.7))
    for position, run in enumerate(results.get_first_runs("links").values()):
        curve = run.read_table("precision")
        axes.plot(
            curve.listed,
            curve.precision,
            color=run.color,
            linestyle=LINE_STYLES[position % len(LINE_STYLES)],
            label=truncate_label(run.title, 30),
            clip_on=False,
            in_layout=False,
        )
    axes.set(xlabel="k, the pairs listed", ylabel="precision at k (%)")
    axes.set_ylim(0, min(axes.get_ylim()[1], 100))
    set_log_scale(axes, "x")
    figure.legend(loc=LEGEND_LOCATION)
    return figure
