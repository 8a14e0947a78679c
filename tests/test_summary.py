"""Summaries, levels and the cophenetic correlation against brute force."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracle import FIVE, FIVE_NAMES
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform

import threshlink as tl
from threshlink.decisions import correlation, inside


@pytest.fixture(params=["plain", "kernels", "large"])
def route(request, monkeypatch):
    """Send small inputs down each of the paths that larger ones take."""
    for module in inside, correlation:
        monkeypatch.setattr(module, "stay_plain", lambda steps: request.param == "plain")
    if request.param != "plain":
        monkeypatch.setattr(inside, "_PIECE", 300)
    if request.param == "large":
        for limit, size in {"_FEW_TO_SCAN": 3, "_FEW_TO_LINK": 3, "_FEW_TO_COPY": 8, "_FEW_FOR_A_THREAD": 20}.items():
            monkeypatch.setattr(inside, limit, size)
        monkeypatch.setattr("threshlink.sources._ESTIMATES_PAY", 5000)
        monkeypatch.setattr("threshlink.engine.farthest._SIDE", 4)


def longest_link(block):
    reached, longest = np.arange(len(block)) == 0, -np.inf
    while not reached.all():
        gaps = np.where(reached, np.inf, block[reached].min(axis=0))
        longest = max(longest, gaps.min())
        reached |= (gaps == gaps.min()) & ~reached
    return longest


def check_summary(data, levels, tree, scores=None, **cuts):
    """``levels`` is the square matrix of dissimilarities."""
    table, summary = tl.cluster_table(tree, **cuts), tl.cluster_summary(data, tree, **cuts, best_by=scores)
    names, rank = table["name"].to_list(), tree.rank
    assert len(summary) == sum(table[cut].n_unique() for cut in table.columns[1:])

    def shown(level):
        if level == -np.inf and not tree.similarity:
            return 0
        return tree.scale.flip(level) if np.isfinite(level) else None

    for row in summary.iter_rows(named=True):
        numbers = table[row["cut"]].to_numpy()
        own, others = np.flatnonzero(numbers == row["cluster"]), np.flatnonzero(numbers != row["cluster"])
        block = levels[np.ix_(own, own)]
        np.fill_diagonal(block, -np.inf)
        farthest = block.max(axis=1)
        keys = [rank[own], farthest]
        if isinstance(data, tl.Graph):
            keys = [rank[own], np.where(block < np.inf, block, -np.inf).max(axis=1), (block == np.inf).sum(axis=1)]
        best = np.lexsort(keys + ([] if scores is None else [-scores[own]]))[0]
        outward = [(levels[a, b], *sorted(rank[[a, b]]), numbers[b]) for a in own for b in others]
        gap, _, _, nearest = min(outward, default=(np.inf, 0, 0, None))
        unknown = {"diameter": farthest.max(), "radius": farthest[best], "nearest": gap if len(others) else 0}
        assert row == {
            "cut": row["cut"],
            "cluster": row["cluster"],
            "size": len(own),
            "diameter": shown(farthest.max()),
            "longest_link": shown(longest_link(block)),
            "nearest": nearest if gap < np.inf else None,
            "nearest_distance": shown(gap),
            "representative": names[own[best]],
            "radius": shown(farthest[best]),
            "unknown": " ".join(name for name, level in unknown.items() if level == np.inf) or None,
        }


def shuffled_names(random, n):
    return [f"s{number}" for number in random.permutation(n)]


def tied_matrix(random, n):
    return squareform(pdist(random.integers(0, 7, (n, 3)), "cityblock") + random.integers(0, 3, n * (n - 1) // 2))


MATRICES = {
    "condensed": lambda square, names: tl.Distances(squareform(square), names),
    "square": lambda square, names: tl.Distances(np.asfortranarray(square), names),
    "strided": lambda square, names: tl.Distances(np.repeat(square, 2, axis=1)[:, ::2], names),
    "one-sided": lambda square, names: tl.Distances(np.tril(square), names, symmetrize="max"),
    "similarities": lambda square, names: tl.Distances(-square, names, similarity=True),
}


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize("form", MATRICES)
def test_matrices(route, form, method):
    random = np.random.default_rng(1)
    square = tied_matrix(random, 60)
    data = MATRICES[form](square, shuffled_names(random, 60))
    heights = [data.scale.flip(height) for height in (2, 3, 7)]
    check_summary(data, square, tl.linkage(data, method), height=heights, k=[1, 3, 60])
    stopped = tl.linkage(data, method, max_height=heights[1], ties="position")
    check_summary(data, square, stopped, random.integers(0, 3, 60), height=heights[1])


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize(
    ("metric", "dimensions"),
    [("euclidean", 2), ("euclidean", 20), ("cosine", 3), ("cityblock", 3), ("hamming", 12), ("canberra", 3)],
)
def test_points(route, metric, dimensions, method):
    random = np.random.default_rng(2)
    X = random.integers(1, 6, (90, dimensions)) + (random.random((90, 1)) < 0.5) * random.random((90, dimensions))
    data = tl.Points(X, metric, shuffled_names(random, 90))
    levels, tree = data.between(np.arange(90), np.arange(90)), tl.linkage(data, method)
    check_summary(data, levels, tree, k=[1, 4, 30])
    check_summary(data, levels, tree, random.integers(0, 9, 90), k=2)


@pytest.mark.parametrize("shape", ["ring", "globe", "grid", "far from the origin"])
def test_large_clusters_in_which_many_points_are_nearly_extreme(shape):
    random = np.random.default_rng(3)
    angles = np.linspace(0, 2 * np.pi, 900, endpoint=False)
    data = {
        "ring": lambda: tl.Points(np.column_stack([np.cos(angles), np.sin(angles)]) + 5),
        "globe": lambda: tl.Points(random.uniform([-90, -180], [90, 180], (900, 2)), "haversine"),
        "grid": lambda: tl.Points(np.indices((30, 30)).reshape(2, -1).T),
        "far from the origin": lambda: tl.Points(random.integers(0, 2, (900, 40)) + 1e9),
    }[shape]()
    check_summary(data, data.between(np.arange(900), np.arange(900)), tl.linkage(data, "single"), k=1)


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize("share", [0.03, 0.3, 1])
def test_graphs(share, method):
    random = np.random.default_rng(4)
    square = tied_matrix(random, 60)
    u, v = np.nonzero(np.triu(random.random((60, 60)) < share, 1))
    levels = np.full((60, 60), np.inf)
    levels[u, v] = levels[v, u] = square[u, v]
    graph = tl.Graph(u, v, square[u, v], names=shuffled_names(random, 60))
    check_summary(graph, levels, tl.linkage(graph, method), height=[2, 6, 50])
    check_summary(graph, levels, tl.linkage(graph, method), random.integers(0, 3, 60), height=6)


def test_a_tree_in_scipys_order_has_the_true_nearest_clusters():
    square = tied_matrix(np.random.default_rng(8), 40)
    data = tl.Distances(square)
    check_summary(data, square, tl.linkage(data, "single", ties="scipy"), height=[2, 3])


def test_one_object():
    data = tl.Distances([[0]], ["only"])
    tree = tl.linkage(data, "complete")
    assert tl.cluster_summary(data, tree, 1).rows() == [("at_1", 1, 1, 0, 0, None, None, "only", 0, None)]
    assert tl.level_table(tree).is_empty()
    assert tl.merge_table(tree).is_empty()
    assert np.isnan(tl.cophenetic_correlation(data, tree))


def test_float32_values_are_shown_as_typed():
    data = tl.Distances(np.float32([0.1, 0.3, 0.7]))
    summary = tl.cluster_summary(data, tl.linkage(data, "single"), 0.1)
    assert summary.select("diameter", "nearest_distance").row(0) == (0.1, 0.3)


def test_other_data_is_refused():
    tree = tl.linkage(tl.Distances(FIVE, FIVE_NAMES), "single")
    with pytest.raises(tl.InputError, match="was not made from"):
        tl.cluster_summary(tl.Distances(FIVE, FIVE_NAMES[::-1]), tree, 3)


@pytest.mark.parametrize(
    ("values", "lowest", "best"),
    [
        (["9", "10", "NA", None, "2"], False, "x2"),
        (["9", "10", "NA", None, "2"], True, "x5"),
        (["9,5 %", "9,25 %", "9 %", "-", "1,125"], False, "x1"),
        (["2024-03-01", "2023-12-31", "2024-01-01", "", None], True, "x2"),
        ([None] * 5, False, "x2"),
    ],
)
def test_best_by_a_column(values, lowest, best):
    data = tl.Distances(FIVE, FIVE_NAMES)
    options = {"metadata": {"id": FIVE_NAMES, "Score": values}, "best_by": "score", "lowest": lowest}
    assert tl.cluster_summary(data, tl.linkage(data, "single"), k=1, **options)["representative"].item() == best


def test_scores_with_labels_go_by_name():
    data = tl.Distances(FIVE, FIVE_NAMES)
    scores = {"x5": 9, "x4": 1, "x3": 2, "x1": 3}
    for best_by in scores, pd.Series(scores), pd.Series([0, 0, 0, 0, 1]), pd.Series([0, 0, 0, 0, 1], list("abcde")):
        assert tl.cluster_summary(data, tl.linkage(data, "single"), k=1, best_by=best_by)["representative"][0] == "x5"


def test_an_ambiguous_score_is_refused():
    data = tl.Distances(FIVE, FIVE_NAMES)
    with pytest.raises(tl.InputError, match="of 'x2': the mark in '1,234'"):
        tl.cluster_summary(data, tl.linkage(data, "single"), k=1, best_by=["1", "1,234", "3", "4", "5"])


@pytest.mark.parametrize("form", ["condensed", "similarities"])
def test_levels_agree_with_cuts(form):
    data = MATRICES[form](tied_matrix(np.random.default_rng(5), 50), None)
    tree = tl.linkage(data, "complete")
    table = tl.level_table(tree, stable=2)
    assert table["height"].to_list() == list(dict.fromkeys(tree.heights))
    for row in table.iter_rows(named=True):
        sizes = np.bincount(tree.cut(height=row["height"]))
        assert (row["clusters"], row["singletons"], row["largest"]) == (len(sizes), (sizes == 1).sum(), sizes.max())
    widths = sorted(np.abs(np.diff(table["height"])), reverse=True)
    assert table.filter(pl.col("stable") > 0).sort("stable")["width"].to_list() == widths[:2]


def test_levels_end_where_the_work_stopped():
    tree = tl.linkage(tl.Distances(FIVE), "complete", max_height=6)
    assert tl.level_table(tree).rows() == [(1, 2, 1, 4, 3, 2, 2), (2, 6, 4, 3, 1, 2, 1)]


def test_the_plot_shows_the_table(tmp_path):
    ax = tl.plot_levels(tl.linkage(tl.Distances(FIVE), "complete"), tmp_path / "levels.png", stable=1)
    assert [line.get_ydata().tolist()[:-1] for line in ax.lines] == [[5, 4, 3, 2, 1], [5, 3, 1, 0, 0], [1, 2, 2, 3, 5]]
    assert ax.get_legend().get_texts()[-1].get_text() == "1:  2 to 7, 3 clusters"
    assert (tmp_path / "levels.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("method", ["single", "complete"])
def test_cophenetic_correlation_is_scipys(route, method):
    X = np.random.default_rng(6).normal(size=(80, 3))
    values = pdist(X)
    expected = pytest.approx(cophenet(linkage(values, method), values)[0])
    graph = tl.Graph(*np.triu_indices(80, 1), values)
    for data in tl.Points(X), tl.Distances(values * 1e200), tl.Distances(100 - values, similarity=True), graph:
        assert tl.cophenetic_correlation(data, tl.linkage(data, method)) == expected


@pytest.mark.parametrize("method", ["single", "complete"])
def test_cophenetic_correlation_leaves_out_what_is_never_linked(route, method):
    values = pdist(np.random.default_rng(7).normal(size=(50, 2)))
    data = tl.Distances(np.where(values < 0.8, values, np.inf))
    tree = tl.linkage(data, method)
    both = (values < 0.8) & np.isfinite(tree.cophenetic())
    assert tl.cophenetic_correlation(data, tree) == pytest.approx(
        np.corrcoef(values[both], tree.cophenetic()[both])[0, 1]
    )
    with pytest.raises(tl.InputError, match="whole tree"):
        tl.cophenetic_correlation(data, tl.linkage(data, method, max_height=0.5))
