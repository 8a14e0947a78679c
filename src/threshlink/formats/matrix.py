"""A square matrix or a triangle, with names on its rows, its columns, both or neither."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from ..inputs.data import as_names
from .cells import as_float, is_number, is_word
from .condensing import Grid, read_grid
from .delimited import Delimited
from .dialect import is_staircase
from .lines import Line, Lines
from .request import Found, Request, counted
from .rows import left_out, name_column
from .sheet import Sheet

_NOTHING = [(0, np.empty(0))]


def read_matrix(sheet: Sheet, request: Request) -> Found:
    if isinstance(sheet, Delimited) and not _has_more_text(sheet):
        return read_grid(_from_text(sheet), request, "{shape}")
    name = name_column(sheet, Request())
    text = [at for at in sheet.holding("text") if at != name]
    columns = sorted(set(range(len(sheet.headings))) - {name, *text})
    data, kind, notes = read_grid(_from_columns(sheet, name, columns), request, "{shape}")
    return Found(data, kind, [*notes, *left_out(sheet, text, "text")])


def _has_more_text(sheet: Sheet) -> bool:
    """Whether a column of text comes after the first: remarks, or the names."""
    last = sheet.head[-1]
    words = [at for at in range(1, len(last)) if is_word(last[at])]
    return bool(words) and len(sheet.head) > 2 and sheet.has_header and bool(set(words) & set(sheet.holding("text")))


def loosely(name: str) -> str:
    """What is left of a name that R or a person has made a heading of: ``17-a`` may have become ``X17.A``."""
    return re.sub(r"^x(?=\d)|[\W_]", "", name.casefold())


def _column_order(rows: Sequence[str] | None, columns: Sequence[str] | None) -> Array | None:
    """The column of each row, unless they are in the same order."""
    if rows is None or columns is None or rows == columns:
        return None
    as_names(rows, None), as_names(columns, None)
    for spelling in str, loosely:
        position = {spelling(name): at for at, name in enumerate(columns)}
        if len(position) == len(columns) and position.keys() == set(map(spelling, rows)):
            return np.array([position[spelling(name)] for name in rows])
    if list(columns) in ([f"{stem}{at + first}" for at in range(len(rows))] for stem in ("", "V") for first in (0, 1)):
        return None  # the headings that pandas and R make up
    known = set(columns)
    raise InputError(f"the row {next(name for name in rows if name not in known)!r} has no column of the same name")


def _from_columns(sheet: Sheet, name: int | None, columns: list[int]) -> Grid:
    if (n := sheet.count_rows(len(columns)) - 1) != len(columns) or not n:
        raise InputError(f"a matrix must be square, but this has {counted(n, 'row')} and {len(columns):,} columns")
    names = None if name is None else list(chain(*sheet.batches([name], lambda batch: batch.names(name))))
    headings = [sheet.headings[at] for at in columns]
    blocks = sheet.batches(columns, lambda batch: _as_written(batch.numbers(columns, needed=False)))
    return Grid(n, names or headings, ((0, row) for block in blocks for row in block), _column_order(names, headings))


def _as_written(values: Array) -> Array:
    """Through text, a float32 of 0.1 stays within a cut at 0.1."""
    if values.dtype != np.float32:
        return values
    return pl.Series(values.ravel()).cast(pl.String).cast(pl.Float64).to_numpy().reshape(values.shape)


def _from_text(sheet: Delimited) -> Grid:
    lines = Lines(sheet, sheet.separator)
    if not lines.all:
        raise InputError("the file is empty")
    top = lines.cells(lines.all[0])
    headed = _has_header(top, lines.all, sheet.head[:2][-1])
    body = lines.all[headed:]
    if not body:
        raise InputError("there are no rows below the header")
    named = _has_row_names(top if headed else None, body)
    counts = [line.cells - named for line in body]
    rows = [line.first for line in body] if named else None
    columns = _headings(top, rows, counts) if headed else None
    if rows and "" in rows:
        raise InputError(f"line {body[rows.index('')].number} has no name")
    ragged = is_staircase(counts, -1) and counts[-1] <= 1
    lacking = _lacking_row(rows, columns, counts, sheet.head[headed:])
    if lacking and rows and columns:
        rows, columns = columns[:1] + rows if lacking == "first" else rows + columns[-1:], None
    n = len(body) + bool(lacking)
    _check_shape(n, columns, body, counts)
    values = lines.values([(line, named) for line in body])
    # The rows of an upper triangle end together, whether or not blanks fill them up.
    placed = ((n - len(row) if ragged or lacking == "last" else 0, row) for row in values)
    padded = chain(_NOTHING * (lacking == "first"), placed, _NOTHING * (lacking == "last"))
    return Grid(n, rows or columns, padded, _column_order(rows, columns))


def _has_header(top: list[str], lines: list[Line], below: list[str]) -> bool:
    if any(map(is_word, top[1:])) or (len(top) == 1 and len(lines) == 2 and is_word(top[0]) and lines[1].cells == 1):
        return True
    # From here on, names would be numbers.
    firsts = {line.first for line in lines[1:]}
    if len(top) > 2 and len(firsts) == len(lines) - 1 and firsts == set(top[1:]):
        # Without names, the first row equals the first column too, and then the corner is a part of the diagonal.
        blank_diagonal = below[1:2] == top[:1] and not all(map(str.isdecimal, firsts))
        return not (is_number(top[0]) or blank_diagonal)
    if len(set(top)) < len(top) or len(lines) != len(top) + 1:
        return False
    return firsts == set(top) or {line.cells for line in lines} == {len(top)}


def _has_row_names(header: list[str] | None, body: list[Line]) -> bool:
    firsts = [line.first for line in body]
    if 2 * sum(map(is_word, firsts)) >= len(firsts):
        return True
    distinct = len(set(firsts)) == len(firsts)
    return distinct and (max(line.cells for line in body) > len(body) or set(firsts) <= set(header or ()))


def _headings(top: list[str], rows: list[str] | None, counts: list[int]) -> list[str]:
    """The header without its corner, which between spaces may be several words, such as ``snp-dists 0.8.2``."""
    if not top[0]:
        return top[1:]
    if rows is None or (len(top) == len(rows) and (loosely(top[0]) in map(loosely, rows) or max(counts) == len(top))):
        return top
    return top[-len(rows) :] if top[-len(rows) :] == rows else top[1:]


def _lacking_row(rows: list[str] | None, columns: list[str] | None, counts: list[int], head: list[list[str]]) -> str:
    """Without its diagonal, a triangle has a ``"first"`` or ``"last"`` row with no values, which may be left out."""
    if rows and columns and rows != columns and len(rows) > 1:
        if columns[1:] in (rows, rows[:-1]) and counts[0] == 1:
            return "first"
        return (
            "last"
            if columns[:-1] in (rows, rows[1:]) and rows[0] not in columns[1:] and columns[-1] not in rows
            else ""
        )
    rising, falling = is_staircase(counts) and counts[0] == 1, is_staircase(counts, -1) and counts[-1] == 1
    if rows or not (rising or falling):
        return ""
    edge = {as_float(row[-1 if rising else 0]) for row in head}
    has_diagonal = len(columns) == len(counts) if columns else edge in ({0}, {1}, {100})
    return "" if has_diagonal else "first" if rising else "last"


def _check_shape(n: int, columns: list[str] | None, body: list[Line], counts: list[int]) -> None:
    """Before any memory is taken, so that the size of the matrix is bounded by that of the file."""
    if columns is not None and len(columns) != n:
        raise InputError(f"a matrix must be square, but this has {counted(n, 'row')} and {len(columns):,} columns")
    for line, count in zip(body, counts, strict=True):
        if count > n:
            raise InputError(f"line {line.number} has {count:,} values, but the matrix has {counted(n, 'row')}")
    if sum(counts) < n * (n - 1) // 2:
        raise InputError(f"{counted(sum(counts), 'value')} are too few for a matrix or a triangle of {n:,} rows")
