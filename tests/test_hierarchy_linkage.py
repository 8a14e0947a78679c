"""`hierarchy.linkage` against SciPy's, on the engines."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from peer_cases import KINDS, points
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import pdist, squareform

from threshlink import hierarchy
from threshlink.engine import runtime
from threshlink.hierarchy import matching

METHODS = ["single", "complete", "average", "weighted", "ward"]


@pytest.fixture(autouse=True)
def engines_take_every_size(monkeypatch):
    monkeypatch.setattr(matching, "worth_an_engine", lambda *job: True)


def check(y, method, metric="euclidean", handed_over=False, **options):
    ours, theirs = (module.linkage(y, method, metric, **options) for module in (hierarchy, scipy))
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]], strict=True)
    exact = method in ("single", "complete") and metric not in ("cosine", "correlation")
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=0 if exact else 1e-12, atol=0 if exact else 1e-14)
    assert ours.flags.writeable
    assert handed_over or matching.scipy_tree(np.asarray(y), method, metric) is not None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_matrices_and_points(method, kind):
    for n, dimensions in (4, 2), (30, 2), (300, 3), (300, 40), (1500, 10):
        X = points(kind, n, dimensions)
        check(X, method)
        check(pdist(X), method)


@pytest.mark.parametrize("kind", ["untied", "rounded", "one tie"])
@pytest.mark.parametrize("method", ["single", "complete"])
def test_sizes_that_reach_the_large_engines(method, kind):
    check(points(kind, 5000, 2), method)
    check(points(kind, 3000, 70), method)
    check(pdist(points(kind, 4000, 4)), method)


@pytest.mark.parametrize("method", ["single", "complete", "average"])
@pytest.mark.parametrize(
    "metric", [*matching.EXACT_METRICS, "cosine", "correlation", "canberra", "seuclidean", "mahal"]
)
def test_metrics(metric, method):
    for kind in "untied", "rounded", "duplicates":
        X = points(kind, 450, 9)
        check(X > np.median(X) if metric in ("hamming", "jaccard") else X, method, metric)


def test_a_metric_function_is_called_as_scipy_calls_it():
    check(points("grid", 40), "complete", lambda u, v: abs(u - v).sum() + u[0])


@pytest.mark.parametrize("method", METHODS)
def test_types_and_layouts(method):
    X = points("rounded", 300)
    y = pdist(X)
    for given in X.astype("f4"), np.asfortranarray(X), (X * 10).astype(int), X.tolist():
        check(given, method)
    for given in y.astype("f4"), y.astype(">f8"), y[::-1], (y * 9).astype("u1"), y > 1, np.ma.masked_less(y, 1):
        check(given, method)


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_values_that_the_library_treats_otherwise(method):
    X = points("untied", 60)
    check(pdist(X) - 2, method)
    check(X * 1e-200, method, handed_over=True)
    check((pdist(X) * 2**58).astype(np.int64), method, handed_over=True)


def test_centroid_median_and_optimal_ordering():
    X = points("rounded", 60)
    for method in "centroid", "median":
        check(X, method, handed_over=True)
    check(X, "complete", optimal_ordering=True)
    check(pdist(X), "average", optimal_ordering=True)


def test_shorthands_and_fclusterdata():
    X = points("grid", 80)
    for name in [*METHODS, "centroid", "median"]:
        np.testing.assert_allclose(getattr(hierarchy, name)(X), getattr(scipy, name)(X), rtol=1e-12)
    for options in {"t": 1}, {"t": 4, "criterion": "maxclust", "method": "ward", "metric": "cityblock"}:
        np.testing.assert_array_equal(
            hierarchy.fclusterdata(X, **options), scipy.fclusterdata(X, **options), strict=True
        )


def spoiled(values, value):
    values = values.copy()
    values[len(values) // 2] = value
    return values


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward", "Single"])
@pytest.mark.parametrize("n", [30, 1200])
def test_errors_are_scipys(method, n):
    X = points("untied", n)
    y = pdist(X)
    jobs = [(spoiled(given, value), "euclidean") for given in (X, y) for value in (np.nan, np.inf, -np.inf)]
    jobs += [(given, "euclidean") for given in (y[1:], y[:0], X[:1], X[None], X * 1e200, ["a"])]
    jobs += [(spoiled(X, 0), "cosine"), (spoiled(X, 1), "correlation"), (X[:, :2], "haversine"), (X, "manhattan")]
    for given, metric in jobs:
        with pytest.raises(ValueError) as theirs:  # noqa: PT011
            scipy.linkage(given, method, metric)
        with pytest.raises(ValueError) as ours:  # noqa: PT011
            hierarchy.linkage(given, method, metric)
        assert repr(ours.value) == repr(theirs.value)


@pytest.mark.parametrize("dtype", [np.float64, np.float16])
@pytest.mark.parametrize("place", [0, 1_234_567, -1])
def test_single_linkage_of_a_large_matrix_refuses_inf(place, dtype):
    y = np.random.default_rng(0).random(2500 * 2499 // 2).astype(dtype)
    y[place] = np.inf
    with pytest.raises(ValueError, match="only finite values"):
        hierarchy.linkage(y, "single")


def test_a_square_matrix_is_points_with_a_warning():
    square = squareform(pdist(points("untied", 50)))
    with pytest.warns(hierarchy.ClusterWarning) as caught:
        check(square, "complete")
    assert len(caught) == 2
    assert str(caught[0].message) == str(caught[1].message)
    assert caught[0].filename == __file__


def test_the_memory_budget_refuses_nothing(monkeypatch):
    monkeypatch.setattr(runtime, "_free_memory", lambda: 100_000)
    for method in "single", "complete", "average":
        check(points("grid", 1500), method, handed_over=True)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_tied_single_linkage_of_points_needs_no_matrix(metric, monkeypatch):
    monkeypatch.setattr(matching, "_MOST_STORED_PAIRS", 0)
    check(points("grid", 900), "single", metric)
    X = points("grid", 8000)
    hierarchy.linkage(X[:4000], "single", metric)  # compiling takes memory too
    tracemalloc.start()
    try:
        hierarchy.linkage(X, "single", metric)
        assert tracemalloc.get_traced_memory()[1] < 2 * len(X) ** 2  # half of a condensed matrix
    finally:
        tracemalloc.stop()


def test_a_small_first_job_loads_no_kernels():
    script = """
import sys, numpy as np
from threshlink import hierarchy
from threshlink.sklearn import AgglomerativeClustering
X = np.random.default_rng(0).random((1500, 5))
hierarchy.cut_tree(hierarchy.linkage(X, "complete"), 3)
AgglomerativeClustering().fit(X)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_seaborn_takes_our_linkage(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    import matplotlib.pyplot as plt
    import seaborn

    X = points("untied", 40, 6)
    grid = seaborn.clustermap(X, row_linkage=hierarchy.complete(X), col_linkage=hierarchy.complete(X.T))
    plt.close(grid.figure)
    assert grid.dendrogram_row.reordered_ind == scipy.leaves_list(scipy.complete(X)).tolist()
