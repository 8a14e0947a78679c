"""Rows of features under a metric."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..engine import metrics
from ..engine.arrays import Array, Merges
from ..engine.warmup import stay_plain
from ..errors import InputError
from ..scale import Scale
from .data import FEW_VALUES, Data
from .frames import Table, as_table, is_sparse
from .preparation import prepare
lazy from ..engine.measure import Measured


class Points(Data):
    """One row of features for each object.

    Parameters
    ----------
    X : array_like, data frame, SciPy sparse matrix or Dask array
    metric : str or callable
        ``"euclidean"``, ``"sqeuclidean"``, ``"cityblock"``, ``"chebyshev"``, ``"minkowski"``, ``"cosine"``,
        ``"correlation"``, ``"hamming"``, ``"jaccard"``, ``"haversine"`` (latitude and longitude in degrees, heights
        in kilometres) and ``"alleles"`` (the number of columns that differ where neither is 0) have kernels of their
        own. Any other metric of `scipy.spatial.distance.cdist`, or a function of two rows, works too.
        Sparse rows take ``"cosine"`` and ``"euclidean"``.
    names : sequence, optional
        By default a data frame's index, or its first column if that is text.
    **options
        The metric's parameters as `scipy.spatial.distance.cdist` names them, such as ``p``.

    Attributes
    ----------
    rows, measure
        The rows as the engine reads them (unit vectors under cosine, packed bits under jaccard), and its metric.

    Examples
    --------
    >>> import threshlink as tl
    >>> cities = Points([[48.857, 2.352], [51.507, -0.128]], "haversine", names=["Paris", "London"])
    >>> tl.linkage(cities, "single").heights.round()
    array([343.])
    """

    def __init__(
        self,
        X: Any,
        metric: str | Callable[..., float] = "euclidean",
        names: Iterable[Any] | None = None,
        **options: Any,
    ) -> None:
        table = Table(X) if type(X) not in (np.ndarray, Table) and is_sparse(X) else as_table(X, "points")
        shape = table.values.shape
        if len(shape) != 2 or (shape[0] and not shape[1]):
            raise InputError(f"points need one row each and at least one column, but these have shape {shape}")
        super().__init__(shape[0], table.rows if names is None else names, Scale())
        self.metric = metric
        self.rows, self.measure = prepare(self, table, metric, options)

    def between(self, rows: Array, columns: Array) -> Array:
        if callable(self.measure):
            return self.check_levels(self.measure(self.rows[rows], self.rows[columns]), rows, columns)
        if stay_plain(len(rows) * len(columns) * (self.rows.shape[1] + 50) // 100):
            return metrics.plain_block(self.measure, self.rows[rows], self.rows[columns])
        return Measured(self.rows, self.measure).block(rows, columns)

    def small_copy(self) -> Data | None:
        return (
            self._with(rows=self.rows.copy()) if not callable(self.measure) and self.rows.size <= FEW_VALUES else None
        )

    def check_merges(self, merges: Merges) -> None:
        """A power of a tiny gap underflows, which would put different points at a wrong height."""
        if isinstance(self.measure, metrics.Squares | metrics.Minkowski):
            low = (merges.level <= self.measure.finish(1e-290)).nonzero()[0]
            for at in low[(self.rows[merges.a[low]] != self.rows[merges.b[low]]).any(axis=1)][:1] if len(low) else ():
                if self.metric not in ("cosine", "correlation", "haversine"):
                    raise InputError(
                        f"{self.pair(merges.a[at], merges.b[at])} differ by too little, beside the size of the data, "
                        "for float64 to hold their distance; round or rescale the coordinates"
                    )
