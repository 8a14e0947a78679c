"""The searches compare a metric's totals, which are cheaper than levels. Yet two totals can finish at one level."""

from bisect import bisect_right
from typing import Any, TypeGuard

import numpy as np

from ..arrays import LAST_LEVEL, Array
from ..intrinsics import takes_root
from ..jit import bare_kernel, helper
from ..metrics import Metric, Minkowski, Spatial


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

    def from_bits(bits: int) -> float:
        return float(np.int64(bits).view(np.float64))

    def finish(bits: int) -> float:
        try:
            return metric.finish(from_bits(bits))
        except OverflowError:
            return np.inf

    if level >= LAST_LEVEL:
        return LAST_LEVEL
    return from_bits(bisect_right(range(np.float64(np.inf).view(np.int64)), level, key=finish) - 1)
