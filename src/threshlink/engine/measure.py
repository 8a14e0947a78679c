"""Exact distances between points, vectorised across pairs so that each sum keeps its order."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from .arrays import Array
from .intrinsics import takes_root
from .jit import bare_kernel, helper
from .lanes import WIDTH, aligned, load, store
from .metrics import Jaccard, Metric
from .source import Source, read_only

#: A panel of transposed rows stays in the first cache: so many coordinates, of so many bytes each.
_PANEL_AXES, _PANEL_BYTES = 48, 512
#: For fewer rows, transposing a panel costs more than it saves.
_FEW_ROWS = 3
#: So many totals of floats are added side by side.
RUN = 2 * WIDTH


def _add_counts(metric: Any, x: Array, panel: Array, totals: Array) -> None:
    for fourth in range(len(x) // 4):
        axis = 4 * fourth
        x0, x1, x2, x3 = x[axis], x[axis + 1], x[axis + 2], x[axis + 3]
        for column in range(len(totals)):
            total = metric.add(metric.add(totals[column], x0, panel[axis, column]), x1, panel[axis + 1, column])
            totals[column] = metric.add(metric.add(total, x2, panel[axis + 2, column]), x3, panel[axis + 3, column])
    for axis in range(len(x) - len(x) % 4, len(x)):
        x0 = x[axis]
        for column in range(len(totals)):
            totals[column] = metric.add(totals[column], x0, panel[axis, column])


def _add_floats(metric: Any, x: Array, panel: Array, totals: Array) -> None:
    """The totals stay in registers. There must be room for whole runs of them."""
    for at in range(0, len(totals), RUN):
        t0, t1 = load(totals, at), load(totals, at + WIDTH)
        for axis in range(len(x)):
            first, own = axis * panel.shape[1] + at, x[axis]
            t0, t1 = metric.add(t0, own, load(panel, first)), metric.add(t1, own, load(panel, first + WIDTH))
        store(totals, at, t0)
        store(totals, at + WIDTH, t1)


def add_panel(metric: Any, x: Array, panel: Array, totals: Array) -> None:
    """Add to the totals from one point to each column of a panel. For kernels only."""


@overload(add_panel, jit_options={"forceinline": True, "error_model": "numpy"}, strict=False)
def _by_type(metric: Any, x: Any, panel: Any, totals: Any) -> Any:
    return _add_floats if isinstance(panel.dtype, types.Float) else _add_counts


@helper
def finish_row(metric: Any, totals: Array, levels: Array) -> None:
    """The same loop twice, since the compiler vectorises it only where it knows the metric's form."""
    if takes_root(metric):
        for column in range(len(levels)):
            levels[column] = metric.finish(totals[column])
    else:
        for column in range(len(levels)):
            levels[column] = metric.finish(totals[column])


@helper
def _least(totals: Array) -> Any:
    least = totals[0]
    for column in range(len(totals)):
        least = min(least, totals[column])
    return least


@bare_kernel
def _fill_block(
    metric: Any, points: Array, rows: Array, columns: Array, ceiling: float, scratch: tuple[Array, ...], out: Array
) -> None:
    """A row leaves a panel, with ``inf``, once all its totals there have passed the ceiling."""
    totals, panel, unfinished = scratch
    dimensions, width = points.shape[1], panel.shape[1]
    for start in range(0, len(columns), width):
        count, left = min(width, len(columns) - start), len(rows)
        for row in range(len(rows)):
            unfinished[row] = row
        for first in range(0, dimensions, _PANEL_AXES):
            last, kept = min(first + _PANEL_AXES, dimensions), 0
            for column in range(count if left else 0):
                y = points[columns[start + column], first:last]
                for axis in range(len(y)):
                    panel[axis, column] = y[axis]
            for row in unfinished[:left]:
                sums, target = totals[row % len(totals)], out[row, start : start + count]
                for column in range(0 if first else width):
                    sums[column] = metric.zero
                add_panel(metric, points[rows[row], first:last], panel, sums)
                if last == dimensions:
                    finish_row(metric, sums, target)
                elif ceiling < np.inf and metric.finish(_least(sums[:count])) > ceiling:
                    target[:] = np.inf
                else:
                    unfinished[kept], kept = row, kept + 1
            left = kept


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
    """Points, with every distance from the metric's own formula. One above the ``ceiling`` may be given as ``inf``."""

    def __init__(self, rows: Array, metric: Metric, ceiling: float = np.inf) -> None:
        super().__init__(len(rows))
        self.rows, self.metric = read_only(rows), metric
        self._ceiling = np.inf if isinstance(metric, Jaccard) else ceiling  # a share can fall again
        row_bytes = rows.shape[1] * rows.itemsize
        self.is_dear, self.cost = row_bytes >= 64, 1.5 + row_bytes / (130 if rows.dtype.kind == "f" else 75)
        if self.is_dear:
            self.height, self.width, self.tiles_per_job = 512, 512, max(1, 4096 // row_bytes)

    def block(self, rows: Array, columns: Array) -> Array:
        if len(rows) < _FEW_ROWS:
            u, v = (
                np.repeat(np.asarray(rows, np.int32), len(columns)),
                np.tile(np.asarray(columns, np.int32), len(rows)),
            )
            return self.exact(u, v, u).reshape(len(rows), len(columns))
        out, width = np.empty((len(rows), len(columns))), _PANEL_BYTES // self.rows.itemsize
        totals = np.empty((len(rows) if self.rows.shape[1] > _PANEL_AXES else 1, width), type(self.metric.zero))
        panel = aligned(_PANEL_AXES, _PANEL_BYTES // 8).view(self.rows.dtype)
        panel.fill(0)
        scratch = totals, panel, np.empty(len(rows), np.int32)
        rows, columns = (np.array(side, np.int32) for side in (rows, columns))
        _fill_block(self.metric, self.rows, rows, columns, self._ceiling, scratch, out)
        return out

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        out = np.empty(len(u))
        _fill_pairs(self.metric, self.rows, u, v, out)
        return out
