"""Write a table or a tree in the format that a file's name asks for."""

import gzip
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from ..atomic import StrPath
from ..errors import InputError, require

TableWriter = Callable[[pl.DataFrame, BinaryIO], object]

NEWICK = (".nwk", ".newick", ".tree", ".tre")
SAVED_TREE = ".npz"

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_ROWS_AT_ONCE = 500_000


def _write_text(table: pl.DataFrame, file: BinaryIO, separator: str) -> None:
    # Through Python's own `write`, a full disk or a closed pipe raises the usual error.
    for start in range(0, max(1, len(table)), _ROWS_AT_ONCE):
        rows = table.slice(start, _ROWS_AT_ONCE)
        file.write(rows.write_csv(separator=separator, include_header=not start).encode())


def write_tsv(table: pl.DataFrame, file: BinaryIO) -> None:
    _write_text(table, file, "\t")


def _write_csv(table: pl.DataFrame, file: BinaryIO) -> None:
    _write_text(table, file, ",")


def _write_json(table: pl.DataFrame, file: BinaryIO) -> None:
    file.write(table.write_json().encode() + b"\n")


def _write_parquet(table: pl.DataFrame, file: BinaryIO) -> None:
    table.write_parquet(buffer := io.BytesIO())
    file.write(buffer.getbuffer())


def _write_xlsx(table: pl.DataFrame, file: BinaryIO) -> None:
    """Cell by cell, since the calls that take any value turn some text into formulas and links."""
    if len(table) >= _SHEET_ROWS or table.width > _SHEET_COLUMNS:
        raise InputError(f"{len(table):,} rows of {table.width:,} columns do not fit a sheet; write .tsv or .parquet")
    with require("xlsxwriter", "excel").Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, values in enumerate(table):
            _write_cell_text(sheet, 0, column, values.name)
            for row, value in enumerate(values.to_list(), 1):
                if isinstance(value, str):
                    _write_cell_text(sheet, row, column, value)
                elif value is not None:
                    sheet.write_number(row, column, value)
    file.write(buffer.getbuffer())


def _write_cell_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise InputError(f"the text that starts with {text[:30]!r} is too long for a cell; write .tsv or .parquet")
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, *text[:2], text[2:])
    else:
        sheet.write_string(row, column, text)


_WRITERS: dict[str, TableWriter] = {
    ".tsv": write_tsv,
    ".tab": write_tsv,
    ".txt": write_tsv,
    "": write_tsv,
    ".csv": _write_csv,
    ".json": _write_json,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}


def extension(path: StrPath) -> str:
    return Path(path).suffix.lower()


def table_writer(path: StrPath, others: str = "") -> TableWriter:
    """The writer for a file's extension. ``others`` names what else the caller would have accepted."""
    zipped = extension(path) == ".gz"
    kind = extension(Path(path).stem if zipped else path)
    if kind not in _WRITERS:
        raise InputError(
            f"cannot tell the format of {os.fspath(path)!r}; end it with .tsv, .csv, .parquet, .json or .xlsx{others}"
        )
    if kind == ".xlsx":
        require("xlsxwriter", "excel")

    def write_zipped(table: pl.DataFrame, file: BinaryIO) -> None:
        with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
            _WRITERS[kind](table, packed)  # type: ignore[arg-type]

    return write_zipped if zipped else _WRITERS[kind]
