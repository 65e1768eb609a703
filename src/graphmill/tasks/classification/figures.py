"""The figures of node classification."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphmill.report.style import (
    GRAY,
    LEGEND_LOCATION,
    add_color_bar,
    create_subplots,
    get_line_style,
    set_log_scale,
    truncate_label,
)
from graphmill.tasks.results import RunResult

MAX_PLOTTED_CLASSES = 25
MIN_BIN_SIZE = 10
SOLVER_TITLES = {"iteration": "Plain iteration", "cg": "Conjugate gradients (the default)"}


def plot_learning_curves(
    scores: pd.DataFrame,
    runs: dict[str, RunResult],
    settings: dict[str, float],
    titles: dict[str, str],
) -> Figure:
    """Plot each run's scores against the labeled percentage, with a panel for each metric.

    `settings` maps a setting to its percentage, and `titles` a metric to its axis label.
    """
    figure, all_axes = create_subplots(len(titles), (3.1, 2.7))
    percentages = np.array(list(settings.values()))
    # Dodge the methods horizontally, so that their error bars do not overlap.
    dodge_width = min(0.4 * np.diff(percentages).min(), 8)
    shifts = dodge_width * (np.arange(len(runs)) - (len(runs) - 1) / 2) / len(runs)
    for axes, (metric, title) in zip(all_axes, titles.items(), strict=True):
        for position, (variant, run) in enumerate(runs.items()):
            rows = scores.loc[variant].loc[list(settings)]
            bars = axes.errorbar(
                percentages + shifts[position],
                rows[metric],
                rows[f"{metric}_sd"],
                label=truncate_label(run.title, 28),
                elinewidth=0.7,
                **get_line_style(run.color, position),
            )
            bars.lines[0].set(clip_on=False, in_layout=False)  # do not clip a marker at 100%
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, 0), min(high, 100))
        axes.set(xlabel="known labels used (%)", ylabel=f"{title} (%)", xticks=percentages)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc=LEGEND_LOCATION)
    return figure


def plot_confusion_matrix(confusion: pd.DataFrame) -> Figure:
    """Plot the row-normalized confusion matrix of the `MAX_PLOTTED_CLASSES` largest classes."""
    sizes = confusion.groupby("true", sort=False).nodes.sum()
    classes = list(sizes.index[sizes.rank(ascending=False, method="first") <= MAX_PLOTTED_CLASSES])
    counts = confusion.pivot(index="true", columns="predicted", values="nodes")
    counts = counts.reindex(index=classes, columns=classes).fillna(0)
    percentages = 100 * counts.div(sizes[classes], axis=0)
    labels = [truncate_label(name, 18) for name in classes]
    side_inches = 1.2 + 0.2 * len(classes)
    figure, (axes,) = create_subplots(1, (side_inches, side_inches))
    image = axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100, interpolation="nearest")
    add_color_bar(axes, image, "% of the true class")
    axes.set_xticks(range(len(classes)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(classes)), labels)
    suffix = f" (the {len(classes)} largest of {len(sizes)})" if len(classes) < len(sizes) else ""
    axes.set(xlabel="predicted class", ylabel=f"true class{suffix}")
    return figure


def plot_reliability_diagram(bins: pd.DataFrame, run: RunResult) -> Figure:
    """Plot accuracy against confidence, for the `bins` with at least `MIN_BIN_SIZE` nodes."""
    bins = bins[bins.nodes >= MIN_BIN_SIZE]
    figure, (axes,) = create_subplots(1, (2.9, 2.9))
    axes.plot([0, 100], [0, 100], color=GRAY, linewidth=1)
    standard_errors = np.sqrt(bins.claimed * (1 - bins.claimed) / bins.nodes)
    bars = axes.errorbar(
        100 * bins.claimed,
        100 * bins.right,
        100 * standard_errors,
        elinewidth=0.7,
        **get_line_style(run.color, 0),
    )
    bars.lines[0].set(clip_on=False, in_layout=False)
    axes.set(xlabel="probability given (%)", ylabel="share right (%)", xlim=(0, 100), ylim=(0, 100))
    return figure


def plot_convergence(traces: list[tuple[RunResult, pd.DataFrame]]) -> Figure:
    """Plot each run's relative residual by iteration, with a panel for each solver."""
    figure, all_axes = create_subplots(2, (3.0, 2.1))
    for axes, (solver, title) in zip(all_axes, SOLVER_TITLES.items(), strict=True):
        for position, (run, trace) in enumerate(traces):
            steps = trace[trace.solver == solver]
            if len(steps):
                axes.plot(
                    steps.step,
                    steps.residual.clip(1e-9),
                    label=truncate_label(run.title, 28),
                    markevery=[-1],
                    **get_line_style(run.color, position),
                )
        axes.set(title=title, xlabel="step", ylabel="relative residual", ylim=(1e-9, 3))
        set_log_scale(axes, "y")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc=LEGEND_LOCATION)
    return figure
