"""Time threshlink beside a peer, check that they agree, and print the ratio.

Each ``bench_`` module lists its workloads in ``WORKLOADS``. ``python benchmarks/run.py`` runs them.
"""

import os
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

import psutil

import threshlink.routes  # noqa: F401  (or else small jobs would run in plain Python)

#: What is timed. A context manager gives it, if something must be set up around it.
Job = Callable[[], Any] | AbstractContextManager
#: The number of turns, and their length in seconds.
_TURNS, _TURN = 5, 0.2
#: A job takes no more turns once its repeats add up to so many seconds.
_ENOUGH = 4


@dataclass
class Race:
    """Two ways to do one job on inputs that are already made."""

    ours: Job
    peer: Job
    #: Takes both results. None where the peer is only a yardstick and does another job.
    agree: Callable[[Any, Any], bool] | None


@dataclass
class Workload:
    name: str
    peer: str
    #: The least wanted ratio of the peer's time to ours.
    target: float
    #: Makes the seeded inputs, in a scratch folder if they are files.
    prepare: Callable[[Any], Race]
    #: Left out unless asked for, because it takes minutes.
    heavy: bool = False


def command(*arguments):
    """Run a program and return what it printed."""
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    return subprocess.run(list(map(str, arguments)), check=True, capture_output=True, env=environment).stdout


def _private_memory():
    """Resident bytes of this process and its children, less what they map from files."""
    total, process = 0, psutil.Process()
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            info = member.memory_info()
            total += info.rss - getattr(info, "shared", 0)
    return total


def _with_peak(job):
    """The job's result, and the most memory that it added, sampled less often as it goes on so as not to slow it."""
    before = peak = _private_memory()
    finished, start = threading.Event(), time.perf_counter()

    def watch():
        nonlocal peak
        while not finished.wait(min(0.2, max(0.01, (time.perf_counter() - start) / 100))):
            peak = max(peak, _private_memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return job(), peak - before
    finally:
        finished.set()
        watcher.join()


def _best_time(job, seconds):
    times, deadline = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(job, seconds):
    """The result, best time and peak memory of a job.

    The first run warms it up and gives the memory. Then it is repeated for about ``seconds``, and at least once.
    A first run of over 20 s stands alone.
    """
    if isinstance(job, AbstractContextManager):
        with job as inner:
            return measure(inner, seconds)
    start = time.perf_counter()
    result, peak = _with_peak(job)
    first = time.perf_counter() - start
    return result, first if first >= 20 else min(first, _best_time(job, seconds)), peak


def side_by_side(*jobs):
    """`measure` for each job. Then the short ones take turns, so that a slow spell of the machine hits them alike."""
    results, times, peaks = map(list, zip(*(measure(job, _TURN) for job in jobs), strict=True))
    for turn in range(1, _TURNS):
        for at, job in enumerate(jobs):
            if turn * times[at] < _ENOUGH and not isinstance(job, AbstractContextManager):
                times[at] = min(times[at], _best_time(job, _TURN))
    return zip(results, times, peaks, strict=True)
