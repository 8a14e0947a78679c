"""The threads, memory budget and progress display of one run."""

import logging
import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

lazy import psutil
lazy from tqdm import tqdm

from ..errors import InputError, MemoryBudgetError
lazy from .remote import Workers

Progress = bool | Callable[[str, int, int], object] | None
Then = Callable[[Any, Any], Any] | None

_QUIET_SECONDS = 1.0
THREAD_BYTES = 32_000_000


def _parse_memory(memory: object) -> int:
    if isinstance(memory, Real) and 0 < float(memory) < 2**63:
        return int(float(memory))
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?\s*", str(memory).lower())
    if not match or not float(match[1]):
        raise InputError(f'memory must be a positive number of bytes or text such as "4GB", not {memory!r}')
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def _free_memory() -> int:
    limit = Path("/sys/fs/cgroup/memory.max")  # a container's limit, which psutil does not see
    text = limit.read_text().strip() if limit.exists() else ""
    return min(psutil.virtual_memory().available, int(text) if text.isdigit() else sys.maxsize)


def _workers_of(client: Any) -> Any:
    if not hasattr(client, "scatter"):
        raise InputError(f"client must be a distributed.Client, not {client!r}")
    return Workers(client)


def _show_bytes(size: float) -> str:
    return f"{size / 1e9:,.2f}GB" if size >= 1e9 else f"{size / 1e6:.1f}MB"


class Runtime:
    """What a run may use. Work goes in short pieces, so that Python sees Ctrl-C and can show progress."""

    def __init__(
        self, threads: int | None = None, memory: int | str | None = None, progress: Progress = None, client: Any = None
    ) -> None:
        if threads is not None:
            if not isinstance(threads, Integral) or threads < 1:
                raise InputError(f"threads must be a whole number from 1 up, not {threads!r}")
            self.threads = int(threads)
        if memory is not None:
            self.memory = _parse_memory(memory)
        self.workers = None if client is None else _workers_of(client)
        self._progress, self._held = progress, 0
        self._started = time.monotonic()

    @cached_property
    def threads(self) -> int:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    @cached_property
    def memory(self) -> int:
        """The bytes of working memory that the run may use: by default, half of what is free."""
        return _free_memory() // 2

    def reserve(self, least: float, held: float, job: str, chunk: int = 0) -> None:
        """Take from the budget what is ``held`` already and the threads' tiles, leaving ``least`` or more.

        A thread that reads chunks takes ``chunk`` bytes more. A small budget runs on fewer threads.
        """
        each = THREAD_BYTES + (0 if self.workers else chunk)
        self.need(least + held + each, job)
        self.threads = max(1, min(self.threads, int(self.memory - held - least) // (3 * each)))
        self.hold(int(held) + self.threads * each)

    def hold(self, size: int) -> None:
        """Take bytes from the budget. If they are too many, the next `need` refuses the job with the whole figure."""
        self.memory -= size
        self._held += size

    def allows(self, size: float) -> bool:
        # Asking the system what is free takes longer than a small job.
        return (size < THREAD_BYTES and "memory" not in vars(self)) or size <= self.memory

    def need(self, size: float, job: str) -> None:
        """Refuse a job that takes at least ``size`` bytes, if that is over the budget."""
        if not self.allows(size):
            raise MemoryBudgetError(
                f"{job} needs memory={_show_bytes((size + self._held) * 1.01 + 1e5)} or more, "
                f"but the budget is {_show_bytes(self.memory + self._held)}"
            )

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with the amount done so far. A bar appears once the run has lasted a second."""
        bar = None

        def report(done: int) -> None:
            nonlocal bar
            if callable(self._progress):
                self._progress(label, done, total)
            elif bar is not None:
                bar.update(done - bar.n)
            elif self._shows_bar and time.monotonic() - self._started > _QUIET_SECONDS:
                layout = "{l_bar}{bar}| {elapsed}<{remaining}"
                bar = tqdm(desc=label, total=total, initial=done, leave=False, bar_format=layout)

        try:
            yield report
        finally:
            if bar is not None:
                bar.close()

    @cached_property
    def _shows_bar(self) -> bool:
        if self._progress is None:
            return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        return bool(self._progress)

    def stay_local(self, reason: str) -> None:
        """Do without the workers, and say why."""
        if self.workers:
            logging.getLogger("threshlink").warning(f"threshlink: the workers are not used, because {reason}")
            self.workers = None

    def close(self) -> None:
        """Free what the run has left on the workers."""
        if self.workers:
            self.workers.close()

    @cached_property
    def _pool(self) -> Any:
        # One pool per run survives a fork and cannot be starved by other runs. Its threads end when it is collected.
        return ThreadPoolExecutor(self.threads, "threshlink")

    def each[Item, Result](self, work: Callable[[Item], Result], items: Sequence[Item], label: str) -> Iterator[Result]:
        """Yield ``work(item)`` in order, computed on the threads, a few items ahead."""
        results = map(work, items) if self.threads == 1 or len(items) == 1 else self._ahead(work, items)
        with self.task(label, len(items)) as report:
            for done, result in enumerate(results, 1):
                report(done)
                yield result

    def each_then(self, work: Callable[[Any], Any], then: Then, items: Sequence[Any], label: str) -> Iterator[Any]:
        """`each`, where ``then`` takes an item and its result and replaces that result."""
        return self.each(work if then is None else lambda item: then(item, work(item)), items, label)

    def each_from(self, results: Any, then: Then, items: Sequence[Any], label: str) -> Iterator[Any]:
        """`each_then` for results that a generator brings from elsewhere."""
        with closing(results), self.task(label, len(items)) as report:
            finished = (
                results if then is None else self._ahead(lambda pair: then(*pair), zip(items, results, strict=True))
            )
            for done, result in enumerate(finished, 1):
                report(done)
                yield result

    def map[Item, Result](self, work: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
        """All of `each`."""
        if len(items) == 1 and not callable(self._progress):  # no bar could show, and small jobs ask often
            return [work(items[0])]
        return list(self.each(work, items, label))

    def _ahead[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        pending: deque[Any] = deque()
        try:
            for item in items:
                pending.append(self._pool.submit(work, item))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def spans(count: int, size: float) -> list[slice]:
    """Cut ``range(count)`` into slices of at most ``size``, and at least one."""
    step = max(1, int(size))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
