"""The sheet in a Parquet file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from ..errors import InputError
from .batch import Batch, Framed
from .dialect import HEAD_ROWS
from .sheet import Result, Sheet

_BATCH_CELLS = 300_000
_HEAD_CELLS = 30_000
_PANDAS_INDEX = "__index_level_0__"


@contextmanager
def _damage_as_error() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"cannot read it as Parquet: {str(error).partition(chr(10))[0]}") from error


class Parquet(Sheet):
    """A column of lists of numbers, such as embeddings, counts as one column for each item."""

    has_header = True

    def __init__(self, path: Path) -> None:
        with _damage_as_error():
            scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            columns = sorted(enumerate(scan.head(1).collect()), key=lambda item: item[1].name != _PANDAS_INDEX)
            parts = [part for index, first in columns for part in _flattened(first, index)]
            if not parts:
                raise InputError("the table has no columns")
            self.headings = [heading for heading, _ in parts]
            self._scan = scan.select(part.alias(str(at)) for at, (_, part) in enumerate(parts))
            sample = self._scan.head(min(HEAD_ROWS, 12 + _HEAD_CELLS // len(parts))).collect()
            self.head = [self.headings, *map(list, sample.cast(pl.String).fill_null("").rows())]
        self.notes = []
        self.contents = ["numbers" if dtype.is_numeric() or dtype == pl.Boolean else "text" for dtype in sample.dtypes]

    def count_rows(self, most: int) -> int:
        with _damage_as_error():
            return self._scan.select(pl.len()).collect().item() + 1

    def batches(self, columns: Sequence[int], work: Callable[[Batch], Result]) -> Iterator[Result]:
        chosen, done = self._scan.select(str(column) for column in set(columns)), 0
        with _damage_as_error():
            for frame in chosen.collect_batches(chunk_size=max(2000, _BATCH_CELLS // len(columns))):
                origins = np.arange(done, done + frame.height)
                yield work(Framed(origins, lambda row: f"row {row + 1}", self.title, False, frame))
                done += frame.height


def _flattened(first: pl.Series, index: int) -> list[tuple[str, pl.Expr]]:
    """The headings and values of the plain columns that a column stands for, given its first row."""
    column, dtype = pl.nth(index), first.dtype
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric() and len(first) and first[0] is not None:
        size = len(first[0])
        items = (column.list.to_array(size) if isinstance(dtype, pl.List) else column).arr
        return [(f"{first.name}[{at}]", items.get(at)) for at in range(size)]
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
        return [(first.name, pl.when(column.is_not_null()).then(pl.lit(str(dtype.base_type()))))]
    return [("" if first.name == _PANDAS_INDEX else first.name, column)]
