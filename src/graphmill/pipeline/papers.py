"""The study behind the `paper` target: one config for each paper, and their published figures."""

import re
from pathlib import Path
from typing import Any

import yaml

from graphmill.io.table_writer import read_rows
from graphmill.pipeline.plan import PlannedRun, Study


def get_table_name(source: str) -> str:
    """Return the file stem of the report's table of the figures published in `source`."""
    return re.sub(r"\W+", "-", source.lower()).strip("-")


class Papers:
    """`runs` has each paper's runs, by the name of its config."""

    def __init__(self, directory: Path) -> None:
        merged: dict[str, Any] = {"study": [], "variants": {}}
        paper_of_experiment = []
        for path in sorted(directory.glob("*.yaml")):
            paper = yaml.load(path.read_bytes(), yaml.CSafeLoader)
            merged["study"] += paper["study"]
            merged["variants"] |= paper.get("variants", {})
            paper_of_experiment += [path.stem] * len(paper["study"])
        self.study = Study(merged, prefer_downloads=True)
        self.runs: dict[str, list[PlannedRun]] = {}
        for name, runs in zip(paper_of_experiment, self.study.experiments, strict=True):
            self.runs.setdefault(name, []).extend(runs)
        self.published = read_rows(directory / "published.tsv")
        self.rivals = read_rows(directory / "rivals.tsv")
        # Shown in the report, but not part of the comparison with the papers.
        self.replications = read_rows(directory / "replications.tsv")
