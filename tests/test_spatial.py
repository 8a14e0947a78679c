import re
import tracemalloc
from functools import partial

import numpy as np
import pytest
from oracle import assert_matches_oracle
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import threshlink as tl
from threshlink import crossovers, routes
from threshlink.engine.runtime import Runtime
from threshlink.engine.spatial import boruvka, build, choice, complete, shells, ward
from threshlink.errors import MemoryBudgetError

METHODS = ["single", "complete"]


def circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


def grid(n, dimensions):
    return np.indices([round(n ** (1 / dimensions))] * dimensions).reshape(dimensions, -1).T * 1.0


SHAPES = {
    "uniform": lambda random, n: random.random((n, 2)),
    "gaussian": lambda random, n: random.standard_normal((n, 5)),
    "blobs": lambda random, n: random.standard_normal((n, 3)) + 50 * random.integers(2, size=(n, 3)),
    "grid": lambda random, n: grid(n, 2),
    "tenths": lambda random, n: grid(n, 3) / 10,
    "rounded": lambda random, n: random.standard_normal((n, 3)).round(1),
    "pixels": lambda random, n: random.integers(7, size=(n, 3)) * 1.0,
    "even line": lambda random, n: np.arange(n)[:, None] * [1.0, 2.0],
    "growing gaps": lambda random, n: np.arange(n)[:, None] ** 2.0 * [1.0, 2.0],
    "one axis": lambda random, n: random.integers(5 * n, size=(n, 1)) / 10,
    "two far runs": lambda random, n: random.random((n, 1)) + 2.0**54 * (np.arange(n)[:, None] % 3),
    "doubling gaps": lambda random, n: 2.0 ** np.linspace(80, -80, n)[:, None],
    "circle": lambda random, n: circle(np.arange(n) * 2 * np.pi / n),
    "distant ring": lambda random, n: circle(random.random(n) * 2 * np.pi) + 1e9,
    "lattice": lambda random, n: grid(n, 5),
    "many axes": lambda random, n: np.sin(random.random((n, 2)) @ random.standard_normal((2, 30))),
    "offset": lambda random, n: random.random((n, 2)) * 1e-4 + 1e9,
    "outlier": lambda random, n: np.vstack([random.random((n - 1, 2)), [1e17, 0]]),
    "far planes": lambda random, n: np.column_stack([random.integers(2, size=n) * 3e7, random.random((n, 2))]),
    "star": lambda random, n: np.eye(4)[random.integers(4, size=n)] * random.random((n, 1)),
    "heavy tails": lambda random, n: random.standard_cauchy((n, 2)),
    "all equal": lambda random, n: np.ones((n, 2)),
}


@pytest.fixture(autouse=True)
def through_the_tree(monkeypatch):
    """Send all but the smallest inputs to the tree."""
    monkeypatch.setattr(crossovers, "TINY", 0)
    monkeypatch.setattr(crossovers, "_FEW_POINTS", 0)
    monkeypatch.setattr(crossovers, "_TREE_POINTS", dict.fromkeys(METHODS, 0))
    monkeypatch.setattr(routes, "suits", lambda rows, metric, job, limit, runtime: limit >= 0)


@pytest.fixture
def small_pieces(monkeypatch):
    """Make a few hundred points cross the borders between pieces, as a million do."""
    monkeypatch.setattr(boruvka, "_CELLS_PER_PIECE", (128, 128))
    monkeypatch.setattr(complete, "_LEAST_CELLS_PER_PIECE", 16)
    monkeypatch.setattr(complete, "_MOST_CLUSTERS_PER_PIECE", 16)
    monkeypatch.setattr(complete, "_WORK_PER_STEP", 64)
    monkeypatch.setattr(build, "_LEAVES_PER_PIECE", 4)


