"""The implementation of `graphmill analyze`: write a config for one file, and run it."""

import hashlib
import os
import re
import sys
import tempfile
from pathlib import Path

import yaml

from graphmill.analysis.communities.parameters import DEFAULT_RESOLUTION, MAX_RESOLUTION
from graphmill.cli.file_options import FileOptions
from graphmill.cli.findings import print_findings
from graphmill.cli.flags import CLI
from graphmill.cli.init import GITIGNORE_CONTENT, write_if_absent
from graphmill.cli.sizing import plan_study
from graphmill.cli.workflow import DEFAULT_TARGET, PROFILE, format_failure, run_study
from graphmill.core.atomic import write_text
from graphmill.core.errors import InputError
from graphmill.core.paths import WORKFLOW_ROOT
from graphmill.data.graph import Graph
from graphmill.data.triples import Triples
from graphmill.io.parse_summary import format_parse_summary
from graphmill.pipeline.failures import GRAPH_TOOL_RULE
from graphmill.pipeline.fork_client import ForkClient
from graphmill.pipeline.lock import lock_directory

# The checksum of the rest of the file tells whether anyone has edited it.
CHECKSUM_LINE = "# Written by graphmill analyze ({}). Edit it, then repeat the command.\n"


def analyze_file(
    file: Path,
    options: FileOptions,
    out: Path | None,
    cores: int | None,
    verbose: bool,
    fork_client: ForkClient | None = None,
    resolution: float | None = None,
) -> None:
    if resolution is not None and not 0 < resolution <= MAX_RESOLUTION:
        raise InputError(
            f"--resolution {resolution:g}: expected above 0 and at most {MAX_RESOLUTION:g}."
        )
    name = re.sub(r"[^\w-]+", "-", file.name.lstrip(".").partition(".")[0]).strip("-") or "graph"
    directory = (out or Path(f"{name}-analysis")).expanduser()
    config = (directory / "config.yaml").absolute()
    is_new = not directory.exists()
    if (directory / ".snakemake").exists():
        lock_directory(directory).release()  # fail before reading a large file
    files = {
        key: _get_relative_path(path, directory) for key, path in options.get_files(file).items()
    }
    read_options = options.get_read_options()
    text = _load_edited_config(directory, name, files, read_options)
    if text is None:
        text = _create_config(name, options.load(file), files | read_options, resolution)
    elif resolution is not None and resolution not in _list_resolutions(text):
        raise InputError(f"{config} has another resolution. Edit it, or choose another --out.")
    _print_skipped_experiments(text, directory)

    def write_config() -> None:
        if not _is_edited(config):
            write_text(config, text)
        if is_new:
            write_if_absent(config.with_name(".gitignore"), GITIGNORE_CONTENT)

    # The lock or the guard may still stop the run, so the config is written only when it starts.
    with tempfile.TemporaryDirectory() as temporary_directory:
        draft = Path(temporary_directory, "config.yaml")
        draft.write_text(text, encoding="utf-8")
        arguments = [
            f"--directory={directory}",
            f"--configfile={draft}",
            f"--workflow-profile={WORKFLOW_ROOT / PROFILE}",
            f"--cores={cores or 'all'}",
        ]
        first, last = run_study(arguments, verbose, write_config, fork_client)
    if not last.is_success:
        sys.exit(format_failure(first))
    write_config()  # there may have been nothing to run
    print_findings(directory, [DEFAULT_TARGET])
    failed_jobs = list(first.progress.failed_jobs.values())
    if [job.rule for job in failed_jobs] == [GRAPH_TOOL_RULE]:
        print(f"Block models were left out. {failed_jobs[0].read_failure()}", file=sys.stderr)
    elif failed_jobs:
        sys.exit(format_failure(first))


def _create_config(
    name: str, data: Graph | Triples, entry: dict[str, object], resolution: float | None
) -> str:
    """Print how `data` was read, and return the YAML of a study sized for it."""
    print(*format_parse_summary(data, CLI), sep="\n", file=sys.stderr)
    study = plan_study(name, data, resolution) | {"datasets": {name: entry}, "remove_stale": True}
    body = yaml.safe_dump(study, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return _add_checksum_line(body)


def _list_resolutions(config: str) -> list[object]:
    return [
        experiment.get("resolution", DEFAULT_RESOLUTION)
        for experiment in yaml.safe_load(config).get("study") or []
        if isinstance(experiment, dict) and experiment.get("task") == "degrees"
    ]


def _get_relative_path(path: Path, directory: Path) -> str:
    """Return `path` relative to `directory`, or absolute if they share only the root."""
    path = path.expanduser()
    target, start = path.parent.resolve() / path.name, directory.resolve()
    if target.parts[:2] != start.parts[:2]:
        return str(target)
    relative = os.path.relpath(target, start)
    return f"./{relative}" if relative.startswith("~") else relative


def _load_edited_config(
    directory: Path, name: str, files: dict[str, str], read_options: dict[str, object]
) -> str | None:
    """Return the text of `directory`'s config if the user has edited it, or else None.

    Raise `InputError` if the directory holds a study of other `files` or `read_options`.
    """
    path = directory / "config.yaml"
    if not path.exists():
        if (directory / "results").exists():
            raise InputError(f"{directory / 'results'} already exists. Choose another --out.")
        return None
    text = path.read_text(encoding="utf-8")
    try:
        entry = dict(yaml.safe_load(text)["datasets"][name])
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError, TypeError, ValueError:
        entry = {}
    same_files = [_is_same_file(directory, entry.get(key), file) for key, file in files.items()]
    if not _is_edited(path):
        if same_files[0]:
            return None
    elif all(same_files) and all(entry.get(key) == value for key, value in read_options.items()):
        print(f"Using {path} as you edited it.", file=sys.stderr)
        return text
    raise InputError(f"{path} is for other files or options. Edit it, or choose another --out.")


def _is_same_file(directory: Path, configured_path: object, expected_path: str) -> bool:
    if not isinstance(configured_path, str):
        return False
    return (directory / Path(configured_path).expanduser()).resolve() == (
        directory / expected_path
    ).resolve()


def _is_edited(config: Path) -> bool:
    if not config.exists():
        return False
    text = config.read_text(encoding="utf-8")
    return text != _add_checksum_line(text.partition("\n")[2])


def _add_checksum_line(body: str) -> str:
    return CHECKSUM_LINE.format(hashlib.sha256(body.encode()).hexdigest()[:12]) + body


def _print_skipped_experiments(config: str, directory: Path) -> None:
    for experiment in yaml.safe_load(config).get("study") or []:
        if isinstance(experiment, dict) and experiment.get("skip"):
            print(
                f"Leaving out {experiment.get('task')}: {experiment['skip']}. Delete its `skip` "
                f"line in {directory / 'config.yaml'} to run it.",
                file=sys.stderr,
            )
