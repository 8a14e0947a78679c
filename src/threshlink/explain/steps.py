"""The threshold graphs one by one, with what happens in each and why."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..engine.arrays import Array, Edges, inverse, rename
from ..engine.walk import Pair, Walk, levels
from ..errors import choose
from ..formats.request import counted
from ..inputs import Data, as_data
from ..linkage import TIES, linkage
from .batches import edge_batches
from .history import History
from .words import Cluster, Name, braces, check_method, dashed, listing, number

#: A step gives at most so many reasons of each kind, and looks for cliques on at most so many of its edges.
_MOST_REASONS = 5
_MOST_EDGES_SEARCHED = 20
#: A step's text lists the clusters, and the whole graph, only for inputs up to these sizes.
_MOST_OBJECTS_LISTED, _MOST_OBJECTS_WITH_GRAPH = 30, 7


class Waiting(NamedTuple):
    """Two clusters that a new edge touches, but whose union is not a clique yet."""

    clusters: tuple[Cluster, Cluster]
    #: The first few of the pairs between them that are not edges, and whether there are more.
    missing: tuple[tuple[Name, Name], ...]
    more: bool

    def __str__(self) -> str:
        pairs = ", ".join(map(dashed, self.missing)) + (" and more" if self.more else "")
        verb = "is" if len(self.missing) == 1 else "are"
        return f"{' and '.join(map(braces, self.clusters))} stay apart: {pairs} {verb} missing"


class Clique(NamedTuple):
    """A new clique that is not a cluster, and the clusters that it cuts across."""

    members: Cluster
    breaks: tuple[Cluster, ...]

    def __str__(self) -> str:
        broken = listing(map(braces, self.breaks), len(self.breaks), " and ")
        return f"{braces(self.members)} is a clique but not a cluster: it would break up {broken}"


class _Run(NamedTuple):
    """What the steps of one walk share."""

    data: Data
    method: str
    rank: Array
    by_rank: Array
    history: History


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """One threshold graph. Objects appear by name, or by position if they have none. Print it to read it.

    Attributes
    ----------
    level : float
        In the user's units. The first step has no edges, and its level is 0 if every distance is above that, and
        otherwise infinitely close.
    rank : int
        The level's place among the distinct levels, from 1; 0 for the first step.
    count : int
        The number of clusters.
    decided : bool
        Whether this is the first step with at most two clusters, after which only one merge can follow.
    """

    level: float
    rank: int
    count: int
    decided: bool
    _pairs: list[Pair]
    _merges: list[list[tuple[list[int], int]]]
    _run: _Run

    def _named(self, ranks: Iterable[int]) -> Any:
        names, positions = self._run.data.names, self._run.by_rank[list(ranks)].tolist()
        return tuple(positions if names is None else map(names.__getitem__, positions))

    def _hosts(self, members: Iterable[int]) -> list[int]:
        return [self._run.history.host(member, self.rank) for member in members]

    def _clusters_of(self, members: Iterable[int]) -> list[list[int]]:
        return sorted(self._run.history.members(host, self.rank) for host in set(self._hosts(members)))

    @cached_property
    def edges(self) -> list[tuple[Name, Name]]:
        """The edges that enter at this level."""
        return [self._named(pair) for pair in self._pairs]

    @cached_property
    def graph(self) -> list[tuple[Name, Name]]:
        """All the edges of this threshold graph, closest first."""
        return [self._named(pair) for pair in self._run.history.edges(self.rank)]

    @cached_property
    def merges(self) -> list[tuple[Cluster, Cluster]]:
        """The pairs of clusters that merge, in order."""
        return [self._sides(merge) for merge in self._merges]

    def _sides(self, merge: list[tuple[list[int], int]]) -> Any:
        return tuple(map(self._named, sorted(sorted(members[:size]) for members, size in merge)))

    @cached_property
    def labels(self) -> Array:
        """Each object's cluster after this step, as `Dendrogram.cut` gives it."""
        lowest = self._run.history.lowest(self.rank)
        return (np.cumsum(lowest == np.arange(len(lowest))) - 1)[lowest][self._run.rank]

    @cached_property
    def clusters(self) -> list[Cluster]:
        """The clusters after this step, in the order of their labels."""
        members = iter(self._named(np.argsort(self.labels[self._run.by_rank], kind="stable")))
        return [tuple(islice(members, size)) for size in np.bincount(self.labels).tolist()]

    @cached_property
    def waiting(self) -> list[Waiting]:
        """Under complete linkage, the first few pairs of clusters that a new edge touches but does not merge."""
        found: dict[frozenset[int], Waiting] = {}
        for pair in self._pairs:
            if len(hosts := frozenset(self._hosts(pair))) == 2 and hosts not in found:
                one, other = self._clusters_of(pair)
                missing = list(islice(self._run.history.missing(one, other, self.rank), _MOST_REASONS + 1))
                shown = tuple(map(self._named, sorted(missing[:_MOST_REASONS])))
                found[hosts] = Waiting((self._named(one), self._named(other)), shown, len(missing) > len(shown))
                if len(found) == _MOST_REASONS:
                    break
        return list(found.values())

    @cached_property
    def cliques(self) -> list[Clique]:
        """Under complete linkage, the first few new cliques of three or more objects that are not clusters."""
        found: dict[Clique, None] = {}
        for pair in self._pairs[:_MOST_EDGES_SEARCHED] if self._run.method == "complete" else ():
            for clique in islice(self._run.history.cliques(*pair, self.rank), _MOST_REASONS):
                if len(clusters := self._clusters_of(clique)) > 1:
                    breaks = tuple(self._named(cluster) for cluster in clusters if not set(clique).issuperset(cluster))
                    found[Clique(self._named(clique), breaks)] = None
                if len(found) == _MOST_REASONS:
                    return list(found)
        return list(found)

    def title(self, ranks: bool = False) -> str:
        """``G(level)``, or ``G(rank)``."""
        if ranks:
            return f"G({self.rank})"
        return "Start" if math.isinf(self.level) else f"G({number(self.level, self._run.data.scale.precision)})"

    def text(self, ranks: bool = False) -> str:
        """The step in words, headed by its level or by its rank."""
        edges = listing((dashed(self._named(pair)) for pair in self._pairs), len(self._pairs))
        lines = ["merge " + " + ".join(map(braces, self._sides(merge))) for merge in self._merges[:_MOST_REASONS]]
        if len(self._merges) > _MOST_REASONS:
            lines.append(f"and {counted(len(self._merges) - _MOST_REASONS, 'more merge')}")
        if self._pairs and not self._merges and not self.waiting:
            lines.append("no merge: each new edge lies inside a cluster")
        lines += [f"{'' if self._merges else 'no merge: '}{reason}" for reason in self.waiting]
        lines += map(str, self.cliques)
        if self._run.data.n <= _MOST_OBJECTS_WITH_GRAPH and self.rank > 1:
            lines.append(f"{counted(len(self.graph), 'edge')}: {', '.join(map(dashed, self.graph))}")
        listed = self._run.data.n <= _MOST_OBJECTS_LISTED
        lines.append(counted(self.count, "cluster") + (": " + " ".join(map(braces, self.clusters)) if listed else ""))
        if self.decided:
            lines.append("decided: " + ("only one merge is left" if self.count == 2 else "no merge is left"))
        return "\n  ".join([f"{self.title(ranks)}: {f'add {edges}' if edges else 'no edges'}", *lines])

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        parts = counted(len(self._pairs), "new edge"), counted(len(self._merges), "merge")
        return f"<Step {self.title()}: {', '.join(parts)}, {counted(self.count, 'cluster')}>"


