"""The rules of the library, for every form that input can take."""

import re
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracle import FIVE, FIVE_NAMES, assert_close, assert_matches_oracle, assert_same, naive_linkage
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import threshlink as tl

both_methods = pytest.mark.parametrize("method", ["single", "complete"])
#: Small inputs are checked at once, and large ones by the passes that read them anyway.
both_sizes = pytest.mark.parametrize("n", [6, 1700])


def whole_numbers(n, top=100, seed=0):
    return squareform(np.random.default_rng(seed).integers(0, top, n * (n - 1) // 2).astype(float))


def named(n):
    return [f"s{number}" for number in range(n)]


def clusters(tree, height):
    labels = tree.cut(height=height)
    return {frozenset(np.array(tree.names or range(tree.n))[labels == label]) for label in range(labels.max() + 1)}


@pytest.mark.parametrize("transform", [np.positive, np.sqrt, np.exp, lambda d: d - 50, lambda d: d * 1e-300])
def test_the_worked_example_under_increasing_transforms(transform):
    data = tl.Distances(transform(squareform(FIVE)), names=FIVE_NAMES)
    for method, heights, rows in (
        ("single", [1, 2, 3, 4], [[1, 2, 2], [0, 3, 2], [4, 5, 3], [6, 7, 5]]),
        ("complete", [1, 2, 7, 10], [[1, 2, 2], [0, 3, 2], [4, 6, 3], [5, 7, 5]]),
    ):
        tree = tl.linkage(data, method)
        assert tree.heights.tolist() == transform(np.array(heights, float)).tolist()
        assert np.asarray(tree)[:, [0, 1, 3]].tolist() == rows


# Forms of a matrix


@pytest.mark.parametrize("dtype", [*"? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 g >f8 O".split()])
def test_every_type_of_number(dtype):
    matrix = whole_numbers(90).astype(dtype)
    for method, form, sign in ("single", matrix, -1), ("complete", matrix[np.triu_indices(90, 1)], 1):
        tree = tl.linkage(tl.Distances(form, similarity=sign < 0), method)
        assert_matches_oracle(tree, sign * matrix.astype(float))


def mapped(array, folder):
    np.save(folder / "array.npy", array)
    return np.load(folder / "array.npy", mmap_mode="r")


LAYOUTS = {
    "read-only": lambda array, _: np.broadcast_to(array, array.shape),
    "memory-mapped": mapped,
    "Fortran": lambda array, _: np.asfortranarray(array),
    "strided": lambda array, _: np.repeat(array, 2, -1)[..., ::2],
    "part of a larger one": lambda array, _: np.pad(array, 1, constant_values=np.nan)[(slice(1, -1),) * array.ndim],
    "backwards": lambda array, _: np.flip(np.flip(array).copy()),
    "unaligned": lambda array, _: np.frombuffer(b" " + array.tobytes(), offset=1).reshape(array.shape),
    "masked nowhere": lambda array, _: np.ma.masked_invalid(array),
}


@both_methods
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_one_tree_and_stays_unchanged(layout, method, tmp_path):
    square, X = whole_numbers(1600), np.random.default_rng(0).random((400, 3))
    for kind, array in (tl.Distances, square), (tl.Distances, squareform(square)), (tl.Points, X):
        given = LAYOUTS[layout](array.copy(), tmp_path)
        assert_same(tl.linkage(kind(given), method), tl.linkage(kind(array), method))
        assert np.array_equal(given, array)


@pytest.mark.parametrize("dtype", ["f8", "f4", "u2"])
def test_a_matrix_is_not_copied(dtype):
    matrix = whole_numbers(9).astype(dtype)
    assert np.shares_memory(tl.Distances(matrix).matrix, matrix)


FRAME = pd.DataFrame(FIVE, FIVE_NAMES, FIVE_NAMES)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME[FIVE_NAMES[::-1]],
        FRAME.reset_index(),
        FRAME.reset_index(drop=True),
        FRAME.astype("Int64"),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME[FIVE_NAMES[::-1]].reset_index()),
    ],
)
def test_frames_bring_their_names(frame):
    tree = tl.linkage(tl.Distances(frame), "complete")
    assert tree.names == tuple(FIVE_NAMES)
    assert_matches_oracle(tree, FIVE)


