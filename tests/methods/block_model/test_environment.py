import asyncio
import platform
import sys
import threading

import psutil
import pytest
import rattler
import yaml
from helpers import ROOT, make_graph

from graphmill import InputError
from graphmill.methods.block_model import environment, installer
from graphmill.methods.block_model.engine import GraphToolEngine


def test_build_environment_installs_once_after_interruption_under_concurrency(
    tmp_path, monkeypatch
):
    attempts = []

    def install(channels, packages, prefix):
        attempts.append(prefix)
        (prefix / "bin").mkdir(parents=True)  # fails if the broken build was left in place
        (prefix / "bin" / "python").write_text("#!/bin/sh\necho 2.98\n")
        (prefix / "bin" / "python").chmod(0o755)
        if len(attempts) == 1:
            raise KeyboardInterrupt

    monkeypatch.setenv("GRAPHMILL_CACHE", str(tmp_path))
    monkeypatch.setattr(environment, "install", install)
    environment_file, interpreters = ROOT / "envs" / "graph-tool.yaml", []
    with pytest.raises(KeyboardInterrupt):
        environment.build_environment(environment_file)
    threads = [
        threading.Thread(
            target=lambda: interpreters.append(environment.build_environment(environment_file))
        )
        for _ in range(4)
    ]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    assert len(attempts) == 2
    assert interpreters == [attempts[0] / "bin" / "python"] * 4


@pytest.mark.parametrize(
    ("machine", "architecture"), [("arm64", "aarch64"), ("aarch64",) * 2, ("x86_64",) * 2]
)
def test_install_uses_generic_architecture_inside_running_event_loop(
    machine, architecture, tmp_path, monkeypatch
):
    package_specs = []

    async def solve(*arguments, virtual_packages):
        package_specs.extend(str(package.into_generic()) for package in virtual_packages)

    async def install(*arguments, **options):
        pass

    monkeypatch.setenv("GRAPHMILL_CACHE", str(tmp_path))
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)

    async def run_notebook_cell():
        installer.install([tmp_path.as_uri()], ["graph-tool-base"], tmp_path)

    asyncio.run(run_notebook_cell())
    assert f"__archspec=1={architecture}" in package_specs


def test_provide_interpreter_raises_on_missing_interpreter(tmp_path):
    with pytest.raises(InputError, match="nowhere cannot be run"):
        environment.provide_interpreter(tmp_path / "nowhere")


def write_interpreter(directory, version):
    """Return a Python whose `graph_tool` is a stub that has this version."""
    package = directory / "graph_tool"
    package.mkdir()
    (package / "__init__.py").write_text(f"print('notice'); __version__ = '{version} (commit 0)'")
    (package / "all.py").write_text(
        "from unittest.mock import Mock\nfrom . import __version__\n"
        "__getattr__ = Mock().__getattr__"
    )
    python = directory / "python"
    python.write_text(f'#!/bin/sh\nshift\nPYTHONPATH="{directory}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return python


def test_check_interpreter_returns_the_pinned_version(tmp_path):
    dependencies = yaml.safe_load(environment.ENVIRONMENT_FILE.read_text())["dependencies"]
    (version,) = [d.partition("=")[2] for d in dependencies if d.startswith("graph-tool")]
    assert environment.check_interpreter(write_interpreter(tmp_path, version)) == version


@pytest.mark.parametrize("version", ["2.45", "2.980", "4.8"])
def test_untested_version_raises_input_error(tmp_path, version):
    python, message = write_interpreter(tmp_path, version), f"graph-tool {version}, .* only 2.98"
    with pytest.raises(InputError, match=message):
        environment.provide_interpreter(python)
    children = psutil.Process().children()
    with pytest.raises(InputError, match=message):
        GraphToolEngine(python, make_graph([[0, 1]]), nested=False, degree_corrected=True)
    assert psutil.Process().children() == children
