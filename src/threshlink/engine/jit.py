"""The one decorator behind every kernel, and its disk cache.

Numba's own cache notices edits to a kernel's file but not to the kernels that it calls, and processes that start
together can mix up its numbered files. Here a file is named by a hash of all that it depends on, so neither happens.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from ..atomic import atomic_write


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


_SOURCES = _digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))
_TOOLS = (numba.__version__, sys.version, numba.config.BOUNDSCHECK)


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("threshlink").warning("threshlink: compiling kernels for this machine (once; a few seconds)")


class _Cache(FunctionCache):
    """Keeps each compiled signature in a file of its own, in the folder that Numba would use."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._stem = f"{function.__module__}.{function.__name__}"
        self._cache_file = self

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would first import all that compiling needs, which takes six times as long
        return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Path:
        variant = _digest(str(signature), codegen.magic_tuple(), _TOOLS)
        return Path(self.cache_path, f"{self._stem}.{_SOURCES}.{variant}.nbc")

    def load(self, path: Path) -> Any:
        try:
            return pickle.loads(path.read_bytes())
        except OSError, EOFError, pickle.UnpicklingError:
            _announce_compiling()
            return None

    def save(self, path: Path, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk only costs the next process its time
            with atomic_write(path) as file:
                file.write(dumps(compiled))
            for other in path.parent.glob(f"{self._stem}.*.nbc"):
                if _SOURCES not in other.name:
                    other.unlink()


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile ``function`` on first use, without the GIL, and cache it wherever there is a writable folder."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with contextlib.suppress(RuntimeError):  # Numba found no writable folder
        dispatcher._cache = _Cache(function)
    return dispatcher


def bare_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` that allocates nothing. It counts no references, so passing arrays to helpers is free."""
    return kernel(function, _nrt=False)


def helper(function: Callable[..., Any]) -> Any:
    """Compile ``function`` as a part of the kernels that call it. Python cannot call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.njit(error_model="numpy", **options)(function)
