"""The inside of the clusters of one cut: each member's farthest fellow, and the longest link that each one needs."""

import copy
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..engine.farthest import LABEL, farthest_by_tiles
from ..engine.runtime import Runtime
from ..engine.warmup import stay_plain
from ..inputs import Data, Distances, Graph, Points
lazy from ..engine.extent import extremes_by_tiles, extremes_by_tree, suits_tree
lazy from ..engine.measure import Measured
lazy from ..engine.spread import for_kernels, longest_links, scan_pairs
lazy from ..sources import exact_source, quickest

#: Single linkage of some data, under the options of the run.
Span = Callable[[Data], Dendrogram]

#: Kernels take points pair by pair in clusters up to these sizes. Beyond them, trees and tiles are quicker.
_FEW_TO_SCAN, _FEW_TO_LINK = 200, 1500
#: Up to these sizes, a cluster shares its block with others, is copied out as a matrix, and is left to one thread.
_FEW_TO_SHARE, _FEW_TO_COPY, _FEW_FOR_A_THREAD = 40, 1500, 5000
#: The work of one call of a kernel, in values read.
_PIECE = 8_000_000
#: What one cluster costs without the kernels, in steps of a Python loop.
_STEPS_PER_CLUSTER = 200


def _pieces(work: Array) -> list[slice]:
    """Cut items into runs of about equal work."""
    done = np.cumsum(work, dtype=np.float64)
    ends = np.searchsorted(done, np.arange(_PIECE, done[-1] if len(done) else 0, _PIECE)) + 1
    return [slice(*piece) for piece in pairwise(sorted({0, *ends.tolist(), len(work)}))]


def find_source(data: Data, runtime: Runtime) -> Any:
    """What kernels can read single pairs from, or None if only `Data.between` knows them."""
    return for_kernels(exact_source(data, runtime))


def _part_of(data: Data, members: Array) -> Data:
    """Some of the objects of a matrix or of points, with levels for values, and no large copy of a matrix."""
    if len(members) <= _FEW_TO_COPY:
        return Distances(data.between(members, members)[np.triu_indices(len(members), 1)])
    if isinstance(data, Points):
        part = copy.copy(data)
        part.n, part.names, part.rows = len(members), None, data.rows[members]
    else:
        part = Points(members[:, None])
        part.rows, part.measure = members[:, None], lambda left, right: data.between(left[:, 0], right[:, 0])
    return part


