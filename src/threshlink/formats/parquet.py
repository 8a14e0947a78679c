"""The sheet in a Parquet file. PyArrow decodes it, because some damage makes Polars' reader end the process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ..errors import InputError
from .batch import Batch, Framed
from .dialect import HEAD_ROWS
from .sheet import Sheet

_BATCH_CELLS = 300_000
_HEAD_CELLS = 30_000
_BUFFER_BYTES = 2**16
_PANDAS_INDEX = "__index_level_0__"
_DAMAGE = pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, UnicodeError


@contextmanager
def _damage_as_error() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"cannot read it as Parquet: {str(error).partition(chr(10))[0]}") from error


def _as_frame(batch: pa.RecordBatch) -> pl.DataFrame:
    batch.validate(full=True)  # Polars trusts the offsets and the text that it is given
    return pl.DataFrame(batch)


class Parquet(Sheet):
    """A column of lists of numbers, such as embeddings, counts as one column for each item."""

    has_header = True

    def __init__(self, path: Path) -> None:
        self._path = path
        with _damage_as_error(), self._open() as file:
            self._rows = file.metadata.num_rows
            rows = min(HEAD_ROWS, 12 + _HEAD_CELLS // max(1, file.metadata.num_columns))
            start = _as_frame(next(file.iter_batches(rows), None) or pa.RecordBatch.from_pylist([], file.schema_arrow))
            columns = sorted(start, key=lambda column: column.name != _PANDAS_INDEX)
            self._items = {column.name: _items(column) for column in columns}
            #: For each column of the sheet, the file's column and the item of its lists.
            self._places = [(name, at) for name, items in self._items.items() for at in range(items or 1)]
            if not self._places:
                raise InputError("the table has no columns")
            self.headings = [
                f"{name}[{at}]" if self._items[name] else "" if name == _PANDAS_INDEX else name
                for name, at in self._places
            ]
            sample = self._flattened(start.head(12 + _HEAD_CELLS // len(self._places)), range(len(self._places)))
            self.head = [self.headings, *map(list, sample.cast(pl.String).fill_null("").rows())]
        self.notes = []
        self.contents = ["numbers" if dtype.is_numeric() or dtype == pl.Boolean else "text" for dtype in sample.dtypes]

    def _open(self) -> ParquetFile:
        return ParquetFile(self._path, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True)

    def _flattened(self, frame: pl.DataFrame, columns: Iterable[int]) -> pl.DataFrame:
        plain = {column.name: _plain(column, self._items[column.name]) for column in frame}
        return pl.DataFrame({str(at): plain[self._places[at][0]][self._places[at][1]] for at in columns})

    def count_rows(self, most: int) -> int:
        return self._rows + 1

    def batches[Result](self, columns: Sequence[int], work: Callable[[Batch], Result]) -> Iterator[Result]:
        names, done = list({self._places[at][0] for at in columns}), 0
        with _damage_as_error(), self._open() as file:
            size = max(2000, _BATCH_CELLS // len(columns))
            for batch in file.iter_batches(size, columns=names):
                frame = self._flattened(_as_frame(batch), columns)
                origins = np.arange(done, done + frame.height)
                yield work(Framed(origins, lambda row: f"row {row + 1}", self.title, False, frame))
                done += frame.height
        if done != self._rows:
            raise InputError(f"cannot read it as Parquet: it claims {self._rows:,} rows, but holds {done:,}")


def _items(first: pl.Series) -> int:
    """How many numbers each row of a column holds as a list, going by its first row; or 0."""
    dtype = first.dtype
    has_lists = isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric()
    return len(first[0]) if has_lists and len(first) and first[0] is not None else 0


def _plain(column: pl.Series, items: int) -> list[pl.Series]:
    """The plain columns that a column stands for."""
    dtype = column.dtype
    if items:
        arrays = column.list.to_array(items) if isinstance(dtype, pl.List) else column
        return arrays.arr.to_struct().struct.unnest().get_columns()
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.select(pl.when(column.is_not_null()).then(pl.lit(str(dtype.base_type())))).get_columns()
    return [column]
