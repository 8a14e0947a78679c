"""How well a tree keeps the values that it was built from."""

import math
from typing import Any

import numpy as np

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..engine.runtime import Progress, Runtime, spans
from ..engine.warmup import stay_plain
from ..errors import InputError
from ..explain.why import data_of
from ..inputs import Data, Graph
lazy from ..engine.source import read_only
lazy from ..engine.spread import MatrixSource, cophenetic_sums, for_kernels
lazy from ..sources import exact_source

_PAIRS_AT_ONCE = 2_000_000


def _largest_between(values: Array, starts: Array, stops: Array) -> Array:
    """The largest of each ``values[start:stop]``, as that of two windows whose length is a power of two."""
    powers = np.frexp(stops - starts)[1].astype(np.int8) - 1
    result = np.empty(len(starts))
    for power in range(powers.max(initial=-1) + 1):
        width, ranges = 1 << power, np.flatnonzero(powers == power)
        result[ranges] = np.maximum(values[starts[ranges]], values[stops[ranges] - width])
        values = np.maximum(values[:-width], values[width:])
    return result


def _listed_sums(data: Data, positions: Array, gaps: Array, origin: float, unit: float) -> Array:
    u, v, levels = data.edges(math.inf)
    one, other = positions[u], positions[v]
    y = _largest_between(gaps, np.minimum(one, other), np.maximum(one, other))
    x, y = (levels[y < np.inf] - origin) / unit, y[y < np.inf]
    return np.array([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])


def _scanned_sums(data: Data, runtime: Runtime, *layout: Any) -> Array:
    source, objects = exact_source(data, runtime), np.arange(data.n)

    def scan(rows: slice) -> Array:
        if not source.is_computed:
            return cophenetic_sums(for_kernels(source), objects[rows], *layout)
        block = source.block(objects[rows], objects[rows.start :])
        offsets = (objects[: rows.stop] - rows.start) * block.shape[1] - rows.start
        return cophenetic_sums(MatrixSource(read_only(block.ravel()), offsets, 1.0), objects[rows], *layout)

    return np.sum(runtime.map(scan, spans(data.n, max(16, _PAIRS_AT_ONCE / data.n)), "Correlating"), axis=0)


def cophenetic_correlation(
    data: Any, tree: Dendrogram, *, threads: int | None = None, progress: Progress = None
) -> float:
    """Pearson's correlation between the value of each pair and the height at which the tree joins it.

    It reads every pair once and keeps none. Pairs that are absent, or that the tree never joins, are left out.
    The result is NaN if either side does not vary.

    Examples
    --------
    >>> import threshlink as tl
    >>> matrix = tl.Distances([6, 8, 2, 7, 1, 5, 3, 10, 9, 4])
    >>> round(cophenetic_correlation(matrix, tl.linkage(matrix, "complete")), 3)
    0.719
    """
    data, runtime = data_of(tree, data), Runtime(threads, None, progress)
    if tree.max_height is not None and len(tree.levels) < tree.n - 1:
        raise InputError(f"the cophenetic correlation needs the whole tree, not one to max_height={tree.max_height}")
    if not len(tree.levels) or tree.levels[0] == tree.levels[-1]:
        return math.nan
    # Measured from the top of the tree, in units of its height, the sums neither overflow nor cancel.
    origin, unit = float(tree.levels[-1]), float(tree.levels[-1] - tree.levels[0])
    gaps = np.append((tree.levels - origin) / unit, np.inf)[np.minimum(tree.joins, len(tree.levels))]
    layout = tree.starts[: tree.n], gaps, origin, unit
    if isinstance(data, Graph) or stay_plain(data.pair_count // 2):
        count, x, y, xx, yy, xy = _listed_sums(data, *layout)
    else:
        count, x, y, xx, yy, xy = _scanned_sums(data, runtime, *layout)
    spread = (xx - x * x / count) * (yy - y * y / count)
    return float(np.clip((xy - x * y / count) / math.sqrt(spread), -1, 1)) if spread > 0 else math.nan
