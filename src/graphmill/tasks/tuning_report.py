"""The validation curve of a variant that tunes a grid."""

from graphmill.report.section import Section
from graphmill.report.style import create_subplots, get_line_style
from graphmill.tasks.results import RunResult


def render_tuning_curve(section: Section, run: RunResult, metric_name: str, sign: int = 1) -> None:
    """Add a figure of the mean validation score of each grid point, if `run` was tuned.

    `sign` is −1 if the tuned score is the negated metric.
    """
    trials = run.read_table("tuning")
    if trials.empty:
        return
    points = trials.groupby("parameters", sort=False).agg(
        score=("score", "mean"), chosen=("chosen", "mean")
    )
    figure, (axes,) = create_subplots(1, (3.0, 0.5 + 0.24 * len(points)))
    labels = [f"{name}  ({fraction:.0%})" for name, fraction in points.chosen.items()]
    axes.plot(sign * points.score, labels, **get_line_style(run.color, 0))
    axes.set(xlabel=f"validation {metric_name}")
    axes.invert_yaxis()
    section.add_figure(
        f"{run.task}-{run.variant}-tuning",
        figure,
        f"The grid of {run.title}, scored without the test data. In brackets is how often each "
        f"point was chosen; most often it was {points.chosen.idxmax()}.",
    )
