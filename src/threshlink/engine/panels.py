"""Points in few dimensions, laid out so that computing a row of levels is quicker than reading one from a matrix."""

from typing import Any, NamedTuple, TypeGuard

import numpy as np

from .arrays import Array
from .jit import helper
from .lanes import aligned
from .measure import RUN, Measured, add_panel, finish_row
from .metrics import ARC, Chebyshev, Cityblock, Metric, Squares
from .source import Source

#: The objects in one panel.
WIDTH = 256
_MOST_AXES = 24


class Panels(NamedTuple):
    #: By panel, axis and place, with the objects in order of rank.
    coordinates: Array
    #: As in a square matrix that holds all its rows.
    offsets: Array
    metric: Metric
    totals: Array

    @staticmethod
    def suits(source: Source) -> TypeGuard[Measured]:
        if not isinstance(source, Measured) or source.rows.shape[1] > _MOST_AXES:
            return False
        return isinstance(source.metric, Squares | Cityblock | Chebyshev) and getattr(source.metric, "form", 0) != ARC

    @classmethod
    def of(cls, source: Measured, rank: Array) -> Panels:
        coordinates = aligned(-(-source.n // WIDTH), source.rows.shape[1], WIDTH)
        coordinates[-1] = 0
        coordinates[rank // WIDTH, :, rank % WIDTH] = source.rows
        return cls(coordinates, np.zeros(source.n, np.int64), source.metric, np.empty(WIDTH))


@helper
def measure_panel(panels: Any, rank: int, panel: int, levels: Array) -> None:
    """Write the levels from an object to the first so many of a panel."""
    totals = panels.totals[: len(levels) + RUN - 1 & -RUN]
    totals[:] = 0.0
    add_panel(panels.metric, panels.coordinates[rank // WIDTH, :, rank % WIDTH], panels.coordinates[panel], totals)
    finish_row(panels.metric, totals, levels)
