"""`linkage` and the functions that call it, with SciPy's signatures."""

import warnings
from typing import Any

import numpy as np
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import pdist

from ..engine.arrays import Array
from .matching import scipy_tree

_EUCLIDEAN_METHODS = ("centroid", "median", "ward")


def warn_if_square_distances(X: Array) -> None:
    """Give SciPy's warning for points that look like a distance matrix."""
    if X.ndim == 2 and len(X) == X.shape[1] and np.allclose(X.diagonal(), 0) and X.min() >= 0 and np.allclose(X, X.T):
        message = (
            "The symmetric non-negative hollow observation matrix looks suspiciously like "
            "an uncondensed distance matrix"
        )
        warnings.warn(message, scipy.ClusterWarning, stacklevel=3)


def linkage(y: Any, method: str = "single", metric: Any = "euclidean", optimal_ordering: bool = False) -> Array:
    """Cluster hierarchically, and return the linkage matrix of `scipy.cluster.hierarchy.linkage`, ties included.

    Parameters
    ----------
    y : array_like
        A condensed distance matrix, or one row of features for each object.
    method : {"single", "complete", "average", "weighted", "ward", "centroid", "median"}
    metric : str or callable
        For rows of features, any metric of `scipy.spatial.distance.pdist`.
    optimal_ordering : bool
        Whether to turn the branches so that neighbouring leaves are as close as can be, which is slow.

    Examples
    --------
    >>> linkage([1, 4, 3], "complete").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.0, 3.0]]
    """
    values = np.asarray(y)
    refused = method in _EUCLIDEAN_METHODS and metric != "euclidean" and values.ndim == 2
    if refused or (tree := scipy_tree(values, method, metric)) is None:
        return scipy.linkage(y, method, metric, optimal_ordering)
    warn_if_square_distances(values)
    if optimal_ordering:
        distances = values if values.ndim == 1 else pdist(values.astype(np.float64), metric)
        return scipy.optimal_leaf_ordering(np.asarray(tree), distances)
    return np.asarray(tree)


def fclusterdata(
    X: Any,
    t: float,
    criterion: str = "inconsistent",
    metric: Any = "euclidean",
    depth: int = 2,
    method: str = "single",
    R: Any = None,
) -> Array:
    """Cluster rows of features and cut the tree, as `scipy.cluster.hierarchy.fclusterdata` does.

    Examples
    --------
    >>> fclusterdata([[0], [1], [5], [7]], 2, "distance").tolist()
    [1, 1, 2, 2]
    """
    values = np.asarray(X)
    if values.ndim != 2 or (tree := scipy_tree(values, method, metric)) is None:
        return scipy.fclusterdata(X, t, criterion, metric, depth, method, R)
    return scipy.fcluster(np.asarray(tree), t, criterion, depth, R)


def single(y: Any) -> Array:
    """The same as ``linkage(y, "single")``."""
    return linkage(y, "single")


def complete(y: Any) -> Array:
    """The same as ``linkage(y, "complete")``."""
    return linkage(y, "complete")


def average(y: Any) -> Array:
    """The same as ``linkage(y, "average")``."""
    return linkage(y, "average")


def weighted(y: Any) -> Array:
    """The same as ``linkage(y, "weighted")``."""
    return linkage(y, "weighted")


def ward(y: Any) -> Array:
    """The same as ``linkage(y, "ward")``."""
    return linkage(y, "ward")


def centroid(y: Any) -> Array:
    """The same as ``linkage(y, "centroid")``."""
    return linkage(y, "centroid")


def median(y: Any) -> Array:
    """The same as ``linkage(y, "median")``."""
    return linkage(y, "median")
