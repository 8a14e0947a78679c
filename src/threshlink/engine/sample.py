"""Each object's nearest few among a sample, from which the passes take a level for that object."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .jit import kernel
from .runtime import Runtime, spans
from .source import Job, Source

#: Neighbouring columns of a stored matrix come in one cache line.
_RUN = 4


class Nearest(NamedTuple):
    """For each object: its nearest sampled one, by position in the sample; the value of the last of its nearest few
    (an upper bound, for estimates); and how many sampled values are at most that."""

    landmark: Array
    value: Array
    count: Array


def draw(source: Source, size: int) -> Array:
    """About ``size`` objects, from all over the input. The choice affects only the time that a run takes."""
    run = 1 if source.is_computed or source.n < 4000 else _RUN
    bounds = np.linspace(0, source.n // run, min(max(size // run, 2), source.n // run) + 1).astype(np.int64)
    starts = np.random.default_rng(source.n).integers(bounds[:-1], bounds[1:]) * run
    return (starts[:, None] + np.arange(run)).ravel().astype(np.int32)


@kernel
def _summarise(
    block: Array,
    own_column: Array,
    row_slack: Array,
    slack: Array,
    few: Array,
    which: Array,
    value: Array,
    count: Array,
) -> None:
    last = len(few) - 1
    for row in range(len(block)):
        values = block[row]
        if own_column[row] >= 0:
            values[own_column[row]] = np.inf
        for place in range(len(few)):
            few[place] = np.inf
        bound, nearest = np.inf, 0
        for column in range(len(values)):
            candidate = values[column] + slack[column]
            if candidate < bound:
                place = last
                while place and few[place - 1] > candidate:
                    few[place] = few[place - 1]
                    place -= 1
                few[place] = candidate
                bound = few[last]
                if place == 0:
                    nearest = column
        bound += row_slack[row]
        hits = 0
        for column in range(len(values)):
            hits += values[column] <= bound and values[column] < np.inf
        which[row], value[row], count[row] = nearest, bound, hits


def _nearest_of(source: Source, sample: Array, own_column: Array, slack: Array, few: int, job: Job) -> Nearest:
    rows = job.rows
    found = Nearest(np.empty(len(rows), np.int32), np.empty(len(rows)), np.empty(len(rows), np.int32))
    for part in spans(len(rows), min(source.height, source.height * source.width // len(sample))):
        block = source.block(rows[part], sample)
        outputs = (column[part] for column in found)
        _summarise(block, own_column[rows[part]], slack[rows[part]], slack[sample], np.empty(few), *outputs)
    return found


def nearest(source: Source, sample: Array, few: int, runtime: Runtime) -> Nearest:
    """Of equally near ones, the first in ``sample`` counts. No object is its own neighbour."""
    own_column = np.full(source.n, -1, np.int32)
    own_column[sample] = np.arange(len(sample))
    slack = np.zeros(source.n) if source.slack is None else source.slack
    rows = np.arange(source.n, dtype=np.int32)
    size = source.height * source.width * source.tiles_per_job // len(sample)
    jobs = [Job(rows[part], 0, source.n) for part in spans(source.n, size)]
    parts = source.each(partial(_nearest_of, source, sample, own_column, slack, few), jobs, "Sampling", runtime)
    return Nearest(*map(np.concatenate, zip(*parts, strict=True)))


def is_blurred(near: Nearest, sample_size: int, few: int) -> bool:
    """Whether slack lets so many more pairs through that checking them would cost more than a sharper pass."""
    return bool(near.count.mean() > 2 * few + sample_size / 100)
