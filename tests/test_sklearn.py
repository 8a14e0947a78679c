"""The estimator against scikit-learn's, on the engines."""

import pickle

import numpy as np
import pandas as pd
import pytest
from peer_cases import KINDS, points
from scipy.cluster.hierarchy import is_isomorphic
from sklearn import cluster
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from threshlink.hierarchy import matching
from threshlink.sklearn import AgglomerativeClustering

METHODS = ["single", "complete", "average", "ward"]


@pytest.fixture(autouse=True)
def engines_take_every_size(monkeypatch):
    monkeypatch.setattr(matching, "worth_an_engine", lambda *job: True)


def check(X, **options):
    options = {"n_clusters": min(7, len(X)), "compute_distances": True} | options
    ours, theirs = AgglomerativeClustering(**options).fit(X), cluster.AgglomerativeClustering(**options).fit(X)
    assert set(vars(ours)) == {*vars(theirs), "dendrogram_"}
    for name in "children_", "labels_", "n_clusters_", "n_leaves_", "n_connected_components_", "n_features_in_":
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), err_msg=name, strict=True)
    if hasattr(theirs, "distances_"):
        np.testing.assert_allclose(ours.distances_, theirs.distances_, rtol=1e-12, atol=1e-14)
    if "connectivity" not in options:
        assert is_isomorphic(ours.dendrogram_.cut(k=ours.n_clusters_), theirs.labels_)
    return ours


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_points(method, kind):
    for n, dimensions in (4, 2), (30, 2), (300, 40), (1500, 10):
        check(points(kind, n, dimensions), linkage=method)
    check(points(kind, 200).astype("f4"), linkage=method, n_clusters=150, compute_distances=False)


@pytest.mark.parametrize("kind", ["untied", "rounded", "one tie"])
@pytest.mark.parametrize("method", ["single", "complete"])
def test_sizes_that_reach_the_large_engines(method, kind):
    check(points(kind, 5000, 2), linkage=method)
    check(points(kind, 3000, 70), linkage=method)


def test_single_linkage_orders_children_as_scikit_learn_does_where_only_the_spanning_tree_is_tied():
    random = np.random.default_rng(0)
    for _ in range(400):
        check(random.integers(12, size=(6, 2)), linkage="single", metric="chebyshev", n_clusters=4)


@pytest.mark.parametrize("method", ["single", "complete", "average"])
@pytest.mark.parametrize("metric", ["l1", "l2", "cosine", "sqeuclidean", "hamming", "braycurtis", pairwise_distances])
def test_metrics(metric, method):
    for kind in "untied", "grid", "duplicates":
        check(points(kind, 250, 5), linkage=method, metric=metric)


@pytest.mark.parametrize("kind", ["untied", "rounded", "duplicates"])
def test_haversine_is_in_radians(kind):
    check(points(kind, 600, 2) / 10, linkage="single", metric="haversine")


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_only_the_upper_triangle_of_a_precomputed_matrix_counts(method):
    check(np.random.default_rng(0).integers(50, size=(200, 200)).astype("f4"), linkage=method, metric="precomputed")


@pytest.mark.parametrize("method", METHODS)
def test_the_threshold_is_strict(method):
    for threshold in 0, 1, 2, 1e9:
        check(points("grid", 150), linkage=method, n_clusters=None, distance_threshold=threshold)


@pytest.mark.parametrize("method", METHODS)
def test_small_jobs_go_to_scikit_learn_and_still_give_a_dendrogram(method, monkeypatch):
    monkeypatch.undo()
    model = check(points("grid", 30), linkage=method)
    assert model.dendrogram_.heights.tolist() == model.distances_.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 31},
        {"n_clusters": None},
        {"distance_threshold": 1},
        {"n_clusters": None, "distance_threshold": 1, "compute_full_tree": False},
        {"metric": "l1"},
        {"metric": "cosine", "linkage": "complete"},
        {"metric": "haversine", "linkage": "complete"},
        {"metric": "precomputed", "linkage": "single"},
    ],
)
def test_errors_are_scikit_learns(options):
    X = points("untied", 30) * np.arange(30)[:, None]
    with pytest.raises(ValueError) as theirs:  # noqa: PT011
        cluster.AgglomerativeClustering(**options).fit(X)
    with pytest.raises(ValueError) as ours:  # noqa: PT011
        AgglomerativeClustering(**options).fit(X)
    assert repr(ours.value) == repr(theirs.value)


def test_connectivity_is_left_to_scikit_learn():
    X = points("untied", 80)
    assert check(X, linkage="complete", connectivity=kneighbors_graph(X, 8)).dendrogram_ is None


@pytest.mark.parametrize("method", ["single", "complete"])
def test_a_sparse_matrix_is_a_threshold_graph(method):
    X = points("duplicates", 400)
    graph = radius_neighbors_graph(X, 0.5, mode="distance")
    options = {"linkage": method, "n_clusters": None, "distance_threshold": 0.4}
    model = AgglomerativeClustering(metric="precomputed", **options).fit(graph)
    assert is_isomorphic(model.labels_, cluster.AgglomerativeClustering(**options).fit_predict(X))
    assert model.n_connected_components_ > 2
    assert model.distances_[-1] == np.inf
    with pytest.raises(ValueError, match="never linked"):
        AgglomerativeClustering(2, metric="precomputed", linkage=method).fit(graph)


@pytest.mark.parametrize("method", METHODS)
def test_check_estimator(method):
    check_estimator(AgglomerativeClustering(linkage=method), on_skip=None)


def test_pipeline_frames_cache_and_pickle(tmp_path):
    frame = pd.DataFrame(points("rounded", 120), columns=["a", "b", "c"])
    expected = make_pipeline(StandardScaler(), cluster.AgglomerativeClustering(4)).fit_predict(frame)
    pipeline = make_pipeline(StandardScaler(), AgglomerativeClustering(memory=str(tmp_path)))
    pipeline.set_output(transform="pandas").fit(frame)
    pipeline.set_params(agglomerativeclustering__n_clusters=4)
    np.testing.assert_array_equal(pipeline.fit_predict(frame), expected)
    assert len(list(tmp_path.rglob("output.pkl"))) == 1
    model = pickle.loads(pickle.dumps(pipeline))[-1]
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
    assert is_isomorphic(model.dendrogram_.cut(k=4), expected)
