import os
from pathlib import Path

import pytest
from helpers import ROOT, assert_success, run_graphmill
from studies import copy_product, write_study

from graphmill import InputError
from graphmill.methods.block_model.environment import build_environment


@pytest.fixture(scope="session")
def graph_tool():
    try:
        return build_environment(ROOT / "envs" / "graph-tool.yaml")
    except InputError as error:
        pytest.skip(f"needs graph-tool, which could not be installed: {error}")


@pytest.fixture
def mirror():
    if not os.environ.get("GRAPHMILL_MIRROR"):
        pytest.skip("needs the real data sets: set GRAPHMILL_MIRROR")
    return os.environ["GRAPHMILL_MIRROR"]


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="data.txt") -> Path:
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture(scope="session")
def product(tmp_path_factory):
    return copy_product(tmp_path_factory.mktemp("product"))


@pytest.fixture(scope="session")
def run(product):
    return lambda directory, *arguments: run_graphmill(
        "run", *arguments, cwd=directory, PYTHONPATH=str(product / "src")
    )


@pytest.fixture(scope="session")
def study(run, tmp_path_factory):
    directory = write_study(tmp_path_factory.mktemp("a study"))
    assert_success(run(directory, "--cores", 4))
    return directory
