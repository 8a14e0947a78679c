"""`threshlink.hierarchy` and `threshlink.sklearn` beside the libraries that they stand in for."""

import sys
from functools import partial

import numpy as np
from generate import points
from harness import Race, Workload, command

N = 20_000


def _input(kind, n):
    """``points`` or ``matrix``: of 10-D blobs or, after ``tied``, of small whole numbers; or a line."""
    from scipy.spatial.distance import pdist

    if kind == "tied points, evenly on a line":
        return np.arange(n, dtype=float)[:, None]
    X = points("clustered", n, 10)
    if kind == "tied matrix":
        return pdist(X.round(), "cityblock")
    return X.round() if kind == "tied points" else pdist(X) if kind == "matrix" else X


def _same_matrix(ours, theirs):
    return np.array_equal(ours[:, :2], theirs[:, :2]) and np.allclose(ours, theirs, rtol=1e-12, atol=0)


def _beside_library(kind, method, folder):
    import threshlink as tl
    from threshlink import hierarchy

    y = _input(kind, N)
    return Race(lambda: hierarchy.linkage(y, method), lambda: np.asarray(tl.linkage(y, method)), _same_matrix)


def _beside_fastcluster(kind, method, folder):
    import fastcluster

    from threshlink import hierarchy

    y = _input(kind, N)
    # fastcluster has a tie order of its own, and is quicker without a matrix where it can do without one.
    peer = fastcluster.linkage_vector if y.ndim == 2 and method in ("single", "ward") else fastcluster.linkage
    return Race(lambda: hierarchy.linkage(y, method), lambda: peer(y, method), None if "tied" in kind else _same_matrix)


def _beside_scipy(kind, method, n, folder):
    from scipy.cluster import hierarchy as scipy

    from threshlink import hierarchy

    y = _input(kind, n)
    return Race(lambda: hierarchy.linkage(y, method), lambda: scipy.linkage(y, method), _same_matrix)


def _fresh_process(n, folder):
    np.save(folder / "points.npy", _input("points", n))

    def run(package):
        script = f"from {package} import hierarchy as h; import sys, numpy; "
        script += "print(h.linkage(numpy.load(sys.argv[1]), 'complete').tolist())"
        return command(sys.executable, "-c", script, folder / "points.npy")

    return Race(partial(run, "threshlink"), partial(run, "scipy.cluster"), bytes.__eq__)


def _on_a_tree(name, n, agree, options, folder):
    from scipy.cluster import hierarchy as scipy

    from threshlink import hierarchy

    Z = scipy.linkage(_input("points", n), "complete")
    return Race(*(partial(getattr(module, name), Z, **options) for module in (hierarchy, scipy)), agree)


def _estimator(method, folder):
    from sklearn import cluster

    from threshlink import sklearn

    X = _input("points", N)
    models = (module.AgglomerativeClustering(30, linkage=method) for module in (sklearn, cluster))
    return Race(*(partial(model.fit_predict, X) for model in models), np.array_equal)


def _workloads():
    for kind in "matrix", "points":
        for method in "single", "complete":
            name, tied = f"hierarchy {method}, {N:,}", f"tied {kind}"
            yield Workload(f"{name} {kind}", "tl.linkage", 1 / 1.1, partial(_beside_library, kind, method))
            yield Workload(f"{name} {tied}", "fastcluster", 3, partial(_beside_fastcluster, tied, method))
        for method in "average", "weighted", "ward":
            name = f"hierarchy {method}, {N:,} {kind}"
            yield Workload(name, "fastcluster", 3, partial(_beside_fastcluster, kind, method))
    for kind, target in ("tied points", 3), ("tied points, evenly on a line", 1):
        name = f"hierarchy ward, {N:,} {kind}"
        yield Workload(name, "fastcluster", target, partial(_beside_fastcluster, kind, "ward"))
    for n in 10, 100, 1000:
        for kind, method in ("matrix", "single"), ("tied matrix", "complete"), ("points", "ward"):
            yield Workload(f"hierarchy {method}, {n:,} {kind}", "SciPy", 1, partial(_beside_scipy, kind, method, n))
    for n in 10, 3000, 10_000:
        yield Workload(f"hierarchy in a fresh process, {n:,} points", "SciPy", 1, partial(_fresh_process, n))
    for name, agree, options in (
        ("cut_tree", np.array_equal, {"n_clusters": [5, 50]}),
        ("dendrogram", dict.__eq__, {"no_plot": True}),
    ):
        yield Workload(f"hierarchy {name}, 2,500", "SciPy", 2, partial(_on_a_tree, name, 2500, agree, options))
    for method, target in ("complete", 15), ("single", 5), ("ward", 3):
        yield Workload(f"estimator {method}, {N:,} x 10", "scikit-learn", target, partial(_estimator, method))


WORKLOADS = list(_workloads())
