"""Exact distances between rows of whole numbers from a matrix product, in which no sum is large enough to round."""

import numpy as np

from .arrays import Array
from .blas import one_blas_thread
from .jit import bare_kernel
from .measure import Measured, finish_row
from .metrics import Metric
from .products import Products
from .source import Source

#: With fewer axes, or pairs times axes, the plain sums are as quick.
_FEWEST_AXES, _LEAST_WORK = 48, 3_500_000


@bare_kernel
def _finish(metric: Metric, products: Array, row_lengths: Array, column_lengths: Array, out: Array) -> None:
    for row in range(len(out)):
        totals = out[row]
        for column in range(len(totals)):
            totals[column] = row_lengths[row] + column_lengths[column] - 2.0 * products[row, column]
        finish_row(metric, totals, totals)


class WholeRows(Source):
    """Such as pixels, counts, genotypes and quantised embeddings, whose ties would defeat estimates."""

    is_dear, height, width, tiles_per_job = True, 512, 1024, 1

    def __init__(self, points: Measured, lengths: Array) -> None:
        super().__init__(points.n)
        self._metric, self._lengths, self.cost = points.metric, lengths, points.cost / 4
        self._rows = points.rows.astype(np.float32) if lengths.max() <= 2**24 else points.rows

    @classmethod
    def of(cls, source: Source) -> WholeRows | None:
        """None unless the source is like that, and large enough to gain."""
        if not isinstance(source, Measured) or not Products.suits(source):
            return None
        rows = source.rows
        if rows.shape[1] < _FEWEST_AXES or rows.size * len(rows) < _LEAST_WORK:
            return None
        if not all(np.array_equal(some, np.rint(some)) for some in (rows[:1], rows)):
            return None
        lengths = np.einsum("ij,ij->i", rows, rows)
        return cls(source, lengths) if lengths.max() <= 2**51 else None

    def block(self, rows: Array, columns: Array) -> Array:
        with one_blas_thread():
            products = self._rows.take(rows, 0) @ self._rows.take(columns, 0).T
        _finish(self._metric, products, self._lengths[rows], self._lengths[columns], out := np.empty(products.shape))
        return out
