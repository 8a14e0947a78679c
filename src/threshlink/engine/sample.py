"""Each object's nearest few among a sample, from which the passes take a level for that object."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .arrays import LAST_LEVEL, Array
from .intrinsics import lesser
from .jit import kernel
from .runtime import Runtime, spans
from .source import Job, Source
from .stored import Stored

#: Neighbouring columns of a stored matrix come in one cache line.
_RUN, _LARGE = 8, 8000
#: In a sorted matrix, an object looks at about so many of the sampled objects after it.
_AHEAD = 16


#: An object's value takes in about `USUAL` sampled objects, at least one, and but for ties at most `MOST`.
USUAL, MOST = 3, 14


class Nearest(NamedTuple):
    """What a sample says of each object. For estimates, values are upper bounds."""

    #: Its nearest sampled object, by place in the sample; the first of equals.
    landmark: Array
    value: Array
    #: How many sampled objects are within that value, and how many surely closer.
    hits: Array
    closer: Array


def _is_large(source: Source) -> bool:
    """Whether it is a matrix whose reading misses the cache."""
    return isinstance(source, Stored) and source.n >= _LARGE


def _is_sorted(source: Source) -> bool:
    """Whether objects tend to be nearer to the next than to a far one, so that a run of them tells little."""
    some = np.arange(0, source.n - 1, source.n // 16, dtype=np.int32)
    block = source.block(some, some + np.int32(1))
    return bool(np.mean(block.diagonal() < np.median(block, axis=1)) > 0.8)


def draw(source: Source, size: int) -> Array:
    """About ``size`` objects, from all over the input. The choice affects only the time that a run takes."""
    run = _RUN if _is_large(source) and not _is_sorted(source) else 1
    bounds = np.linspace(0, source.n // run, min(max(size // run, 2), source.n // run) + 1).astype(np.int64)
    starts = np.random.default_rng(source.n).integers(bounds[:-1], bounds[1:]) * run
    return (starts[:, None] + np.arange(run)).ravel().astype(np.int32)


@kernel
def _summarise(block: Array, own_column: Array, row_slack: Array, slack: Array, common: float, out: Nearest) -> None:
    few = np.empty(MOST)
    for row in range(len(block)):
        values = block[row]
        if own_column[row] >= 0:
            values[own_column[row]] = np.inf
        least, count = np.inf, 0
        for column in range(len(values)):
            least = lesser(least, values[column] + slack[column])
            count += values[column] + slack[column] <= common
        nearest, bound = 0, max(least + row_slack[row], common)
        while values[nearest] + slack[nearest] > least:
            nearest += 1
        if count > MOST:
            for place in range(MOST):
                few[place] = common
            for column in range(len(values)):
                place, candidate = MOST - 1, values[column] + slack[column]
                if candidate < few[place]:
                    while place and few[place - 1] > candidate:
                        few[place] = few[place - 1]
                        place -= 1
                    few[place] = candidate
            bound = few[MOST - 1] + row_slack[row]
        hits, closer, finite = 0, 0, min(bound, LAST_LEVEL)
        for column in range(len(values)):
            hits += values[column] <= finite
            closer += values[column] + slack[column] + row_slack[row] < finite
        out.landmark[row], out.value[row], out.hits[row], out.closer[row] = nearest, bound, hits, closer


def _nearest_of(source: Source, sample: Array, slack: Array, common: float, job: Job) -> Nearest:
    rows, places = job.rows, np.flatnonzero(sample < job.stop)
    sample, own_column = sample[places], np.full(len(rows), -1, np.int32)
    inside = np.flatnonzero((sample >= rows[0]) & (sample <= rows[-1]))
    own_column[sample[inside] - rows[0]] = inside
    found = Nearest(*(np.empty(len(rows), dtype) for dtype in (np.int32, np.float64, np.int32, np.int32)))
    for part in spans(len(rows), min(source.height, source.height * source.width // len(sample))):
        block, out = source.block(rows[part], sample), Nearest(*(column[part] for column in found))
        _summarise(block, own_column[part], slack[rows[part]], slack[sample], common, out)
    found.landmark[:] = places[found.landmark]
    return found


def common_value(source: Source, sample: Array) -> float:
    """The value within which objects have `USUAL` sampled neighbours on average, if none counts more than `MOST`."""
    rows = np.arange(
        0, source.n, max(1, source.n // max(32, min(128, len(sample) // 2, 2**20 // len(sample)))), dtype=np.int32
    )
    block = source.block(rows, sample)
    block[rows[:, None] == sample] = np.inf
    block.sort(axis=1)
    nearest_few = np.sort(block[:, :MOST], axis=None)
    return float(nearest_few[min(USUAL * len(rows), len(nearest_few) - 1)])


def nearest(source: Source, sample: Array, runtime: Runtime, common: float = -np.inf) -> Nearest:
    """Give each object the common value, moved as far as it takes to reach from one to `MOST` sampled objects.

    One value for all lets the most merges through for each edge, but would starve the sparse parts of uneven data.
    Without one, any near object will do. In a sorted matrix those far ahead are then left out, since they are seldom
    near and each is in a cache line of its own.
    """
    looks_back = common == -np.inf and _is_large(source) and _is_sorted(source)
    ahead = source.n * _AHEAD // len(sample) if looks_back else source.n
    slack = np.zeros(source.n) if source.slack is None else source.slack
    rows = np.arange(source.n, dtype=np.int32)
    size = source.height * source.width * source.tiles_per_job // len(sample)
    jobs = [Job(rows[part], 0, part.stop + ahead) for part in spans(source.n, size)]
    parts = source.each(partial(_nearest_of, source, sample, slack, common), jobs, "Sampling", runtime)
    return Nearest(*map(np.concatenate, zip(*parts, strict=True)))


def is_blurred(source: Source, near: Nearest, sample: Array) -> bool:
    """Whether slack lets so many more pairs through that checking them would cost more than a sharper pass."""
    doubtful = (near.hits - near.closer).sum() if source.slack is not None else 0
    return bool(doubtful > source.n * (2 + len(sample) / 100))
