"""Open the table in a file, whatever holds it."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import polars as pl

from ..atomic import StrPath
from ..engine.runtime import Runtime
from ..errors import InputError
from ..forks import need_polars_threads
from .delimited import Delimited
from .request import Request
from .sheet import Sheet
from .source import Source, opened
from .text import Text
from .workbook import write_as_text
lazy from .parquet import Parquet

#: More would only hold more blocks in memory, since one thread gathers what the others read.
_MOST_THREADS = 8


def open_sheet(source: Source, request: Request, header: bool = False) -> Sheet:
    """``header=True`` says that there is one; otherwise the content tells."""
    need_polars_threads()
    path, notes = source.path, []
    if source.container == "workbook":
        notes = write_as_text(source.path, request.sheet, path := source.scratch / "sheet")
    elif request.sheet is not None:
        raise InputError("sheet=... applies only to a workbook")
    elif source.container == "parquet":
        return Parquet(path)
    elif source.container != "text":
        raise InputError("this is not a table; give CSV, TSV, xlsx or Parquet")
    threads = min(Runtime(request.threads).threads, _MOST_THREADS)
    return Delimited(Text(path, Runtime(threads, progress=request.progress)), header, notes)


def _read_json(path: Path) -> pl.DataFrame:
    try:
        table = pl.read_json(path.read_bytes(), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"this is not a JSON array with one object for each row: {error}") from error
    nested = (column for column in table if column.dtype.is_nested())
    texts = {
        column.name: [None if cell is None else json.dumps(cell) for cell in column.to_list()] for column in nested
    }
    return table.with_columns(pl.Series(name, cells, pl.String) for name, cells in texts.items()).cast(pl.String)


def read_text_table(path: StrPath, wanted: Callable[[str], object] = bool) -> pl.DataFrame:
    """The ``wanted`` columns of a table with a header, with every cell as text and blanks null."""
    with opened(path) as source:
        if Path(path).name.lower().endswith((".json", ".json.gz")):
            return _read_json(source.path)
        sheet = open_sheet(source, Request(), header=True)
        titles = [heading or f"column_{at + 1}" for at, heading in enumerate(sheet.headings)]
        if repeated := [title for title, count in Counter(titles).items() if count > 1]:
            raise InputError(f"several columns are called {repeated[0]!r}")
        if not (columns := [at for at, title in enumerate(titles) if wanted(title)]):
            return pl.DataFrame()
        parts = sheet.batches(columns, lambda batch: pl.DataFrame({titles[at]: batch.text(at) for at in columns}))
        return pl.concat([pl.DataFrame(schema={titles[at]: pl.String for at in columns}), *parts])
