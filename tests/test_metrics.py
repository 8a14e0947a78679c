"""Points under every metric, against SciPy's distances."""

import numpy as np
import pytest
from oracle import assert_close, assert_same
from scipy import sparse
from scipy.spatial.distance import pdist

import threshlink as tl

both_methods = pytest.mark.parametrize("method", ["single", "complete"])


EXACT = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "hamming"]


def awkward_points(n=330):
    random, turn = np.random.default_rng(0), np.linspace(0, 2 * np.pi, n, endpoint=False)
    noise = random.standard_normal((n, 96))
    return {
        "grid": np.indices((11, 6, 5)).reshape(3, -1).T,
        "duplicates": random.integers(0, 5, (n, 2)).astype(np.uint8),
        "collinear": np.arange(n)[:, None] * [0.1, 0.2, 0.3],
        "circle": np.c_[np.cos(turn), np.sin(turn)],
        "offset": noise[:, :2] + 1e9,
        "near-duplicates": (noise[np.arange(n) // 6] + 1e-6 * noise).astype(np.float32),
        "outlier": np.vstack([noise[:, :3], [1e12] * 3]),
    }


@pytest.mark.parametrize("metric", EXACT)
def test_points_give_the_tree_of_pdist_bit_for_bit(metric):
    from sklearn import datasets

    real = [datasets.load_iris().data, datasets.load_wine().data, datasets.load_digits().data]
    for X in *awkward_points().values(), *real:
        for method in "single", "complete":
            assert_same(tl.linkage(tl.Points(X, metric), method), tl.linkage(pdist(X.astype(float), metric), method))


@both_methods
@pytest.mark.parametrize(
    ("metric", "options"),
    [
        *((name, {}) for name in ("cosine", "correlation", "jaccard", "braycurtis", "seuclidean", "mahalanobis")),
        *(("minkowski", options) for options in ({"p": 3}, {"p": 0.5}, {"p": 1}, {"p": 3, "w": np.arange(70)})),
    ],
)
def test_other_metrics_agree_with_pdist_and_put_duplicates_at_zero(metric, options, method):
    X = np.random.default_rng(0).random((300, 70))[np.arange(320) % 300]
    X = X < 0.3 if metric == "jaccard" else X
    tree = tl.linkage(tl.Points(X, metric, **options), method)
    assert_close(tree, tl.linkage(pdist(X, metric, **options), method))
    assert (tree.heights == 0).sum() == 20


@both_methods
def test_haversine_is_in_kilometres_and_agrees_with_a_function_of_two_rows(method):
    def kilometres(a, b):
        (a_north, b_north), (north, east) = np.radians([a[0], b[0]]), np.radians(a - b) / 2
        return (
            2
            * 6371.0088
            * np.arcsin(np.sqrt(np.sin(north) ** 2 + np.cos(a_north) * np.cos(b_north) * np.sin(east) ** 2))
        )

    places = np.random.default_rng(0).uniform([-90, -180], [90, 360], (80, 2))
    trees = [tl.linkage(tl.Points(places, metric), method) for metric in ("haversine", kilometres)]
    assert_close(*trees)
    same = tl.Points([[90, 0], [90, 77], [5, -180], [5, 180], [1, -10], [1, 350]], "haversine")
    assert tl.linkage(same, method).cut(height=0).tolist() == [0, 0, 1, 1, 2, 2]


@both_methods
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_sparse_rows(metric, method):
    random = np.random.default_rng(0)
    X = (random.random((300, 60)) * (random.random((300, 60)) < 0.4))[np.arange(320) % 300]
    tree = tl.linkage(tl.Points(sparse.csc_matrix(X), metric), method)
    assert_close(tree, tl.linkage(pdist(X, metric), method))
    assert (tree.heights == 0).sum() == 20


@both_methods
@pytest.mark.parametrize("factor", [1e200, 1e-200])
@pytest.mark.parametrize("shape", [(5, 2), (700, 2), (700, 70)])
def test_extreme_coordinates_give_right_heights(shape, factor, method):
    X = np.random.default_rng(0).standard_normal(shape)
    for metric, scale in ("euclidean", factor), ("cityblock", factor), ("cosine", 1), ("correlation", 1):
        heights = [tl.linkage(tl.Points(rows, metric), method).heights for rows in (X, X * factor)]
        np.testing.assert_allclose(heights[1] / scale, heights[0], rtol=1e-9, atol=1e-15)
