"""`cut_tree` and `dendrogram` against SciPy's."""

import inspect
import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.cluster import hierarchy as scipy

import threshlink as tl
from threshlink import hierarchy


def matrix(method, tied, n=40):
    random = np.random.default_rng(n)
    X = random.integers(4, size=(n, 2)) if tied else random.random((n, 2))
    return scipy.linkage(X, method, optimal_ordering=method == "average")


def chain(n):
    steps = np.arange(1.0, n)
    return np.column_stack([steps, np.append(0, n + steps[:-1] - 1), steps, steps + 1])


def test_every_name_is_there_with_scipys_signature():
    assert set(scipy.__all__) <= set(hierarchy.__all__)
    for name in set(scipy.__all__) - {"ClusterWarning"}:
        ours, theirs = (inspect.signature(getattr(module, name)).parameters.values() for module in (hierarchy, scipy))
        assert [(p.name, p.default, p.kind) for p in ours] == [(p.name, p.default, p.kind) for p in theirs]


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_cut_tree_is_scipys(method, tied):
    Z = matrix(method, tied)
    cuts = [{}, {"n_clusters": 3}, {"n_clusters": [40, 7, 1, 0, 2.5]}, {"height": 1}, {"height": [0, *Z[-9:, 2], 99]}]
    for cut in cuts:
        np.testing.assert_array_equal(hierarchy.cut_tree(Z, **cut), scipy.cut_tree(Z, **cut), strict=True)


def test_cut_tree_gives_as_many_clusters_as_asked_where_scipy_does_not():
    assert hierarchy.cut_tree(matrix("ward", False), [2, 40]).max(axis=0).tolist() == [1, 39]
    inverted = matrix("centroid", False, 200)
    assert not scipy.is_monotonic(inverted)
    assert [len(set(column)) for column in hierarchy.cut_tree(inverted).T] == list(range(200, 0, -1))
    for height in np.linspace(0, 0.5, 40):
        labels = hierarchy.cut_tree(inverted, height=height)[:, 0]
        assert scipy.is_isomorphic(labels, scipy.fcluster(inverted, height, "distance"))


@pytest.mark.parametrize(
    "Z",
    [
        [[0, 1, 1.0, 2], [2, 3, 2, 2]],
        [[0, 1, 1.0, 2], [1, 3, 2, 3]],
        [[0, 1, 1, 2]],
        [[0, 9, 1.0, 2]],
        np.zeros((0, 4)),
    ],
)
def test_cut_tree_refuses_a_corrupt_matrix(Z):
    with pytest.raises((ValueError, TypeError)) as theirs:
        scipy.cut_tree(np.asarray(Z))
    with pytest.raises(theirs.type):
        hierarchy.cut_tree(Z)


def test_a_dendrogram_serves_as_a_matrix():
    tree = tl.linkage([[0], [1], [5], [7]], "single")
    assert hierarchy.cut_tree(tree, 2).ravel().tolist() == [0, 0, 1, 1]
    assert hierarchy.dendrogram(tree, no_plot=True)["leaves"] == tree.order.tolist()


TRUNCATIONS = [{}, *({"truncate_mode": mode, "p": p} for mode in ("lastp", "level") for p in (0, 1, 3, 12, 99))]
SORTS = [{}, *({key: way} for key in ("count_sort", "distance_sort") for way in (True, "descending"))]
LOOKS = [
    {},
    {"color_threshold": 0, "labels": [f"x{index}" for index in range(40)], "show_leaf_counts": False},
    {"color_threshold": 0.2, "above_threshold_color": "k", "leaf_label_func": hex},
    {"link_color_func": lambda node: f"C{node}", "count_sort": "ascending"},
]


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("method", ["single", "average", "centroid"])
def test_dendrogram_returns_scipys_dictionary(method, tied):
    Z = matrix(method, tied)
    for truncation, sort, look in itertools.product(TRUNCATIONS, SORTS, LOOKS):
        options = {"no_plot": True, **truncation, **sort, **look}
        assert hierarchy.dendrogram(Z, **options) == scipy.dendrogram(Z, **options), options


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"orientation": "left", "truncate_mode": "lastp", "p": 9, "show_contracted": True},
        {"orientation": "bottom", "truncate_mode": "level", "p": 3, "show_contracted": True, "leaf_rotation": 10},
        {"orientation": "right", "leaf_font_size": 4, "leaf_rotation": 30},
        {"no_labels": True},
    ],
)
def test_dendrogram_draws_scipys_picture(options):
    def picture(module):
        canvas = FigureCanvasAgg(Figure((4, 3)))
        module.dendrogram(matrix("ward", False), ax=canvas.figure.add_subplot(), **options)
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())

    np.testing.assert_array_equal(picture(hierarchy), picture(scipy))


def test_the_palette_is_shared_with_scipy():
    Z = matrix("complete", False)
    hierarchy.set_link_color_palette(["r", "g"])
    try:
        colors = hierarchy.dendrogram(Z, no_plot=True)["color_list"]
        assert colors == scipy.dendrogram(Z, no_plot=True)["color_list"]
    finally:
        hierarchy.set_link_color_palette(None)
    assert set(colors) == {"r", "g", "C0"}


def test_a_deep_chain_is_cut_and_drawn():
    n = 20_000
    Z, ax = chain(n), Figure().add_subplot()
    assert hierarchy.cut_tree(Z, 3)[:, 0].tolist() == [0] * (n - 2) + [1, 2]
    assert hierarchy.dendrogram(Z, ax=ax, no_labels=True)["leaves"] == list(range(n))[::-1]
    assert sum(len(lines.get_segments()) for lines in ax.collections) == n - 1
    assert hierarchy.dendrogram(Z, get_leaves=False, no_plot=True)["leaves"] is None
