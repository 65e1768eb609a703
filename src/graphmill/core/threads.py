"""A thread pool whose results do not depend on the number of threads."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from typing import Self

import scipy.linalg  # noqa: F401 (its own BLAS would escape the limit if a task loaded it)
from threadpoolctl import ThreadpoolController

from graphmill.core.errors import InputError


def resolve_n_jobs(n_jobs: int | None) -> int:
    """Return the thread count for `n_jobs`: -1 is all cores, -2 all but one, and None is one."""
    if n_jobs is None:
        return 1
    if n_jobs == 0:
        raise InputError("n_jobs=0: expected a positive thread count, or -1 for all cores.")
    core_count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    )
    return n_jobs if n_jobs > 0 else max(1, (core_count or 1) + 1 + n_jobs)


@lru_cache(maxsize=1)
def _find_blas_libraries(module_count: int) -> ThreadpoolController:
    """Return the loaded BLAS libraries. The scan is slow, so it is cached by `module_count`."""
    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """Limits BLAS to one thread from the first entry to the last exit, in any order of exits."""

    def __init__(self) -> None:
        self._lock, self._limits = threading.Lock(), ExitStack()
        self._entry_count = 0
        self._controller: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            controller = _find_blas_libraries(len(sys.modules))
            if controller is not self._controller:
                self._limits.enter_context(controller.limit(limits=1))
                self._controller = controller
            self._entry_count += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._entry_count -= 1
            if self._entry_count == 0:
                self._limits.close()
                self._controller = None


single_threaded_blas = _BlasLimit()


class WorkerPool(ExitStack):
    """A thread pool. While it is open, BLAS uses one thread, so that rounding is reproducible."""

    def __init__(self, n_jobs: int | None) -> None:
        super().__init__()
        self.count = resolve_n_jobs(n_jobs)

    def __enter__(self) -> Self:
        self.enter_context(single_threaded_blas)
        self._pool = self.enter_context(ThreadPoolExecutor(self.count))
        return self

    def run[Item, Result](
        self, task: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Apply `task` to every item and return the results in order."""
        pending = deque(enumerate(items))
        results: dict[int, Result] = {}

        def process_pending() -> None:
            try:
                while True:
                    try:
                        index, item = pending.popleft()
                    except IndexError:
                        return
                    results[index] = task(item)
            finally:
                pending.clear()  # after an error or Ctrl-C the other threads stop too

        # The calling thread takes part: waking a thread can take as long as a short task.
        futures = [
            self._pool.submit(process_pending) for _ in range(min(self.count, len(pending)) - 1)
        ]
        process_pending()
        for future in futures:
            future.result()
        return [results[index] for index in range(len(results))]

    def stream[Item, Result](
        self, task: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Yield `task(item)` for `items` in order, with at most 2 × `count` + 1 tasks in flight."""
        if self.count == 1:
            yield from map(task, items)
            return
        futures: deque[Future[Result]] = deque()
        for item in items:
            futures.append(self._pool.submit(task, item))
            if len(futures) > 2 * self.count:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
