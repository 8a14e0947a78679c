"""A square matrix or a triangle, with names on its rows, its columns, both or neither."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..engine.arrays import Array
from ..errors import InputError
from ..inputs.data import as_names
from .cells import as_float, is_word
from .condensing import Grid, read_grid
from .delimited import Delimited
from .dialect import is_staircase
from .lines import Line, Lines
from .request import Found, Request, counted
from .rows import name_column
from .sheet import Sheet

_NOTHING = [(0, np.empty(0))]


def read_matrix(sheet: Sheet, request: Request) -> Found:
    return read_grid(_from_text(sheet) if isinstance(sheet, Delimited) else _from_columns(sheet), request, "{shape}")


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


def _from_columns(sheet: Sheet) -> Grid:
    name = name_column(sheet, Request())
    columns = [at for at in range(len(sheet.headings)) if at != name]
    if (n := sheet.count_rows(len(columns)) - 1) != len(columns) or not n:
        raise InputError(f"a matrix must be square, but this has {counted(n, 'row')} and {len(columns):,} columns")
    names = None if name is None else list(chain(*sheet.batches([name], lambda batch: batch.names(name))))
    headings = [sheet.headings[at] for at in columns]
    # Through text, a float32 of 0.1 stays within a cut at 0.1.
    blocks = sheet.batches(columns, lambda batch: batch.as_text().numbers(columns, needed=False))
    return Grid(n, names or headings, ((0, row) for block in blocks for row in block), _column_order(names, headings))


def _from_text(sheet: Delimited) -> Grid:
    lines = Lines(sheet, sheet.separator)
    if not lines.all:
        raise InputError("the file is empty")
    top = lines.cells(lines.all[0])
    headed = _has_header(top, lines.all)
    body = lines.all[headed:]
    if not body:
        raise InputError("there are no rows below the header")
    named = _has_row_names(top if headed else None, body)
    counts = [line.cells - named for line in body]
    rows = [line.first for line in body] if named else None
    columns = _headings(top, rows, counts) if headed else None
    if rows and "" in rows:
        raise InputError(f"line {body[rows.index('')].number} has no name")
    down = is_staircase(counts, -1) and counts[-1] <= 1
    up = is_staircase(counts) and counts[0] <= 1
    # Without its diagonal, a triangle has one row without values, which may be left out.
    short = (down or up or counts == [1]) and 0 not in counts and _lacks_a_row(rows, columns, sheet.head[headed:], down)
    n = len(body) + short
    if short and rows:
        rows, columns = (rows + (columns or [])[-1:] if down else (columns or [])[:1] + rows), None
    _check_shape(n, columns, body, counts)
    values = lines.values([(line, named) for line in body])
    placed = ((n - len(row) if down else 0, row) for row in values)
    padded = placed if not short else chain(placed, _NOTHING) if down else chain(_NOTHING, placed)
    return Grid(n, rows or columns, padded, _column_order(rows, columns))


def _has_header(top: list[str], lines: list[Line]) -> bool:
    firsts = [line.first for line in lines[1:]]
    if any(map(is_word, top[1:])) or (len(top) == 1 and len(lines) == 2 and is_word(top[0]) and lines[1].cells == 1):
        return True
    # Names that are numbers, which differ from each other unlike the values of most rows.
    if len(top) > 2 and firsts and (set(firsts) == set(top[1:]) or set(firsts) == set(top)):
        return set(firsts) == set(top) or as_float(top[0]) != 0
    one_row_more = len(lines) == len(top) + 1 == max(line.cells for line in lines) + 1
    return one_row_more and len(set(top)) == len(top) and lines[-1].cells > 1


def _has_row_names(header: list[str] | None, body: list[Line]) -> bool:
    firsts = [line.first for line in body]
    if 2 * sum(map(is_word, firsts)) >= len(firsts):
        return True
    distinct = len(set(firsts)) == len(firsts)
    return distinct and (max(line.cells for line in body) > len(body) or set(firsts) <= set(header or ()))


def _headings(top: list[str], rows: list[str] | None, counts: list[int]) -> list[str]:
    """The header without its corner, which between spaces may be several words, such as ``snp-dists 0.8.2``."""
    if rows is None:
        return top if top[0] else top[1:]
    if len(top) == len(rows) and (loosely(top[0]) in map(loosely, rows) or max(counts) == len(top)) and top[0]:
        return top
    for corner in 1, 0, 2:
        if top[corner:] == rows or top[corner + 1 :] == rows[:-1] or top[corner:-1] == rows[1:]:
            if len(top) - corner >= len(rows) and (corner or top[0]):
                return top[corner:]
    return top[1:]


def _lacks_a_row(rows: list[str] | None, columns: list[str] | None, head: list[list[str]], down: bool) -> bool:
    """Whether a triangle whose every row has values is one without a diagonal."""
    if rows and columns:
        shifted = (
            rows[1:] == columns[:-1] or rows == columns[:-1]
            if down
            else columns[1 : len(rows) + 1] in (rows, rows[:-1])
        )
        return shifted and rows != columns
    if rows or columns:
        return columns is not None and len(head) < len(columns) and len(head[0]) in (1, len(columns) - 1)
    edge = {as_float(row[0 if down else -1]) for row in head}
    return edge not in ({0}, {1}, {100})


def _check_shape(n: int, columns: list[str] | None, body: list[Line], counts: list[int]) -> None:
    """Before any memory is taken, so that the size of the matrix is bounded by that of the file."""
    if columns is not None and len(columns) != n:
        raise InputError(f"a matrix must be square, but this has {counted(n, 'row')} and {len(columns):,} columns")
    for line, count in zip(body, counts, strict=True):
        if count > n:
            raise InputError(f"line {line.number} has {count:,} values, but the matrix has {counted(n, 'row')}")
    if sum(counts) < n * (n - 1) // 2:
        raise InputError(f"{counted(sum(counts), 'value')} are too few for a matrix or a triangle of {n:,} rows")
