"""Graphs of a million objects and ten million shuffled edges, from arrays."""

from functools import partial

import numpy as np
from harness import Race, Workload

import threshlink as tl


def edges(kind, n, seed=0):
    """Ten distinct pairs for each object, with the objects and the pairs in random order; or else a sorted chain."""
    from scipy.spatial import KDTree

    random = np.random.default_rng(seed)
    if kind == "sorted chain":
        return np.arange(n - 1), np.arange(1, n), np.arange(1.0, n)
    if kind == "geometric":
        X = random.random((n, 2))
        u, v = KDTree(X).query_pairs(np.sqrt(20 / (np.pi * n)), output_type="ndarray").T
        weight = np.linalg.norm(X[u] - X[v], axis=1)
    else:  # the chance of an edge is proportional to a power of each end's place
        ends = random.permutation(n)[(n * random.random((2, 10 * n)) ** 3).astype(int)]
        u, v = np.divmod(np.unique(ends.min(axis=0) * n + ends.max(axis=0)), n)
        u, v = u[u != v], v[u != v]
        weight = random.integers(1, 4, len(u)).astype(float) if kind == "three levels" else random.random(len(u))
    order = random.permutation(len(u))
    return u[order], v[order], weight[order]


def same_heights(tree, forest):
    return np.array_equal(tree.heights, np.sort(forest.data))


def against_scipy(kind, method, folder):
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    n = 1_000_000
    u, v, weight = edges(kind, n)
    matrix = coo_array((weight, (u.astype(np.int32), v.astype(np.int32))), (n, n)).tocsr()

    return Race(
        lambda: tl.linkage(tl.Graph(u, v, weight, n), method),
        lambda: minimum_spanning_tree(matrix),
        same_heights if method == "single" else None,
    )


def symmetric_matrix(folder):
    """Each pair is stored twice, as in scikit-learn's and NetworkX's graphs."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    matrix = tl.Graph(*edges("geometric", 1_000_000)).to_scipy()
    return Race(partial(tl.linkage, matrix, "single"), partial(minimum_spanning_tree, matrix), same_heights)


WORKLOADS = [
    Workload(f"graph, {method}, 1M, {kind}", "SciPy's spanning tree", target, partial(against_scipy, kind, method))
    for method, target, kinds in [
        ("complete", 1.5, ("geometric", "heavy-tailed")),
        ("single", 4, ("geometric", "heavy-tailed")),
        ("single", 1, ("three levels", "sorted chain")),
    ]
    for kind in kinds
] + [Workload("graph, single, 1M, symmetric matrix", "SciPy's spanning tree", 2, symmetric_matrix)]
