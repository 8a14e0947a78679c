"""The sizes at which one engine overtakes another, as measured."""

from typing import TypeGuard

from .engine.measure import Measured
from .engine.metrics import Minkowski, Spatial
from .engine.products import Products
from .engine.replay import EUCLIDEAN
from .engine.runtime import Runtime
from .engine.source import Source
from .engine.spatial.totals import has_reach
from .engine.stored import Stored

#: Up to so many objects, a stored matrix is quickest by Prim's algorithm, or by the dense chain.
_PRIM_OBJECTS, _CHAIN_OBJECTS = 2400, 1300
#: Up to so many points, and in many dimensions up to so many pairs times columns, that holds for points too.
TINY, _DIRECT_WORK = 600, 100_000_000
#: From so many points for each axis, a k-d tree is quicker.
_TREE_POINTS = {"single": 110, "complete": 400}
#: Up to so many points for each axis, and pairs times columns, Prim's algorithm is quickest straight on the points.
_FEW_POINTS, _FEW_WORK = 1000, 200_000_000
#: A k-d tree overtakes that from so many points, and so many more for each axis.
_TREE_START, _TREE_STEP = 400, 300
#: From so many axes and pairs times columns, and up to so many points, one square of estimates is quickest.
_SQUARE_AXES, _SQUARE_WORK, _SQUARE_POINTS = 64, 3_500_000, 4000
#: A square of values that takes less than this is not worth sending to Dask workers.
_BRIEF_NANOSECONDS = 500_000_000
#: From so many points, or more in many dimensions, and in up to so many, Ward linkage is quickest on centroids.
_CENTROID_POINTS, _CENTROID_AXES = 300, 24


def is_few(source: Source, method: str) -> bool:
    """Whether a matrix of this size is quickest by Prim's algorithm or the dense chain."""
    return source.n <= (_PRIM_OBJECTS if method == "single" else _CHAIN_OBJECTS)


def is_few_points(source: Source) -> TypeGuard[Measured]:
    """Whether Prim's algorithm is quickest straight on the points. Powers are dear enough to need all threads."""
    if not isinstance(source, Measured) or not has_reach(source.metric) or isinstance(source.metric, Minkowski):
        return False
    n, axes = source.rows.shape
    return n <= min(_PRIM_OBJECTS, _FEW_POINTS * axes) and n * n * axes <= _FEW_WORK


def is_brief(source: Source) -> bool:
    """Whether one machine has measured all the pairs before Dask workers have started on them."""
    if not isinstance(source, Measured) or isinstance(source.metric, Minkowski):  # its cost leaves the powers out
        return False
    return source.n**2 * source.cost < _BRIEF_NANOSECONDS


def suits_square(source: Source, method: str, runtime: Runtime) -> TypeGuard[Measured]:
    """Whether the quickest way is one square of estimates."""
    if not isinstance(source, Measured) or source.rows.size * source.n < _SQUARE_WORK or not Products.suits(source):
        return False
    n, axes = source.rows.shape
    if axes < _SQUARE_AXES or n > min(_SQUARE_POINTS, 2400 + 2 * axes) or runtime.workers:
        return False
    return runtime.allows((5 if method == "single" else 9) * n * n + 4 * n * axes)


def is_dense(source: Source, method: str, runtime: Runtime) -> bool:
    """Whether the quickest way is Prim's algorithm or the dense chain, on all the values."""
    if isinstance(source, Stored) or not is_few(source, method):
        return is_few(source, method)
    if source.n > TINY and isinstance(source, Measured):
        if method == "single" and is_few_points(source) and not runtime.workers:
            beats_tree = source.n <= _TREE_START + _TREE_STEP * source.rows.shape[1]
            return beats_tree and runtime.allows(source.rows.nbytes + 100 * source.n)
        if isinstance(source.metric, Spatial) and source.n > _TREE_POINTS[method] * source.rows.shape[1]:
            return False
        if Products.suits(source) and source.rows.size * source.n > _DIRECT_WORK * (1 if method == "single" else 3):
            return False
    return source.n <= TINY or (runtime.allows(10 * source.n**2) and not runtime.workers)


def suits_centroids(source: Source) -> TypeGuard[Measured]:
    """Whether Ward linkage is quickest with no matrix."""
    if not isinstance(source, Measured) or source.metric != EUCLIDEAN:
        return False
    axes = source.rows.shape[1]
    return source.n >= _CENTROID_POINTS * max(1, axes**2 / 50) and axes <= _CENTROID_AXES
