"""What the workflow's `onstart`, `onsuccess` and `onerror` hooks do."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from snakemake.logging import logger
lazy from snakemake.jobs import Job

from graphmill.pipeline.abort import abort_on_input_error
lazy from graphmill.pipeline.accelerator import accelerate_scripts
lazy from graphmill.pipeline.guard import JobFiles, OutputGuard
lazy from graphmill.pipeline.lock import lock_directory
lazy from graphmill.pipeline.manifest import remove_stale_files

REPORT_PATHS = (Path("results/report.html"), Path("results/paper/report.html"))
# These belong to no one study.
SHARED_DIRECTORIES = (".graphmill", "paper", "downloads", "logs", "benchmarks")


class Session:
    """One run of the workflow. `remove_stale` is the config key of that name."""

    def __init__(self, remove_stale: bool) -> None:
        self._remove_stale = remove_stale
        self._outputs: set[Path] = set()
        self._cleanup = ExitStack()

    def start(self, all_jobs: Iterable[Job], pending_jobs: Iterable[Job]) -> None:
        """Lock the directory, and guard and accelerate those of `pending_jobs` that are ours."""
        jobs = [job for job in pending_jobs if _is_built_in(job)]
        self._outputs = {path for job in all_jobs for path in _get_local_paths(job.output)}
        with abort_on_input_error():
            self._cleanup.callback(lock_directory(Path()).release)
            guard = OutputGuard({job.jobid: _get_job_files(job) for job in jobs})
        logger.addHandler(guard)
        self._cleanup.callback(guard.finish)
        self._cleanup.callback(logger.removeHandler, guard)
        self._cleanup.enter_context(accelerate_scripts(jobs))

    def finish(self, is_success: bool) -> None:
        with self._cleanup:
            for report in REPORT_PATHS:
                if is_success and report in self._outputs and report.exists():
                    for directory in self._list_pruned_directories(report.parent):
                        remove_stale_files(directory, self._outputs)
                    logger.info(f"Report: {report.absolute()}")

    def _list_pruned_directories(self, root: Path) -> list[Path]:
        """An old answer or summary table would pass for a current one, so those always go."""
        if self._remove_stale:
            return [path for path in root.iterdir() if path.name not in SHARED_DIRECTORIES]
        answers = {path.parent for path in self._outputs if path.parent.parent == root / "answers"}
        return [root / "summary", *answers]


def _is_built_in(job: Job) -> bool:
    """Rules without a `source_hash` are the user's, and get Snakemake's plain behaviour."""
    return job.rule.params.get("source_hash") is not None


def _get_job_files(job: Job) -> JobFiles:
    logs = [*job.log, *filter(None, [job.benchmark])]
    return JobFiles(_get_local_paths(job.output), _get_local_paths(logs))


def _get_local_paths(files: Iterable) -> list[Path]:
    return [Path(file) for file in files if not file.is_storage]
