"""Each metric once, for NumPy and for the kernels alike.

A metric adds one coordinate at a time to a total, in column order as `scipy.spatial.distance.pdist` does, and then
finishes the total with an increasing function. The last bits decide ties, so no engine may reorder that sum.
``add`` takes numbers or arrays; ``finish`` takes one number. ``zero`` is the empty total, and fixes its type.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array

EARTH_RADIUS_KM = 6371.0088

#: How `Squares` finishes its total.
ROOT, PLAIN, ARC = range(3)


class Squares(NamedTuple):
    """Euclidean and its square. On unit vectors, also cosine (half the square) and haversine (the chord's arc)."""

    form: int
    factor: float
    zero: float = 0.0

    def add(self, total: Any, x: Any, y: Any) -> Any:
        return total + (x - y) * (x - y)

    def finish(self, total: Any) -> float:
        if self.form == ROOT:
            return self.factor * math.sqrt(total)
        if self.form == PLAIN:
            return self.factor * total
        return self.factor * 2.0 * math.asin(min(1.0, 0.5 * math.sqrt(total)))


class Cityblock(NamedTuple):
    zero: float = 0.0

    def add(self, total: Any, x: Any, y: Any) -> Any:
        return total + abs(x - y)

    def finish(self, total: Any) -> float:
        return total


class Chebyshev(NamedTuple):
    zero: float = 0.0

    def add(self, total: Any, x: Any, y: Any) -> Any:
        return np.maximum(total, abs(x - y))

    def finish(self, total: Any) -> float:
        return total


class Minkowski(NamedTuple):
    p: float
    factor: float
    zero: float = 0.0

    def add(self, total: Any, x: Any, y: Any) -> Any:
        return total + np.float_power(abs(x - y), self.p)  # unlike np.power, this is the C library's on every CPU

    def finish(self, total: Any) -> float:
        return self.factor * math.pow(total, 1.0 / self.p)


class Hamming(NamedTuple):
    """The share of columns that differ."""

    columns: float
    zero: Any

    def add(self, total: Any, x: Any, y: Any) -> Any:
        return total + (x != y)

    def finish(self, total: Any) -> float:
        return total / self.columns


class Alleles(NamedTuple):
    """The number of loci that differ where both are called. Zero is a missing call."""

    zero: Any

    def add(self, total: Any, x: Any, y: Any) -> Any:
        return total + ((x != y) & (x != 0) & (y != 0))

    def finish(self, total: Any) -> float:
        return float(total)


class Jaccard(NamedTuple):
    """On 64-bit words. The total counts the bits that differ in its low half, and those in either above that."""

    zero: int = 0

    def add(self, total: Any, x: Any, y: Any) -> Any:
        return total + np.int64(np.bitwise_count(x ^ y)) + (np.int64(np.bitwise_count(x | y)) << 32)

    def finish(self, total: Any) -> float:
        return (total & 0xFFFFFFFF) / max(1, total >> 32)


#: Metrics that grow with the gap along each axis, so that a box bounds them.
Spatial = Squares | Cityblock | Chebyshev | Minkowski
Metric = Spatial | Hamming | Alleles | Jaccard
#: Any other metric: a function from two sets of rows to all the distances between them.
BlockMetric = Callable[[Any, Any], Array]


def plain_block(metric: Metric, left: Array, right: Array) -> Array:
    """All the distances between two sets of rows, without a kernel."""
    totals = np.full((len(left), len(right)), metric.zero)
    for x, y in zip(left.T, right.T, strict=True):
        totals = metric.add(totals, x[:, None], y)
    return np.vectorize(metric.finish, otypes=[np.float64])(totals)
