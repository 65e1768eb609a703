"""The conda environment that holds graph-tool, built without a conda installation."""

import hashlib
import platform
import shutil
import subprocess
from pathlib import Path

import yaml
from filelock import FileLock

from graphmill.core.atomic import PathLike
from graphmill.core.cache import get_cache_directory
from graphmill.core.errors import InputError
from graphmill.core.paths import WORKFLOW_ROOT
from graphmill.methods.block_model.installer import install
from graphmill.methods.block_model.version import validate_version

ENVIRONMENT_FILE = WORKFLOW_ROOT / "envs" / "graph-tool.yaml"


def provide_interpreter(python: PathLike | None, environment_file: Path = ENVIRONMENT_FILE) -> Path:
    """Return a Python with graph-tool: `python`, validated, or else the managed environment's."""
    interpreter = locate_interpreter(python, environment_file)
    if python:
        check_interpreter(interpreter)
    return interpreter


def locate_interpreter(python: PathLike | None, environment_file: Path = ENVIRONMENT_FILE) -> Path:
    """Return the same path as `provide_interpreter`, without the slow validation of `python`."""
    if not python:
        return build_environment(environment_file)
    path = Path(python).expanduser()
    return Path(shutil.which(path) or path).absolute()


def build_environment(environment_file: Path = ENVIRONMENT_FILE) -> Path:
    """Return the Python of the environment in `environment_file`, building it on first use.

    A conda prefix cannot be moved, so it is built in place under a lock, and a marker file is
    written last. A prefix without the marker is from an interrupted build, and is deleted.
    """
    spec = yaml.safe_load(environment_file.read_text(encoding="utf-8"))
    cache_key = repr((spec["channels"], spec["dependencies"], platform.machine()))
    name = f"{environment_file.stem}-{hashlib.sha256(cache_key.encode()).hexdigest()[:12]}"
    prefix = get_cache_directory("environments") / name
    python, marker_file = prefix / "bin" / "python", prefix / "graphmill-complete"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not (marker_file.exists() and python.exists()):
            shutil.rmtree(prefix, ignore_errors=True)
            install(spec["channels"], spec["dependencies"], prefix)
            check_interpreter(python)
            marker_file.touch()
    return python


def check_interpreter(python: Path) -> str:
    """Return the interpreter's graph-tool version. Raise `InputError` if it has no tested one."""
    program = "import graph_tool; print(graph_tool.__version__.split()[0])"
    command = [str(python), "-I", "-c", program]
    try:
        process = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise InputError(f"{python} cannot be run: {error.strerror}.") from None
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2] or f"exit code {process.returncode}"
        raise InputError(f"{python} cannot import graph-tool: {cause}")
    version = process.stdout.strip().rpartition("\n")[2]
    validate_version(version, python)
    return version
