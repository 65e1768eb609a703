"""Assembling the report of a whole study."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from graphmill.core.atomic import write_text
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import Row, to_columns
from graphmill.pipeline.assembly.provenance import render_provenance
from graphmill.pipeline.assembly.scoreboard import render_scoreboard
from graphmill.pipeline.assembly.summary import render_summary
from graphmill.pipeline.assembly.timings import JobTiming
from graphmill.report.html import write_report
from graphmill.report.section import Section


@dataclass
class StudyResults:
    """The inputs of `build_report`.

    `sections` and `parse_records` have one item for each data set. `study` is the resolved config.
    `fits` has each run's record merged with its `parameters.json`. `published` and
    `paper_comparisons` are empty except in the `paper` target.
    """

    study: Row
    sections: list[Row]
    parse_records: list[Row]
    method_comparisons: list[Row]
    fits: list[Row]
    timings: list[JobTiming]
    published: dict[str, list[Row]]
    paper_comparisons: dict[str, list[Row]]


def build_report(results: StudyResults, answer_files: list[str], tables: list[Path]) -> Outputs:
    """Write the summary's `tables`, and return the other outputs.

    `answer_files` are the paths that `findings.json` lists. A table without rows is an empty file.
    """
    for path in tables:
        write_text(path, "")
    directory = tables[0].parent
    sections = {
        page_id: Section(page_id.capitalize(), directory, directory, [], directory.parent)
        for page_id in ("overview", "scoreboard", "provenance")
    }
    render_summary(sections["overview"], results.method_comparisons)
    if results.published:
        render_scoreboard(
            sections["scoreboard"], results.published, results.paper_comparisons, results.timings
        )
    titles = [section["title"] for section in results.sections]
    parse_records = dict(zip(titles, results.parse_records, strict=True))
    render_provenance(
        sections["provenance"], results.study, results.fits, parse_records, results.timings
    )
    pages = {page_id: section.to_page_data() for page_id, section in sections.items()}
    findings = {section["title"]: section["findings"] for section in results.sections}
    return {
        "page": partial(write_report, datasets=results.sections, pages=pages),
        "timings": to_columns([vars(timing) for timing in results.timings]),
        "findings": {"findings": findings, "answers": answer_files},
    }
