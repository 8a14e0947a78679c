"""The front door: check the options, run an engine, and build the dendrogram."""

import math
from functools import partial
from typing import Any

import numpy as np

from .dendrogram import Dendrogram
from .engine.numbering import arrange, merge_order
from .engine.runtime import Progress, Runtime
from .engine.walk import walk
from .engine.warmup import stay_plain
from .errors import choose
from .inputs import Data, as_data
from .ties import first_real_tie
lazy from .routes import find_merges

METHODS = ("single", "complete", "average", "weighted", "ward")
TIES = ("name", "position", "scipy")


def is_small(data: Data, runtime: Runtime) -> bool:
    """Whether to do without the kernels."""
    return stay_plain(data.pair_count + data.n) and not runtime.workers and runtime.allows(300 * data.pair_count)


def linkage(
    data: Any,
    method: str,
    *,
    max_height: float | None = None,
    ties: str = "name",
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress = None,
    client: Any = None,
) -> Dendrogram:
    """Cluster objects hierarchically, exactly.

    Parameters
    ----------
    data : Points, Distances or Graph
        A bare 2-D array or data frame is points, a bare 1-D array a condensed matrix, and a SciPy sparse matrix or a
        NetworkX graph a graph.
    method : {"single", "complete", "average", "weighted", "ward"}
        The last three need a value for every pair, and memory for them.
    max_height : float, optional
        Stop at this height, which saves work. For similarities it is the least similarity that links.
    ties : {"name", "position", "scipy"}
        Settle ties by name (by position if there are no names), by position, or as SciPy does.
    threads : int, optional
        By default, all the cores that the process may use.
    memory : int or str, optional
        The working memory, in bytes or as text such as ``"4GB"``. By default, half of what is free.
    progress : bool or callable, optional
        By default a long run shows a bar on a terminal and in a notebook. A function gets ``(label, done, total)``.
    client : distributed.Client, optional
        Spread the passes over Dask workers.

    Examples
    --------
    >>> import threshlink as tl
    >>> matrix = tl.Distances([6, 8, 2, 7, 1, 5, 3, 10, 9, 4], names=["x1", "x2", "x3", "x4", "x5"])
    >>> tl.linkage(matrix, "complete").heights.tolist()
    [1.0, 2.0, 7.0, 10.0]
    """
    choose("method", method, METHODS)
    choose("ties", ties, TIES)
    runtime = Runtime(threads, memory, progress, client)
    data = as_data(data)
    scale, rank = data.scale, data.rank(ties)
    limit, in_order = scale.level(max_height), False
    if method in METHODS[:2] and ties != "scipy" and is_small(data, runtime):
        merges = walk(data.edges(limit), rank, method)
    else:
        merges, in_order = find_merges(data, method, ties == "scipy", rank, limit, runtime)
    data.check_merges(merges)
    a, b, level, contested = merges
    order = level.argsort(kind="stable") if in_order else merge_order(a, b, level, rank)
    pairs, heights = np.empty((len(order), 2), np.int32), np.empty(len(order))
    arrange(order, (a, b, level), rank, scale.sign, pairs, heights)
    stop = None if max_height is None else float(str(max_height))
    tree = partial(Dendrogram, method, data.names, heights, pairs, rank, scale, stop)
    if method == "single" or not np.count_nonzero(contested):
        return tree(scale.flip(math.inf))
    suspects = contested[order].nonzero()[0]
    if copy := data.small_copy():  # the check can wait, since it would take longer than the clustering
        return tree(partial(first_real_tie, copy, suspects))
    found = tree(math.nan)
    vars(found)["unique_below"] = first_real_tie(data, suspects, found)  # nobody else has seen the tree yet
    return found
