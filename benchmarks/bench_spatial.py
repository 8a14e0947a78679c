"""Points in few dimensions, which go through the k-d tree."""

from functools import partial

import numpy as np
from generate import points
from harness import Race, Workload

import threshlink as tl

KINDS = "clustered", "uniform", "gaussian"


def rows(kind, n, dimensions):
    """The generated kinds, and some that are full of ties."""
    random = np.random.default_rng(1)
    if kind == "ratings":
        return random.integers(5, size=(n, dimensions)).astype(float)
    if kind == "sparse grid":
        return random.integers(round((8 * n) ** (1 / dimensions)), size=(n, dimensions)).astype(float)
    if kind == "far planes":
        return np.column_stack([random.random((n, dimensions - 1)), np.arange(n) % 2 * 1e6])
    if kind == "grid":
        return np.indices([round(n ** (1 / dimensions))] * dimensions, float).reshape(dimensions, -1).T.copy()
    if kind == "pixels":
        from sklearn.datasets import load_sample_images

        return np.reshape(load_sample_images().images, (-1, dimensions))[:n].astype(float)
    return points(kind, n, dimensions)


def matrix(X, method, metric="euclidean"):
    return np.asarray(tl.linkage(tl.Points(X, metric), method))


def against_fastcluster(kind, n, dimensions, folder):
    import fastcluster

    X = rows(kind, n, dimensions)
    return Race(partial(matrix, X, "complete"), partial(fastcluster.linkage, X, "complete"), np.array_equal)


def against_spanning_tree(method, kind, n, dimensions, folder):
    import quitefastmst

    def same_heights(ours, theirs):
        return np.allclose(ours[:, 2], theirs[0], rtol=1e-12, atol=0)

    X = rows(kind, n, dimensions)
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


def on_each_kind(method, n, dimensions, peer, target, race, kinds=KINDS):
    return [
        Workload(f"points, {method}, {n:,} x {dimensions}, {kind}", peer, target, partial(race, kind, n, dimensions))
        for kind in kinds
    ]


FASTCLUSTER, SPANNING_TREE = "fastcluster", "quitefastmst (spanning tree)"
SINGLE, COMPLETE = partial(against_spanning_tree, "single"), partial(against_spanning_tree, "complete")

WORKLOADS = [
    *on_each_kind("complete", 20_000, 2, FASTCLUSTER, 50, against_fastcluster),
    *on_each_kind("complete", 1_000_000, 2, SPANNING_TREE, 1 / 6, COMPLETE),
    *on_each_kind("complete", 1_000_000, 3, SPANNING_TREE, 1 / 6, COMPLETE),
    *on_each_kind("single", 1_000_000, 2, SPANNING_TREE, 2, SINGLE),
    *on_each_kind("single", 1_000_000, 3, SPANNING_TREE, 2, SINGLE),
    *on_each_kind("single", 200_000, 5, SPANNING_TREE, 2, SINGLE),
    *on_each_kind("single", 1_000_000, 3, SPANNING_TREE, 2, SINGLE, ["grid"]),
    *on_each_kind("single", 500_000, 3, SPANNING_TREE, 2, SINGLE, ["pixels"]),
    *(row for n in (100, 1000, 10_000) for row in on_each_kind("single", n, 2, SPANNING_TREE, 1, SINGLE, ["uniform"])),
    *(
        row
        for kind, dimensions in (("ratings", 8), ("sparse grid", 2), ("far planes", 3))
        for n in (10_000, 200_000)
        for row in on_each_kind("single", n, dimensions, SPANNING_TREE, 1, SINGLE, [kind])
    ),
    *on_each_kind("single", 35_000, 8, SPANNING_TREE, 1, SINGLE, ["ratings"]),
    *on_each_kind("single", 100_000, 10, SPANNING_TREE, 1, SINGLE, ["ratings"]),
    *on_each_kind("single", 10_000_000, 2, SPANNING_TREE, 2, SINGLE, ["uniform"]),
    *(
        Workload(
            f"points, {method}, 1,000,000 places, haversine",
            "our own, 3-D Euclidean",
            1 / 1.5,
            partial(against_euclidean, method),
        )
        for method in ("single", "complete")
    ),
    Workload("points, threshold graph, 1,000,000 x 2, uniform", "SciPy's KDTree.query_pairs", 2, against_query_pairs),
]
