"""Get from the engines exactly the tree that SciPy would build, or leave the job to SciPy.

The library and SciPy disagree on purpose about unusual input. Here every such case is SciPy's, so that its answers and
its errors need no imitation.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from ..dendrogram import Dendrogram
from ..engine.arrays import LAST_LEVEL, Array, UnusableValue
from ..engine.runtime import Runtime
from ..engine.source import Blocks
from ..engine.warmup import stay_plain
from ..errors import InputError
from ..inputs import Data, Distances, Points
from ..linkage import METHODS, linkage
from ..scale import Scale
lazy from ..engine.contract import stored_copy

#: Kernels that give the very bits of `pdist`, and those that differ from it by less than `_ROUNDING`.
EXACT_METRICS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "hamming", "jaccard")
_CLOSE_METRICS = ("cosine", "correlation")
_ROUNDING = 2e-14

#: Metrics of `cdist` whose value for a pair does not depend on the other rows, or on which of the two comes first.
_PAIRWISE_METRICS = (*_CLOSE_METRICS, "braycurtis", "canberra", "dice", "rogerstanimoto", "russellrao", "sokalsneath")

#: With fewer pairs than this, SciPy has finished before an engine has started.
_FEWEST_PAIRS = 5_000
#: With more pairs than this, single linkage saves the memory of a matrix even where that costs time.
_MOST_STORED_PAIRS = 30_000_000
_SAMPLED_ROWS = 200
#: From so many pairs times columns, `cdist` on our threads is quicker than `pdist`.
_THREADS_PAY = 30_000_000


class MeasuredPoints(Points):
    """Points whose distances come from a peer's own function of two sets of rows, and must be finite."""

    def __init__(self, X: Array, metric: str, measure: Callable[[Array, Array], Array]) -> None:
        Data.__init__(self, len(X), None, Scale())
        self.metric, self.rows, self.measure = metric, X, partial(_finite_block, measure)


def _finite_block(measure: Callable[[Array, Array], Array], left: Array, right: Array) -> Array:
    block = measure(left, right)
    if not np.isfinite(block).all():
        raise InputError("a distance is not finite")
    return block


def worth_an_engine(y: Array, method: str) -> bool:
    """Whether an engine would beat SciPy, counting the time to load it."""
    pairs = len(y) if y.ndim == 1 else len(y) * (len(y) - 1) // 2
    if pairs < _FEWEST_PAIRS:
        return False
    scipy_nanoseconds = (10 if method == "single" else 30) + (0 if y.ndim == 1 else 4 + 0.35 * y.shape[1])
    return not stay_plain(int(pairs * scipy_nanoseconds / 2500))


def scipy_tree(y: Array, method: str, metric: Any) -> Dendrogram | None:
    """SciPy's tree of a condensed matrix or of points, or None where SciPy itself should answer."""
    if method not in METHODS or y.ndim not in (1, 2) or y.dtype.kind not in "biuf" or not worth_an_engine(y, method):
        return None
    with suppress(InputError, UnusableValue):
        return _of_matrix(y, method) if y.ndim == 1 else _of_points(np.asarray(y, np.float64, "C"), method, metric)
    return None


def _whole_tree(data: Data, method: str) -> Dendrogram | None:
    tree = linkage(data, method, ties="scipy", progress=False)
    return tree if 0 < len(tree.heights) == tree.n - 1 else None


def _of_matrix(y: Array, method: str) -> Dendrogram | None:
    # Under the other methods an infinite distance leaves a forest, but single linkage finds a way round it.
    data = Distances(np.require(y, np.float32 if y.dtype.char == "e" else y.dtype, ["C", "A"]))
    data.top = LAST_LEVEL
    return _whole_tree(data, method)


def _of_points(X: Array, method: str, metric: Any) -> Dendrogram | None:
    if not X.size or not 1e-100 < max(X.max(), -X.min()) < 1e100:  # SciPy's sums leave the range of float64 sooner
        return None
    if metric in EXACT_METRICS:
        return _whole_tree(Points(X, metric), method)
    if metric in _CLOSE_METRICS and (tree := clear_of_rounding(Points(X, metric), method)):
        return tree
    if metric not in _PAIRWISE_METRICS or X.size * len(X) < _THREADS_PAY:
        return _of_matrix(pdist(X, metric), method)
    points = MeasuredPoints(X, metric, partial(cdist, metric=metric))
    if method == "single" and len(X) ** 2 > 2 * _MOST_STORED_PAIRS:
        return _whole_tree(points, method)
    return _whole_tree(Distances(stored_copy(Blocks(points.n, points.between), Runtime(progress=False)).values), method)


def clear_of_rounding(points: Points, method: str, unit: float = 1.0) -> Dendrogram | None:
    """The tree, unless there is a sign that the last bits of a distance chose or ordered its merges.

    The signs are near ties among the heights, or among the distances of a sample, as in counts and grids.
    """
    sample = np.arange(0, points.n, -(-points.n // _SAMPLED_ROWS))
    if _has_near_ties(squareform(points.between(sample, sample), checks=False) / unit):
        return None
    tree = _whole_tree(points, method)
    return tree if tree and tree.unique_below == np.inf and not _has_near_ties(tree.heights / unit) else None


def _has_near_ties(distances: Array) -> bool:
    return not (np.diff(np.sort(distances), prepend=0) > _ROUNDING).all()
