"""The searches compare a metric's totals, which are cheaper than levels. Yet two totals can finish at one level."""

import math
from typing import Any, TypeGuard

import numpy as np

from ..arrays import LAST_LEVEL, Array, first_above
from ..intrinsics import takes_root
from ..jit import bare_kernel, helper
from ..metrics import Metric, Minkowski, Spatial

#: A level that exceeds another by this factor does so whatever the rounding.
SURELY = 1 + 1e-9


@helper
def reach(total: float) -> float:
    """A total beyond which every level is higher than this total's. It works on lanes too."""
    return total * (1 + 2.0**-45) + 1e-300


@helper
def close_reach(metric: Any, total: float) -> float:
    """Like `reach`, and closer for a square root, which rounds correctly. It spares searches between far clusters."""
    return total * (1 + 2.0**-49) + 1e-300 if takes_root(metric) else reach(total)


def has_reach(metric: Metric) -> TypeGuard[Spatial]:
    """Whether `reach` holds. Under a tiny factor or an extreme power, totals far apart can finish at one level."""
    if not isinstance(metric, Spatial) or getattr(metric, "factor", 1) <= 1e-100:
        return False
    return not isinstance(metric, Minkowski) or 1 <= metric.p <= 32


@helper
def comes_first(metric: Any, total: float, rank: int, other_total: float, other_rank: int) -> bool:
    """Whether one candidate precedes another by level, and then by rank."""
    if total != other_total:
        if reach(min(total, other_total)) < max(total, other_total):
            return total < other_total
        if metric.finish(total) != metric.finish(other_total):
            return total < other_total
    return rank < other_rank


@bare_kernel
def finish_all(metric: Any, totals: Array) -> None:
    """Turn totals into levels, in place."""
    for at in range(len(totals)):
        totals[at] = metric.finish(totals[at])


def total_within(metric: Spatial, level: float) -> float:
    """The greatest total that finishes at or below a level, which must not be negative."""

    def finish(total: float) -> float:
        try:
            return metric.finish(total)
        except OverflowError:
            return np.inf

    return LAST_LEVEL if level >= LAST_LEVEL else math.nextafter(first_above(level, finish), -math.inf)
