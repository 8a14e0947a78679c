"""Why two objects are, or are not, in one cluster."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import breadth_first_order

from ..dendrogram import Dendrogram
from ..engine.arrays import LAST_LEVEL, Array
from ..errors import InputError
from ..inputs import Data, Distances, as_data
from ..linkage import linkage
from .explanation import Explanation, Link
from .extremes import Found, extreme_pair
from .words import Name, check_method

#: The most objects whose whole matrix is looked at, to shorten a chain or to try other orders of ties.
_MOST_IN_A_BLOCK = 2_000
_ORDERS_TRIED = 24


def why(data: Any, tree: Dendrogram, a: Name, b: Name, height: float | None = None) -> Explanation:
    """Explain where two objects join, and why they are together or apart at ``height``.

    Parameters
    ----------
    data : Points, Distances or Graph
        What the tree was made from.
    tree : Dendrogram
        Of single or complete linkage.
    a, b : str or int
        Names, or positions as integers.
    height : float, optional
        An inclusive cut.

    Examples
    --------
    >>> import threshlink as tl
    >>> five = tl.Distances([6, 8, 2, 7, 1, 5, 3, 10, 9, 4], names=["x1", "x2", "x3", "x4", "x5"])
    >>> tl.why(five, tl.linkage(five, "complete"), "x2", "x5", height=5)
    Under complete linkage, x2 and x5 are apart at 5: they join at 10.
    Their own pair is at 3.
    Their clusters are {x2, x3} and {x5}.
    The farthest pair between these keeps them apart: x3 and x5, at 9.
    No tie played a part in whether they are together.
    """
    check_method(tree.method, "why")
    data = data_of(tree, data)
    first, second = data.position(a), data.position(b)
    if first == second:
        raise InputError(f"give two different objects, not {data.name(first)!r} twice")
    tree = with_true_edges(data, tree) if tree.method == "single" else tree
    join = _join(tree, first, second)
    kept = len(tree.levels) if height is None else tree.merges_within(height)
    joined, together, single = join < len(tree.levels), join < kept, tree.method == "single"
    sides = [_cluster(tree, member, min(join, kept)) for member in (first, second)]
    chain = _chain(data, tree, first, second, join) if single and joined else []
    pair = _bridge(data, tree, *sides) if single else None
    pair = pair or extreme_pair(data, sides[0], sides[1], farthest=not single)
    if together and pair[2] != tree.levels[join]:
        raise InputError(
            f"the tree was not made from this data: nothing joins {data.pair(first, second)} at its height"
        )

    def name(member: int) -> Name:
        return member if data.names is None else data.names[member]

    def link(found: Found) -> Link:
        return Link(name(found[0]), name(found[1]), data.scale.flip(found[2]))

    ranked = (side[np.argsort(tree.rank[side])].tolist() for side in sides)
    one, other = (tuple(side if data.names is None else map(data.names.__getitem__, side)) for side in ranked)
    return Explanation(
        method=tree.method,
        direct=link(_measured(data, first, second)),
        height=None if height is None else float(str(height)),
        level=float(tree.heights[join]) if joined else None,
        together=together,
        clusters=(one, other),
        pair=link(pair),
        chain=tuple(map(link, chain)),
        tie=False if single else _tie_matters(data, tree, first, second, height),
        scale=tree.scale,
        max_height=tree.max_height,
    )


def data_of(tree: Dendrogram, data: Any) -> Data:
    """The data, checked to have the tree's objects."""
    data = as_data(data)
    if (data.n, data.names, data.similarity) != (tree.n, tree.names, tree.similarity):
        raise InputError("the tree was not made from this data: their objects or their units differ")
    return data


def with_true_edges(data: Data, tree: Dendrogram, **options: Any) -> Dendrogram:
    """A single-linkage tree with the same cuts, whose pairs are sure to be the edges that caused its merges.

    In SciPy's order each object is paired with the one added before it instead, so no object is in three pairs.
    """
    if np.bincount(tree.pairs.ravel(), minlength=1).max() > 2:
        return tree
    again = linkage(data, "single", max_height=tree.max_height, **options)
    if not np.array_equal(again.levels, tree.levels):
        raise InputError("the tree was not made from this data: their heights differ")
    return again


