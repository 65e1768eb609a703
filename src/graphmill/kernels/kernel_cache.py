"""A cache of compiled kernels that is safe for concurrent writers.

Numba's cache keeps an index file per function, which concurrent writers corrupt, and is invalidated
only by edits to the function's own file. Here each signature has its own file, named by a hash of
everything that the machine code depends on.
"""

import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import llvmlite
import numba
from numba.core import config
from numba.core.base import BaseContext
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from graphmill.core.atomic import write_atomically
from graphmill.core.cache import get_cache_directory
from graphmill.core.sources import hash_kernel_sources

_CHECKSUM_BYTES = 32
# One directory holds one version of one package's kernels, and about ten packages have any.
MAX_CACHE_DIRECTORIES = 40

# Loading a kernel needs only the runtime, where Numba would import its whole compiler first.
# Started here, it is shared by all the jobs that are forked later.
rtsys.initialize(cpu_target.target_context)


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        # Taken at import, since the files may be edited before the function is compiled.
        package = Path(function.__code__.co_filename).absolute().parent
        versions = sys.version, numba.__version__, llvmlite.__version__, config.BOUNDSCHECK
        self._directory_name = f"{package.name}-{_hash_key(hash_kernel_sources(package), versions)}"

    def load_overload(self, signature: tuple, context: BaseContext) -> CompileResult | None:
        """Return the compiled function, or None if its file is missing or damaged."""
        path = self._get_path(signature, context)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path.parent)  # marks it as recently used
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return None
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: tuple, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:
            return  # it holds addresses of this process
        content = dumps(compiled._reduce())
        # Where the cache cannot be written, the next process compiles again.
        with suppress(OSError):
            with write_atomically(self._get_path(signature, compiled.target_context)) as file:
                file.write_bytes(hashlib.sha256(content).digest() + content)
            _evict_least_recently_used(get_cache_directory("kernels"))

    def _get_path(self, signature: tuple, context: BaseContext) -> Path:
        """Return the cache file for `signature` on the CPU of `context`."""
        function = self._function
        key = _hash_key(
            function.__module__,
            function.__code__.co_firstlineno,
            [dumps(cell.cell_contents) for cell in function.__closure__ or ()],
            [_describe_type(argument) for argument in signature],
            context.codegen().magic_tuple(),
        )
        return get_cache_directory("kernels") / self._directory_name / f"{function.__name__}-{key}"


def _describe_type(numba_type: numba.types.Type) -> object:
    """Return a cache key for `numba_type`, with the named tuple fields that its name omits."""
    if isinstance(numba_type, numba.types.BaseNamedTuple):
        return (
            numba_type.instance_class.__module__,
            str(numba_type),
            numba_type.fields,
            list(map(_describe_type, numba_type)),
        )
    return str(numba_type)


def _hash_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _evict_least_recently_used(cache_root: Path) -> None:
    """Delete all but the `MAX_CACHE_DIRECTORIES` most recently used entries of `cache_root`."""
    entries = sorted(cache_root.iterdir(), key=lambda entry: entry.stat().st_mtime)
    for entry in entries[:-MAX_CACHE_DIRECTORIES]:
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
