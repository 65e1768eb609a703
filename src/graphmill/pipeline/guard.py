"""The guard that keeps jobs from replacing users' files. It follows Snakemake's log events."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from snakemake_interface_logger_plugins.common import LogEvent

from graphmill.core.atomic import remove_temporary_files
from graphmill.pipeline import manifest
from graphmill.pipeline.abort import abort_on_input_error


class JobFiles(NamedTuple):
    """`logs` includes the benchmark file."""

    outputs: list[Path]
    logs: list[Path]


class OutputGuard(logging.Handler):
    """Checks a job's files when it starts, and records them when it ends. `jobs` is by job id."""

    def __init__(self, jobs: Mapping[int, JobFiles]) -> None:
        super().__init__()
        self._pending = dict(jobs)
        self._started: dict[int, JobFiles] = {}
        validate_jobs(jobs.values())

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.JOB_STARTED:
                for job_id in fields["jobs"]:
                    self._start_job(job_id)
            case LogEvent.JOB_INFO:  # the only event that names the members of a group job
                self._start_job(fields["jobid"])
            case LogEvent.JOB_FINISHED:
                self._finish_job(fields["job_id"])

    def finish(self) -> None:
        """Record the jobs that failed, or whose end `--quiet` has kept out of the log."""
        for job_id in list(self._started):
            self._finish_job(job_id)

    def _start_job(self, job_id: int) -> None:
        if job := self._pending.pop(job_id, None):
            with abort_on_input_error():
                validate_jobs([job])  # files may have appeared since the run started
            for output in job.outputs:
                remove_temporary_files(output)
                manifest.mark_unfinished(output)
            self._started[job_id] = job

    def _finish_job(self, job_id: int) -> None:
        if job := self._started.pop(job_id, None):
            for output in job.outputs:
                manifest.record_output(output)


def validate_jobs(jobs: Iterable[JobFiles]) -> None:
    """Raise `InputError` if any of `jobs` would replace a user's file."""
    user_files = []
    for job in jobs:
        user_files += [file for output in job.outputs for file in manifest.find_user_files(output)]
        if not manifest.MANIFEST_DIRECTORY.exists():  # graphmill has never run here
            user_files += [path for path in job.logs if path.exists()]
    manifest.validate_no_user_files(user_files)
