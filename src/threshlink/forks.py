"""Polars' threads do not survive a fork, so in the child of a process that has used them, work for them never ends."""

import os
import sys
import threading

lazy import polars as pl

from .errors import InputError

_PATIENCE_SECONDS = 5
_in_doubt = False


def _after_fork() -> None:
    global _in_doubt
    _in_doubt = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def polars_in_doubt() -> bool:
    """Whether this process was forked from one that had loaded Polars."""
    return _in_doubt


def need_polars_threads() -> None:
    """Refuse to start what would hang. Only trying shows whether the parent had started the threads."""
    global _in_doubt
    if _in_doubt:
        trial = threading.Thread(target=lambda: pl.read_csv(b"a\n1\n"), daemon=True)
        trial.start()
        trial.join(_PATIENCE_SECONDS)
        if _in_doubt := trial.is_alive():
            raise InputError(
                "tables cannot be read in a process that was forked after Polars had run; "
                'start workers with multiprocessing.get_context("spawn"), or read the file before the fork'
            )