@pytest.mark.parametrize("dtype", ["str", "string[python]", "category", object])
def test_pairs_from_pandas_columns_of_any_kind(dtype):
    a, b = pd.Series(["b", "nan", "é"], [5, 3, 1], dtype), pd.Series(["é", "b", None], dtype=dtype)
    for form in (lambda column: column), pd.Index, (lambda column: column.array):
        graph = tl.Graph(form(a)[:2], form(b)[:2], [1, 2])
        assert (graph.names, graph.u.tolist(), graph.v.tolist()) == (("b", "é", "nan"), [0, 0], [1, 2])
        with pytest.raises(tl.InputError, match="pair 2 lacks the name"):
            tl.Graph(form(a), form(b), [1, 2, 3])
        assert tl.Graph(form(a)[:0], form(b)[:0], [], names=form(a)).names == ("b", "nan", "é")


def test_many_names_in_a_polars_series_are_checked():
    names, X = pl.Series([f"s{at}" for at in range(6000)]), np.zeros((6000, 1))
    assert tl.Points(X, names=names).names == tuple(names)
    for name, message in ("s7", "'s7' appears 2 times"), (None, "object 5000 has no name"):
        with pytest.raises(tl.InputError, match=message):
            tl.Points(X, names=names.clone().scatter(5000, name))


def test_a_frame_keeps_its_labels_and_its_precision():
    assert tl.Points(pd.DataFrame(FIVE).iloc[::-2]).names == ("4", "2", "0")
    assert tl.Distances(pd.DataFrame(FIVE, columns=[2, 0, 1, 4, 3])).names == tuple("20143")
    assert tl.Distances([1], names=np.array([b"a", "é".encode()])).names == ("a", "é")
    for dtype in "Float32", "float32[pyarrow]":
        data = tl.Distances(pd.DataFrame([[0, 0.1], [0.1, 0]]).astype(dtype))
        assert tl.linkage(data, "single").cut(height=0.1).tolist() == [0, 0]


# Rule: exact for any resources


@both_methods
@pytest.mark.parametrize("kind", ["matrix", "plane", "embeddings"])
def test_threads_and_memory_change_nothing(kind, method):
    X = np.random.default_rng(0).integers(0, 40, (3000, 70 if kind == "embeddings" else 2))
    data = tl.Distances(pdist(X)) if kind == "matrix" else tl.Points(X)
    with pytest.raises(tl.MemoryBudgetError) as refusal:
        tl.linkage(data, method, memory=1000)
    least = re.search(r"memory=(\S+)", str(refusal.value))[1]
    assert_same(tl.linkage(data, method, memory=least), tl.linkage(data, method, threads=3))


@both_methods
def test_max_height_gives_the_start_of_the_tree(method):
    X = np.random.default_rng(0).integers(0, 200, (2500, 2))
    for data in tl.Points(X), tl.Distances(-pdist(X), similarity=True), tl.threshold_graph(X, 9):
        whole = tl.linkage(data, method)
        for height in data.scale.flip(np.array([-1, 0, 5.0])):
            part = tl.linkage(data, method, max_height=height)
            np.testing.assert_array_equal(part.heights, whole.heights[: whole.merges_within(height)])
            np.testing.assert_array_equal(part.cut(height=height), whole.cut(height=height))


# Rule: thresholds are inclusive and in the user's units


@both_methods
@pytest.mark.parametrize(
    ("value", "threshold", "similarity"),
    [(95, 95, True), (0.95, 0.95, True), (np.float32(0.1), 0.1, False), (np.float32(0.7), 0.7, True), (0, 0, False)],
)
def test_a_value_is_within_its_own_threshold(value, threshold, similarity, method):
    beyond = threshold + (1e-6 if similarity else -1e-6) * max(threshold, 1)
    for data in tl.Distances([value], similarity=similarity), tl.Graph([0], [1], [value], similarity=similarity):
        assert tl.linkage(data, method).cut(height=[threshold, beyond]).tolist() == [[0, 0], [0, 1]]
        assert tl.linkage(data, method, max_height=threshold).cut(height=threshold).tolist() == [0, 0]
        assert [tl.threshold_graph(data, level).pair_count for level in (threshold, beyond)] == [1, 0]


# Rule: ties


