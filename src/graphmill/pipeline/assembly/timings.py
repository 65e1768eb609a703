"""The time and memory of each job, from Snakemake's benchmark files."""

from dataclasses import dataclass
from pathlib import Path

from graphmill.core.atomic import PathLike


@dataclass
class JobTiming:
    """The resource usage of one job. A value that was not measured is None.

    `job` starts with its rule, as in "prepare_dataset/karate".
    """

    rule: str
    job: str
    seconds: float
    peak_mb: float | None
    threads: int | None


def read_timing(job: str, benchmark_path: PathLike) -> JobTiming:
    """Read a benchmark file. It has `threads` only under `--benchmark-extended`."""
    # The `params` column can exceed the csv module's field limit, and Snakemake quotes nothing.
    header, row = Path(benchmark_path).read_text(encoding="utf-8").split("\n")[:2]
    values = dict(zip(header.split("\t"), row.split("\t"), strict=True))
    peak_mib = values["max_rss"]
    return JobTiming(
        rule=job.partition("/")[0],
        job=job,
        seconds=float(values["s"]),
        peak_mb=round(float(peak_mib) * 2**20 / 1e6) if peak_mib[0].isdigit() else None,
        threads=int(values["threads"]) if "threads" in values else None,
    )
