"""Numba decorators that compile functions to cached machine code."""

from collections.abc import Callable

import numba

from graphmill.kernels.kernel_cache import KernelCache

# Without Numba's runtime a kernel cannot allocate, but nor does it count references to its
# arrays, which would cause contention between threads that share them.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that Python calls. It has no bounds checks and releases the GIL."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def inline[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that is inlined into the kernels that call it."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)
