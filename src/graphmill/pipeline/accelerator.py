"""Two optimizations that override Snakemake's internals. No result depends on either.

No other module uses those internals. Under a version that is not in `TESTED_VERSIONS`, this one
does nothing.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import snakemake

lazy from graphmill.pipeline.fork_client import (
    ForkClient,
    find_library_modules,
    is_fork_server_enabled,
)
lazy from graphmill.pipeline.fork_server import Request

TESTED_VERSIONS = ("9.27.",)


def defer_pandas_import() -> None:
    """Keep a dry run from importing pandas just to see that no parameter is a data frame."""
    if not snakemake.__version__.startswith(TESTED_VERSIONS):
        return
    from snakemake.persistence import PersistenceBase

    serialize_with_pandas = PersistenceBase._serialize_param_pandas

    def serialize_parameter(persistence: PersistenceBase, value: object) -> object:
        if "pandas" in sys.modules:
            return serialize_with_pandas(persistence, value)
        return persistence._serialize_param_builtin(value)

    PersistenceBase._serialize_param_pandas = serialize_parameter


@contextmanager
def accelerate_scripts(jobs: list[Any]) -> Iterator[None]:
    """Fork the Python scripts of `jobs` that Snakemake runs in this process's environment."""
    if not snakemake.__version__.startswith(TESTED_VERSIONS):
        yield
        return
    from snakemake.script import PythonScript, ScriptBase

    jobs = [job for job in jobs if _can_fork(job)]
    rule_names = {job.rule.name for job in jobs}
    scripts = dict.fromkeys(Path(str(job.rule.basedir), job.rule.script) for job in jobs)

    def execute_command(script: PythonScript, command: str, **options: object) -> object:
        is_isolated = script.conda_env or script.container_img or script.env_modules
        can_fork = "fname" in options and script.rulename in rule_names and not is_isolated
        if can_fork and _fork_script(client, script, str(options["fname"])):
            return None
        # Snakemake leaves the interpreter's path unquoted.
        quoted_command = command.replace("{py_exec}", "{py_exec:q}")
        return ScriptBase._execute_cmd(script, quoted_command, **options)

    with ExitStack() as stack:
        if jobs:
            client = stack.enter_context(closing(ForkClient.connect(filter(Path.is_file, scripts))))
        PythonScript._execute_cmd = execute_command
        stack.callback(delattr, PythonScript, "_execute_cmd")
        yield


def _can_fork(job: Any) -> bool:
    """A debugger needs the terminal, which the fork server does not have."""
    is_debugged = job.dag.workflow.execution_settings.debug
    return is_fork_server_enabled() and job.is_local and job.rule.script and not is_debugged


def _fork_script(client: ForkClient, script: Any, generated_path: str) -> bool:
    """Run `script` to its end, and return False if the server is not available."""
    request = Request(
        script=generated_path,
        modules=find_library_modules(script.source + repr(list(script.params))),
        threads=script.threads,
        directory=str(Path.cwd()),
        temporary_directory=script.resources.get("tmpdir"),
        process_group=os.getpgrp(),
    )
    start_time = time.perf_counter()
    status = client.run_script(request)
    if status and (record := script.bench_record):
        # The exact figures replace Snakemake's sampling, which costs more than many a job.
        record.running_time, record.data_collected = time.perf_counter() - start_time, True
        record.cpu_time, record.cpu_usage = status.cpu_seconds, 100 * status.cpu_seconds
        record.max_rss = status.peak_kib / 1024
    return status is not None