def _measured(data: Data, a: int, b: int) -> Found:
    return a, b, float(data.between(np.array([a]), np.array([b]))[0, 0])


def _join(tree: Dendrogram, a: int, b: int) -> int:
    """The merge that joins two objects, which is past the real ones if they lie in different trees of a forest."""
    left, right = sorted(tree.starts[[a, b]])
    return int(tree.joins[left:right].max())


def _join_level(tree: Dendrogram, a: int, b: int) -> float:
    join = _join(tree, a, b)
    return float(tree.levels[join]) if join < len(tree.levels) else math.inf


def _cluster(tree: Dendrogram, member: int, merges: int) -> Array:
    """An object's cluster after so many merges, in leaf order."""
    runs = np.append(tree.runs_after(merges), tree.n)
    run = runs.searchsorted(tree.starts[member], "right")
    return tree.order[runs[run - 1] : runs[run]]


def _bridge(data: Data, tree: Dendrogram, one: Array, other: Array) -> Found | None:
    """The spanning tree's edge between two clusters, if it has one: no pair between them can be closer."""
    side = np.zeros(tree.n, np.int8)
    side[one], side[other] = 1, 2
    for merge in np.flatnonzero(side[tree.pairs[:, 0]] * side[tree.pairs[:, 1]] == 2):
        return _measured(data, *sorted(tree.pairs[merge].tolist(), key=side.__getitem__))
    return None


def _chain(data: Data, tree: Dendrogram, a: int, b: int, join: int) -> list[Found]:
    """The path from ``a`` to ``b`` in the spanning tree, less the detours that the level of their join allows."""
    u, v = tree.pairs[: join + 1].T
    spanning = csr_array((np.ones(join + 1), (u, v)), shape=(tree.n, tree.n))
    towards_b = breadth_first_order(spanning, b, directed=False)[1]
    path = [a]
    while path[-1] != b:
        path.append(int(towards_b[path[-1]]))
    if len(path) > _MOST_IN_A_BLOCK:
        onward = np.empty(tree.n)
        onward[np.where(towards_b[u] == v, u, v)] = tree.levels[: join + 1]
        return [(*ends, level) for ends, level in zip(pairwise(path), onward[path[:-1]].tolist(), strict=True)]
    levels, chain, here = data.between(np.array(path), np.array(path)), [], 0
    while here < len(path) - 1:
        reach = np.flatnonzero(levels[here, here + 1 :] <= tree.levels[join])
        if not len(reach):
            raise InputError(f"the tree was not made from this data: no chain links {data.pair(a, b)} at its height")
        there = here + 1 + int(reach[-1])
        chain.append((path[here], path[there], float(levels[here, there])))
        here = there
    return chain


def _tie_matters(data: Data, tree: Dendrogram, a: int, b: int, height: float | None) -> bool | None:
    """Whether another order of ties changes the verdict under complete linkage; None if that stays open.

    Clusters up to a level grow inside the components of its graph, so only ties in the two objects' own can matter.
    """
    joined = _join_level(tree, a, b)
    level = min(LAST_LEVEL, tree.scale.level(tree.max_height), joined if height is None else tree.scale.level(height))
    if level < tree.scale.flip(tree.unique_below) or _measured(data, a, b)[2] > level:
        return False
    components = linkage(data, "single", max_height=tree.scale.flip(level))
    members = _cluster(components, a, len(components.levels))
    if len(members) > _MOST_IN_A_BLOCK:
        return None
    members = members[np.argsort(tree.rank[members])]
    levels = data.between(members, members)
    np.fill_diagonal(levels, 0)
    if height is not None and levels.max() <= level:  # a clique becomes one cluster in any order
        return False
    random = np.random.default_rng(0)
    for attempt in range(_ORDERS_TRIED):
        order = random.permutation(len(members))
        if attempt % 2:  # the lowest ranks win ties, which gives the two their best chance
            order = order[np.argsort(~np.isin(members[order], (a, b)), kind="stable")]
        other = linkage(Distances(levels[np.ix_(order, order)]), "complete", max_height=level)
        if level < other.unique_below:
            return False
        rejoined = _join_level(other, *np.flatnonzero(np.isin(members[order], (a, b))))
        if rejoined != joined if height is None else (rejoined <= level) != (joined <= level):
            return True
    return None
