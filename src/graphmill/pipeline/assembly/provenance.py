"""The provenance page: citations, versions, parameters, input checksums and job timings."""

import json
import platform
from importlib.metadata import PackageNotFoundError, version

import yaml

from graphmill.io.table_writer import Row
from graphmill.methods.registry import METHODS
from graphmill.pipeline.assembly.timings import JobTiming
from graphmill.report.section import Section
from graphmill.tasks.registry import TASKS

PACKAGES = (
    "graphmill",
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "igraph",
    "pandas",
    "matplotlib",
)
LAYOUT_CITATION = (
    "Jacomy, Venturini, Heymann and Bastian (2014). ForceAtlas2, a continuous graph layout "
    "algorithm for handy network visualization designed for the Gephi software. PLoS ONE 9(6)."
)


def render_provenance(
    section: Section,
    study: Row,
    fits: list[Row],
    parse_records: dict[str, Row],
    timings: list[JobTiming],
) -> None:
    """Add the citations, versions, parameters, checksums and `timings` to `section`.

    `study` is the config with every default filled in. `fits` has each run's record merged with its
    `parameters.json`. `parse_records` has the `reading.json` of each data set, by its name.
    """
    _add_skip_findings(section, study)

    section.add_heading("Sources")
    caption = "The papers behind the methods and the data."
    section.add_table("sources", _collect_citations(study), caption, show_all_rows=True)

    section.add_heading("Software")
    versions = {"Python": platform.python_version()} | _get_installed_versions()
    for fit in fits:
        versions |= fit.get("versions", {})
    section.add_numbers(versions | {"system": f"{platform.system()} {platform.machine()}"})

    section.add_heading("Settings")
    section.add_table(
        "settled",
        _collect_fitted_parameters(fits, study),
        "The settings that a fit chose for itself, by tuning or from the data.",
    )
    section.add_listing(
        "The config, with its seeds and every default filled in.",
        yaml.safe_dump(study, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    checksums = [
        {"data set": name, "file": file, "SHA-256": digest}
        for name, parse_record in parse_records.items()
        for file, digest in parse_record["sha256"].items()
    ]
    section.add_table("inputs", checksums, "Checksums of the input files.", collapsed=True)

    section.add_heading("Steps")
    rows = [
        {
            "step": timing.job,
            "seconds": timing.seconds,
            "threads": timing.threads,
            "peak memory (MB)": timing.peak_mb,
        }
        for timing in sorted(timings, key=lambda timing: -timing.seconds)
    ]
    caption = "Time, threads and peak memory of each step. No result depends on the threads."
    section.add_table("steps", rows, caption, collapsed=True)


def _add_skip_findings(section: Section, study: Row) -> None:
    """Add a finding for each skipped experiment and each `failed` entry of `study`."""
    for experiment in study["study"]:
        if "skip" in experiment:
            skipped = ", ".join(experiment.get("variants") or [experiment["task"]])
            section.findings.append(
                f"Left out: {skipped}. To turn it on, delete the line “skip: {experiment['skip']}” "
                "from the config."
            )
    for exclusion in study.get("failed", []):
        subject = ", ".join(value for key, value in exclusion.items() if key != "reason")
        section.findings.append(f"Left out: {subject}. {exclusion.get('reason', '')}".strip())


def _collect_citations(study: Row) -> list[Row]:
    methods = {variant["method"] for variant in study["variants"].values()}
    tasks = {experiment["task"] for experiment in study["study"] if "skip" not in experiment}
    citations = [
        (method.title, method.citation) for name, method in METHODS.items() if name in methods
    ]
    citations += [(task.title, task.citation) for name, task in TASKS.items() if name in tasks]
    citations.append(("The network's layout", LAYOUT_CITATION))
    citations += [(name, entry.get("credit")) for name, entry in study["datasets"].items()]
    return [{"for": subject, "cite": citation} for subject, citation in citations if citation]


def _collect_fitted_parameters(fits: list[Row], study: Row) -> list[Row]:
    """Return a row for each run whose fitted parameters differ from the configured ones."""
    rows = []
    for fit in fits:
        task, dataset, variant = fit["task"], fit["dataset"], fit["variant"]
        configured = json.loads(json.dumps(study["variants"].get(variant, {})))
        overrides = [
            f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in fit["parameters"].items()
            if value != configured.get(name)
        ]
        if overrides:
            run = {"task": task, "data set": dataset, "variant": variant, "seed": fit["seed"]}
            rows.append(run | {"used": ", ".join(overrides)})
    return rows


def _get_installed_versions() -> dict[str, str]:
    versions = {}
    for package in PACKAGES:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue  # run from a checkout that is not installed
    return versions
