"""The result: cuts, exports and saved trees."""

import io
import json
import pickle
import re
import zipfile
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from explained import KINDS, five, tied
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import threshlink as tl

#: Never write this file again: it stands for those that users have saved.
VERSION_1 = Path(__file__).with_name("data") / "version_1.npz"
NAMES = ["it's", "a b", "a_b", "(x,y):1;", "[note]", "", "007", "样本", "tab\tline\n", '"q"', "1e-3"]


@pytest.fixture(params=[(kind, method) for kind in KINDS for method in ("single", "complete")], ids="-".join)
def tree(request):
    kind, method = request.param
    return tl.linkage(tied(kind, 25, 0, top=30)[0], method)


def test_a_cut_holds_the_pairs_that_join_within_it(tree):
    joins = squareform(tree.scale.flip(tree.cophenetic()))
    heights = [*np.unique(tree.heights), -1e9, 1e9]
    for height, labels in zip(heights, tree.cut(height=heights).T, strict=True):
        together = (joins <= tree.scale.flip(height)) | np.eye(tree.n, dtype=bool)
        np.testing.assert_array_equal(labels[:, None] == labels, together)
        by_name = labels[np.argsort(tree.names)].tolist()
        assert list(dict.fromkeys(by_name)) == list(range(labels.max() + 1))


def test_k_gives_exactly_k_nested_runs_of_the_order(tree):
    counts = range(tree.n - len(tree.heights), tree.n + 1)
    borders = np.diff(tree.cut(k=counts)[tree.order], axis=0) != 0
    assert (borders.sum(axis=0) + 1).tolist() == list(counts)
    assert (borders[:, :-1] <= borders[:, 1:]).all()
    assert sorted(tree.order) == list(range(tree.n))


@pytest.mark.parametrize("method", ["single", "complete"])
def test_scipy_reads_the_tree_as_its_own(method):
    X = np.random.default_rng(0).random((60, 3))
    tree, matrix = tl.linkage(X, method), hierarchy.linkage(X, method)
    np.testing.assert_array_equal(tree, matrix)
    np.testing.assert_array_equal(tree.order, hierarchy.leaves_list(matrix))
    np.testing.assert_array_equal(tree.cophenetic(), hierarchy.cophenet(matrix))


def test_a_forest_is_closed_at_inf():
    tree = tl.linkage(tl.Graph([0], [2], [97], n=4, similarity=True), "single")
    assert np.asarray(tree).tolist() == [[0, 2, 0, 2], [1, 4, np.inf, 3], [3, 5, np.inf, 4]]
    assert tree.cophenetic().tolist() == [-np.inf, 97, *[-np.inf] * 4]
    assert tree.cut(height=-np.inf).tolist() == [0, 1, 0, 2]
    with pytest.raises(tl.InputError, match="3 clusters are never linked"):
        tree.cut(k=2)


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ({}, "either height or k"),
        ({"height": 1, "k": 3}, "either height or k"),
        ({"height": [1, 6]}, "stopped at max_height=5"),
        ({"height": np.nan}, "must be a number"),
        ({"k": 2}, "3 clusters are left at max_height=5"),
        *(({"k": k}, "whole number from 1 to the 5") for k in (0, 6, 3.5)),
    ],
)
def test_an_impossible_cut_says_why(cut, message):
    with pytest.raises(tl.InputError, match=message):
        tl.linkage(five(), "complete", max_height=5).cut(**cut)


def test_a_tree_cannot_be_changed():
    tree = pickle.loads(pickle.dumps(tl.linkage(five(), "single")))
    with pytest.raises(AttributeError):
        tree.method = "complete"
    for array in tree.heights, tree.levels, tree.order, tree.pairs, tree.rank, tree.children, tree.sizes:
        assert not array.flags.writeable
    np.asarray(tree)[:] = 0
    assert np.asarray(tree).any()


