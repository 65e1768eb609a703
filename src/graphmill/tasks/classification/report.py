"""The report section of node classification."""

import pandas as pd

from graphmill.core.text import format_count, format_list, join_names
from graphmill.data.graph import Labels
from graphmill.evaluation.calibration import MIN_CALIBRATION_LABELS
from graphmill.evaluation.classes import format_numeric_classes_note
from graphmill.evaluation.split_files import CUSTOM_SPLITS_SETTING
from graphmill.io.table_writer import Row
from graphmill.report.formats import format_mean_std
from graphmill.report.section import Section
from graphmill.tasks.answers import select_answer_run
from graphmill.tasks.classification import figures
from graphmill.tasks.classification.declaration import TASK
from graphmill.tasks.classification.metrics import MetricSelection
from graphmill.tasks.comparison_text import BOLD_LEGEND, is_bold
from graphmill.tasks.prediction_report import (
    add_score_finding,
    get_run_comparison,
    render_run_notes,
)
from graphmill.tasks.results import DatasetResults, RunResult
from graphmill.tasks.tuning_report import render_tuning_curve

METRIC_TITLES = {name: metric.title for name, metric in TASK.metrics.items()}
METRIC_TITLES |= {"macro_f1": "macro-F1", "thresholded_macro_f1": "macro-F1"}
# For multilabel data, the metrics of the DeepWalk protocol differ from the thresholded ones.
MULTILABEL_METRIC_TITLES = METRIC_TITLES | {"macro_f1": "macro-F1 given the label counts"}
METRIC_DESCRIPTIONS = {
    "accuracy": "It is the share of test nodes that are given exactly their true labels.",
    "thresholded_micro_f1": "It balances precision and recall of the predicted label sets.",
    "thresholded_macro_f1": "It is the mean F1 of the classes, for the predicted label sets.",
    "micro_f1": "Each test node is told its number of labels, as in the DeepWalk paper.",
    "macro_f1": "It balances precision and recall, and counts each class alike.",
    "auc": "It is how often a node of the class sought outranks another node; chance is 50.",
    "average_precision": "It is high where the nodes of the class sought top the list.",
}
MAX_TABLE_CANDIDATES, MAX_NAMED_CANDIDATES = 20, 5
MAX_NAMED_CLASSES = 3


def render_section(section: Section, results: DatasetResults) -> None:
    """Add the findings, score tables and diagnostic figures of classification to `section`."""
    runs, scores = results.get_first_runs(TASK.name), results.aggregate_scores(TASK.name)
    labels = results.graph.labels
    assert labels is not None
    run = select_answer_run(results, TASK.name)
    comparison, selection = get_run_comparison(results, run), MetricSelection.from_labels(labels)
    run_scores = scores.loc[run.variant, comparison.setting]

    section.add_heading(TASK.title)
    section.add_text(_describe_protocol(labels, len(results.graph.names)))
    if selection.headline_metric == "auc":
        _render_candidates(section, run, labels, comparison.beats_baseline)
    _render_findings(section, results, run, run_scores)
    _render_scores(section, results, scores, comparison.measure)
    unreached = scores.unreached.max()
    if unreached:
        section.add_text(f"Up to {unreached:.1f}% of the test nodes are out of a method's reach.")
    render_run_notes(section, runs)
    for tuned_run in runs.values():
        render_tuning_curve(
            section, tuned_run, "AUC (%)" if selection.headline_metric == "auc" else "micro-F1 (%)"
        )
    if len(labels.classes) > 1:
        _render_reliability(section, run, comparison.setting, run_scores, len(labels.nodes))
    confusion = run.read_table("confusion")
    if len(confusion):
        setting_text = _format_setting(comparison.setting, _read_train_percentages(run))
        section.add_figure(
            "confusion",
            figures.plot_confusion_matrix(confusion[confusion.setting == comparison.setting]),
            f"What {run.title} predicts for each true class, with {setting_text}. "
            "Each row sums to 100%.",
        )
    _render_convergence(section, runs)


def _read_train_percentages(run: RunResult) -> dict[str, float]:
    """Return the percentage of labels used for training, for each setting with sampled splits."""
    settings = run.read_table("settings").dropna()
    return dict(zip(settings.setting, (100 * settings.fraction).round(10), strict=True))


def _format_setting(setting: str, percentages: dict[str, float]) -> str:
    percentage = percentages.get(setting)
    if percentage is not None:
        return f"{percentage:g}% of the known labels"
    return setting if setting == CUSTOM_SPLITS_SETTING else f"the {setting}"


