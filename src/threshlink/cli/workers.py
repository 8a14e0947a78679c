"""The options that spread a run over Dask workers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from cyclopts import Group, Parameter

from ..errors import InputError, require

_PATIENCE_SECONDS = 10


@Parameter(name="*", group=Group("Dask", sort_key=12))
@dataclass(frozen=True, kw_only=True)
class Spreading:
    """Where the passes over points run.

    Parameters
    ----------
    scheduler
        The address of a Dask scheduler whose workers have threshlink installed, such as tcp://10.0.0.5:8786.
    workers
        Start so many one-thread workers on this machine, reachable only from it.
    """

    scheduler: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.scheduler is not None and self.workers is not None:
            raise InputError("give either --scheduler or --workers")
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers must be a whole number from 1 up, not {self.workers}")

    @contextmanager
    def client(self) -> Iterator[Any]:
        """The client, or None if no workers are asked for."""
        if self.scheduler is None and self.workers is None:
            yield None
            return
        with self._connected() if self.workers is None else self._started() as client:
            yield client

    def _connected(self) -> Any:
        try:
            return require("distributed", "dask").Client(self.scheduler, timeout=_PATIENCE_SECONDS)
        except ValueError as error:
            raise InputError(f"--scheduler {self.scheduler} is not an address: {error}") from error

    def _started(self) -> Any:
        return require("distributed", "dask").Client(
            n_workers=self.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # it serves HTTP even so; any free port will do
            silence_logs=logging.ERROR,
        )


SPREADING = Spreading()
