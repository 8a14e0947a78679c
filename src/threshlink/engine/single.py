"""Single linkage in one pass over the tiles.

Take any spanning tree. A pair that comes after every edge on the tree's path between its two objects closes a cycle as
its last edge, so it is not in the minimum spanning tree. Here the tree joins each object to the nearest of some
sampled *landmarks*, and the landmarks to each other. A few dozen pairs per object pass that filter, whatever the
density of the data, and Borůvka's rounds finish on those.
"""

import math
from collections.abc import Iterator

import numpy as np

from . import sample
from .arrays import LAST_LEVEL, NO_EDGES, Array, Edges, inverse, join, rename
from .boruvka import thin_to_forest
from .prim import prim
from .runtime import Runtime
from .scan import ANY_RANK, EDGE_BYTES, Bounds, at_most, scan
from .source import Selection, Source
from .stored import Stored

_OBJECTS_PER_LANDMARK = 32
_MOST_LANDMARKS = 4096


def _landmark_bridges(source: Source, landmarks: Array, rank: Array, runtime: Runtime) -> tuple[Array, ...]:
    """The landmarks' places in the order of their tree, and the last edge on the path between each two places.

    They must come in order of rank.
    """
    count = len(landmarks)
    upper = source.block(landmarks, landmarks).astype(np.float64, copy=False)
    if source.slack is not None:
        upper += source.slack[landmarks]
        upper += source.slack[landmarks, None]
    tree = prim(Stored(upper), np.arange(count, dtype=np.int32), False, runtime)
    low = np.minimum(rank[landmarks[tree.u]], rank[landmarks[tree.v]])
    by_bound = np.lexsort((low, tree.level))
    # In the order in which Prim's algorithm adds them, that edge is the greatest of those added between the two.
    bridge = np.zeros((count, count), np.int16)
    for place, edge in enumerate((inverse(by_bound) + 1).tolist(), 1):
        np.maximum(bridge[place - 1, :place], edge, out=bridge[place, :place])
    values, ranks = np.append(-np.inf, tree.level[by_bound]), np.append(np.int32(0), low[by_bound])
    return inverse(np.append(0, tree.v)), np.maximum(bridge, bridge.T), values, ranks


def _bounds(source: Source, rank: Array, limit: float, runtime: Runtime) -> tuple[Source, Bounds, float]:
    """The source to scan, its bounds, and about how many pairs are at most an object's own value."""
    n = source.n
    most = min(_MOST_LANDMARKS, math.isqrt(runtime.memory // 64))
    landmarks = sample.draw(source, min(most, max(64, n // _OBJECTS_PER_LANDMARK)))
    landmarks = np.union1d(landmarks, np.int32(rank.argmin()))  # a bound through that one lets the fewest ties pass
    landmarks = landmarks[np.argsort(rank[landmarks])]
    near = sample.nearest(source, landmarks, runtime)
    while sample.is_blurred(source, near, landmarks):
        source = source.sharper()
        near = sample.nearest(source, landmarks, runtime)
    near.landmark[landmarks], near.value[landmarks] = np.arange(len(landmarks)), -np.inf
    place, bridge, bridge_value, bridge_rank = _landmark_bridges(source, landmarks, rank, runtime)
    tie_rank, top = np.minimum(rank, rank[landmarks[near.landmark]]), source.estimate_above(min(limit, LAST_LEVEL))
    for values, ranks in (near.value, tie_rank), (bridge_value, bridge_rank):
        ranks[values > top] = ANY_RANK
        np.minimum(values, top, out=values)
    bridge_value = np.column_stack([bridge_value, np.nextafter(bridge_value, -np.inf)])
    bounds = Bounds(near.value, tie_rank, rank.copy(), place[near.landmark], bridge, bridge_value, bridge_rank)
    return source, bounds, near.hits.sum() * n / len(landmarks) / 2


def _candidates(source: Source, bounds: Bounds, limit: float, runtime: Runtime) -> Iterator[Edges]:
    # A run of rows from one group shares the bounds of its columns.
    order = np.argsort(bounds.group.astype(np.int16), kind="stable").astype(np.int32)
    reach = np.full(source.n, min(limit, LAST_LEVEL))
    if not source.is_computed:
        return scan(source, bounds, runtime, reach, order)
    bounds = Bounds._make([*(column[order] for column in bounds[:4]), *bounds[4:]])
    return (rename(part, order) for part in scan(Selection(source, order), bounds, runtime, reach))


def every_forest(source: Source, most: float, runtime: Runtime) -> Edges | None:
    """A set of pairs that holds every minimum spanning forest, or None if ties make that more than ``most``."""
    source, bounds, expected = _bounds(source, np.zeros(source.n, np.int32), np.inf, runtime)
    return at_most(_candidates(source, bounds, np.inf, runtime), most) if expected <= most else None


def single(source: Source, rank: Array, limit: float, runtime: Runtime) -> Edges:
    """The minimum spanning forest up to ``limit``."""
    most = max(2 * source.n, min(runtime.memory // (4 * EDGE_BYTES), 2_000_000 + 16 * source.n))
    found, count = [], 0
    for part in _candidates(*_bounds(source, rank, limit, runtime)[:2], limit, runtime):
        found.append(part)
        count += len(part.u)
        if count > most:
            found, count = [thin_to_forest(join(NO_EDGES, found), rank)], source.n
    return thin_to_forest(join(NO_EDGES, found), rank)