def _describe_protocol(labels: Labels, node_count: int) -> str:
    text = f"{len(labels.nodes):,} of the {node_count:,} nodes have a label. "
    if len(labels.classes) == 1:
        return text + (
            "All are of one class, so each method ranks the other nodes. To judge it, some labels "
            "are hidden, and should rank above the nodes without one."
        )
    text += "Each method learns from some of those labels, and is tested on others."
    if labels.multilabel:
        text += " Nodes can have several labels, and the score is that of the predicted sets."
    return text


def _render_findings(
    section: Section, results: DatasetResults, run: RunResult, run_scores: pd.Series
) -> None:
    """Add the findings on `run`, and declare its node columns for the viewer."""
    labels, comparison = results.graph.labels, get_run_comparison(results, run)
    assert labels is not None
    if (
        comparison.beats_baseline
        and comparison.measure != "auc"
        and (text := _describe_predicted_classes(run))
    ):
        section.add_answer("predictions", text)
    scope = f"Each run trained on {format_count(round(run_scores.train_nodes), 'label')}."
    if comparison.measure == "auc":
        scope += f" The positives are the nodes whose class is {_format_positive_classes(labels)}."
    add_score_finding(section, results, run, "classes", scope)
    if comparison.measure == "auc":
        section.add_text(_describe_rare_class_metrics(results, run, run_scores))
    if note := format_numeric_classes_note(labels.classes.texts):
        section.add_answer("predictions", note)
    section.add_text(
        f"What {run.title} predicts for every node, from all labels, is in "
        f"{results.answers_directory}/nodes.tsv."
    )
    section.declare_column("known", "known class", "group", "The label that came with the data.")
    description = f"Its likeliest class by {run.title}, or its known one."
    section.declare_column("predicted", "predicted class", "group", description, method=run.title)
    description = "The probability of the predicted class. It is 1 where the class is known."
    if "calibrated" in run.read_table("predictions"):
        description += (
            f" It is how often {run.title} was right about test nodes of which it was as sure."
        )
    section.declare_column("probability", "probability", "measure", description)
    section.declare_column(
        "unreached", "unreached", "group", "1 if no path leads to a labelled node."
    )


def _describe_predicted_classes(run: RunResult) -> str:
    """Return a sentence that counts the unlabeled nodes by predicted class, or "" if none."""
    nodes = run.read_table("predictions")
    unlabeled = nodes[nodes.known == ""]
    if unlabeled.empty:
        return ""
    sizes = unlabeled.predicted.value_counts(sort=False)
    largest = sizes.nlargest(MAX_NAMED_CLASSES)
    parts = [f"'{name}' for {size:,}" for name, size in largest.items()]
    if len(sizes) > len(largest):
        parts.append(f"other classes for {sizes.sum() - largest.sum():,}")
    count = format_count(len(unlabeled), "node")
    return f"Of {count} without a label, {run.title} predicts {format_list(parts)}."


def _describe_rare_class_metrics(
    results: DatasetResults, run: RunResult, run_scores: pd.Series
) -> str:
    """Return sentences that compare average precision and accuracy with their baselines."""
    text = (
        f"The average precision of {run.title} is {run_scores.average_precision:.1f}%, against a "
        f"base rate of {run_scores.base_rate:.3g}%."
    )
    key = run.task, run.variant, get_run_comparison(results, run).setting, "accuracy"
    for row in results.comparisons:
        if (row.task, row.variant, row.setting, row.measure) == key:
            text += (
                f" The accuracy is {row.mean:.1f}%, and the majority class's {row.baseline:.1f}%."
            )
    return text


def _format_positive_classes(labels: Labels) -> str:
    class_names = labels.classes[MetricSelection.from_labels(labels).ranked_classes]
    if len(class_names) > MAX_NAMED_CLASSES:
        return "any but the commonest"
    return " or ".join(f"'{name}'" for name in class_names)


def _render_candidates(
    section: Section, run: RunResult, labels: Labels, is_significant: bool
) -> None:
    """Declare `score` and `rank`, and list the top unlabeled nodes if `is_significant`."""
    nodes = run.read_table("predictions").dropna(subset="rank").sort_values("rank", kind="stable")
    if len(labels.classes) == 1:
        description = "How much it resembles the labelled nodes. It is not a probability."
        caption = "The nodes without a label that most resemble those with one."
    else:
        positive_classes = _format_positive_classes(labels)
        description = f"The probability that its class is {positive_classes}."
        if "calibrated" in nodes:
            description = (
                f"How strongly {run.title} leans to {positive_classes}. It is not a probability."
            )
        caption = f"The nodes without a label whose class is likeliest to be {positive_classes}."
    section.declare_column("score", "score", "measure", description, method=run.title)
    section.declare_column(
        "rank", "rank", "measure", "Its place by score among the unlabelled nodes."
    )
    if not is_significant:
        return
    top = nodes[["rank", "node", "score"]].head(MAX_TABLE_CANDIDATES)
    section.add_table(
        "candidates", top.to_dict("records"), caption, node_columns=("node",), topic="predictions"
    )
    if len(top):
        names = join_names(top.node.head(MAX_NAMED_CANDIDATES))
        section.add_answer("predictions", f"{caption[:-1]}: {names}.")


