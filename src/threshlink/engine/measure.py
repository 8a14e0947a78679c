"""Exact distances between points, vectorised across pairs so that each sum keeps its order."""

from typing import Any

import numpy as np

from . import intrinsics  # noqa: F401  (gives kernels the metrics' methods)
from .arrays import Array
from .jit import kernel
from .metrics import Metric

#: The bytes of totals that one pass over the coordinates updates, and the rows that share a panel while it is cached.
_PANEL_BYTES = 1024


@kernel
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
