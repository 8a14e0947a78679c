"""Decide between plain Python and compiled kernels, which take half a second to load and seconds to compile."""

import functools
import sys
from collections.abc import Callable
from typing import Any

#: About as many steps of a Python loop as it takes to load the kernels.
PLAIN_STEPS = 300_000

_spent = 0


def stay_plain(steps: int) -> bool:
    """Whether to do a job of so many loop steps in plain Python.

    Small jobs stay plain until the kernels are loaded, or until together they have cost as much as loading would.
    """
    global _spent
    if "threshlink.engine.jit" in sys.modules or steps > PLAIN_STEPS:
        return False
    _spent += steps + 500
    return _spent <= 3 * PLAIN_STEPS


def _over_first(first: Any, *others: Any) -> int:
    return 4 * len(first)


def plain_or_compiled(function: Callable[..., Any], steps: Callable[..., int] = _over_first) -> Callable[..., Any]:
    """Run a loop as it is written while its ``steps`` are cheap, and compiled otherwise.

    The function must live in this package, so that the cache notices edits, and must call no other kernel.
    """

    compiled = None

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            if stay_plain(steps(*arguments)):
                return function(*arguments)
            from . import intrinsics  # noqa: F401  (compiles `fetch_ahead`)
            from .jit import kernel

            compiled = kernel(function)
        return compiled(*arguments)

    return run
