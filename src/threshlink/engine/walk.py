"""The definition itself: raise the level, add the edges that enter the threshold graph, and merge what they allow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from .arrays import NO_MERGES, Array, Edges, Merges, inverse, rename

Pair = tuple[int, int]


class Walk:
    """The clusters of G(v) as v rises. Objects are known by their rank, and a cluster by its lowest member."""

    def __init__(self, n: int, method: str) -> None:
        self._method = method
        self._parent = list(range(n))
        self._size = [1] * n
        self._edges_between: defaultdict[int, Counter[int]] = defaultdict(Counter)
        self.count = n

    def cluster_of(self, member: int) -> int:
        parent = self._parent
        while parent[member] != member:
            parent[member] = parent[parent[member]]
            member = parent[member]
        return member

    def add_level(self, pairs: Iterable[Pair]) -> Iterator[tuple[int, int, bool]]:
        """Add all the edges of the next level, in order, and yield each ``(a, b, contested)`` just before it merges."""
        return self._join_components(pairs) if self._method == "single" else self._join_cliques(pairs)

    def _join_components(self, pairs: Iterable[Pair]) -> Iterator[tuple[int, int, bool]]:
        """Single linkage: any edge between two clusters merges them."""
        for u, v in pairs:
            a, b = self.cluster_of(u), self.cluster_of(v)
            if a != b:
                yield u, v, False
                self._merge(min(a, b), max(a, b))

    def _join_cliques(self, pairs: Iterable[Pair]) -> Iterator[tuple[int, int, bool]]:
        """Complete linkage: two clusters merge once every edge between them is there, the lowest ranks first."""
        partners: dict[int, set[int]] = {}
        for u, v in pairs:
            a, b = self.cluster_of(u), self.cluster_of(v)
            self._edges_between[a][b] = self._edges_between[b][a] = self._edges_between[a][b] + 1
            if self._edges_between[a][b] == self._size[a] * self._size[b]:
                partners.setdefault(a, set()).add(b)
                partners.setdefault(b, set()).add(a)
        taken: set[int] = set()
        for a in sorted(partners):
            candidates = set() if a in taken else partners[a] - taken
            taken.add(a)
            while candidates:
                b = min(candidates)
                yield a, b, partners[a] ^ partners[b] != {a, b}
                self._merge(a, b)
                taken.add(b)
                candidates &= partners[b]

    def _merge(self, low: int, high: int) -> None:
        self._parent[high] = low
        self._size[low] += self._size[high]
        self.count -= 1
        between = self._edges_between
        for other, edges in between.pop(high, {}).items():
            del between[other][high]
            if other != low:
                between[low][other] = between[other][low] = between[low][other] + edges


def levels(edges: Edges) -> Iterator[tuple[float, list[Pair]]]:
    """Group edges between ranks by level, from the lowest, each level in the order of the tie rule."""
    low, high = np.minimum(edges.u, edges.v), np.maximum(edges.u, edges.v)
    order = np.lexsort((high, low, edges.level))
    rows = zip(edges.level[order].tolist(), low[order].tolist(), high[order].tolist(), strict=True)
    for level, group in groupby(rows, itemgetter(0)):
        yield level, [row[1:] for row in group]


def walk(edges: Edges, rank: Array, method: str) -> Merges:
    """All the merges that the edges allow."""
    state = Walk(len(rank), method)
    found = []
    for level, pairs in levels(rename(edges, rank)):
        found += [(a, b, level, contested) for a, b, contested in state.add_level(pairs)]
        if state.count == 1:
            break
    return rename(Merges(*map(np.array, zip(*found, strict=True))), inverse(rank)) if found else NO_MERGES