def check(X, method, metric="euclidean", names=None, max_height=None, **options):
    points = tl.Points(X, metric, names, **options)
    square = points.between(np.arange(points.n), np.arange(points.n))
    tree = tl.linkage(points, method, max_height=max_height)
    assert_matches_oracle(tree, square, np.inf if max_height is None else max_height)
    if method == "single":
        np.testing.assert_array_equal(square[*tree.pairs.T], tree.heights)
    return tree


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_tree_is_the_oracles(shape, metric, method):
    random = np.random.default_rng(0)
    X = SHAPES[shape](random, 350)
    heights = check(X, method, metric).heights
    check(X, method, metric, names=random.permutation(len(X)))
    check(X, method, metric, names=random.permutation(len(X)), max_height=heights[len(X) * 3 // 4])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize("shape", SHAPES)
def test_few_points_need_no_tree(shape, metric, monkeypatch):
    monkeypatch.setattr(crossovers, "_FEW_POINTS", 1000)
    monkeypatch.setattr(routes, "prim", None)
    monkeypatch.setattr(routes, "single_linkage", None)
    random = np.random.default_rng(13)
    for n in 16, 17, 200:
        X = SHAPES[shape](random, n)
        X = X[random.permutation(len(X))]
        check(X, "single", metric, names=random.permutation(len(X)))
        ours = tl.linkage(tl.Points(X, metric), "single", ties="scipy")
        np.testing.assert_array_equal(np.asarray(ours), hierarchy.linkage(X, "single", metric))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock", "minkowski", "cosine", "correlation"])
def test_other_metrics(metric, method):
    options = {"p": 3} if metric == "minkowski" else {}
    X = np.random.default_rng(1).standard_normal((400, 4))
    check(X, method, metric, **options)
    check(X.round(1) + np.array([0.01, 0, 0, 0]), method, metric, **options)


@pytest.mark.parametrize("method", METHODS)
def test_places_all_over_the_globe(method):
    random = np.random.default_rng(2)
    check(random.uniform([-90, -180], [90, 180], (500, 2)), method, "haversine")
    check(grid(400, 2) * [9, 18] - [90, 180], method, "haversine", names=random.permutation(400))


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("method", METHODS)
def test_small_inputs_full_of_ties(method):
    random = np.random.default_rng(3)
    for n in range(64, 200, 2):
        X = random.integers(random.integers(12, 60), size=(n, random.integers(2, 4)))
        check(X, method, random.choice(["euclidean", "chebyshev"]), names=random.permutation(n))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize("share", [1, 0.9, 0.6, 0.3])
def test_lattices_with_holes_and_uneven_steps(share, metric):
    random = np.random.default_rng(12)
    gaps = [[1], [0.1], [1, 2], [1, 1, 1, 7], [1, 1e-9], [3, 4, 5]]
    for sizes in (20, 18), (7, 7, 7), (2, 1, 5, 6, 6), (300, 1):
        for choices in gaps:
            axes = [np.cumsum(random.choice(choices, size)) for size in sizes]
            X = np.stack(np.meshgrid(*axes), -1).reshape(-1, len(sizes))
            X = X[random.random(len(X)) < share]
            heights = check(X, "single", metric).heights
            check(X, "single", metric, names=random.permutation(len(X)), max_height=random.choice(heights))


@pytest.mark.parametrize("scale", [1, 0.1, [1, 1.1, 1.3, 1, 1.1], [1, 1 + 2**-52, 1, 1 - 2**-53, 1]])
@pytest.mark.parametrize("n", [80, 200, 400])
def test_sparse_lattices_in_many_dimensions(n, scale):
    random = np.random.default_rng(n)
    X = random.integers([4, 5, 3, 6, 4], size=(n, 5)) * scale
    for level in np.unique(check(X, "single").heights)[:5]:
        check(X, "single", names=random.permutation(n), max_height=level)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "chebyshev"])
def test_scattered_cells_take_no_search(metric, monkeypatch):
    monkeypatch.setattr(boruvka, "build_tree", None)
    monkeypatch.setattr(shells, "_affordable", lambda *_: np.inf)
    monkeypatch.setattr(shells, "_MOST_EDGES", 300)
    monkeypatch.setattr(shells, "_LOOKS_PER_JOB", 2000)
    random = np.random.default_rng(13)
    for sizes in (40, 45), (12, 1, 11, 14), (3, 4, 3, 4, 3, 4, 3):
        for gaps in [1], [0.1], [2, 3]:
            X = np.column_stack([random.choice(np.cumsum(random.choice(gaps, size)), 250) for size in sizes])
            heights = check(X, "single", metric).heights
            check(X, "single", metric, names=random.permutation(250), max_height=random.choice(heights))


def test_a_checkerboard_takes_no_search(monkeypatch):
    X = np.indices([4] * 4).reshape(4, -1).T
    check(X[X.sum(axis=1) % 2 == 0], "single")
    monkeypatch.setattr(boruvka, "build_tree", None)
    X = np.indices([2, 2, 2, 40]).reshape(4, -1).T
    X = X[(X.sum(axis=1) % 2 == 0) & (X[:, :3].sum(axis=1) < 2)]
    assert set(check(X, "single").heights) == {2**0.5}