def steps(
    data: Any, method: str, *, max_height: float | None = None, ties: str = "name", **resources: Any
) -> Iterator[Step]:
    """Yield the threshold graphs from the empty one to the full one, with the merges in each.

    Only as many edges are found as the steps so far need, so stop whenever you have seen enough.

    Parameters
    ----------
    data : Points, Distances or Graph
    method : {"single", "complete"}
    max_height : float, optional
        The last level to reach.
    ties : {"name", "position", "scipy"}
        SciPy's order depends on the high levels, so under complete linkage the whole tree is built first.
    **resources
        ``threads``, ``memory`` and ``progress``, as in `linkage`.

    Examples
    --------
    >>> import threshlink as tl
    >>> five = tl.Distances([6, 8, 2, 7, 1, 5, 3, 10, 9, 4], names=["x1", "x2", "x3", "x4", "x5"])
    >>> print(list(tl.steps(five, "complete"))[3])
    G(3): add x2-x5
      no merge: {x2, x3} and {x5} stay apart: x3-x5 is missing
      3 edges: x2-x3, x1-x4, x2-x5
      3 clusters: {x1, x4} {x2, x3} {x5}
    """
    check_method(method, "steps")
    choose("ties", ties, TIES)
    data = as_data(data)
    rank = data.rank(ties)
    batches = edge_batches(data, data.scale.level(max_height), **resources)
    run, walk = _Run(data, method, rank, inverse(rank), History(data.n)), Walk(data.n, method)
    if (method, ties) != ("complete", "scipy"):
        return _walk(run, batches, lambda _, pairs: (merge[:2] for merge in walk.add_level(pairs)))
    tree = linkage(data, method, max_height=max_height, ties=ties, **resources)
    return _walk(run, batches, lambda level, _: tree.pairs[tree.levels == level].tolist())


def _walk(
    run: _Run, batches: Iterator[Edges], merges_at: Callable[[float, list[Pair]], Iterable[Pair]]
) -> Iterator[Step]:
    data, history = run.data, run.history
    rising = (level for edges in batches for level in levels(rename(edges, run.rank)))
    entry = next(rising, None)
    start = 0.0 if not data.similarity and entry is not None and entry[0] > 0 else data.scale.flip(-math.inf)
    step = Step(start, 0, data.n, data.n <= 2, [], [], run)
    yield step
    while entry is not None:
        (level, pairs), index = entry, step.rank + 1
        history.add_edges(pairs, index)
        merges = [history.merge(a, b, index) for a, b in merges_at(level, pairs)]
        count = step.count - len(merges)
        step = Step(data.scale.flip(level + 0.0), index, count, count <= 2 < step.count, pairs, merges, run)
        yield step
        entry = next(rising, None)
