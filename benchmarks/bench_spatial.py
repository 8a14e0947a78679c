"""Points in few dimensions, which go through the k-d tree."""

from functools import partial

import numpy as np
from generate import points
from harness import Race, Workload

import threshlink as tl

KINDS = "clustered", "uniform", "gaussian"


def matrix(X, method, metric="euclidean"):
    return np.asarray(tl.linkage(tl.Points(X, metric), method))


def against_fastcluster(kind, n, dimensions, folder):
    import fastcluster

    X = points(kind, n, dimensions)
    return Race(partial(matrix, X, "complete"), partial(fastcluster.linkage, X, "complete"), np.array_equal)


def against_spanning_tree(method, kind, n, dimensions, folder):
    import quitefastmst

    def same_heights(ours, theirs):
        return np.allclose(ours[:, 2], theirs[0], rtol=1e-12, atol=0)

    X = points(kind, n, dimensions)
    agree = same_heights if method == "single" else None
    return Race(partial(matrix, X, method), partial(quitefastmst.mst_euclid, X), agree)


def against_euclidean(method, folder):
    """Places spread evenly over the globe, whose farthest pairs are the hardest to find."""
    X = points("uniform", 1_000_000, 3)
    places = np.column_stack([np.degrees(np.arcsin(2 * X[:, 0] - 1)), 360 * X[:, 1] - 180])
    return Race(partial(matrix, places, method, "haversine"), partial(matrix, X, method), None)


def against_query_pairs(folder):
    from scipy.spatial import KDTree

    X, level = points("uniform", 1_000_000, 2), 0.002
    return Race(
        partial(tl.threshold_graph, X, level),
        lambda: KDTree(X).query_pairs(level, output_type="ndarray"),
        lambda ours, theirs: len(ours.u) == len(theirs),
    )


WORKLOADS = [
    *(
        Workload(f"complete, 20,000 x 2, {kind}", "fastcluster", 50, partial(against_fastcluster, kind, 20_000, 2))
        for kind in KINDS
    ),
    *(
        Workload(
            f"{method}, {n:,} x {dimensions}, {kind}",
            "quitefastmst (spanning tree)",
            target,
            partial(against_spanning_tree, method, kind, n, dimensions),
        )
        for method, n, dimensions, target in [
            ("complete", 1_000_000, 2, 1 / 6),
            ("complete", 1_000_000, 3, 1 / 6),
            ("single", 1_000_000, 2, 2),
            ("single", 1_000_000, 3, 2),
            ("single", 200_000, 5, 2),
        ]
        for kind in KINDS
    ),
    *(
        Workload(f"{method}, 1,000,000 places", "our own, 3-D Euclidean", 1 / 1.5, partial(against_euclidean, method))
        for method in ("single", "complete")
    ),
    Workload("threshold graph, 1,000,000 x 2", "SciPy's KDTree.query_pairs", 2, against_query_pairs),
]