def _render_scores(
    section: Section, results: DatasetResults, scores: pd.DataFrame, headline_metric: str
) -> None:
    """Add the learning curves, and a table of methods by settings for each metric."""
    runs = results.get_first_runs(TASK.name)
    settings = list(scores.index.unique("setting"))
    secondary_metric = "average_precision" if headline_metric == "auc" else "macro_f1"
    titles = METRIC_TITLES
    metrics = [headline_metric, secondary_metric, "accuracy", "macro_f1", "auc"]
    if headline_metric == "thresholded_micro_f1":
        titles, secondary_metric = MULTILABEL_METRIC_TITLES, "thresholded_macro_f1"
        metrics = [headline_metric, secondary_metric, "micro_f1", "macro_f1"]
    percentages = _read_train_percentages(next(iter(runs.values())))  # all runs share the splits
    if len(percentages) > 1:
        ordered = dict(sorted(percentages.items(), key=lambda item: item[1]))
        section.add_figure(
            "classification",
            figures.plot_learning_curves(
                scores, runs, ordered, {m: titles[m] for m in (headline_metric, secondary_metric)}
            ),
            "Scores on the test nodes as more labels are given; higher is better. All methods "
            "get the same splits, and the bars are one standard deviation over them.",
        )
    bold_cells = {
        (row.measure, row.variant, row.setting)
        for row in results.comparisons
        if row.task == TASK.name and is_bold(row)
    }
    sizes = scores.test_nodes.groupby("setting").mean()
    test_sizes = format_list(
        [f"{sizes[setting]:,.0f}" for setting in settings], max_items=len(settings)
    )
    for metric in dict.fromkeys(metrics):
        if metric not in scores:
            continue
        rows: list[Row] = []
        for variant, run in runs.items():
            rows.append({"method": run.title})
            for setting in settings:
                setting_scores = scores.loc[variant, setting]
                bold = (metric, variant, setting) in bold_cells
                cell = format_mean_std(
                    setting_scores[metric], setting_scores[f"{metric}_sd"], bold=bold
                )
                rows[-1][_format_setting(setting, percentages)] = cell
        caption = (
            f"The {titles[metric]} in percent, with its standard deviation over the splits. "
            f"{METRIC_DESCRIPTIONS[metric]} The splits have {test_sizes} test nodes."
        )
        if any(bold_metric == metric for bold_metric, _, _ in bold_cells):
            caption += f" {BOLD_LEGEND}"
        section.add_table(
            f"classification-{metric}", rows, caption, collapsed=metric != headline_metric
        )


def _render_reliability(
    section: Section, run: RunResult, setting: str, run_scores: pd.Series, label_count: int
) -> None:
    if min(label_count, run_scores.test_nodes * run_scores.splits) < MIN_CALIBRATION_LABELS:
        section.add_text("There are too few labels to check the probabilities.")
        return
    bins = run.read_table("reliability").query("setting == @setting")
    setting_text = _format_setting(setting, _read_train_percentages(run))
    caption = (
        f"How often the likeliest class of {run.title} is right, by the probability that it gives, "
        f"with {setting_text}. On the grey line the two agree. The bars "
        f"are one standard error over the {bins.nodes.sum():,} predictions of all splits."
    )
    if "calibrated" in run.read_table("predictions"):
        caption += " The probabilities in the answers are corrected for the gap."
    section.add_figure("reliability", figures.plot_reliability_diagram(bins, run), caption)


def _render_convergence(section: Section, runs: dict[str, RunResult]) -> None:
    traces = [(run, run.read_table("convergence")) for run in runs.values()]
    if all(trace.empty or not trace.residual.any() for _, trace in traces):
        return
    section.add_figure(
        "convergence",
        figures.plot_convergence(traces),
        "How quickly the propagation methods converge, with a tenth of the labels. This is about "
        "speed, not accuracy: the steeper a line, the sooner the method is done.",
    )