def test_a_tree_takes_over_from_a_lattice_with_clumps():
    X = np.indices([4] * 4).reshape(4, -1).T
    check(np.vstack([X[X.sum(axis=1) % 2 == 0], X[:120] + 4]), "single")


def test_a_lattice_takes_no_search(monkeypatch):
    monkeypatch.setattr(boruvka, "build_tree", None)
    assert tl.linkage(np.arange(1000)[::-1, None] ** 2, "single").heights[-1] == 999**2 - 998**2
    assert tl.linkage(grid(1000, 3) * [1, 0.1, 7], "single").heights[-1] == 7
    assert tl.linkage(np.delete(grid(900, 2), np.s_[300:330], 0), "single", max_height=1).cut(1).max() == 1


@pytest.mark.parametrize("method", METHODS)
def test_two_totals_with_one_root_are_a_tie(method):
    X = np.array([[0, 0], [2.0**26, 1], [-(2.0**26), 0], *grid(100, 2) * 2.0**30 + 2.0**30])
    assert (X[1] ** 2).sum() > (X[2] ** 2).sum()
    assert sorted(check(X, method).pairs[0]) == [0, 1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["uniform", "blobs", "heavy tails"])
def test_thousands_of_points_agree_with_scipy_on_any_threads(shape, method):
    X = SHAPES[shape](np.random.default_rng(4), 5000)
    X.setflags(write=False)
    expected = hierarchy.linkage(X, method)
    for threads in 1, 5:
        np.testing.assert_array_equal(np.asarray(tl.linkage(X, method, threads=threads)), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["uniform", "rounded", "tenths", "circle"])
def test_threads_that_meet_change_nothing(shape, method):
    X = SHAPES[shape](np.random.default_rng(7), 20_000)
    alone = tl.linkage(X, method, threads=1)
    for threads in 2, 16:
        tree = tl.linkage(X, method, threads=threads)
        np.testing.assert_array_equal(tree.pairs, alone.pairs)
        np.testing.assert_array_equal(tree.heights, alone.heights)
        assert tree.unique_below == alone.unique_below


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["grid", "even line", "growing gaps", "circle"])
def test_long_chains_take_few_passes(shape, method):
    X, steps = SHAPES[shape](None, 40_000), []
    tree = tl.linkage(X, method, progress=lambda *step: steps.append(step))
    assert len(tree.heights) == len(X) - 1
    assert len(steps) < 1000


@pytest.mark.parametrize("method", METHODS)
def test_limits(method):
    X = np.array([0, 0, *range(100)])[:, None] ** 2
    assert [len(tl.linkage(X, method, max_height=height).heights) for height in (-1, 0, 1, 1e308)] == [0, 2, 3, 101]


@pytest.mark.parametrize("ties", ["name", "scipy"])
@pytest.mark.parametrize("shape", SHAPES)
def test_ward_on_centroids_makes_the_merges_of_the_matrix(shape, ties, monkeypatch):
    monkeypatch.setattr(crossovers, "_CENTROID_POINTS", 2)
    monkeypatch.setattr(ward, "_FEW", 20)
    monkeypatch.setattr(ward, "_PAUSE_STEPS", 500)
    monkeypatch.setattr(ward, "_MOST_STEPS", 1000)
    random = np.random.default_rng(10)
    for n in 2, 3, 5, 9, 17, 33, 400:
        X = SHAPES[shape](random, n)
        if len(X) > 1:
            names = random.permutation(len(X))
            tree = tl.linkage(tl.Points(X, names=names), "ward", ties=ties)
            expected = tl.linkage(tl.Distances(pdist(X), names=names), "ward", ties=ties)
            np.testing.assert_allclose(tree, expected, rtol=1e-12)
            other = tl.linkage(tl.Distances(pdist(X), names=random.permutation(len(X))), "ward")
            if tree.unique_below > 0:
                below = min(tree.unique_below, tree.heights[-1]) * (1 - 1e-9)
                np.testing.assert_array_equal(*(pdist(one.cut(below)[:, None]) == 0 for one in (tree, other)))


