"""Hashes of the code and data behind a job. As `params`, they decide what Snakemake reruns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from graphmill.core.atomic import PathLike
from graphmill.core.checksums import compute_checksum
from graphmill.core.importing import is_custom_method, list_user_files
from graphmill.core.sources import get_package_name, hash_files, hash_packages
from graphmill.pipeline.variants import MethodSpec


def hash_method_sources(task: str, method: MethodSpec) -> list[str]:
    """Return hashes of the code of `task` and `method`, and of the files that parameters name."""
    if not is_custom_method(method.method):
        hashes = [hash_packages(f"tasks/{task}", get_package_name(method.code))]
    else:
        hashes = [hash_packages(f"tasks/{task}"), hash_files(list_user_files(method.code))]
    return hashes + compute_checksums(_find_file_paths([method.parameters, method.tune]))


def compute_checksums(paths: Iterable[PathLike]) -> list[str]:
    """Return the checksum of each of `paths` that exists. Another rule may yet create one."""
    return [compute_checksum(path) for path in paths if Path(path).exists()]


def _find_file_paths(value: object) -> Iterator[str]:
    if isinstance(value, str):
        # Unlike Path's methods, these accept any string.
        path = os.path.expanduser(value)  # noqa: PTH111
        if os.path.isfile(path):  # noqa: PTH113
            yield path
    elif isinstance(value, Mapping):
        yield from _find_file_paths(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _find_file_paths(item)