def newick_joins(text):
    """The length of the path from each leaf up to where it meets each other one, or inf across a branch with none."""
    stack, joins = [[]], {}
    for token in re.findall(r"'(?:[^']|'')*'|:[^,();]*|[()]|[^\s\[\]_',();:]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            parts = stack.pop()
            for one, other in permutations(parts, 2):
                joins |= {(a, b): one[a] if None in one else np.inf for a in one for b in other}
            stack[-1].append({name: length for part in parts for name, length in part.items() if name is not None})
        elif token.startswith(":"):
            stack[-1][-1] = {None: 0} | {name: below + float(token[1:]) for name, below in stack[-1][-1].items()}
        else:
            stack[-1].append({token[1:-1].replace("''", "'") if token.startswith("'") else token: 0})
    return joins


def test_newick_paths_are_the_heights(tree):
    joins, levels = newick_joins(tree.newick()), squareform(tree.scale.flip(tree.cophenetic()))
    start = tree.levels[0] if tree.similarity or tree.levels[0] < 0 else 0
    for a, b in permutations(range(tree.n), 2):
        assert joins[tree.names[a], tree.names[b]] == pytest.approx(levels[a, b] - start)


def test_newick_keeps_any_name():
    text = tl.linkage(tl.Points(np.arange(len(NAMES))[:, None], names=NAMES), "complete").newick()
    assert {a for a, _ in newick_joins(text)} == {*NAMES, None}
    assert tl.linkage([[0]], "single").newick() == "0;"


def assert_identical(one, other):
    for part in "method", "names", "scale", "max_height", "unique_below", "heights", "pairs", "rank", "order":
        np.testing.assert_array_equal(getattr(one, part), getattr(other, part), strict=True)


def test_saving_and_pickling_keep_everything(tree, tmp_path):
    odd = tl.linkage(tl.Points(np.eye(len(NAMES) + 1), names=[*NAMES, "\udc80"]), "complete", max_height=np.inf)
    for original in tree, odd, tl.linkage([[0]], "ward"):
        original.save(tmp_path / "any name")
        assert_identical(tl.load(tmp_path / "any name"), original)
        assert_identical(pickle.loads(pickle.dumps(original)), original)


def test_a_file_of_version_1_opens():
    tree = tl.load(VERSION_1)
    assert (tree.method, tree.similarity, tree.max_height, tree.unique_below) == ("complete", True, 0.95, -np.inf)
    assert tree.names == ("b", "a", "it's", "Zoë", "样本", "alone")
    assert tree.heights.tolist() == np.float32([0.99, 0.97, 0.96]).tolist()
    assert tree.cut(height=0.96).tolist() == [1, 1, 1, 0, 0, 2]


def test_a_cut_or_damaged_file_is_refused_or_still_right(tmp_path):
    whole, file, original = VERSION_1.read_bytes(), tmp_path / "tree.npz", tl.load(VERSION_1)
    for place in range(0, len(whole), 3):
        file.write_bytes(whole[:place])
        with pytest.raises(tl.InputError, match=r"tree\.npz is not a saved tree"):
            tl.load(file)
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with suppress(tl.InputError):
            assert_identical(tl.load(file), original)


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "change",
    [
        {"threshlink.json": None},
        {"threshlink.json": b"[]"},
        {"heights.npy": npy([0.1, 0.2, 0.3])},
        {"heights.npy": npy([np.nan] * 3)},
        {"heights.npy": npy(np.array([3, 2, 1], object))},
        {"heights.npy": npy([3.0, 2, 1]).replace(b"(3,), }" + b" " * 15, b"(3000000000000000,), }")},
        {"pairs.npy": npy(np.int32([[0, 1], [1, 2], [2, 0]]))},
        {"pairs.npy": npy(np.int32([[0, 1], [1, 2], [2, 6]]))},
        {"rank.npy": npy(np.zeros(6, np.int32))},
        {"names": ["a"]},
        {"names": ["a"] * 6},
        {"precision": "complex64"},
        {"max_height": "nan"},
        {"max_height": "0.98"},
        {"version": 2},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_foreign_file_is_refused(change, tmp_path):
    with zipfile.ZipFile(VERSION_1) as saved, zipfile.ZipFile(tmp_path / "tree.npz", "w") as changed:
        members = {name: saved.read(name) for name in saved.namelist()}
        header = json.loads(members["threshlink.json"])
        members["threshlink.json"] = json.dumps({key: change.get(key, value) for key, value in header.items()})
        for name, content in members.items():
            if content := change.get(name, content):
                changed.writestr(name, content)
    with pytest.raises(tl.InputError, match="version 2.*upgrade" if "version" in change else "not a saved tree"):
        tl.load(tmp_path / "tree.npz")


def test_a_chain_a_million_deep(tmp_path):
    n = 1_000_001
    tree = tl.linkage(tl.Graph(np.arange(n - 1), np.arange(1, n), np.arange(n - 1)), "single")
    tree.save(tmp_path / "chain.npz")
    tree = pickle.loads(pickle.dumps(tl.load(tmp_path / "chain.npz")))
    assert np.bincount(tree.cut(k=3)).tolist() == [n - 2, 1, 1]
    assert np.asarray(tree)[-1].tolist() == [n - 1, 2 * n - 3, n - 2, n]
    assert tree.newick().startswith("(1000000:999999.0,(999999:999998.0,(")
    assert tl.text_tree(tree).count("\n") == 200
    tree.plot(k=3, path=tmp_path / "chain.png")
