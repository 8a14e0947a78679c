"""Exact distances between points, vectorised across pairs so that each sum keeps its order."""

from typing import Any

import numpy as np

from . import intrinsics  # noqa: F401  (gives kernels the metrics' methods)
from .arrays import Array
from .jit import bare_kernel
from .metrics import Metric
from .source import Source, read_only

#: The bytes of one coordinate that a panel of transposed rows holds.
_PANEL_BYTES = 512


@bare_kernel
def _fill_block(metric: Any, left: Array, right: Array, totals: Array, panel: Array, out: Array) -> None:
    dimensions, width = panel.shape
    for start in range(0, len(right), width):
        count = min(width, len(right) - start)
        for column in range(count):
            for axis in range(dimensions):
                panel[axis, column] = right[start + column, axis]
        for row in range(len(left)):
            x = left[row]
            for column in range(width):
                totals[column] = metric.zero
            for fourth in range(dimensions // 4):
                axis = 4 * fourth
                x0, x1, x2, x3 = x[axis], x[axis + 1], x[axis + 2], x[axis + 3]
                for column in range(width):
                    total = metric.add(metric.add(totals[column], x0, panel[axis, column]), x1, panel[axis + 1, column])
                    total = metric.add(metric.add(total, x2, panel[axis + 2, column]), x3, panel[axis + 3, column])
                    totals[column] = total
            for axis in range(dimensions - dimensions % 4, dimensions):
                x0 = x[axis]
                for column in range(width):
                    totals[column] = metric.add(totals[column], x0, panel[axis, column])
            target = out[row, start:]
            for column in range(count):
                target[column] = metric.finish(totals[column])


def block(metric: Metric, left: Array, right: Array) -> Array:
    """All the distances between two sets of rows."""
    out = np.empty((len(left), len(right)))
    totals = np.full(_PANEL_BYTES // right.itemsize, metric.zero)
    _fill_block(metric, left, right, totals, np.zeros((right.shape[1], len(totals)), right.dtype), out)
    return out


@bare_kernel
def _fill_pairs(metric: Any, rows: Array, u: Array, v: Array, out: Array) -> None:
    """Four pairs at a time, since each addition must wait for the one before it."""
    last = len(u) - 1
    for p0 in range(0, len(u), 4):
        p1, p2, p3 = min(p0 + 1, last), min(p0 + 2, last), min(p0 + 3, last)
        u0, u1, u2, u3 = np.uint64(u[p0]), np.uint64(u[p1]), np.uint64(u[p2]), np.uint64(u[p3])
        v0, v1, v2, v3 = np.uint64(v[p0]), np.uint64(v[p1]), np.uint64(v[p2]), np.uint64(v[p3])
        t0 = t1 = t2 = t3 = metric.zero
        for axis in range(rows.shape[1]):
            t0, t1 = metric.add(t0, rows[u0, axis], rows[v0, axis]), metric.add(t1, rows[u1, axis], rows[v1, axis])
            t2, t3 = metric.add(t2, rows[u2, axis], rows[v2, axis]), metric.add(t3, rows[u3, axis], rows[v3, axis])
        out[p0], out[p1], out[p2], out[p3] = metric.finish(t0), metric.finish(t1), metric.finish(t2), metric.finish(t3)


class Measured(Source):
    """Points, with every distance from the metric's own formula."""

    def __init__(self, rows: Array, metric: Metric) -> None:
        super().__init__(len(rows))
        self.rows, self.metric = read_only(rows), metric
        row_bytes = rows.shape[1] * rows.itemsize
        self.is_dear = row_bytes >= 64
        if self.is_dear:
            self.height, self.width, self.tiles_per_job = 256, 512, max(1, 4096 // row_bytes)

    def block(self, rows: Array, columns: Array) -> Array:
        return block(self.metric, self.rows.take(rows, axis=0), self.rows.take(columns, axis=0))

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        out = np.empty(len(u))
        _fill_pairs(self.metric, self.rows, u, v, out)
        return out
