"""The overview page: for each task, a table of scores by method and data set."""

from graphmill.io.table_writer import Row
from graphmill.report.formats import Cell, format_mean_std, format_value
from graphmill.report.section import Section
from graphmill.tasks.comparison_text import BOLD_LEGEND
from graphmill.tasks.registry import TASKS
from graphmill.tasks.task import MetricSpec, Task


def render_summary(section: Section, comparisons: list[Row]) -> None:
    """Add a table for each task. `comparisons` are the rows of the data sets' comparison files."""
    headlines = [row for row in comparisons if row["headline"] == "True"]
    for task in TASKS.values():
        if rows := [row for row in headlines if row["task"] == task.name]:
            _render_task_table(section, task, rows)


def _render_task_table(section: Section, task: Task, comparisons: list[Row]) -> None:
    # A data set has one setting, metric and baseline among its headline rows.
    datasets = {row["dataset"]: row for row in comparisons}
    metrics = {name: task.metrics[row["measure"]] for name, row in datasets.items()}
    methods: dict[str, Row] = {}
    for row in comparisons:
        cells = methods.setdefault(row["variant"], {"": row["title"]} | dict.fromkeys(datasets))
        std = float(row["sd"]) if row["sd"] else None
        is_bold = row["place"] != "behind" and row["beats_baseline"] == "True"
        cells[row["dataset"]] = _format_score_cell(
            float(row["mean"]), std, metrics[row["dataset"]], is_bold
        )
    baselines: dict[str, Row] = {}
    sizes: dict[str, Row] = {}
    for name, row in datasets.items():
        metric = metrics[name]
        baseline = _format_score_cell(float(row["baseline"]), None, metric, bold=False)
        baselines.setdefault(f"Baseline: {metric.baseline}", {})[name] = baseline
        sizes.setdefault(f"Test {metric.items}", {})[name] = round(float(row["test_items"]))
    rows = list(methods.values())
    rows += [{"": title} | cells for title, cells in (baselines | sizes).items()]
    section.add_heading(task.title)
    section.add_table(
        task.name,
        rows,
        f"{_format_caption(datasets, metrics)} {task.note}".strip(),
        show_all_rows=True,
    )


def _format_score_cell(mean: float, std: float | None, metric: MetricSpec, bold: bool) -> Cell:
    if metric.higher_is_better:
        return format_mean_std(mean, std, metric.digits, bold)
    # An error metric has the target's unit, so its magnitude is arbitrary.
    return Cell(format_value(mean) + ("" if std is None else f" ± {format_value(std)}"), mean, bold)


def _format_caption(datasets: dict[str, Row], metrics: dict[str, MetricSpec]) -> str:
    """Return a caption that names the metric and the setting of each data set."""
    protocols: dict[str, list[str]] = {}
    for name, row in datasets.items():
        metric = metrics[name]
        title = f"{metric.title} in {metric.unit}" if metric.unit else metric.title
        qualifiers = [] if row["setting"] in title else [row["setting"]]
        if not metric.higher_is_better:
            qualifiers.append("lower is better")
        protocol = f"{title} ({'; '.join(qualifiers)})" if qualifiers else title
        protocols.setdefault(protocol, []).append(name)
    if len(protocols) == 1:
        description = next(iter(protocols))
    else:
        description = "; ".join(
            f"{protocol_text} on {', '.join(names)}" for protocol_text, names in protocols.items()
        )
    return (
        f"{description[0].upper()}{description[1:]}. Each cell is the mean ± the sample standard "
        f"deviation over all splits of all seeds, if there are several. {BOLD_LEGEND}"
    )
