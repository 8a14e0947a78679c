"""The threshold graphs and clusters of all steps so far, kept so that any step can be looked into later."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from ..engine.arrays import Array
from ..engine.walk import Pair

_LARGEST_CLIQUE = 100


class History:
    """Nothing is ever removed, and every entry carries its step. Objects are known by their rank."""

    def __init__(self, n: int) -> None:
        self._entered: defaultdict[int, dict[int, int]] = defaultdict(dict)
        #: The smaller cluster moves in with the larger, so no object is more than log n moves from its host.
        self._moved_to = np.arange(n)
        self._moved_at = np.full(n, np.iinfo(np.int64).max)
        self._guests: dict[int, tuple[list[int], list[int]]] = {}

    def add_edges(self, pairs: Iterable[Pair], step: int) -> None:
        for u, v in pairs:
            self._entered[u][v] = self._entered[v][u] = step

    def merge(self, a: int, b: int, step: int) -> list[tuple[list[int], int]]:
        """Merge two objects' clusters. Each is returned as the start of a list, and its length, to save a copy."""
        hosts = [self.host(a, step), self.host(b, step)]
        sides = [self._guests.setdefault(host, ([host], [0]))[0] for host in hosts]
        before = [(members, len(members)) for members in sides]
        large, small = hosts if len(sides[0]) >= len(sides[1]) else hosts[::-1]
        (members, arrivals), moving = self._guests[large], self._guests[small][0]
        members += moving
        arrivals += [step] * len(moving)
        self._moved_to[small], self._moved_at[small] = large, step
        return before

    def host(self, member: int, step: int) -> int:
        """The one member that stands for an object's cluster after a step."""
        while self._moved_at[member] <= step:
            member = int(self._moved_to[member])
        return member

    def members(self, host: int, step: int) -> list[int]:
        members, arrivals = self._guests.get(host, ([host], [0]))
        return sorted(members[: bisect_right(arrivals, step)])

    def lowest(self, step: int) -> Array:
        """The lowest member of every object's cluster."""
        objects = np.arange(len(self._moved_to))
        hosts = np.where(self._moved_at <= step, self._moved_to, objects)
        while ((further := hosts[hosts]) != hosts).any():
            hosts = further
        lowest = objects.copy()
        np.minimum.at(lowest, hosts, objects)
        return lowest[hosts]

    def neighbours(self, member: int, step: int) -> set[int]:
        return {other for other, entered in self._entered[member].items() if entered <= step}

    def edges(self, step: int) -> list[Pair]:
        """All the edges after a step, in the order in which they entered."""
        found = ((at, u, v) for u, row in self._entered.items() for v, at in row.items() if at <= step and u < v)
        return [(u, v) for _, u, v in sorted(found)]

    def missing(self, one: list[int], other: list[int], step: int) -> Iterator[Pair]:
        """The pairs across two clusters that are not edges yet."""
        for u in one:
            entered = self._entered.get(u, {})
            yield from ((min(u, v), max(u, v)) for v in other if entered.get(v, step + 1) > step)

    def cliques(self, u: int, v: int, step: int) -> Iterator[list[int]]:
        """Cliques of three or more on an edge, each with an object that the ones before lack.

        They are grown greedily and only so far, since a graph can have exponentially many.
        """
        common = self.neighbours(u, step) & self.neighbours(v, step)
        unused = set(common)
        while unused:
            clique = [u, v, *islice(self._grow(min(unused), common, step), _LARGEST_CLIQUE - 2)]
            unused.difference_update(clique)
            yield sorted(clique)

    def _grow(self, member: int, candidates: set[int], step: int) -> Iterator[int]:
        yield member
        while candidates := candidates & self.neighbours(member, step):
            member = min(candidates)
            yield member
