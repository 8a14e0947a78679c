"""Check rows against their metric, and bring them into the form that its kernel reads."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.spatial.distance import cdist

from ..engine import metrics
from ..engine.arrays import Array
from ..engine.metrics import ARC, PLAIN, ROOT, BlockMetric, Metric, Squares
from ..errors import InputError, choose
from .data import FEW_VALUES, Data
from .frames import Table, is_sparse
lazy from ..engine import sparse_rows

Prepared = tuple[Any, Metric | BlockMetric]

_ALIASES = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean"}
_NO_COSINE = "is all zeros, so it has no cosine with anything"
_MINKOWSKI = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}


def prepare(data: Data, table: Table, metric: str | Callable[..., float], options: dict[str, Any]) -> Prepared:
    """The rows and the metric for the engine."""
    if isinstance(metric, str):
        metric = _ALIASES.get(metric.lower(), metric.lower())
    if type(table.values) is not np.ndarray and is_sparse(table.values):
        if options:
            raise InputError(f"the metrics of sparse rows take no options, such as {next(iter(options))!r}")
        return _sparse(data, table.values, metric)
    table = Table(X := np.asarray(table.values), *table[1:])
    if X.dtype.kind == "f" and not math.isfinite(_largest(X)):
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise _not_finite(data, row, table.columns[column] if table.columns else int(column), X[row, column])
    if metric == "minkowski" and set(options) <= {"p"}:
        p, options = options.get("p", 2), {}
        if not isinstance(p, Real) or not float(p) > 0:
            raise InputError(f"p must be a number above 0, not {p!r}")
        if p not in _MINKOWSKI:
            rows, unit = _rescaled(data, X, float(p), 1)
            return rows, metrics.Minkowski(float(p), unit)
        metric = _MINKOWSKI[float(p)]
    if isinstance(metric, str) and metric in _BUILT_IN and not options:
        return _BUILT_IN[metric](data, table)
    return _through_scipy(X, metric, options)


def _largest(X: Array) -> float:
    """The largest size of a value, or NaN if there is one."""
    if X.size <= FEW_VALUES:  # these start quicker
        return max(X.item(X.argmax()), -X.item(X.argmin()))
    return float(max(X.max(), -X.min()))


def _not_finite(data: Data, row: int, column: str | int, value: float) -> InputError:
    shown = "missing (NaN or masked)" if np.isnan(value) else value
    return InputError(f"the value in {_row(data, row)}, column {column!r} is {shown}")


def _row(data: Data, row: int) -> str:
    return f"row {data.names[row]!r}" if data.names else f"row {row}"


def _refuse_rows(data: Data, bad: Array, problem: str) -> None:
    if bad.any():
        raise InputError(f"{_row(data, int(np.argmax(bad)))} {problem}")


def _rescaled(data: Data, X: Array, p: float, power: int) -> tuple[Array, float]:
    """Scale by a power of two, which is exact, where the p-th power of a gap could leave the range of float64.

    Returns the rows, and the factor that restores a distance which grows with the given power of the coordinates.
    """
    rows = np.ascontiguousarray(X, np.float64)
    exponent = math.frexp(_largest(rows))[1] + 1
    if X.dtype.kind in "iu" and exponent > 54:
        with np.errstate(invalid="ignore"):
            rounded = (rows.astype(X.dtype) != X).any(axis=1)
        _refuse_rows(
            data, rounded, "holds an integer that float64 would round; subtract an offset, or convert to float"
        )
    if abs(exponent) * max(p, 1) < 200:
        return rows, 1.0
    if abs(exponent * power) + math.log2(rows.shape[1]) * power / p > 1020:
        row = int(np.abs(rows).max(axis=1).argmax())
        raise InputError(f"coordinates like those in {_row(data, row)} give distances beyond float64; rescale them")
    return (rows, 1.0) if p == 1 else (np.ldexp(rows, -exponent), 2.0 ** (exponent * power))


def _squares(data: Data, table: Table, form: int) -> Prepared:
    rows, unit = _rescaled(data, table.values, 2, 1 if form == ROOT else 2)
    return rows, Squares(form, unit)


def _gaps(data: Data, table: Table, metric: Metric) -> Prepared:
    return _rescaled(data, table.values, 1, 1)[0], metric


def _cosine(data: Data, table: Table, centre: bool) -> Prepared:
    """Half the squared distance of unit vectors, which unlike ``1 - dot`` stays accurate for near-duplicates."""
    X = table.values
    low, high = X.min(axis=1).astype(np.float64), X.max(axis=1).astype(np.float64)
    largest = np.maximum(high, -low)[:, None]
    if centre:
        _refuse_rows(data, low == high, "is constant, so it has no correlation with anything")
        rows = np.ldexp(np.ascontiguousarray(X, np.float64), -np.frexp(largest)[1])
        rows -= rows.mean(axis=1, keepdims=True)
    else:
        _refuse_rows(data, largest == 0, _NO_COSINE)
        rows = np.divide(X, largest, dtype=np.float64, order="C")
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows, Squares(PLAIN, 0.5)


def _haversine(data: Data, table: Table) -> Prepared:
    X, columns = table.values, [name.lower() for name in table.columns or ()]
    if X.shape[1] != 2:
        raise InputError(f"haversine takes two columns, latitude and longitude, not {X.shape[1]}")
    swapped = bool(columns) and "lat" in columns[1] and "lat" not in columns[0]
    latitude, longitude = (X[:, ::-1] if swapped else X).T.astype(np.float64)
    _refuse_rows(data, np.abs(latitude) > 90, "has a latitude beyond 90 degrees; the order is latitude, longitude")
    # One place gets one vector, however its longitude is written.
    longitude -= 360 * np.floor((longitude + 180) / 360)
    radius = np.where(np.abs(latitude) == 90, 0.0, np.cos(np.radians(latitude)))
    longitude = np.radians(longitude)
    rows = np.column_stack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(np.radians(latitude))])
    return rows, Squares(ARC, metrics.EARTH_RADIUS_KM)


def _codes(X: Array) -> tuple[Array, Any]:
    """The narrowest rows with the same equalities and zeros, and the narrowest total that can count their columns."""
    zero = np.uint16(0) if X.shape[1] < 2**16 else np.uint32(0)
    if X.min() >= 0 and X.max() < 2**16 and np.array_equal(narrow := X.astype(np.uint16, order="C", copy=False), X):
        return narrow, zero
    codes = np.empty(X.shape, np.uint16 if len(X) < 2**16 else np.uint32)
    for index, column in enumerate(X.T):
        codes[:, index] = (np.unique(column, return_inverse=True)[1] + 1) * (column != 0)
    return codes, zero


def _hamming(data: Data, table: Table) -> Prepared:
    rows, zero = _codes(table.values)
    return rows, metrics.Hamming(float(rows.shape[1]), zero)


def _alleles(data: Data, table: Table) -> Prepared:
    rows, zero = _codes(table.values)
    return rows, metrics.Alleles(zero)


def _jaccard(data: Data, table: Table) -> Prepared:
    packed = np.packbits(table.values != 0, axis=1)
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64), metrics.Jaccard()


_BUILT_IN: dict[str, Callable[[Data, Table], Prepared]] = {
    "euclidean": partial(_squares, form=ROOT),
    "sqeuclidean": partial(_squares, form=PLAIN),
    "cityblock": partial(_gaps, metric=metrics.Cityblock()),
    "chebyshev": partial(_gaps, metric=metrics.Chebyshev()),
    "cosine": partial(_cosine, centre=False),
    "correlation": partial(_cosine, centre=True),
    "haversine": _haversine,
    "hamming": _hamming,
    "alleles": _alleles,
    "jaccard": _jaccard,
}


def _through_scipy(X: Array, metric: str | Callable[..., float], options: dict[str, Any]) -> Prepared:
    try:
        # cdist would estimate these from each tile alone. Sorted rows make their last bits independent of row order.
        if metric in ("seuclidean", "se", "s") and options.get("V") is None:
            options = options | {"V": np.var(np.sort(X, axis=0), axis=0, ddof=1, dtype=np.float64)}
        if metric in ("mahalanobis", "mahal", "mah") and options.get("VI") is None:
            if len(X) <= X.shape[1]:
                raise ValueError("it needs more rows than columns")
            options = options | {"VI": np.linalg.inv(np.atleast_2d(np.cov(X[np.lexsort(X.T)].T))).T}
        measure = partial(cdist, metric=metric, **options)
        if not callable(metric):
            measure(X[:1], X[:1])
    except (TypeError, ValueError) as error:
        known = ", ".join([*_BUILT_IN, "minkowski"])
        raise InputError(f"cannot use the metric {metric!r} (built in: {known}): {error}") from error
    return X, measure


def _sparse(data: Data, X: Any, metric: object) -> Prepared:
    choose("the metric of sparse rows", metric, ("cosine", "euclidean"))
    rows = csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    sizes = np.abs(rows.data)
    for at in np.flatnonzero(~((sizes < 1e70) & (sizes > 1e-70)))[:1]:
        row = int(np.searchsorted(rows.indptr, at, "right")) - 1
        if not np.isfinite(sizes[at]):
            raise _not_finite(data, row, int(rows.indices[at]), rows.data[at])
        raise InputError(f"{_row(data, row)} holds {rows.data[at]}; sparse values must lie within 1e-70 and 1e70")
    if rows.shape[1] > rows.nnz:  # as with hashed words; a tile takes memory for each column
        used, columns = np.unique(rows.indices, return_inverse=True)
        rows = csr_array((rows.data, columns, rows.indptr), (rows.shape[0], max(1, len(used))))
    if metric == "euclidean":
        return rows, sparse_rows.euclidean
    _refuse_rows(data, np.diff(rows.indptr) == 0, _NO_COSINE)
    return rows, sparse_rows.cosine
