"""Importing a method's class by the name that a config or the registry gives it."""

import site
import sys
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from pkgutil import resolve_name

from graphmill.core.startup import restore_default_exit

# The top-level modules and packages that importing users' classes has loaded.
_user_imported_modules: set[str] = set()


def is_custom_method(method_name: str) -> bool:
    """Return whether a variant's `method` is a user's "module:Class", and not a registry key."""
    return ":" in method_name


@cache
def import_class(reference: str) -> type:
    """Import the class `reference` ("module:Class"), searching the working directory first."""
    if reference.startswith("graphmill."):
        return resolve_name(reference)
    restore_default_exit()
    dont_write_bytecode, loaded_before = sys.dont_write_bytecode, set(sys.modules)
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(Path.cwd()))
    try:
        # Python trusts bytecode after an edit that keeps the file's size and mtime in seconds.
        for file in _list_editable_files(_get_top_level_name(reference)):
            with suppress(OSError):
                Path(cache_from_source(str(file))).unlink()
        return resolve_name(reference)
    finally:
        _user_imported_modules.update(map(_get_top_level_name, sys.modules.keys() - loaded_before))
        sys.dont_write_bytecode = dont_write_bytecode
        # The directory stays importable, but no longer shadows any library.
        sys.path.remove(str(Path.cwd()))
        sys.path.append(str(Path.cwd()))


@cache
def list_user_files(reference: str) -> list[Path]:
    """Return the source files of the user's class `reference`, of the form "module:Class".

    They are its top-level package, and the code that is not installed: the modules and packages
    beside it, and those that importing it loads.
    """
    import_class(reference)
    name = _get_top_level_name(reference)
    files = {*_list_source_files(name), *_list_editable_files(name)}
    for module_name in _user_imported_modules - {"graphmill"}:
        if not any(map(_is_installed, _get_locations(module_name))):
            files.update(_list_source_files(module_name))
    return sorted(files)


def _list_editable_files(name: str) -> list[Path]:
    """Return the files of `name` and of its sibling modules and packages, unless installed."""
    files = []
    for location in _get_locations(name):
        if not _is_installed(location):
            files += [*_list_source_files(name), *location.parent.glob("*.py")]
            for init_file in location.parent.glob("*/__init__.py"):
                files += init_file.parent.rglob("*.py")
    return files


def _list_source_files(name: str) -> list[Path]:
    return [
        file
        for location in _get_locations(name)
        for file in (location.rglob("*.py") if location.is_dir() else [location])
    ]


def _get_locations(name: str) -> list[Path]:
    """Return the file of the top-level module `name`, or the directories of that package."""
    try:
        spec = find_spec(name)
    except ImportError, ValueError:
        return []
    if spec is None or name in sys.stdlib_module_names:
        return []
    locations = spec.submodule_search_locations or (
        [spec.origin or ""] if spec.has_location else []
    )
    return [Path(location) for location in locations if location]


def _get_top_level_name(reference: str) -> str:
    return reference.partition(":")[0].partition(".")[0]


def _is_installed(path: Path) -> bool:
    directories = [*site.getsitepackages(), site.getusersitepackages()]
    return "site-packages" in path.parts or any(map(path.is_relative_to, directories))
