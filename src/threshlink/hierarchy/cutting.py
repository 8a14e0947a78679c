"""From a linkage matrix back to a `Dendrogram`, and its cuts."""

import math
from typing import Any

import numpy as np
from scipy.cluster import hierarchy as scipy

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..scale import Scale


def members_of(children: Array) -> Array:
    """One object from each side of each merge, given the two nodes of each."""
    member = np.append(np.arange(len(children) + 1), children[:, 0])
    for _ in range(len(children).bit_length()):  # each round doubles the steps taken down the tree
        member = member[member]
    return member[children].astype(np.int32)


def tree_of(pairs: Array, heights: Array, method: str) -> Dendrogram:
    """The tree of merges that were found elsewhere. Their ties are unknown, so it vouches for no cut."""
    return Dendrogram(method, None, heights, pairs, np.arange(len(pairs) + 1, dtype=np.int32), Scale(), None, -math.inf)


def _deepest_first(children: Array) -> Array:
    """The merges by falling depth, and from left to right within a depth."""
    n, nodes = len(children) + 1, children.tolist()
    visited = [n - 2]
    for merge in visited:
        visited += [node - n for node in reversed(nodes[merge]) if node >= n]
    return np.array(visited[::-1])


def checked_children(Z: Array) -> Array:
    """The two nodes of each merge, once they are known to form a tree."""
    scipy.is_valid_linkage(Z, throw=True, name="Z")
    children = Z[:, :2].astype(np.intp)
    if not np.array_equal(np.sort(children, axis=None), np.arange(children.size)):
        raise ValueError("Corrupt matrix Z. Each cluster but the last must be used exactly once.")
    return children


def cut_tree(Z: Any, n_clusters: Any = None, height: Any = None) -> Array:
    """Label the objects at each of some cuts, as `scipy.cluster.hierarchy.cut_tree` does.

    Parameters
    ----------
    Z : array_like or Dendrogram
    n_clusters, height : array_like, optional
        The numbers of clusters, or the heights *below* which merges are kept. By default, every step.

    Returns
    -------
    ndarray of shape (objects, cuts)

    Examples
    --------
    >>> cut_tree([[0, 1, 1.0, 2], [2, 3, 4.0, 3]], n_clusters=[2, 3]).T.tolist()
    [[0, 0, 1], [0, 1, 2]]
    """
    Z = np.asarray(Z)
    children, n = checked_children(Z), len(Z) + 1
    sizes = np.append(np.ones(len(Z) + 1), Z[:, 3])
    for row in np.flatnonzero(sizes[children].sum(axis=1) != Z[:, 3])[:1]:
        raise ValueError(f"Corrupt matrix Z. The count Z[{row},3] is incorrect.")
    if height is not None and n_clusters is not None:
        raise ValueError("At least one of either height or n_clusters must be None")
    # A centroid or median merge can lie below its own parts, yet no cut may keep it without them.
    heights = scipy.maxdists(Z) if (np.diff(Z[:, 2]) < 0).any() else Z[:, 2]
    order = _deepest_first(children)  # SciPy's order among equal heights, which is not that of the rows
    order = order[heights[order].argsort(kind="stable")]
    tree = tree_of(members_of(children)[order], heights[order], "unknown")
    if height is not None:
        kept = tree.heights.searchsorted(height)
    else:
        kept = np.arange(n) if n_clusters is None else n - np.arange(n).searchsorted(n_clusters)
    labels = np.empty((np.size(kept), n), np.int64)
    for column, merges in zip(labels, np.ravel(kept), strict=True):
        column[:] = tree.labels_after(merges)
    return labels.T
