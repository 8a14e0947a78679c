"""The naive answer, straight from the definitions, that every engine is held against."""

import numpy as np

FIVE = np.array([[0, 6, 8, 2, 7], [6, 0, 1, 5, 3], [8, 1, 0, 10, 9], [2, 5, 10, 0, 4], [7, 3, 9, 4, 0]], float)
FIVE_NAMES = ["x1", "x2", "x3", "x4", "x5"]


def naive_linkage(square, method, rank=None, limit=np.inf):
    """SciPy-style rows for the merges up to ``limit``, and the first height at which a tie decided the clusters."""
    n = len(square)
    by_rank = np.arange(n) if rank is None else np.argsort(rank)
    levels = np.array(square, float)[np.ix_(by_rank, by_rank)]
    np.fill_diagonal(levels, np.inf)
    cluster, node = np.arange(n), by_rank.tolist()
    rows, first_tie = [], np.inf
    while True:
        # The first least entry in row-major order is the least (height, lower rank, higher rank).
        a, b = divmod(int(levels.argmin()), n)
        height = levels[a, b]
        if height == np.inf or height > limit:
            return np.array(rows).reshape(-1, 4), first_tie
        if method == "single":
            a, b = cluster[a], cluster[b]
            across = np.outer(cluster == a, cluster == b)
            levels[across | across.T] = np.inf
        else:
            if ((levels[a] == height) != (levels[b] == height)).sum() > 2:
                first_tie = min(first_tie, height)
            levels[a] = levels[:, a] = np.maximum(levels[a], levels[b])
            levels[b] = levels[:, b] = np.inf
        cluster[cluster == b] = a
        rows.append([*sorted([node[a], node[b]]), height, (cluster == a).sum()])
        node[a] = n + len(rows) - 1


def assert_matches_oracle(tree, square, limit=np.inf):
    """``square`` holds dissimilarities: negate similarities first."""
    rows, first_tie = naive_linkage(square, tree.method, tree.rank, limit)
    np.testing.assert_array_equal(tree.levels, rows[:, 2])
    np.testing.assert_array_equal(np.asarray(tree)[: len(rows), [0, 1, 3]], rows[:, [0, 1, 3]])
    assert tree.scale.flip(tree.unique_below) == first_tie


def assert_same(tree, other):
    np.testing.assert_array_equal(tree, other)
    assert tree.unique_below == other.unique_below


def assert_close(tree, other):
    np.testing.assert_allclose(tree.cophenetic(), other.cophenetic(), rtol=1e-12, atol=1e-12)
