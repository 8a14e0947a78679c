from itertools import combinations, permutations

import numpy as np
import pytest
from explained import FIVE_FILE, KINDS, five, tied
from scipy.spatial.distance import cdist, squareform

import threshlink as tl
from threshlink.cli import main
from threshlink.explain import extremes


def test_the_chain_of_the_worked_example():
    answer = tl.why(five(), tl.linkage(five(), "single"), "x1", "x3", height=3)
    assert (answer.together, answer.level, answer.pair) == (False, 4, ("x4", "x5", 4))
    assert answer.chain == (("x1", "x4", 2), ("x4", "x5", 4), ("x5", "x2", 3), ("x2", "x3", 1))
    assert "x4 and x5, at 4  <- the longest link" in str(answer)


def test_the_farthest_pair_of_the_worked_example():
    answer = tl.why(five(), tl.linkage(five(), "complete"), "x4", "x5")
    assert (answer.level, answer.pair, answer.tie) == (7, ("x1", "x5", 7), False)
    assert answer.clusters == (("x1", "x4"), ("x5",))


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize(("kind", "ties"), [*((kind, "name") for kind in KINDS), ("distances", "scipy")])
def test_answers_match_brute_force(kind, method, ties):
    data, square = tied(kind, 9, 5, top=14)
    tree = tl.linkage(data, method, ties=ties)
    joins, flip = squareform(tree.cophenetic()), data.scale.flip
    height = tree.heights[len(tree.heights) // 2]
    labels = tree.cut(height=height)
    for a, b in combinations(range(data.n), 2):
        answer = tl.why(data, tree, data.name(a), data.name(b), height=height)
        assert answer.together == (labels[a] == labels[b])
        assert answer.level == (joins[a, b] if np.isfinite(joins[a, b]) else None)
        one, other = ([data.position(name) for name in cluster] for cluster in answer.clusters)
        if not answer.together:
            assert [sorted(one), sorted(other)] == [np.flatnonzero(labels == labels[x]).tolist() for x in (a, b)]
        across = square[np.ix_(one, other)]
        assert flip(answer.pair.value) == (across.min() if method == "single" else across.max())
        assert answer.pair.a in answer.clusters[0]
        assert answer.pair.b in answer.clusters[1]
        for link in answer.pair, answer.direct, *answer.chain:
            assert square[data.position(link.a), data.position(link.b)] == flip(link.value)
        if method == "single" and answer.level is not None:
            assert [data.name(a), *(link.b for link in answer.chain)] == [*(x.a for x in answer.chain), data.name(b)]
            assert max(flip(link.value) for link in answer.chain) == flip(answer.level)
        assert data.name(a) in str(answer)


def test_the_verdict_on_ties_holds_against_every_order():
    verdicts = set()
    for seed in range(8):
        data, square = tied("distances", 5, seed, top=4)
        tree = tl.linkage(data, "complete")
        others = [tl.Distances(square, names=names) for names in permutations("abcde")]
        joins = np.array([tl.linkage(other, "complete").cophenetic() for other in others])
        for (a, b), levels in zip(combinations(range(5), 2), joins.T, strict=True):
            for height, outcomes in (None, levels), (1, levels <= 1):
                verdicts.add(tie := tl.why(data, tree, a, b, height).tie)
                assert tie in (None, len(set(outcomes)) > 1)
    assert {True, False} <= verdicts


@pytest.mark.parametrize("farthest", [True, False])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_pruning_keeps_the_extreme_pair(metric, farthest, monkeypatch):
    monkeypatch.setattr(extremes, "_TILE", 8)
    rows = np.random.default_rng(0).random((400, 2))
    data = tl.Points(rows, metric)
    one, other = np.split(tl.linkage(data, "complete").order, [170])
    across = cdist(rows[one], rows[other], metric)
    found = extremes.extreme_pair(data, one, other, farthest)[2]
    assert found == pytest.approx(across.max() if farthest else across.min(), rel=1e-12, abs=1e-14)


def test_a_long_chain_is_whole_but_printed_in_short():
    n = 3000
    weights = np.random.default_rng(0).random(n - 1)
    data = tl.Graph(np.arange(n - 1), np.arange(1, n), weights)
    answer = tl.why(data, tl.linkage(data, "single"), 0, n - 1)
    assert [link.value for link in answer.chain] == weights.tolist()
    assert len(str(answer).splitlines()) < 40
    assert "the longest link" in str(answer)


def test_a_tree_that_stopped_says_so():
    answer = tl.why(five(), tl.linkage(five(), "complete", max_height=5), "x2", "x5")
    assert (answer.level, answer.together) == (None, False)
    assert "have not joined by 5" in str(answer)


def test_mistakes_are_refused():
    tree = tl.linkage(five(), "complete")
    with pytest.raises(tl.InputError, match="no object 'x9'"):
        tl.why(five(), tree, "x1", "x9")
    with pytest.raises(tl.InputError, match="two different"):
        tl.why(five(), tree, "x1", "x1")
    with pytest.raises(tl.InputError, match="not made from this data"):
        tl.why(tl.Distances(five().matrix * 2, names=tree.names), tree, "x1", "x2")
    with pytest.raises(tl.InputError, match="single and complete"):
        tl.why(five(), tl.linkage(five(), "average"), "x1", "x2")


def test_the_command(capsys):
    main(["why", FIVE_FILE, "x2", "x5", "--method", "complete", "--at", "5"])
    assert "keeps them apart: x3 and x5, at 9" in capsys.readouterr().out
