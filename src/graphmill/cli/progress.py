"""The state of a run, from the logger plugin's events, and its progress bar."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm

_BAR_FORMAT = "{n_fmt}/{total_fmt} jobs |{bar:20}| {elapsed} {desc}"
_NO_MESSAGE = "a job ended without a message. It may have been killed for lack of memory."
MAX_PRINTED_FAILURES = 5
MAX_LOG_LINES = 12


@dataclass
class JobRecord:
    """`log` and `executor_message` are set if it failed."""

    rule: str
    wildcards: dict[str, str] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)
    log: Path | None = None
    executor_message: str | None = None

    def format_name(self) -> str:
        subject = [self.wildcards[key] for key in ("dataset", "variant") if key in self.wildcards]
        name = self.rule.replace("_", " ")
        return f"{name} ({', '.join(subject)})" if subject else name

    def read_failure(self) -> str:
        """Return the end of the job's log, or else what the executor said."""
        lines = []
        if self.log and self.log.is_file():
            lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        return "\n".join(lines[-MAX_LOG_LINES:]) or self.executor_message or _NO_MESSAGE


class Progress:
    """`on_start` is called before the first job. `directory` is the run's working directory."""

    def __init__(self, directory: Path, show_bar: bool, on_start: Callable[[], None]) -> None:
        self.has_started = False
        self.is_up_to_date = False
        self.failed_jobs: dict[int, JobRecord] = {}
        self.outputs: list[str] = []
        self.errors: list[str] = []
        self._directory, self._show_bar, self._on_start = directory, show_bar, on_start
        self._running_jobs: dict[int, JobRecord] = {}
        self.job_count = 1
        self._bar: tqdm | None = None

    def handle_event(self, event: dict[str, Any]) -> None:
        match event["event"]:
            case "workflow_started":
                self.is_up_to_date = True  # until Snakemake announces any jobs
            case "run_info":
                self.is_up_to_date = False
                self.job_count = event["stats"]["total"]
            case "job_started" if not self.has_started:
                self._start()
            case "job_info" if self.has_started:
                job = JobRecord(event["rule_name"], event["wildcards"], event["output"])
                self._running_jobs[event["jobid"]] = job
                self.outputs += job.outputs
            case "job_finished":
                self._running_jobs.pop(event["job_id"], None)
                self.failed_jobs.pop(event["job_id"], None)  # a retry has succeeded
            case "job_error":
                job = self._running_jobs.pop(event["jobid"], JobRecord(event["rule_name"]))
                job.log = self._directory / event["log"][0] if event["log"] else None
                job.executor_message = event["rule_msg"]
                self.failed_jobs[event["jobid"]] = job
            case "progress" if self._bar is not None:
                self._bar.n, self._bar.total = event["done"], event["total"]
            case "error":
                self.errors.append(event["message"].strip())

    def refresh(self) -> None:
        if self._bar is not None:
            oldest, *others = [job.format_name() for job in self._running_jobs.values()] or [""]
            self._bar.set_description_str(f"{oldest} and {len(others)} more" if others else oldest)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def format_failures(self) -> str:
        """Return each distinct cause once, with the first job that had it."""
        jobs_by_cause: dict[str, JobRecord] = {}
        for job in self.failed_jobs.values():
            jobs_by_cause.setdefault(job.read_failure(), job)
        causes = [
            f"{cause}\n(log: {job.log})" if job.log else f"the rule {job.rule} failed."
            for cause, job in jobs_by_cause.items()
        ]
        return "\n".join(causes[:MAX_PRINTED_FAILURES] or self.errors[:1] or ["the run failed."])

    def _start(self) -> None:
        self.has_started = True
        self._on_start()
        if self._show_bar:
            options = {"bar_format": _BAR_FORMAT, "leave": False, "dynamic_ncols": True}
            tqdm.set_lock(threading.RLock())  # its default lock starts a helper process
            self._bar = tqdm(total=self.job_count, disable=None, **options)
