"""A source hash that misses a module would leave stale results or stale machine code."""

import ast
import sys

import pytest
import yaml
from helpers import ROOT
from imports import compute_import_closure, get_module_file

from graphmill.core import importing
from graphmill.core.sources import (
    BASE_PACKAGES,
    KERNEL_BASE_PACKAGES,
    LIBRARY_ROOT,
    get_package_name,
    list_package_files,
)
from graphmill.methods.registry import METHODS
from graphmill.tasks.registry import TASKS


def list_unhashed_files(modules, packages):
    imported_files = compute_import_closure(map(get_module_file, modules))
    return imported_files - set(list_package_files([*packages, *BASE_PACKAGES]))


@pytest.mark.parametrize("name", TASKS)
def test_task_hash_covers_its_imports(name):
    modules = [f"graphmill.tasks.{name}.step", TASKS[name].split.partition(":")[0]]
    assert list_unhashed_files(filter(None, modules), [f"tasks/{name}"]) == set()


@pytest.mark.parametrize("code", sorted({method.code for method in METHODS.values()}))
def test_method_hash_covers_its_imports(code):
    assert list_unhashed_files([code.partition(":")[0]], [get_package_name(code)]) == set()


@pytest.mark.parametrize(
    ("module", "packages"),
    [
        ("datasets.loading", ["datasets"]),
        ("datasets.download", ["datasets"]),
        ("analysis.layout.step", ["analysis/layout"]),
        ("evaluation.published", []),
    ],
)
def test_step_hash_covers_its_imports(module, packages):
    assert list_unhashed_files([f"graphmill.{module}"], packages) == set()


def test_list_package_files_raises_on_unknown_package():
    with pytest.raises(ValueError, match="'knowledge'"):
        list_package_files(["knowledge"])


@pytest.mark.slow
def test_kernel_hash_covers_the_imported_names_that_kernels_use():
    checked_count = 0
    for file in LIBRARY_ROOT.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        origins = {
            alias.asname or alias.name: get_module_file(f"{node.module}.{alias.name}")
            or get_module_file(node.module)
            for node in nodes
            if isinstance(node, ast.ImportFrom) and node.module.startswith("graphmill")
            for alias in node.names
        }
        package = file.parent.relative_to(LIBRARY_ROOT).as_posix()
        hashed = set(list_package_files([package, *KERNEL_BASE_PACKAGES]))
        for node in nodes:
            if {"kernel", "inline"} & set(map(ast.unparse, getattr(node, "decorator_list", []))):
                names = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
                assert {file, *(origins[name] for name in names & origins.keys())} <= hashed
                checked_count += 1
    assert checked_count > 50


@pytest.fixture
def write_modules(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(importing, "_user_imported_modules", set())

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return sorted(tmp_path / name for name in files)

    yield write
    for name in importing._user_imported_modules:
        sys.modules.pop(name, None)


def test_user_files_are_local_modules_and_those_that_they_load(write_modules, tmp_path):
    sys.path.append(str(tmp_path / "elsewhere"))
    expected = write_modules(
        {
            "study/scorer.py": "import far_helper\nLOG = 'trace.txt'\nclass Mine: ...",
            "study/imported_in_fit.py": "",
            "study/package/__init__.py": "",
            "study/package/inner/deep.py": "",
            "elsewhere/far_helper.py": "import json, yaml",
        }
    )
    write_modules({"study/trace.txt": "", "study/scripts/plot.py": "", "elsewhere/unused.py": ""})
    assert importing.list_user_files("scorer:Mine") == expected


def test_installed_method_uses_only_its_own_package(write_modules, tmp_path):
    sys.path.append(str(tmp_path / "site-packages"))
    expected = write_modules(
        {
            "site-packages/theirs/__init__.py": "import third\nclass Theirs: ...",
            "site-packages/theirs/core.py": "",
        }
    )
    write_modules({"site-packages/third.py": "", "study/local.py": ""})
    assert importing.list_user_files("theirs:Theirs") == expected


def test_conda_environment_has_the_pinned_libraries():
    envs = ROOT / "envs"
    *conda, from_pypi = yaml.safe_load((envs / "core.yaml").read_text())["dependencies"]
    assert f"python={(ROOT / '.python-version').read_text().strip()}" in conda
    assert set(from_pypi["pip"]) <= set((envs / "requirements.txt").read_text().splitlines())
