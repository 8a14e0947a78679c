"""Where the leaves and links of a dendrogram go. Every view draws from this."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..prefixes import common_start


@dataclass(frozen=True)
class Layout:
    """The tree that some of the leaves span: any two of them join exactly where they do in the whole tree.

    Its nodes are the leaves from left to right, and then the links from the lowest up.

    Attributes
    ----------
    leaves : ndarray
        The objects shown.
    merges, children : ndarray
        Each link's merge in the whole tree, and its left and right node.
    x, level, first : ndarray
        Each node's place along the whole leaf order, its level, and its leftmost leaf.
    roots : ndarray
        The nodes with no link above them.
    base, top : float
        The level at which leaves stand, and the highest level of interest.
    """

    leaves: Array
    merges: Array
    children: Array
    x: Array
    level: Array
    first: Array
    roots: Array
    base: float
    top: float


def even_positions(n: int, most: int) -> Array:
    """Evenly spaced positions in the leaf order, with both ends."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.intp)


def telling_positions(tree: Dendrogram, most: int) -> Array:
    """Evenly spaced positions, and both sides of the highest merges: of the whole tree, and of each stretch of it."""
    if tree.n <= most:
        return np.arange(tree.n)
    real = np.where(tree.joins < len(tree.levels), tree.joins, -1)
    highest = np.maximum.reduceat(real, even_positions(tree.n - 1, most // 4))
    merges = np.append(highest, len(tree.levels) - 1 - np.arange(most // 12))
    right = tree.starts[tree.children[merges[merges >= 0], 1]]
    return np.unique(np.concatenate([even_positions(tree.n, most // 3), right - 1, right]))


def level_range(tree: Dendrogram, *others: float) -> tuple[float, float]:
    """The base and the top of a tree's axis, which also takes in the other finite levels."""
    levels = np.concatenate([tree.levels[:1], tree.levels[-1:], [tree.scale.level(tree.max_height), *others]])
    levels = levels[np.isfinite(levels)]
    low, top = (float(levels.min()), float(levels.max())) if len(levels) else (0.0, 0.0)
    # Distances stand on zero. Similarities have no such floor, so the leaves get a short stem.
    base = 0.0 if low >= 0 and not tree.similarity else low - 0.05 * (top - low or abs(low) or 1)
    return base, top if top > base else base + 1


def lay_out(tree: Dendrogram, positions: Array, *other_levels: float) -> Layout:
    """The layout of the leaves at the given rising positions in ``tree.order``."""
    count = len(positions)
    gaps = np.maximum.reduceat(tree.joins[: positions[-1]], positions[:-1]) if count > 1 else tree.joins[:0]
    closed = np.argsort(gaps)[: np.count_nonzero(gaps < len(tree.levels))]
    x, first, last = positions.astype(float).tolist(), list(range(count)), list(range(count))
    # Each gap closes between the node that ends at the leaf on its left and the one that starts on its right.
    ending, starting, children = list(range(count)), list(range(count)), []
    for gap in closed.tolist():
        left, right = ending[gap], starting[gap + 1]
        starting[first[left]] = ending[last[right]] = len(x)
        children.append((left, right))
        x.append((x[left] + x[right]) / 2)
        first.append(first[left])
        last.append(last[right])
    base, top = level_range(tree, *other_levels)
    return Layout(
        leaves=tree.order[positions],
        merges=gaps[closed],
        children=np.array(children, np.intp).reshape(-1, 2),
        x=np.array(x),
        level=np.append(np.full(count, base), tree.levels[gaps[closed]]),
        first=np.array(first),
        roots=np.setdiff1d(np.arange(len(x)), children),
        base=base,
        top=top,
    )


@dataclass(frozen=True)
class Cut:
    """A cut as it is drawn: the merges that it keeps, its labels, and the level of its line."""

    kept: int
    labels: Array
    level: float


def find_cut(tree: Dendrogram, height: float | None, k: int | None) -> Cut | None:
    """The line of a cut into ``k`` clusters runs halfway between the last merge kept and the next."""
    if height is None and k is None:
        return None
    kept = tree.merges_within(height, k)
    if k is None:
        return Cut(kept, tree.labels_after(kept), tree.scale.level(height))
    base, top = level_range(tree)
    below = tree.levels[kept - 1] if kept else base
    above = tree.levels[kept] if kept < len(tree.levels) else top + 0.06 * (top - base)
    return Cut(kept, tree.labels_after(kept), float(below / 2 + above / 2))


def leaf_names(tree: Dendrogram, leaves: Array) -> list[str]:
    return [str(leaf) if tree.names is None else tree.names[leaf] for leaf in leaves.tolist()]


def shortened(names: list[str], most: int) -> list[str]:
    """The names in at most so many characters. What goes first is a folder that all share, and then what is alike.

    >>> shortened(["data/first.fna", "data/second_try.fna", "data/sample_2024_a1", "data/sample_2024_b1"], 10)
    ['first.fna', 'second_tr…', 'sam…024_a1', 'sam…024_b1']
    """
    if max(map(len, names), default=0) <= most:
        return names
    folder = names[0][: common_start(min(names), max(names))].rfind("/") + 1
    names = [name[folder:] for name in names]
    telling = dict.fromkeys(names, 0)  # the place at which a name has parted from every other
    for pair in pairwise(sorted(names)):
        telling |= {name: max(telling[name], common_start(*pair)) for name in pair}

    def short(name: str) -> str:
        head = most // 3
        if len(name) > most and telling[name] >= most - 1:
            start = min(telling[name] - (most - head - 2) // 2, len(name) - (most - head - 1))
            name = f"{name[:head]}…{name[start:]}"
        return name if len(name) <= most else name[: most - 1] + "…"

    return list(map(short, names))
