"""Running the packaged workflow, as the parent process of Snakemake."""

import json
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from graphmill.cli.findings import print_findings
from graphmill.cli.snakemake_process import SNAKEMAKE, Invocation, invoke_snakemake
from graphmill.core.cache import get_cache_directory
from graphmill.core.paths import WORKFLOW_ROOT
from graphmill.pipeline.fork_client import ForkClient
lazy from graphmill.pipeline import manifest
lazy from graphmill.pipeline.failures import get_exclusions
lazy from graphmill.pipeline.lock import lock_directory

PROFILE = Path("profiles", "default")
DEFAULT_TARGET = "results/report.html"


def run_workflow(arguments: list[str], verbose: bool) -> None:
    """Pass `arguments` to Snakemake, and print the findings or the cause of a failure."""
    options = _parse_known_arguments(arguments)
    # Left to itself, Snakemake takes any file or directory named `default` for the profile.
    profile = PROFILE if PROFILE.is_dir() else WORKFLOW_ROOT / PROFILE
    arguments = [f"--workflow-profile={profile}", *arguments]
    if options.debug:  # a debugger needs the terminal
        os.execv(SNAKEMAKE[0], [*SNAKEMAKE, *_add_default_arguments(arguments)])
    with handle_interrupts(), ExitStack() as stack:
        if options.no_hooks or options.delete_all_output:  # `onstart` will not run
            stack.callback(lock_directory(options.directory).release)
        if options.delete_all_output:
            with chdir(options.directory):
                paths = manifest.list_recorded_outputs()
                manifest.validate_no_user_files(
                    file for path in paths for file in manifest.find_user_files(path)
                )
        first, last = run_study(arguments, verbose)
    sys.stdout.write(first.stdout)
    outputs = last.progress.outputs
    if first.is_success and first.progress.is_up_to_date and not first.stdout:
        print("Nothing to be done.", file=sys.stderr)
        outputs = [] if options.others else [DEFAULT_TARGET]
    elif first.is_success:
        job_count = first.progress.job_count
        sys.stderr.write(f"Finished {job_count} jobs.\n" if first.log else first.stderr)
    if last.is_success and options.quiet is None:
        print_findings(options.directory, outputs)
    if not first.is_success:
        sys.exit(format_failure(first))


def run_study(
    arguments: list[str],
    verbose: bool,
    on_start: Callable[[], None] = lambda: None,
    fork_client: ForkClient | None = None,
) -> tuple[Invocation, Invocation]:
    """Run Snakemake. If only runs of tasks fail, run it again without them, for the report.

    Return the first invocation and the last. `on_start` is called before the first job.
    """
    options, arguments = _parse_known_arguments(arguments), _add_default_arguments(arguments)
    first = invoke_snakemake(arguments, options.directory, verbose, on_start, fork_client)
    failed_jobs = [(job.rule, job.wildcards) for job in first.progress.failed_jobs.values()]
    exclusions = get_exclusions(failed_jobs) if failed_jobs else []
    if not exclusions or options.force is not None:
        return first, first
    # The last `--config` wins, and whatever follows `--` is a target.
    index = arguments.index("--") if "--" in arguments else len(arguments)
    arguments[index:index] = ["--config", *options.config, f"failed={json.dumps(exclusions)}"]
    return first, invoke_snakemake(arguments, options.directory, verbose, on_start, fork_client)


def format_failure(invocation: Invocation) -> str:
    if invocation.stderr and not invocation.progress.errors:
        return invocation.stderr.rstrip()
    location = f"\nSnakemake's output is in {invocation.log}." if invocation.log else ""
    return f"graphmill: {invocation.progress.format_failures()}{location}"


@contextmanager
def handle_interrupts() -> Iterator[None]:
    """On SIGINT or SIGTERM, unwind the stack and exit with the shell's code for that signal."""

    def raise_interrupt(signal_number: int, _: object) -> None:
        raise KeyboardInterrupt(signal_number)

    signals = signal.SIGINT, signal.SIGTERM
    previous_handlers = [signal.signal(number, raise_interrupt) for number in signals]
    try:
        yield
    except KeyboardInterrupt as interrupt:
        print("graphmill: interrupted. Repeat the command to continue.", file=sys.stderr)
        sys.exit(128 + interrupt.args[0])
    finally:
        for number, handler in zip(signals, previous_handlers, strict=True):
            signal.signal(number, handler)


def replace_unwritable_cache() -> None:
    """Snakemake and Matplotlib write to the user's cache. If they cannot, give them ours."""
    try:
        user_cache_path("snakemake", ensure_exists=True).touch()
    except OSError:
        directory = get_cache_directory("libraries")
        directory.mkdir(parents=True, exist_ok=True)
        os.environ["XDG_CACHE_HOME"] = os.environ["MPLCONFIGDIR"] = str(directory)


def _add_default_arguments(arguments: list[str]) -> list[str]:
    """Prepend the Snakefile and the options that must hold under any workflow profile."""
    return [
        f"--snakefile={WORKFLOW_ROOT / 'Snakefile'}",
        "--rerun-incomplete",
        "--nolock",
        *arguments,
    ]


def _parse_known_arguments(arguments: list[str]) -> Namespace:
    """Return those of Snakemake's options that the parent process reads, and the `others`."""
    parser = ArgumentParser(prog="graphmill run", add_help=False)
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--config", "-C", nargs="*", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="*")  # no target follows it
    parser.add_argument("--cores", "-c", nargs="?")
    parser.add_argument("--quiet", "-q", nargs="*")
    parser.add_argument("--force", "-f", "--forceall", "-F", "--forcerun", "-R", nargs="*")
    for flag in ("--debug", "--no-hooks", "--delete-all-output"):
        parser.add_argument(flag, action="store_true")
    options, others = parser.parse_known_args(arguments)
    options.others = others
    return options
