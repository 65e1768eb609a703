"""Hashes of the library's source code, by package. Snakemake and Numba track no imports."""

import hashlib
from collections.abc import Iterable
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

LIBRARY_ROOT = Path(__file__).parents[1]

# What each package imports besides `BASE_PACKAGES`. A test checks the table against the source.
PACKAGE_DEPENDENCIES = {
    "analysis/degrees": ["analysis/communities"],
    "analysis/layout": ["analysis/communities"],
    "analysis/periods": ["analysis/degrees"],
    "methods/block_model": ["analysis/communities"],
    "methods/link_prediction": ["methods/embedding"],
    "methods/stacking": ["methods/propagation", "methods/embedding"],
    "methods/triple_prediction": ["methods/knowledge_graph"],
    "tasks/blocks": ["tasks", "methods/block_model"],
    "tasks/classification": ["tasks"],
    "tasks/completion": ["tasks/ranking"],
    "tasks/degrees": ["tasks", "analysis/degrees"],
    "tasks/embedding": ["tasks", "analysis/layout", "methods/embedding"],
    "tasks/links": ["tasks", "methods/link_prediction"],
    "tasks/periods": ["tasks/degrees", "analysis/periods"],
    "tasks/ranking": ["tasks", "methods/knowledge_graph"],
    "tasks/regression": ["tasks"],
    "tasks/tensor": ["tasks/ranking"],
}
BASE_PACKAGES = (
    ".",
    "core",
    "kernels",
    "data",
    "io",
    "io/formats",
    "io/inference",
    "io/parsing",
    "evaluation",
)
KERNEL_BASE_PACKAGES = ("kernels", "data")
# These modules only present results, so an edit to one refits no model.
PRESENTATION_PATTERNS = ("*report.py", "figure*.py", "answers.py", "results.py")


def list_package_files(packages: Iterable[str]) -> list[Path]:
    """Return the modules of `packages` and of their dependencies, without subpackages.

    A package is named by its path under `LIBRARY_ROOT`, such as "tasks/links".
    """
    closure = list(packages)
    for package in closure:
        if not (LIBRARY_ROOT / package).resolve().is_dir():
            raise ValueError(f"package {package!r} does not exist under {LIBRARY_ROOT}")
        closure += PACKAGE_DEPENDENCIES.get(package, [])
    return [
        file
        for package in sorted(set(closure))
        for file in sorted((LIBRARY_ROOT / package).glob("*.py"))
        if not any(fnmatch(file.name, pattern) for pattern in PRESENTATION_PATTERNS)
    ]


def get_package_name(reference: str) -> str:
    """Return the package of "graphmill.package.module:Name", as `list_package_files` takes it."""
    return "/".join(reference.partition(":")[0].split(".")[1:-1])


@cache
def hash_packages(*packages: str) -> str:
    """Return the hash of `packages`, their dependencies and `BASE_PACKAGES`."""
    return hash_files(list_package_files([*packages, *BASE_PACKAGES]))


@cache
def hash_library() -> str:
    """Return the hash of every module and of the report's templates."""
    files = [*LIBRARY_ROOT.rglob("*.py"), *LIBRARY_ROOT.glob("report/templates/**/*.*")]
    return hash_files(sorted(files))


@cache
def hash_kernel_sources(directory: Path) -> str:
    """Return the hash of all code that a kernel defined in `directory` can inline."""
    package = directory.relative_to(LIBRARY_ROOT, walk_up=True).as_posix()
    return hash_files(list_package_files([package, *KERNEL_BASE_PACKAGES]))


def hash_files(files: Iterable[Path]) -> str:
    """Return a short hash of the contents of `files`, in their order."""
    return hashlib.sha256(b"".join(map(_hash_file, files))).hexdigest()[:16]


@cache
def _hash_file(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()
