"""A sheet of an Excel or OpenDocument workbook, as tab-separated text."""

import fnmatch
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl

from ..engine.runtime import Runtime
from ..errors import InputError, require
from .request import listed
from .source import ZIP_DAMAGE

_MOST_CELLS = 200_000_000
_TRIAL_SECONDS, _SLOWEST_BYTES_PER_SECOND = 15, 100_000
_TRIAL = """
import contextlib, sys, fastexcel
path, sheet, memory = sys.argv[1:]
with contextlib.suppress(ImportError, ValueError):  # not every system has this limit
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (int(memory),) * 2)
with contextlib.suppress(fastexcel.FastExcelError), open(path, "rb") as file:
    fastexcel.read_excel(file.read()).load_sheet(sheet or 0, n_rows=1)
"""


def write_as_text(path: Path, sheet: str | None, target: Path) -> list[str]:
    """Write a sheet, by default the first, with its rows on the same lines. Returns notes for the user."""
    fastexcel = require("fastexcel", "excel")
    try:
        _check_extent(path)
        _try_apart(path, sheet)
        book = fastexcel.read_excel(path.read_bytes())
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"there is no sheet {sheet!r}; there are {listed(book.sheet_names)}")
        texts, values = (
            book.load_sheet(sheet or 0, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
            for dtype in ("string", "float")
        )
    except (fastexcel.FastExcelError, *ZIP_DAMAGE) as error:
        raise InputError(f"cannot read it as a workbook: {str(error).partition(chr(10))[0]}") from error
    pl.select(map(_in_full, texts, values, strict=True)).write_csv(target, separator="\t", include_header=False)
    others = len(book.sheet_names) > 1 and sheet is None
    return [f"used the first of the sheets {listed(book.sheet_names)}, which sheet=... changes"] if others else []


def _try_apart(path: Path, sheet: str | None) -> None:
    """Some damage makes the reader end its process, or loop for ever. So another process reads the sheet first."""
    try:
        subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL, path, sheet or "", str(2 * Runtime().memory)],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
            timeout=_TRIAL_SECONDS + path.stat().st_size / _SLOWEST_BYTES_PER_SECOND,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except subprocess.SubprocessError as error:
        raise InputError(
            "cannot read it as a workbook: it is damaged, or a cell lies so far out that the sheet overfills the memory"
        ) from error


def _check_extent(path: Path) -> None:
    """The reader takes memory for every cell up to the last."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as book:
        for name in fnmatch.filter(book.namelist(), "xl/worksheets/*.xml"):
            with book.open(name) as part:
                if last := re.search(r'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', part.read(4096).decode("latin-1")):
                    columns = sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(last[1])))
                    if columns * int(last[2]) > _MOST_CELLS:
                        raise InputError(
                            f"a sheet reaches to the cell {last[1]}{last[2]}, which makes over {_MOST_CELLS:,} cells; "
                            "delete the rows and columns beyond the table, or save it as CSV"
                        )


def _in_full(texts: pl.Series, values: pl.Series) -> pl.Expr:
    """As text, a number comes with nine decimals at most. Text such as ``007`` stays as it is."""
    rounded = pl.lit(texts).cast(pl.Float64, strict=False) != values
    return pl.when(rounded).then(pl.lit(values).cast(pl.String)).otherwise(texts).alias(texts.name)