@both_methods
@pytest.mark.parametrize("n", [30, 1700])
def test_shuffling_named_rows_changes_nothing(n, method):
    X, order = np.random.default_rng(0).integers(0, n // 5, (n, 2)), np.random.default_rng(1).permutation(n)
    names = np.array([f"{'aZé样😀'[number % 5]}{number}" for number in range(n)])
    trees = [
        tl.linkage(tl.Distances(pdist(X), names), method),
        tl.linkage(tl.Points(X[order], names=names[order]), method),
    ]
    assert trees[0].newick() == trees[1].newick()
    assert trees[0].unique_below == trees[1].unique_below
    np.testing.assert_array_equal(trees[0].cut(k=n // 3)[order], trees[1].cut(k=n // 3))


def test_names_rank_as_text_unless_positions_are_asked_for():
    chain = tl.Distances([1, 2, 1], names=[9, 5, 10])
    assert tl.linkage(chain, "complete").cut(height=1).tolist() == [1, 0, 0]
    assert tl.linkage(chain, "complete", ties="position").cut(height=1).tolist() == [0, 0, 1]


@pytest.mark.parametrize("ties", ["name", "scipy"])
def test_unique_below_is_never_optimistic(ties):
    for seed in range(40):
        square = whole_numbers(5, top=5, seed=seed)
        tree = tl.linkage(tl.Distances(square), "complete", ties=ties)
        expected = np.where(tree.cophenetic() < tree.unique_below, tree.cophenetic(), np.inf)
        for rank in permutations(range(5)):
            joins = hierarchy.cophenet(naive_linkage(square, "complete", rank)[0])
            np.testing.assert_array_equal(np.where(joins < tree.unique_below, joins, np.inf), expected)


@pytest.mark.parametrize("n", [12, 2000])
def test_duplicates_alone_do_not_lower_unique_below(n):
    X = np.random.default_rng(0).random((n // 4, 2)).repeat(4, axis=0)
    for data in X, pdist(X), tl.threshold_graph(X, 0.3):
        assert tl.linkage(data, "complete").unique_below == np.inf


# Rule: an absent pair is never linked


def graphs_of(square):
    u, v = np.nonzero(np.isfinite(square))  # both directions, and self pairs
    n, weight, names = len(square), square[u, v], np.array(named(len(square)))
    yield tl.Graph(u, v, weight, n)
    yield tl.Graph(u.astype(np.uint64), v.tolist(), weight.astype(np.uint8), n)
    yield tl.Graph(names[u], pd.Series(names[v]), pl.Series(weight), names=names)
    yield tl.Graph(*np.triu_indices(n, 1), squareform(square))
    for form in sparse.coo_array, sparse.csr_matrix, sparse.csc_array:
        yield form((weight, (u, v)), shape=(n, n))
    yield sparse.csr_array((weight[u < v], (u[u < v], v[u < v])), shape=(n, n))
    yield tl.threshold_graph(tl.Distances(square), np.inf).to_scipy()
    yield tl.threshold_graph(tl.Distances(square, names), 99).to_networkx()
    yield nx.MultiDiGraph(tl.Graph(u, v, weight, n).to_networkx())


@both_methods
def test_a_graph_is_its_matrix_with_inf_for_absent_pairs(method):
    square = whole_numbers(40, top=12)
    square[square > 3] = square[-1, :-1] = square[:-1, -1] = np.inf
    for data in tl.Distances(square), *graphs_of(square):
        assert_matches_oracle(tl.linkage(data, method), square)


def test_the_zeros_that_pad_a_block_or_diagonal_format_are_no_edges():
    path = sparse.csr_array(np.diag([1.0, 0, 2], 1) + np.diag([1.0, 0, 2], -1))
    for matrix in path.todia(), path.tolil(), path.todok(), path.tobsr((2, 2)):
        assert tl.linkage(matrix, "single").heights.tolist() == [1, 2]


@both_sizes
@pytest.mark.parametrize(
    ("rule", "combine"), [("min", np.minimum), ("max", np.maximum), ("mean", lambda a, b: (a + b) / 2)]
)
def test_symmetrize(rule, combine, n):
    values = np.random.default_rng(0).integers(1, 250, (n, n)) * (1 - np.eye(n, dtype=int))
    expected = tl.linkage(tl.Distances(combine(values, values.T)), "complete")
    for data in (
        tl.Distances(values.astype(np.uint8), symmetrize=rule),
        tl.Graph(*np.indices((n, n)).reshape(2, -1), values.ravel().astype(np.uint8), symmetrize=rule),
    ):
        assert_same(tl.linkage(data, "complete"), expected)


@pytest.mark.parametrize("many", [0, 10**9])
@pytest.mark.parametrize(
    ("rule", "combine"), [("min", min), ("max", max), ("mean", lambda some: sum(some) / len(some))]
)
def test_repeated_pairs_become_one(rule, combine, many, monkeypatch):
    monkeypatch.setattr("threshlink.inputs.graph._MANY_PAIRS", many)
    monkeypatch.setattr("threshlink.engine.repeats._PILE_ROWS", 50)
    random = np.random.default_rng(0)
    for n, dtype in [(2, float), (30, np.float16), (30, np.uint8), (900, int), (10**6, np.float32), (2**30, float)]:
        (u, v), weight = (n * random.random((2, 2000)) ** 2).astype(int), random.integers(4, size=2000) * 12
        values = {}
        for *pair, value in zip(np.minimum(u, v).tolist(), np.maximum(u, v).tolist(), weight.tolist(), strict=True):
            values.setdefault(tuple(pair), set()).add(value)
        graph = tl.Graph(u, v, weight.astype(dtype), n, symmetrize=rule)
        found = sorted(zip(graph.u.tolist(), graph.v.tolist(), graph.weight.tolist(), strict=True))
        assert found == sorted((*pair, combine(some)) for pair, some in values.items() if pair[0] != pair[1])


def test_asymmetry_from_rounding_is_accepted():
    X = np.random.default_rng(0).random((900, 20))
    correlations = np.corrcoef(X)
    assert (correlations != correlations.T).any()
    expected = tl.linkage(pdist(X, "correlation"), "complete")
    assert_close(tl.linkage(tl.Distances(1 - correlations), "complete"), expected)


# Rules: the kind is never guessed, and bad input is refused by name


@both_methods
def test_one_object_is_a_tree(method):
    for data in [[3.0, 4.0]], np.empty(0), tl.Distances([[0]]), tl.Graph([], [], [], names=["a"]):
        tree = tl.linkage(data, method)
        assert (np.asarray(tree).shape, tree.cut(k=1).tolist(), tree.cut(height=0).tolist()) == ((0, 4), [0], [0])


def test_bare_input_has_a_fixed_meaning():
    square = np.array([[1.0, 1, 1], [1, 2, 1], [1, 1, 4]])
    for points in square, square.tolist(), pd.DataFrame(square), pl.DataFrame(square):
        assert tl.linkage(points, "single").heights.tolist() == [1, 3]
    assert tl.linkage(square[2], "complete").heights.tolist() == [1, 4]


@both_methods
@both_sizes
@pytest.mark.parametrize("options", [{}, {"max_height": 0}, {"ties": "scipy"}])
@pytest.mark.parametrize("fault", [np.nan, -np.inf, "masked", "asymmetric", "only below"])
def test_one_bad_value_is_found_and_named(fault, options, n, method):
    square = whole_numbers(n) + 1 - np.eye(n)
    square[n - 2, 3] = square[3, n - 2] = fault if isinstance(fault, float) else 500
    forms = [square, squareform(square, checks=False)]
    if fault == "masked":
        forms = [np.ma.masked_equal(form, 500) for form in forms]
    elif isinstance(fault, str):
        square[n - 2, 3], forms = 501 if fault == "asymmetric" else np.nan, [square]
    for form in forms:
        with pytest.raises(tl.InputError, match=f"'s3' and 's{n - 2}'|'s{n - 2}' and 's3'"):
            tl.linkage(tl.Distances(form, named(n)), method, **options)


AB = ["a", "b"]
REFUSED = {
    r"Distances\(.*Points\(": lambda: FIVE,
    r"Distances\(": lambda: FRAME,
    "read": lambda: "five.csv",
    "0 objects": lambda: np.empty((0, 3)),
    "there are 0": lambda: tl.Graph([], [], []),
    "no n gives 4": lambda: [1, 2, 3, 4],
    r"shape \(2, 3\)": lambda: tl.Distances(np.ones((2, 3))),
    r"shape \(2, 2, 2\)": lambda: np.ones((2, 2, 2)),
    "rectangular": lambda: [[1, 2], [3]],
    "not complex": lambda: [1j],
    "'a' has 100.*similarity=True": lambda: tl.Distances([[100, 97], [97, 100]], AB),
    "'a' appears 2 times": lambda: tl.Distances([1], ["a", "a"]),
    "'1' appears 2 times": lambda: tl.Distances([1], [1, "1"]),
    "2 names for 3": lambda: tl.Distances([1, 2, 3], AB),
    "'x1' has no column": lambda: tl.Distances(FRAME.rename(columns={"x1": "y"})),
    "labelled 4, 3, 2.*reorder both": lambda: tl.Distances(pd.DataFrame(FIVE).iloc[::-1], symmetrize="max"),
    "object 1 has no name": lambda: pl.DataFrame({"id": ["a", None], "x": [1, 2]}),
    "'X2' among the 5; did you mean 'x2'": lambda: tl.Distances(FRAME).position("X2"),
    "row 1 holds an integer that float64 would round": lambda: np.array([[2**53], [2**53 + 1]]),
    "no options, such as 'w'": lambda: tl.Points(sparse.eye(2), w=[1, 2]),
    r"2\*\*53": lambda: tl.Distances(np.array([2**53 + 1])),
    "row 'b', column 'y' is missing": lambda: pd.DataFrame({"x": [1, 2], "y": [3, None]}, AB),
    "row 'a', column 'x' is missing": lambda: pl.DataFrame({"id": AB, "x": [None, 2]}),
    "row 1, column 0 is inf": lambda: [[0], [np.inf]],
    "column 'y' is not": lambda: pd.DataFrame({"x": [1, 2], "y": AB}),
    "row 'b' is all zeros": lambda: tl.Points([[1, 2], [0, 0]], "cosine", AB),
    "row 'a' is all zeros": lambda: tl.Points(sparse.csr_array([[0, 0], [1, 2]]), "cosine", AB),
    "row 'b' is constant": lambda: tl.Points([[1, 2], [0.1, 0.1]], "correlation", AB),
    "row 'b' has a latitude beyond 90": lambda: tl.Points([[0, 0], [91, 0]], "haversine", AB),
    "'a' and 'b' is missing": lambda: tl.Points([[0], [1]], lambda *_: np.nan, AB),
    "'nearness'.*cosine": lambda: tl.Points([[0], [1]], "nearness"),
    "row 1 give distances beyond": lambda: tl.Points([[0], [1e200]], "sqeuclidean"),
    "beyond float64": lambda: tl.Points([[0], [1e-200]], "sqeuclidean"),
    "rescale them": lambda: [[-1.5e308], [1.5e308]],
    "objects 0 and 1 differ by too little": lambda: [[0], [1e-200], [1]],
    "'a' and 'b': 1 and 2.*symmetrize": lambda: tl.Graph(AB, AB[::-1], [1, 2]),
    "between 'a' and 'b' is missing": lambda: tl.Graph(["a"], ["b"], [np.nan]),
    "position -1": lambda: tl.Graph([0], [-1], [1]),
    "position 2": lambda: tl.Graph([0], [2], [1], n=2),
    "'c' is in a pair": lambda: tl.Graph(["a"], ["c"], [1], names=AB),
    "pair 1 lacks": lambda: tl.Graph(["a", None], ["b", "a"], [1, 2]),
    "one length": lambda: tl.Graph([0], [1], [1, 2]),
    "must be square": lambda: sparse.csr_array(np.ones((2, 3))),
    "'a' and 'b' has no 'weight'": lambda: nx.path_graph(AB),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_refused(message):
    with pytest.raises(tl.InputError, match=message):
        tl.linkage(REFUSED[message](), "single")


@pytest.mark.parametrize(
    "option",
    [
        {"method": "Single"},
        {"ties": None},
        {"threads": 0},
        {"threads": 1.5},
        {"memory": "lots"},
        {"max_height": np.nan},
    ],
)
def test_a_bad_option_is_refused(option):
    with pytest.raises(tl.InputError, match=next(iter(option)).removeprefix("max_")):
        tl.linkage([1.0], **{"method": "single", **option})
