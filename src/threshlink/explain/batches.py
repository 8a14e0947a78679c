"""All the edges of an input from the closest up, found a batch at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..engine.arrays import Array, Edges, take
from ..engine.runtime import Runtime
from ..inputs import Data, Graph
from ..threshold import threshold_graph

_FIRST_BATCH = 5_000
_GROWTH = 6
#: What the walk and its history hold for each edge.
_EDGE_BYTES = 400
#: The sample is a square block with at least so many objects on a side, and at most the second number.
_SIDES = 300, 3_000


def _sample(data: Data) -> Array:
    """The levels of some pairs, in order. A larger input needs more of them to tell where its lowest edges end."""
    if isinstance(data, Graph):
        return np.sort(data.scale.flip(data.weight[:: 1 + data.pair_count // 100_000].astype(np.float64)))
    side = min(data.n // 2, int(np.clip(data.n // 50, *_SIDES)))
    chosen = np.random.default_rng(0).choice(data.n, 2 * side, replace=False)
    return np.sort(data.between(np.sort(chosen[:side]), np.sort(chosen[side:])), axis=None)


def _limits(data: Data) -> Iterator[float]:
    """Rising levels, each with several times as many edges within it as the one before."""
    if data.pair_count > _FIRST_BATCH:
        sample = _sample(data)
        place = _FIRST_BATCH * len(sample) // data.pair_count
        while place < len(sample):
            yield float(sample[place])
            place = max(_GROWTH * (place + 1), int(sample.searchsorted(sample[place], "right")))
    yield math.inf


def edge_batches(data: Data, last: float, **resources: Any) -> Iterator[Edges]:
    """Each batch holds whole levels, all higher than those of the batch before, up to the ``last``."""
    reached, runtime = -math.inf, Runtime(**resources)
    for limit in _limits(data):
        edges = threshold_graph(data, data.scale.flip(min(limit, last)), **resources).edges(math.inf)
        runtime.need(_EDGE_BYTES * len(edges.u), f"stepping through the next {len(edges.u):,} edges")
        yield take(edges, edges.level > reached)
        if limit >= last:
            return
        reached = edges.level.max(initial=reached)