def test_ward_is_unique_without_ties_and_despite_copies():
    X = np.random.default_rng(13).random((300, 3))
    assert tl.linkage(np.vstack([X, X[:9], X[:5]]), "ward").unique_below == np.inf
    assert tl.linkage(grid(400, 2), "ward").unique_below == 1


def test_ward_leaves_dear_ties_to_the_matrix(monkeypatch):
    monkeypatch.setattr(ward, "_PAUSE_STEPS", 100)
    monkeypatch.setattr(ward, "_MOST_STEPS", 0)
    X = grid(400, 2)
    assert ward.ward_linkage(X, True, np.arange(400, dtype=np.int32), Runtime()) is None
    np.testing.assert_array_equal(tl.linkage(X, "ward", ties="scipy"), hierarchy.linkage(X, "ward"))


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("shape", ["uniform", "blobs", "many axes", "heavy tails", "pixels", "tenths", "all equal"])
def test_ward_needs_no_matrix(shape, offset):
    X = SHAPES[shape](np.random.default_rng(11), 2000)[:, :20] + offset
    X.setflags(write=False)
    assert ward.ward_linkage(X, True, np.arange(len(X), dtype=np.int32), Runtime()) is not None
    np.testing.assert_allclose(tl.linkage(X, "ward", ties="scipy"), hierarchy.linkage(X, "ward"), rtol=1e-12)
    tree = tl.linkage(X, "ward")
    backwards = tl.linkage(tl.Points(X[::-1], names=[f"{row:04}" for row in range(len(X))][::-1]), "ward", threads=5)
    np.testing.assert_array_equal(backwards.heights, tree.heights)


def assert_runs_in_the_memory_that_it_asks_for(job):
    with pytest.raises(MemoryBudgetError) as refusal:
        job(memory="3MB")
    megabytes = float(re.search(r"needs memory=([\d.]+)MB", str(refusal.value))[1])
    job()  # compiling takes memory too
    tracemalloc.start()
    try:
        job(memory=f"{megabytes}MB")
        assert megabytes / 3 < tracemalloc.get_traced_memory()[1] / 1e6 <= megabytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["uniform", "tenths", "lattice"])
def test_linkage_keeps_its_budget(shape, method):
    points = tl.Points(SHAPES[shape](np.random.default_rng(8), 50_000))
    assert_runs_in_the_memory_that_it_asks_for(partial(tl.linkage, points, method, threads=2))


@pytest.mark.parametrize("shape", ["uniform", "gaussian"])
def test_ward_keeps_a_budget_far_below_the_matrix(shape):
    points = tl.Points(SHAPES[shape](np.random.default_rng(8), 50_000))
    assert_runs_in_the_memory_that_it_asks_for(partial(tl.linkage, points, "ward", threads=2))


def test_a_graph_keeps_its_budget():
    points = tl.Points(np.random.default_rng(8).standard_normal((30_000, 2)))
    assert_runs_in_the_memory_that_it_asks_for(partial(tl.threshold_graph, points, 0.1, threads=2))


@pytest.mark.parametrize("job", [*METHODS, "pairs"])
def test_the_choice_follows_the_dimension_that_the_data_fill(job):
    def suits(X, metric="euclidean", limit=np.inf):
        points = tl.Points(X, metric)
        return choice.suits(points.rows, points.measure, job, limit, Runtime())

    random = np.random.default_rng(9)
    full = random.standard_normal((20_000, 30))
    assert suits(full[:, :3])
    assert suits(SHAPES["many axes"](random, 20_000))
    assert not suits(full)
    assert suits(full, limit=0.01)
    assert not suits(full[:, :3], "hamming")


@pytest.mark.parametrize("shape", ["uniform", "tenths", "pixels", "offset", "heavy tails"])
def test_pairs_within_a_level(shape):
    points = tl.Points(SHAPES[shape](np.random.default_rng(5), 1500))
    levels = np.sort(points.edges(np.inf).level)
    for level in -1, 0, levels[3000], np.inf:
        found = tl.threshold_graph(points, level).edges(np.inf)
        order = np.lexsort((found.v, found.u))
        for column, expected in zip(found, points.edges(level), strict=True):
            np.testing.assert_array_equal(column[order], expected)


def test_too_many_pairs_are_refused_before_they_are_held():
    points = tl.Points(np.random.default_rng(6).random((200_000, 2)))
    with pytest.raises(MemoryBudgetError, match="edges needs memory="):
        tl.threshold_graph(points, 0.5, memory="100MB")
