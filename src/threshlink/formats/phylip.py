"""PHYLIP's distance matrix, and fastANI's matrix of similarities, which has the same shape."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from ..errors import InputError
from .cells import HIDDEN, as_float, is_number
from .condensing import Grid, read_grid
from .delimited import Delimited
from .dialect import is_count, is_staircase
from .lines import Line, Lines
from .meaning import Meaning
from .request import Found, Request, counted
from .sheet import Sheet
from .text import single_spaced

#: For each shape, the column of the first value and the number of values in row ``i`` of ``n``.
_SHAPES: list[Callable[[int, int], tuple[int, int]]] = [
    lambda i, n: (0, n),
    lambda i, n: (0, i),
    lambda i, n: (0, i + 1),
    lambda i, n: (i + 1, n - i - 1),
    lambda i, n: (i, n - i),
]
_STRICT_WIDTH = 10


class _Misfit(Exception):
    """Its arguments are how many rows did fit, and the message."""


def looks_like_phylip(sheet: Sheet) -> bool:
    """Whether the first line is a count, and not the tip of a triangle without names or a column of numbers."""
    if not (isinstance(sheet, Delimited) and is_count(sheet.rows[0])):
        return False
    if not all(is_number(row[0]) for row in sheet.head[1:]) or len(sheet.head) == 1:
        return True
    diagonal = len({row[-1] for row in sheet.head[1:]}) == 1 and sheet.head[-1][-1] != sheet.head[0][-1]
    return max(map(len, sheet.head)) > 1 and (not is_staircase(list(map(len, sheet.head))) or diagonal)


def read_phylip(sheet: Sheet, request: Request) -> Found:
    """Try each way to tell a name from its values, with each shape, until one accounts for every line."""
    if not (isinstance(sheet, Delimited) and is_count(sheet.rows[0])):
        raise InputError("a PHYLIP file starts with a line that holds the number of objects")
    if len(count := sheet.head[0][-1]) > 18:
        raise InputError(f"line {sheet.rows[0].line} gives a count of {len(count)} digits")
    n, misfits = int(count), []
    for lines in _readings(sheet):
        for shape in _SHAPES:
            try:
                rows = _fit(lines.all[1:], n, shape)
            except _Misfit as misfit:
                misfits.append(misfit.args)
                continue
            parts = lines.values([(line, at == 0) for row in rows for at, line in enumerate(row)])
            values = ((shape(i, n)[0], np.concatenate(list(islice(parts, len(row))))) for i, row in enumerate(rows))
            grid = Grid(n, [row[0].first for row in rows], values)
            if shape is _SHAPES[1] and request.similarity is not False and _is_fastani(sheet):
                return read_grid(grid, request, "a fastANI matrix", Meaning(True))
            return read_grid(grid, request, "{shape} in PHYLIP format")
    raise InputError(max(misfits, key=lambda misfit: misfit[0])[1])


def _readings(sheet: Delimited) -> Iterator[Lines]:
    if sheet.separator != " ":
        yield Lines(sheet, sheet.separator)
    yield Lines(sheet, " ", _relaxed)
    yield Lines(sheet, " ", _strict)


def _relaxed(line: bytes) -> bytes:
    """A name of any length, whose later words do not start like numbers."""
    line = single_spaced(line)
    name = re.match(rb"[^ ]*(?: (?![-+.\d]|(?i:na|nan|inf)\b)[^ ]+)*", line)
    return name[0].replace(b" ", HIDDEN) + line[name.end() :] if name else line


def _strict(line: bytes) -> bytes:
    """A name of ten characters, which a value may follow at once."""
    if line[:1].isspace():
        return single_spaced(line)
    text = line.decode()
    return (
        text[:_STRICT_WIDTH].strip().encode().replace(b" ", HIDDEN)
        + b" "
        + single_spaced(text[_STRICT_WIDTH:].encode())
    )


def _fit(lines: list[Line], n: int, shape: Callable[[int, int], tuple[int, int]]) -> list[list[Line]]:
    """The lines of each row."""
    rows: dict[str, list[Line]] = {}
    at = 0
    while at < len(lines) and len(rows) < n:
        start, wanted, count = at, shape(len(rows), n)[1], lines[at].cells - 1
        line, at = lines[at], at + 1
        while count < wanted and at < len(lines) and is_number(lines[at].first):
            count, at = count + lines[at].cells, at + 1
        if count != wanted:
            fault = f"has {counted(count, 'value')}, where a count of {n:,} objects calls for {wanted:,}"
            raise _Misfit(len(rows), f"line {line.number}: the row {line.first[:60]!r} {fault}")
        if line.first in rows or not line.first:
            raise _Misfit(len(rows) + 0.5, f"line {line.number}: the name {line.first!r} is blank or not unique")
        rows[line.first] = lines[start:at]
    if len(rows) < n:
        raise _Misfit(len(rows), f"the first line counts {n:,} objects, but the file ends after {len(rows):,}")
    if at < len(lines):
        raise _Misfit(n, f"line {lines[at].number} follows the {counted(n, 'object')} that the first line counts")
    return list(rows.values())


def _is_fastani(sheet: Sheet) -> bool:
    """Percentages near 100, with two of its three marks: files of sequences as names, six decimals, and NA."""
    cells = [cell for row in sheet.head[1:] for cell in row[1:]]
    values = [cell for cell in cells if cell != "NA"]
    files = all(re.search(r"\.(f[an]|fasta|fna|fas|fsa|fastq|fq)(\.gz)?$", row[0]) for row in sheet.head[1:])
    printed = all(re.fullmatch(r"\d+[.,]\d{6}", cell) for cell in values)
    return all(60 <= as_float(cell) <= 100 for cell in values) and files + printed + (values != cells) >= 2
