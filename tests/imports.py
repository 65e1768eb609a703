"""The library's import graph, lazy imports included, parsed from its source."""

import ast
from functools import cache

from graphmill.core.sources import LIBRARY_ROOT


def get_module_file(name):
    path = LIBRARY_ROOT.joinpath(*name.split(".")[1:])
    candidates = (path / "__init__.py", path.with_suffix(".py"))
    return next((file for file in candidates if file.is_file()), None)


@cache
def list_imports(file):
    """Return the library's files that `file` imports directly."""
    files = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "graphmill":
            for alias in node.names:
                submodule = get_module_file(f"{node.module}.{alias.name}")
                files.add(submodule or get_module_file(node.module))
    return files


def compute_import_closure(files):
    closure = list(dict.fromkeys(files))
    for file in closure:
        closure += sorted(list_imports(file) - set(closure))
    return set(closure)
