"""Estimates of squared distances from a matrix product, with a rigorous bound on their error."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np

from .arrays import Array, first_above
from .blas import one_blas_thread
from .jit import bare_kernel
from .lanes import WIDTH, load, spread, sum_of
from .measure import Measured
from .metrics import Squares
from .runtime import Runtime, spans
from .source import Derived, Source

#: The most rows in one product of `Products.square`, and the pairs times columns that pay for another thread.
_BAND, _THREAD_WORK = 600, 150_000_000


@bare_kernel
def _centre(rows: Array, centre: Array, scale: float, terms: Array, lengths: Array) -> None:
    """Write the centred, scaled rows with a 1 at the end, and their squared lengths."""
    whole = len(centre) & -WIDTH
    for row in range(len(rows)):
        x, out, lanes, rest = rows[row], terms[row], spread(0.0), 0.0
        for axis in range(len(centre)):
            out[axis] = (x[axis] - centre[axis]) * scale
        for start in range(0, whole, WIDTH):
            lanes = lanes + load(out, start) * load(out, start)
        for axis in range(whole, len(centre)):
            rest += np.float64(out[axis]) ** 2
        lengths[row], out[-1] = sum_of(lanes) + rest, 1


class Products(Derived):
    """``|x|² + |y|² - 2 x·y`` for centred, scaled rows, less a margin, so that it is a lower bound.

    With unit roundoff u and N = |x|² + |y|², rounding the rows moves the result by at most 4uN, and a product of d + 2
    terms, summed in any order, by at most 2(d + 2)uN. The exact formula has an error of that form too, in float64.
    Each row carries its own share of the margin, so one far outlier does not blur the others.
    """

    parent: Measured
    slack: Array

    def __init__(self, parent: Measured, dtype: type = np.float32) -> None:
        super().__init__(parent.n, parent)
        rows, dimensions = parent.rows, parent.rows.shape[1]
        self.dtype, self.is_exact, self.is_dear = np.dtype(dtype), False, dimensions >= 48
        self.height, self.width = (1024, 1024) if self.is_dear else (256, 1024)
        self.tiles_per_job = max(1, min(16, 2048 // dimensions))

        some = np.sort(rows[:: max(2 * math.isqrt(self.n), -(-self.n // 101))].T)
        centre = some[:, some.shape[1] // 2].copy()
        reach = max(rows.max() - centre.min(), centre.max() - rows.min())
        self._scale = 2.0 ** -math.frexp(reach)[1]
        self._terms, lengths = np.empty((self.n, dimensions + 2), dtype), np.empty(self.n)
        _centre(rows, centre, self._scale, self._terms, lengths)
        limits = np.finfo(dtype)
        rounding = 1.05 * (dimensions + 8) * (float(limits.eps) + 2 * 2.0**-52)
        underflow = 16 * (dimensions + 8) * (float(limits.tiny) + 2.0**-1022 * self._scale**2)
        margin = rounding * lengths + underflow
        self._terms[:, -2], self.slack = lengths - margin, 2 * margin
        self.bytes = self._terms.nbytes
        # Dask's workers give freed memory back at once, and would fault it in again for each job.
        self._spare: list[list[Array]] = []

    @staticmethod
    def suits(source: Measured) -> bool:
        return isinstance(source.metric, Squares) and source.rows.shape[1] < 100_000

    def _as_left(self, rows: Array, out: Array | None = None) -> Array:
        left = self._terms.take(rows, 0, out, "clip")
        left[:, :-2] *= -2
        left[:, -1], left[:, -2] = left[:, -2], 1
        return left

    def block(self, rows: Array, columns: Array) -> Array:
        return self._as_left(rows) @ self._terms.take(columns, 0).T

    def blocks(self, rows: Array, strips: Iterable[Array]) -> Iterator[Array]:
        terms = self._terms.shape[1]
        try:
            room = self._spare.pop()
        except IndexError:
            height, width = min(self.height, self.n), min(self.width, self.n)
            room = [np.empty(shape, self.dtype) for shape in ((height, terms), (width, terms), height * width)]
        left = self._as_left(rows, room[0][: len(rows)])
        for columns in strips:
            right = self._terms.take(columns, 0, room[1][: len(columns)], "clip")
            yield np.matmul(left, right.T, room[2][: len(rows) * len(columns)].reshape(len(rows), -1))
        self._spare.append(room)

    def square(self, runtime: Runtime) -> tuple[Array, Array]:
        """Half of every estimate, in padded rows, and half the slack."""
        n, rows, own = self.n, self._terms[:, :-2], self._terms[:, -2] / 2
        out = np.empty((n, (n + 15 & -16) | 16), self.dtype)  # an odd number of cache lines keeps columns in the cache

        def fill(sides: tuple[slice, slice]) -> None:
            left, right = sides
            block = np.matmul(rows[left], rows[right].T, out[left, right])
            np.subtract(own[left, None], block, block)
            block += own[right]
            if left != right:
                out[right, left] = block.T

        threads = min(runtime.threads, 1 + n * rows.size // _THREAD_WORK)
        count = math.ceil(max(n / _BAND, math.sqrt(threads)))
        bands = spans(n, math.ceil(n / count))
        blocks = [*combinations(bands, 2), *zip(bands, bands, strict=True)]
        with one_blas_thread():
            runtime.map(fill, blocks, "Estimating distances")
        return out, self.slack / 2

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spare": []}

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        return self.parent.exact(u, v, estimates)

    def _finish(self, estimate: float) -> float:
        return self.parent.metric.finish(estimate / self._scale**2) if estimate >= 0 else -math.inf

    def estimate_above(self, level: float) -> float:
        return first_above(level, self._finish)

    def level_below(self, estimates: Array) -> Array:
        return np.nextafter(np.array(list(map(self._finish, estimates.tolist()))), -np.inf)

    def sharper(self) -> Source:
        return Products(self.parent, np.float64) if self.dtype == np.float32 else self.parent
