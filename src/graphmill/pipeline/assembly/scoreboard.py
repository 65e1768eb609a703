"""The scoreboard page, which compares measured scores with published ones."""

from collections import Counter
from decimal import Decimal

from graphmill.core.text import format_count
from graphmill.io.table_writer import Row
from graphmill.pipeline.assembly.timings import JobTiming
from graphmill.pipeline.papers import get_table_name
from graphmill.report.formats import Cell, format_mean_std
from graphmill.report.section import Section
from graphmill.tasks.registry import TASKS

STATUS_TONES = {"matches": "good", "better": "better", "worse": "bad"}
LEGEND = (
    "A measured figure matches if it is within the tolerance of the published one. Its ± is the "
    "sample standard deviation over all splits of all seeds; a single fit has none. A dagger (†) "
    "marks a figure that was read in a secondary source, and not in the authors' own."
)


def render_scoreboard(
    section: Section,
    published: dict[str, list[Row]],
    comparisons: dict[str, list[Row]],
    timings: list[JobTiming],
) -> None:
    """Add a table for each paper, for the baselines and for the replications to `section`.

    `published` and `comparisons` have the published and the measured rows, by table name.
    """
    reproduced, baselines, replications = (
        _join_by_id(published[name], comparisons[name])
        for name in ("comparison", "rivals", "replications")
    )
    section.findings.append(_format_status_counts(reproduced, "published figure"))
    section.findings += [
        _format_missed_score(score) for score in reproduced if score["verdict"] == "worse"
    ]
    if baselines:
        status_summary = _format_status_counts(baselines, "rival score")
        section.findings.append(
            f"{status_summary} These are no reproductions, and are counted apart."
        )
    section.add_text(LEGEND)

    by_source: dict[str, list[Row]] = {}
    for score in reproduced:
        by_source.setdefault(score["source"], []).append(score)
    for source, rows in by_source.items():
        section.add_heading(source)
        name = get_table_name(source)
        seconds = _sum_run_seconds(rows, timings)
        caption = f"{_format_status_counts(rows, 'figure')} Their steps took {seconds:,.0f} s."
        _render_score_table(section, name, rows, caption, {"row": "", "column": "figure"})
    if baselines:
        section.add_heading("Beside other methods")
        caption = "Our methods beside the published scores of others."
        headers = {"dataset": "data set", "column": "figure", "rival": "rival", "source": "source"}
        _render_score_table(section, "rivals", baselines, caption, headers)
    if replications:
        section.add_heading("Further checks")
        caption = "Figures from training logs. They are not counted above."
        headers = {"source": "", "row": "against", "column": "figure"}
        _render_score_table(section, "replications", replications, caption, headers)


def _join_by_id(published: list[Row], comparison: list[Row]) -> list[Row]:
    measured = {row["id"]: row for row in comparison}
    return [score | measured[score["id"]] for score in published if score["id"] in measured]


def _format_status_counts(scores: list[Row], noun: str) -> str:
    status_counts = Counter(score["verdict"] for score in scores)
    return (
        f"Of {format_count(len(scores), noun)}: {status_counts['matches']} matched, "
        f"{status_counts['better']} bettered, {status_counts['worse']} missed."
    )


def _format_missed_score(score: Row) -> str:
    measured = f"{float(score['measured']):.{_count_decimals(score)}f}"
    return (
        f"Missed: {score['row']}, {score['column']} ({measured} against {score['published']} "
        f"in {score['source']})."
    )


def _render_score_table(
    section: Section, name: str, scores: list[Row], caption: str, headers: dict[str, str]
) -> None:
    """Add the table of `scores` and its notes. `headers` maps row keys to the first columns."""
    rows = []
    for score in scores:
        std = float(score["spread"]) if score["spread"] else None
        dagger = " †" if score["secondary"] == "yes" else ""
        published = f"{Decimal(score['published']):,}"
        row = {header: score[key] for key, header in headers.items()}
        row["measured"] = format_mean_std(float(score["measured"]), std, _count_decimals(score))
        row["published"] = Cell(published + dagger, float(score["published"]))
        row["tolerance"] = Cell(score["tolerance"], float(score["tolerance"]))
        row["verdict"] = Cell(score["verdict"], tone=STATUS_TONES[score["verdict"]])
        rows.append(row)
    section.add_table(name, rows, caption, show_all_rows=True)
    notes = [score["ours"] for score in scores]
    notes += [score["if_worse"] for score in scores if score["verdict"] == "worse"]
    notes += [f"† Read in: {score['read_in']}." for score in scores if score["secondary"] == "yes"]
    for note in dict.fromkeys(notes):
        section.add_text(note)


def _count_decimals(score: Row) -> int:
    """Return the larger number of decimals of the published score and its tolerance."""
    return max(len(score[key].partition(".")[2]) for key in ("published", "tolerance"))


def _sum_run_seconds(scores: list[Row], timings: list[JobTiming]) -> float:
    """Return the total time of the runs behind `scores`, excluding jobs that runs share."""
    runs = {"/".join(filter(None, (score["dataset"], score["variant"]))) for score in scores}
    rules = {rule for task in TASKS.values() for rule in task.rules}
    return sum(
        timing.seconds
        for timing in timings
        if timing.rule in rules and any(f"/{run}/" in f"{timing.job}/" for run in runs)
    )
