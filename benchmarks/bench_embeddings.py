"""Points in too many dimensions for a spatial tree."""

from functools import partial

import numpy as np
from generate import points
from harness import Race, Workload

import threshlink as tl


def ours(X, method, metric="euclidean", **options):
    return np.asarray(tl.linkage(tl.Points(X, metric), method, **options))


def same_heights(ours, theirs):
    """The peers' own formulas round differently, scikit-learn's by cancellation."""
    return np.allclose(ours[:, 2], theirs[:, 2], rtol=1e-7)


def ten_dimensions(kind, method, folder):
    import fastcluster
    import quitefastmst

    X = points(kind, 20_000, 10)
    if method == "complete":
        return Race(partial(ours, X, method), partial(fastcluster.linkage, X, method), same_heights)
    return Race(partial(ours, X, method), partial(quitefastmst.mst_euclid, X), lambda a, b: np.allclose(a[:, 2], b[0]))


def through_sklearn(X, method, metric):
    """The peer's job, with its imports done beforehand so that they stay out of its peak."""
    import fastcluster
    from scipy.spatial.distance import squareform
    from sklearn.metrics import pairwise_distances

    def peer():
        values = squareform(pairwise_distances(X, metric=metric), checks=False)
        return fastcluster.linkage(values, method, preserve_input=False)

    return peer


def embeddings(kind, method, metric, folder, n=10_000, dtype=np.float64, agree=same_heights):
    X = points(kind, n, 384).astype(dtype, copy=False)
    return Race(partial(ours, X, method, metric), through_sklearn(X, method, metric), agree)


def few_embeddings(n, method, folder):
    """In float32, as models give them. The peer keeps to that precision, which can change a merge, so SciPy judges."""
    from scipy.cluster.hierarchy import linkage

    def agree(ours, theirs):
        return same_heights(ours, linkage(points("clustered", n, 384).astype(np.float32), method, "cosine"))

    return embeddings("clustered", method, "cosine", folder, n, np.float32, agree)


def other_rows(kind, n, method, folder):
    """Weighted words under cosine, or embeddings quantised to bytes, whose ties the peer settles in its own way."""
    from scipy.sparse import csr_array

    random = np.random.default_rng(0)
    if kind == "sparse words":
        places = np.repeat(np.arange(n), 40), (20_000 * random.random(40 * n) ** 4).astype(int)
        X, metric = csr_array((random.random(40 * n), places), (n, 20_000)), "cosine"
    else:
        X, metric = points("clustered", n, 384).astype(np.int8), "euclidean"
    agree = same_heights if method == "single" else None
    return Race(partial(ours, X, method, metric), through_sklearn(X, method, metric), agree)


def against_product(kind, method, folder):
    X = points(kind, 100_000, 384).astype(np.float32)

    def half_product():
        out = np.empty((2000, 2000), np.float32)
        for row in range(0, len(X), 2000):
            for column in range(row, len(X), 2000):
                np.matmul(X[row : row + 2000], X[column : column + 2000].T, out=out)

    return Race(partial(ours, X, method, memory="4GB"), half_product, None)


KINDS = ["clustered", "uniform", "gaussian"]
WORKLOADS = [
    *(
        Workload(f"points, {method}, 20,000 x 10, {kind}", peer, target, partial(ten_dimensions, kind, method))
        for method, peer, target in [("complete", "fastcluster", 10), ("single", "quitefastmst", 3)]
        for kind in KINDS
    ),
    *(
        Workload(
            f"points, {method}, 10,000 x 384, {kind}, {metric}",
            "scikit-learn, then fastcluster",
            3,
            partial(embeddings, kind, method, metric),
        )
        for method in ("complete", "single")
        for kind, metric in [
            *zip(KINDS, ["euclidean"] * 3, strict=True),
            ("clustered", "cosine"),
            ("gaussian", "cosine"),
        ]
    ),
    *(
        Workload(
            f"points, {method}, 100,000 x 384, {kind}, 4GB",
            "float32 product, half the pairs",
            target,
            partial(against_product, kind, method),
            heavy=True,
        )
        for method, target in [("complete", 1 / 4), ("single", 1 / 2)]
        for kind in ("clustered", "gaussian")
    ),
    *(
        Workload(
            f"points, {method}, {n:,} x 384, float32, cosine",
            "scikit-learn, then fastcluster",
            1,
            partial(few_embeddings, n, method),
        )
        for method in ("average", "complete", "single")
        for n in (500, 1000, 3000)
    ),
    *(
        Workload(
            f"points, {method}, {n:,}, {kind}",
            "scikit-learn, then fastcluster",
            1,
            partial(other_rows, kind, n, method),
        )
        for kind in ("sparse words", "384 bytes")
        for method in ("complete", "single")
        for n in (1500, 10_000)
    ),
]
