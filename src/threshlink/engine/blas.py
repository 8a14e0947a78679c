"""Keep the BLAS library from starting threads of its own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users: list[Any] = []


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our threads each run their own product. The setting is the process's, so the last run to end restores it."""
    with _lock:
        _users.append(_users[0] if _users else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _users.pop()
            if not _users:
                limit.restore_original_limits()
