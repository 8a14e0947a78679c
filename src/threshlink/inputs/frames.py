"""Numbers and labels out of lists, arrays and data frames, with no copy where that can be avoided."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
lazy import dask.array as da
lazy import pandas as pd
lazy import polars as pl
lazy import pyarrow as pa

from ..engine.arrays import Array
from ..errors import InputError

_PRECISIONS = {"f": "float32", "e": "float16"}


class Table(NamedTuple):
    values: Array
    rows: list[str] | None = None
    columns: list[str] | None = None


def is_a(value: object, module: str, name: str) -> bool:
    """Test for a class of a library without importing it: if it is not loaded, the value is none of its."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def is_sparse(value: object) -> bool:
    return is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix")


def as_table(data: Any, what: str) -> Table:
    """Split the numbers from their labels: a pandas index, or a first column of text."""
    if type(data) is not np.ndarray:
        if isinstance(data, Table):
            return data
        if is_a(data, "pandas", "DataFrame"):
            return _from_pandas(data, what)
        if is_a(data, "polars", "DataFrame"):
            return _from_polars(data, what)
        if is_a(data, "dask.array", "Array"):
            return Table(_from_dask(data, what))
    return Table(as_numbers(data, what))


def _from_dask(array: Any, what: str) -> Any:
    """What `as_numbers` does, left for Dask to do chunk by chunk."""
    if np.isnan(array.shape).any():
        raise InputError("the shape of this Dask array is unknown; call its compute_chunk_sizes() first")
    dtype = as_numbers(np.empty(0, array.dtype), what).dtype
    if is_a(da.utils.meta_from_array(array), "numpy.ma", "MaskedArray"):
        return da.ma.filled(array.astype(np.result_type(dtype, np.nan)), np.nan)
    return array.astype(dtype)


def _from_pandas(frame: Any, what: str) -> Table:
    numeric = pd.api.types.is_numeric_dtype
    if frame.size and not numeric(frame.dtypes.iloc[0]) and isinstance(frame.iloc[0, 0], str):
        frame = frame.set_index(frame.columns[0]) if pd.api.types.is_integer_dtype(frame.index) else frame
    if not all(isinstance(dtype, np.dtype) and numeric(dtype) for dtype in set(frame.dtypes)):
        frame = frame.infer_objects()
        _refuse_text([name for name, dtype in frame.dtypes.items() if not numeric(dtype)], what)
        narrow = all(getattr(dtype, "numpy_dtype", dtype) == np.float32 for dtype in frame.dtypes)
        frame = frame.astype(np.float32 if narrow else np.float64)
    rows, columns = (list(map(str, as_list(axis))) if has_labels(axis) else None for axis in frame.axes)
    return Table(as_numbers(frame.to_numpy(), what), rows, columns)


def is_pandas_text(values: Any) -> bool:
    """Whether a column or an index has pandas' own type for text, which is slow to go through one by one."""
    return is_a(getattr(values, "dtype", None), "pandas", "StringDtype")


def as_list(values: Iterable[Any]) -> list[Any]:
    values = np.asarray(values, object).tolist() if is_pandas_text(values) else values
    return values.to_list() if hasattr(values, "to_list") else list(values)


def to_polars(column: Any) -> pl.Series:
    """A pandas column of text or numbers, with null for NaN."""
    return pl.Series(values=pl.from_arrow(pa.array(column)))


def has_labels(index: Any) -> bool:
    """Whether a pandas index is more than the default one. A slice of that is: it tells which rows were kept."""
    return not is_a(index, "pandas", "RangeIndex") or (index.start, index.step) != (0, 1)


def for_each_object(column: Any, names: tuple[str, ...] | None, n: int, what: str) -> list[Any]:
    """Values in input order. A mapping goes by name, as does a pandas Series if it and the objects have labels."""
    is_mapping = isinstance(column, Mapping)
    values = as_list(column.values() if is_mapping else column)
    if is_mapping or (names and is_a(column, "pandas", "Series") and has_labels(column.index)):
        keys = tuple(map(str, as_list(column if is_mapping else column.index)))
        wanted = names or tuple(map(str, range(n)))
        if keys != wanted and not (by_name := dict(zip(keys, values, strict=True))).keys().isdisjoint(wanted):
            values = list(map(by_name.get, wanted))
        elif keys != wanted and is_mapping:
            raise InputError(f"no key of {what} is the name of an object, such as {wanted[0]!r}")
    if len(values) != n:
        raise InputError(f"{what} has {len(values)} values for {n} objects")
    return values


def _from_polars(frame: Any, what: str) -> Table:
    rows = None
    if frame.width and frame.dtypes[0] in (pl.String, pl.Categorical, pl.Enum):
        rows, frame = frame.to_series().to_list(), frame.drop(frame.columns[0])
    if frame.width == 1 and frame.dtypes[0] == pl.Array:  # a column of embeddings
        return Table(as_numbers(frame.to_series().to_numpy(), what), rows)
    _refuse_text(
        [name for name, dtype in frame.schema.items() if not (dtype.is_numeric() or dtype == pl.Boolean)], what
    )
    unnamed = frame.columns == [f"column_{index}" for index in range(frame.width)]
    return Table(as_numbers(frame.to_numpy(), what), rows, None if unnamed else frame.columns)


def _refuse_text(columns: list[Any], what: str) -> None:
    if columns:
        raise InputError(f"{what} must be numbers, but the column {columns[0]!r} is not")


def as_numbers(data: Any, what: str) -> Array:
    """An array of real numbers in the machine's byte order, with NaN where a value is masked."""
    try:
        values = np.asarray(data)
        if values.dtype.kind == "O" or (values.dtype.kind == "f" and values.itemsize > 8):
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a rectangular array of numbers: {error}") from error
    if values.dtype.kind not in "biuf":
        raise InputError(f"{what} must be real numbers, not {values.dtype.name}")
    if values is not data and is_a(data, "numpy.ma", "MaskedArray") and data.mask.any():
        values = np.where(data.mask, np.nan, values)
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))


def precision_of(values: Array) -> str:
    """The floating-point type that the values were rounded to."""
    return _PRECISIONS.get(values.dtype.char, "float64")
