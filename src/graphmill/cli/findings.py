"""The end of a run's output: what was found, and where the answers are."""

import re
from pathlib import Path

from graphmill.io.table_writer import read_json

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_findings(directory: Path, outputs: list[str]) -> None:
    """Print the findings of each report among `outputs`, which are relative to `directory`."""
    paths = [directory / output for output in sorted(outputs)]
    reports = [path for path in paths if path.name == "report.html" and path.exists()]
    for report in reports:
        if (path := report.with_name("findings.json")).exists():
            _print_report_findings(directory, read_json(path))
            print(f"Report: {report}")
    if not reports:
        for path in paths:
            if path.parent.name == "comparisons":
                print(f"Comparison: {path}")


def _print_report_findings(directory: Path, content: dict) -> None:
    has_several_datasets = len(content["findings"]) > 1
    for dataset, findings in content["findings"].items():
        if findings and has_several_datasets:
            print(f"{dataset}:")
        for finding in findings:
            # A name in the data must not be able to drive the terminal.
            print("-", _CONTROL_CHARACTER.sub(" ", finding))
    files = [directory / file for file in sorted(content["answers"])]
    if has_several_datasets:
        print(f"Answers: {files[0].parents[1]}")
    else:
        print("Answers:", *(f"  {file}" for file in files), sep="\n")
