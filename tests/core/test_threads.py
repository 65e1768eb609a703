import os
import subprocess
import sys

import pytest
from threadpoolctl import ThreadpoolController

from graphmill import InputError
from graphmill.core.threads import WorkerPool, resolve_n_jobs


def test_resolve_n_jobs_matches_scikit_learn(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert [resolve_n_jobs(n_jobs) for n_jobs in (None, 3, -1, -2, -99)] == [1, 3, 8, 7, 1]
    with pytest.raises(InputError, match="n_jobs=0"):
        resolve_n_jobs(0)


def test_worker_pool_limits_blas_imported_later():
    program = """
import threadpoolctl
from graphmill.core.threads import WorkerPool
with WorkerPool(2):
    import scipy.optimize
    libraries = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    print(*{library["num_threads"] for library in libraries})
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"1\n"


def test_overlapping_fits_restore_the_blas_thread_count():
    def get_thread_counts():
        return {library["num_threads"] for library in blas.info()}

    blas = ThreadpoolController().select(user_api="blas")
    with blas.limit(limits=2):
        first, second = WorkerPool(1).__enter__(), WorkerPool(1).__enter__()
        first.close()
        assert get_thread_counts() == {1}
        second.close()
        assert get_thread_counts() == {2}
