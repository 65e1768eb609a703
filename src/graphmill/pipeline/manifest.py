"""The checksums of the files that graphmill wrote, by which it tells them from the user's.

Each output has one JSON manifest. They are stored with the results, so a copy includes them.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphmill.core.atomic import is_temporary_file, write_text
from graphmill.core.checksums import compute_checksum, hash_path
from graphmill.core.errors import InputError

MANIFEST_DIRECTORY = Path("results", ".graphmill")
# Snakemake and file browsers leave these in directories.
IGNORED_NAMES = (".snakemake_timestamp", ".DS_Store", "Thumbs.db")
# Values that stand in place of a checksum.
UNFINISHED, DIRECTORY = "unfinished", "directory"
MAX_FILES_IN_ERROR = 10

type Manifest = dict[str, str]


def mark_unfinished(output: Path) -> None:
    """Claim whatever appears at `output`, for a job that may be killed before it ends."""
    _save_manifest(output, {str(output): UNFINISHED})


def record_output(output: Path) -> None:
    """Store the checksum of `output`, or of each file in it."""
    manifest = {str(output): DIRECTORY} if output.is_dir() else {}
    with suppress(OSError):  # on a full disk, the output stays unfinished
        _save_manifest(output, manifest | {str(f): _describe(f) for f in list_files(output)})


def find_user_files(output: Path) -> list[Path]:
    """Return the files at `output` that graphmill did not write, or that changed since."""
    files = list_files(output)
    manifest = (_load_manifest(output) or {}) if files else {}
    if manifest.get(str(output)) == UNFINISHED:
        return []
    return [file for file in files if manifest.get(str(file)) != _describe(file)]


def list_recorded_outputs() -> list[Path]:
    manifests = map(_read_manifest, MANIFEST_DIRECTORY.glob("*.json"))
    return [Path(path) for manifest in manifests for path in manifest or ()]


def remove_stale_files(directory: Path, current_outputs: set[Path]) -> None:
    """Delete the unchanged files that graphmill wrote in `directory`, except `current_outputs`."""
    for file in list_files(directory):
        if current_outputs.isdisjoint([file, *file.parents]) and not find_user_files(file):
            file.unlink()
            _remove_empty_directories(file.parent)


def validate_no_user_files(files: Iterable[Path]) -> None:
    names = sorted({str(file.absolute()) for file in files})
    if not names:
        return
    lines = [f"  {name}" for name in names[:MAX_FILES_IN_ERROR]]
    if len(names) > MAX_FILES_IN_ERROR:
        lines.append(f"  and {len(names) - MAX_FILES_IN_ERROR:,} more")
    raise InputError(
        "this run would replace files that graphmill did not record, or that changed since:\n"
        + "\n".join(lines)
        + "\nMove or delete them, and repeat the command."
    )


def list_files(path: Path) -> list[Path]:
    """Return `path` if it is a file or a link, or else those in the directory `path`."""
    if path.is_symlink() or path.is_file():
        return [path]
    files = (file for file in path.rglob("*") if file.is_symlink() or file.is_file())
    return [
        file for file in files if file.name not in IGNORED_NAMES and not is_temporary_file(file)
    ]


def _remove_empty_directories(directory: Path) -> None:
    for path in (directory, *directory.parents):
        if any(entry.name != ".snakemake_timestamp" for entry in path.iterdir()):
            return
        (path / ".snakemake_timestamp").unlink(missing_ok=True)
        path.rmdir()


def _describe(file: Path) -> str:
    return f"link to {file.readlink()}" if file.is_symlink() else compute_checksum(file)


def _load_manifest(output: Path) -> Manifest | None:
    """Return the manifest of `output`, or else that of the nearest directory that has one."""
    manifests = (_read_manifest(_get_manifest_path(path)) for path in (output, *output.parents))
    return next((manifest for manifest in manifests if manifest is not None), None)


def _read_manifest(path: Path) -> Manifest | None:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return None


def _save_manifest(output: Path, manifest: Manifest) -> None:
    write_text(_get_manifest_path(output), json.dumps(manifest))


def _get_manifest_path(output: Path) -> Path:
    return MANIFEST_DIRECTORY / f"{hash_path(output)}.json"
