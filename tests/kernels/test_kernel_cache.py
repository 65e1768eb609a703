import os
import subprocess
import sys

import numpy as np
import pytest

from graphmill.kernels.jit import kernel
from graphmill.kernels.kernel_cache import MAX_CACHE_DIRECTORIES


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHMILL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "kernels"


def get_first(values):
    return values[0]


def is_cache_miss(values):
    """Call the kernel as a new process would, and return whether it had to be compiled."""
    compiled = kernel(get_first)
    assert compiled(values) == values[0]
    return bool(compiled.stats.cache_misses)


def test_cache_stores_one_file_per_signature(cache):
    signatures = [np.array([3]), np.array([2.5]), np.array([1.5], "f4")]
    assert all(map(is_cache_miss, signatures))
    assert len(list(cache.glob("*/*"))) == 3
    assert not any(map(is_cache_miss, signatures))


@pytest.mark.parametrize("truncated_size", [0, 40, -1])
def test_cache_recompiles_truncated_file(cache, truncated_size):
    values = np.array([3])
    is_cache_miss(values)
    (file,) = cache.glob("*/*")
    file.write_bytes(file.read_bytes()[:truncated_size])
    assert is_cache_miss(values)
    assert not is_cache_miss(values)


def test_cache_evicts_least_recently_used_directories(cache):
    for age in range(1, MAX_CACHE_DIRECTORIES + 2):
        (cache / f"old-{age}").mkdir(parents=True)
        (cache / f"old-{age}" / "kernel").touch()
        os.utime(cache / f"old-{age}", (1000 - age, 1000 - age))
    assert is_cache_miss(np.array([3]))
    remaining = {path.name for path in cache.glob("old-*")}
    assert remaining == {f"old-{age}" for age in range(1, MAX_CACHE_DIRECTORIES)}
    assert not is_cache_miss(np.array([3]))


def test_kernel_runs_with_unwritable_cache(cache):
    cache.parent.write_text("a file instead of the directory")
    assert is_cache_miss(np.array([3]))


@pytest.mark.slow
def test_cache_is_invalidated_by_edit_to_inlined_function(cache, tmp_path):
    (tmp_path / "outer.py").write_text(
        "from graphmill.kernels.jit import kernel\nfrom inner import number\n"
        "@kernel\ndef answer():\n    return number()\nprint(answer())\n"
    )
    for number in (1, 22):
        (tmp_path / "inner.py").write_text(
            f"from graphmill.kernels.jit import inline\n@inline\ndef number(): return {number}\n"
        )
        stdout = subprocess.check_output([sys.executable, tmp_path / "outer.py"], env=os.environ)
        assert int(stdout) == number
