"""Beyond one machine's memory and cores: a matrix on disk, and Dask workers."""

import os
from contextlib import contextmanager
from functools import partial

import numpy as np
from generate import points
from harness import Race, Workload

import threshlink as tl


def write_condensed(path, kind, n):
    from scipy.spatial.distance import cdist

    X, random = points("clustered", n, 5), np.random.default_rng(0)
    with open(path, "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (n * (n - 1) // 2,)}
        np.lib.format.write_array_header_1_0(file, header)
        for row in range(n - 1):
            values = random.random(n - row - 1) if kind == "random" else cdist(X[row : row + 1], X[row + 1 :])
            file.write(values.astype("<f4"))
    return path


def read_through(path):
    buffer = bytearray(2**20)
    with open(path, "rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def uncached(job, path):
    """Run a job on a file that the system has just been told to forget, so that it comes from the disk."""
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return job(path)


def on_disk(kind, method, folder):
    def link(path):
        return tl.linkage(np.load(path, "r"), method, memory="1GB")

    path = write_condensed(folder / "matrix.npy", kind, 60_000)
    return Race(partial(uncached, link, path), partial(uncached, read_through, path), None)


@contextmanager
def warm_workers(count, X, method):
    """The job on so many one-thread workers. The client has a thread for each, so that one worker means one core."""
    from distributed import Client

    with Client(n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        tl.linkage(X[:15_000], method, client=client)
        yield lambda: np.asarray(tl.linkage(X, method, client=client, threads=count))


def on_workers(method, peer, folder):
    X = points("clustered", 50_000, 384).astype(np.float32)
    other = warm_workers(1, X, method) if peer == "one worker" else lambda: np.asarray(tl.linkage(X, method, threads=2))
    return Race(warm_workers(2, X, method), other, np.array_equal)


WORKLOADS = [
    *(
        Workload(
            f"disk, {method}, 60,000 float32, {kind}, 1GB",
            "one read of the file",
            1 / 8,
            partial(on_disk, kind, method),
            heavy=True,
        )
        for kind in ("clustered", "random")
        for method in ("complete", "single")
    ),
    *(
        Workload(f"two workers, {method}, 50,000 x 384, {peer}", peer, target, partial(on_workers, method, peer), True)
        for method in ("complete", "single")
        for peer, target in [("two threads", 1 / 1.25), ("one worker", 1.7)]
    ),
]
