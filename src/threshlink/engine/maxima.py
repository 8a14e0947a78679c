"""From the values between objects to the maxima between their clusters."""

import numpy as np

from .arrays import Array
from .intrinsics import greater, prefetch
from .jit import bare_kernel
from .source import Job, Source, Tile

#: How many columns `reduce_tile` should take at a time.
STRIP = 32768


@bare_kernel
def reduce_tile(
    tile: Tile, labels: Array, column_labels: Array, first_row: int, first_column: int, far: Array, out: Array
) -> None:
    """Raise ``out`` to the maxima of a tile whose rows come cluster by cluster, each in ascending order.

    The maximum over a cluster's rows vectorises, so the scatter by column is paid once per cluster.
    """
    values, offsets, rows, start, stop, sign, _ = tile
    head = 0
    while head < len(rows):
        label, tail = labels[rows[head]], head + 1
        while tail < len(rows) and labels[rows[tail]] == label:
            tail += 1
        target = out[label - first_row]
        for low in range(max(start, rows[head] + 1), stop, len(far)):
            width = min(len(far), stop - low)
            for at in range(width):
                far[at] = -np.inf
            for r in range(head, tail, 2):  # two streams from memory are quicker than one
                partner = min(r + 1, tail - 1)
                skip, both = min(max(0, rows[r] + 1 - low), width), min(max(0, rows[partner] + 1 - low), width)
                one, strip = values[offsets[r] + low + skip :], far[skip:both]
                for at in range(len(strip)):
                    strip[at] = greater(strip[at], sign * one[at])
                one, other, strip = one[len(strip) :], values[offsets[partner] + low + both :], far[both:width]
                for at in range(len(strip)):
                    strip[at] = greater(strip[at], greater(sign * one[at], sign * other[at]))
            columns = column_labels[low : low + width]
            for at in range(width):
                column = np.uint64(columns[at] - first_column)
                target[column] = greater(target[column], far[at])
        head = tail


@bare_kernel
def fold(partial: Array, job: Job, low: int, high: int, offsets: Array, matrix: Array) -> None:
    """Raise the rows ``low`` to ``high`` of a condensed matrix to a job's maxima, from both sides of the diagonal."""
    rows, start, stop = job
    first, last = rows[0], rows[-1]
    for row in range(max(first, low), min(last + 1, high)):
        begin = min(max(start, row + 1), stop)
        source, target = partial[row - first, begin - start : stop - start], matrix[offsets[row] + begin :]
        for at in range(len(source)):
            target[at] = greater(target[at], source[at])
    for row in range(max(start, low), min(stop, last, high)):
        ahead = offsets[min(row + 4, last)]
        for column in range(first, last + 8, 8):
            prefetch(matrix, ahead + column)
        begin = max(first, row + 1)
        source, target = partial[begin - first :, row - start], matrix[offsets[row] + begin :]
        for at in range(len(source)):
            target[at] = greater(target[at], source[at])


@bare_kernel
def copy_tile(tile: Tile, offsets: Array, matrix: Array) -> None:
    """Where every cluster is one object, the maxima are the values themselves."""
    for r in range(len(tile.rows)):
        begin = min(max(tile.start, tile.rows[r] + 1), tile.stop)
        source, first = tile.values[tile.offsets[r] + begin :], offsets[tile.rows[r]]
        target = matrix[first + begin : first + tile.stop]
        for at in range(len(target)):
            target[at] = source[at]


def of_chunk(source: Source, labels: Array, job: Job) -> tuple[Array, Array, Array]:
    """The clusters that a job's rows and columns meet, and the maxima between them."""
    (rows, row_place), (columns, column_place) = (
        np.unique(side, return_inverse=True) for side in (labels[job.rows], labels[job.start : job.stop])
    )
    places, maxima = np.zeros((2, len(labels)), np.int32), np.full((len(rows), len(columns)), -np.inf, source.dtype)
    places[0, job.rows], places[1, job.start : job.stop] = row_place, column_place
    for tile in source.tiles(job):
        reduce_tile(tile, places[0], places[1], 0, 0, np.empty(STRIP), maxima)
    return rows, columns, maxima


@bare_kernel
def scatter(rows: Array, columns: Array, maxima: Array, band: tuple[int, int], offsets: Array, matrix: Array) -> None:
    """Raise a band of rows of a condensed matrix to the maxima between any clusters. A label beyond it drops out."""
    for r in range(len(rows)):
        for c in range(len(columns)):
            low, high = min(rows[r], columns[c]), max(rows[r], columns[c])
            if band[0] <= low < band[1] and low < high < len(offsets):
                matrix[offsets[low] + high] = greater(matrix[offsets[low] + high], maxima[r, c])
