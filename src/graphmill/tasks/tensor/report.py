"""The tensor task's report section: the AUC-PR of each model and baseline."""

from graphmill.report.formats import format_mean_std
from graphmill.report.section import Section
from graphmill.tasks.ranking.report import BASELINE_LABELS
from graphmill.tasks.results import DatasetResults
from graphmill.tasks.tuning_report import render_tuning_curve


def render_section(section: Section, results: DatasetResults) -> None:
    runs, scores = results.get_first_runs("tensor"), results.aggregate_scores("tensor")
    section.add_heading("Tensor completion")
    rows = [
        {
            "model": runs[variant].title,
            "setting": setting,
            "AUC-PR": format_mean_std(row.auc_pr, row.auc_pr_sd, 3),
        }
        for (variant, setting), row in scores.iterrows()
    ]
    for name, label in BASELINE_LABELS.items():
        area = format_mean_std(scores[f"auc_pr_of_{name}"].iloc[0], None, 3)
        rows.append({"model": label, "setting": rows[0]["setting"], "AUC-PR": area})
    section.add_table(
        "tensor",
        rows,
        "The area under the precision-recall curve of the held-out entries; 1 is perfect. The ± "
        "is the standard deviation over all folds.",
    )
    for run in runs.values():
        render_tuning_curve(section, run, "AUC-PR")
    section.add_answer("missing", results.describe_comparison("tensor"))