class Inside:
    """The clusters of one cut. ``source`` gives the result of `find_source`, which all cuts share.

    Attributes
    ----------
    members : ndarray
        The objects by cluster, and within it by position. Cluster ``c`` has ``sizes[c]`` of them from ``starts[c]``.
    """

    def __init__(self, data: Data, labels: Array, runtime: Runtime, source: Callable[[], Any]) -> None:
        self._find_source = source
        self.data, self.labels, self.runtime = data, labels.astype(np.int32), runtime
        keys = labels.astype(np.int64) << 32 | np.arange(data.n)
        keys.sort()
        self.members = keys.astype(np.int32)
        self.sizes = np.bincount(labels)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def _run(self, cluster: int) -> slice:
        return slice(self.starts[cluster], self.starts[cluster] + self.sizes[cluster])

    @cached_property
    def _source(self) -> Any:
        sizes = self.sizes[self.sizes > 1]
        steps = _STEPS_PER_CLUSTER * len(sizes) + int(sizes @ sizes) * self._columns // 50
        return None if stay_plain(steps) else self._find_source()

    @property
    def _columns(self) -> int:
        return self.data.rows.shape[1] if isinstance(self.data, Points) else 1

    def _suits_kernel(self, most_points: int) -> Array:
        return self.sizes <= (0 if self._source is None else most_points if isinstance(self.data, Points) else np.inf)

    def farthest(self, eligible: Array) -> Array:
        """For each of `members` of a matrix or of points, the level of its farthest fellow: ``-inf`` if it is alone.

        It may be NaN where that leaves each cluster its greatest, and all its least among the ``eligible``.
        """
        farthest = np.full(self.data.n, -np.inf)
        if self._source is None:
            scanned = self.sizes <= _FEW_TO_SHARE
            self._scan_blocks(scanned, farthest)
        else:
            scanned = self._suits_kernel(_FEW_TO_SCAN)
            self._scan(np.repeat(self.starts + self.sizes * scanned, self.sizes), farthest)
        rest = np.flatnonzero(~scanned & (self.sizes > 1))
        for cluster, found in self._each(rest, lambda cluster, runtime: self._farthest_in(cluster, eligible, runtime)):
            farthest[self._run(cluster)] = found
        return farthest

    def _each(self, clusters: Array, work: Callable[[int, Runtime], Any]) -> Iterator[tuple[int, Any]]:
        """Yield each cluster with its result. Threads share a large cluster, but take a small one each."""
        large = self.sizes[clusters] > _FEW_FOR_A_THREAD
        small, alone = clusters[~large].tolist(), Runtime(1, None, False)
        yield from zip(small, self.runtime.each(lambda at: work(at, alone), small, LABEL), strict=True)
        for cluster in clusters[large].tolist():
            yield cluster, work(cluster, self.runtime)

    def _scan(self, ends: Array, farthest: Array) -> None:
        places = np.arange(len(ends))
        ends = np.maximum(ends, places + 1)

        def scan(piece: slice) -> tuple[slice, Array]:
            reach = slice(piece.start, ends[piece.stop - 1])
            found = np.full(reach.stop - reach.start, -np.inf)
            scan_pairs(self._source, self.members[reach], ends[piece] - piece.start, piece.stop - piece.start, found)
            return reach, found

        for reach, found in self.runtime.each(scan, _pieces((ends - places + 8) * self._columns), LABEL):
            np.maximum(farthest[reach], found, out=farthest[reach])

    def _scan_blocks(self, clusters: Array, farthest: Array) -> None:
        """Small clusters share a block, since making one may cost far more than its values."""
        chosen = np.repeat(clusters & (self.sizes > 1), self.sizes)
        places = np.flatnonzero(chosen)
        batch = (np.cumsum(chosen) - 1)[self.starts[self.labels[self.members[places]]]] // _FEW_TO_SHARE

        def scan(places: Array) -> None:
            members = self.members[places]
            fellows = (self.labels[members, None] == self.labels[members]) & (members[:, None] != members)
            farthest[places] = self.data.between(members, members).max(axis=1, where=fellows, initial=-np.inf)

        if len(places):
            self.runtime.map(scan, np.split(places, np.flatnonzero(np.diff(batch)) + 1), LABEL)

    def _farthest_in(self, cluster: int, eligible: Array, runtime: Runtime) -> Array:
        members, eligible = self.members[self._run(cluster)], eligible[self._run(cluster)]
        if self._source is None:
            return farthest_by_tiles(self.data.between, members, runtime)
        points = Measured(self._source.rows.take(members, axis=0), self._source.metric)
        if suits_tree(points):
            return extremes_by_tree(points, eligible, runtime)
        with quickest(points) as tiles:
            return extremes_by_tiles(points, tiles, eligible, runtime)

    def listed(self) -> tuple[Array, Array]:
        """For each of `members` of a graph, how many fellows it has a value with, and the farthest of those."""
        u, v, levels = self.data.edges(np.inf)
        inner = np.flatnonzero(self.labels[u] == self.labels[v])
        u, v, levels = u[inner], v[inner], levels[inner]
        farthest = np.full(self.data.n, -np.inf)
        np.maximum.at(farthest, u, levels)
        np.maximum.at(farthest, v, levels)
        counts = np.bincount(u, minlength=self.data.n) + np.bincount(v, minlength=self.data.n)
        return counts[self.members], farthest[self.members]

    def longest_links(self, spanning: Dendrogram, span: Span) -> Array:
        """For each cluster, the least level at which its own pairs connect it: ``-inf`` for a lone object.

        A cluster's own minimum spanning tree holds all its edges of the whole data's. Mostly those are enough.
        """
        links, inner = self._longest_edges(spanning)
        broken = np.bincount(self.labels[spanning.pairs[inner, 0]], minlength=len(links)) < self.sizes - 1
        if not broken.any():
            return links
        if isinstance(self.data, Graph):
            return np.maximum(links, self._longest_edges(span(self._graph_within(broken)))[0])
        linked = broken & self._suits_kernel(_FEW_TO_LINK)
        if linked.any():
            links[linked] = self._connect(np.flatnonzero(linked), _components(spanning, inner), links[linked])
        for cluster in np.flatnonzero(broken & ~linked).tolist():
            levels = span(_part_of(self.data, self.members[self._run(cluster)])).levels
            links[cluster] = levels[-1] if len(levels) == self.sizes[cluster] - 1 else np.inf
        return links

    def _longest_edges(self, spanning: Dendrogram) -> tuple[Array, Array]:
        one, other = self.labels[spanning.pairs.T]
        inner = np.flatnonzero(one == other)
        links = np.full(len(self.sizes), -np.inf)
        np.maximum.at(links, one[inner], spanning.levels[inner])
        return links, inner

    def _graph_within(self, clusters: Array) -> Graph:
        part: Any = copy.copy(self.data)
        labels = np.where(clusters[self.labels], self.labels, -1 - np.arange(part.n, dtype=np.int32))
        inner = np.flatnonzero(labels[part.u] == labels[part.v])
        part.u, part.v, part.weight, part.names = part.u[inner], part.v[inner], part.weight[inner], None
        return part

    def _connect(self, clusters: Array, fragment: Array, links: Array) -> Array:
        # Starting from the largest fragment leaves the fewest pairs to look at.
        by_size = (np.bincount(fragment)[fragment] << 32 | fragment)[self.members]
        joined = np.zeros(self.data.n, np.bool_)
        joined[np.maximum.reduceat(by_size, self.starts)[clusters].astype(np.int32)] = True
        starts, sizes = self.starts[clusters], self.sizes[clusters]
        runs = np.column_stack([starts, starts + sizes])
        self.runtime.map(
            lambda piece: longest_links(self._source, self.members, runs[piece], fragment, joined, links[piece]),
            _pieces((sizes * sizes + 200.0) * self._columns),
            "Connecting clusters",
        )
        return links


def _components(tree: Dendrogram, merges: Array) -> Array:
    """Label the objects by the parts that only some of a spanning tree's edges connect."""
    forest = Dendrogram("single", None, tree.heights[merges], tree.pairs[merges], tree.rank, tree.scale, None, np.inf)
    return forest.labels_after(len(merges))
