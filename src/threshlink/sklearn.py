"""A stand-in for `sklearn.cluster.AgglomerativeClustering`. docs/drop-in.md lists what differs."""

from contextlib import suppress
from dataclasses import replace
from heapq import heappush, heappushpop
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csgraph, issparse
from scipy.spatial.distance import squareform

from .dendrogram import Dendrogram
from .engine.arrays import Array
from .engine.metrics import EARTH_RADIUS_KM
from .errors import InputError, require
from .hierarchy import matching
from .hierarchy.cutting import members_of, tree_of
from .hierarchy.linking import warn_if_square_distances
from .hierarchy.matching import scipy_tree
from .inputs import Points
from .linkage import linkage

require("sklearn", "sklearn")

from sklearn import cluster  # noqa: E402
from sklearn.utils.validation import check_memory, validate_data  # noqa: E402

__all__ = ["AgglomerativeClustering"]

_ALIASES = {"l2": "euclidean", "l1": "cityblock", "manhattan": "cityblock"}
#: Under any other metric, scikit-learn has a single linkage of its own, with other distances and another child order.
_SINGLE_THROUGH_SCIPY = ("precomputed", "cosine", "correlation", "sqeuclidean", "yule")


class AgglomerativeClustering(cluster.AgglomerativeClustering):
    """Hierarchical clustering with the parameters, attributes and labels of scikit-learn's estimator.

    With ``metric="precomputed"`` and single or complete linkage, ``X`` may also be a sparse matrix. It is a threshold
    graph: a stored entry is a distance, and an absent pair is never linked. ``connectivity`` means something else, and
    is left to scikit-learn.

    Attributes
    ----------
    dendrogram_ : threshlink.Dendrogram or None
        The whole tree, to cut again, plot or save. None with ``connectivity``.

    Examples
    --------
    >>> model = AgglomerativeClustering(n_clusters=2, linkage="complete").fit([[0], [1], [5], [7]])
    >>> model.labels_.tolist(), model.dendrogram_.heights.tolist()
    ([1, 1, 0, 0], [1.0, 2.0, 7.0])
    """

    def fit(self, X: Any, y: Any = None) -> AgglomerativeClustering:
        """Cluster rows of features, or a square or sparse matrix of distances. ``y`` is ignored."""
        self._validate_params()
        if self.connectivity is not None or self._options_conflict():
            super().fit(X, y)
            self.dendrogram_: Dendrogram | None = None
            return self
        X = validate_data(self, X, ensure_min_samples=2, accept_sparse=self._takes_graphs() and ["csr", "csc", "coo"])
        tree, self.children_ = check_memory(self.memory).cache(_build)(X, self.linkage, self.metric)
        self.dendrogram_, self.n_leaves_ = tree, tree.n
        self.n_connected_components_ = csgraph.connected_components(X, directed=False)[0] if issparse(X) else 1
        if self.distance_threshold is not None or self.compute_distances:
            self.distances_ = np.asarray(tree)[:, 2]
        self.n_clusters_ = self.n_clusters or tree.n - int(tree.heights.searchsorted(self.distance_threshold))
        self.labels_ = _labels(tree, self.children_, self.n_clusters_)
        return self

    def _options_conflict(self) -> bool:
        """Whether scikit-learn would refuse the options. It then gets to say why."""
        return (
            (self.n_clusters is None) == (self.distance_threshold is None)
            or (self.distance_threshold is not None and not self.compute_full_tree)
            or (self.linkage == "ward" and self.metric not in ("euclidean", "l2"))
        )

    def _takes_graphs(self) -> bool:
        return self.metric == "precomputed" and self.linkage in ("single", "complete") and self.connectivity is None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.sparse = self.metric == "precomputed", self._takes_graphs()
        return tags


def _build(X: Any, method: str, metric: Any) -> tuple[Dendrogram, Array]:
    """The tree, and the two nodes of each merge in scikit-learn's order."""
    if issparse(X):
        tree = linkage(X, method, progress=False)
        return tree, tree.children.astype(np.intp)
    if callable(metric):
        X, metric = np.asarray(metric(X)), "precomputed"
    own_order = method == "single" and metric not in _SINGLE_THROUGH_SCIPY
    kernel = _ALIASES.get(metric, metric)
    found = _own_single_linkage(X, kernel) if own_order else _through_scipy(X, method, kernel)
    if found is None:
        return _from_sklearn(X, method, metric)
    return found, _as_visited(found) if own_order else found.children.astype(np.intp)


def _through_scipy(X: Array, method: str, metric: str) -> Dendrogram | None:
    if metric == "precomputed":  # scikit-learn reads the upper triangle alone
        return scipy_tree(squareform(X, checks=False), method, metric) if X.shape == (len(X), len(X)) else None
    if tree := scipy_tree(X, method, metric):
        warn_if_square_distances(X)
    return tree


def _own_single_linkage(X: Array, metric: str) -> Dendrogram | None:
    """It has SciPy's merges wherever it has SciPy's distances. Its haversine is in radians, on the unit sphere."""
    if metric in matching.EXACT_METRICS:
        return scipy_tree(X, "single", metric)
    if metric == "haversine" and matching.worth_an_engine(X, "single"):
        with suppress(InputError):
            places = Points(np.degrees(X, dtype=np.float64), metric)
            if tree := matching.clear_of_rounding(places, "single", EARTH_RADIUS_KM):
                return replace(tree, heights=tree.heights / EARTH_RADIUS_KM)
    return None


def _from_sklearn(X: Array, method: str, metric: str) -> tuple[Dendrogram, Array]:
    if method == "ward":
        children, *_, heights = cluster.ward_tree(X, return_distance=True)
    else:
        children, *_, heights = cluster.linkage_tree(X, linkage=method, affinity=metric, return_distance=True)
    return tree_of(members_of(children), heights.copy(), method), children


def _as_visited(tree: Dendrogram) -> Array:
    """The nodes of each merge, led by the one that Prim's algorithm reaches first from object 0."""
    a, b = tree.pairs.T
    spanning_tree = coo_array((np.ones(len(a)), (a, b)), shape=(tree.n, tree.n))
    before = csgraph.breadth_first_order(spanning_tree, 0, directed=False)[1]
    children = tree.children.astype(np.intp)
    enters_right = tree.starts[np.where(before[b] == a, a, b)] >= tree.starts[children[:, 1]]
    return np.where(enters_right[:, None], children[:, ::-1], children)


def _labels(tree: Dendrogram, children: Array, count: int) -> Array:
    """scikit-learn undoes the last merges on a heap of nodes, and numbers each cluster by its place in that heap."""
    n = tree.n
    if count > n:
        raise ValueError(
            f"Cannot extract more clusters than samples: {count} clusters were given for a tree with {n} leaves."
        )
    kept = tree.merges_within(k=count)
    heap = [-(2 * n - 2)]
    for first, second in (-children[kept:][::-1]).tolist():
        heappush(heap, first)
        heappushpop(heap, second)
    from_left = np.argsort(tree.starts[np.negative(heap)])
    return np.repeat(from_left, np.diff(tree.runs_after(kept), append=n))[tree.starts[:n]]
