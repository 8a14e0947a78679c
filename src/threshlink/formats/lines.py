"""The rows of a matrix in text, read line by line, since a table of many thousand columns is slow to build."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..engine.arrays import Array
from .cells import HIDDEN, numbers_in
from .delimited import Delimited
from .text import single_spaced, split_lines

_QUOTED = re.compile(rb'"((?:[^"]|"")*)"')


class Line(NamedTuple):
    """A line that is not blank."""

    number: int
    first: str
    #: Without blank ones at the end.
    cells: int
    span: range
    place_in_span: int


class Lines:
    """The lines of a sheet from the start of its table on. ``prepare`` brings a line's separators into order."""

    def __init__(self, sheet: Delimited, separator: str, prepare: Callable[[bytes], bytes] | None = None) -> None:
        self.sheet, self._mark = sheet, separator.encode()
        self._prepare = prepare or (single_spaced if separator == " " else bytes)
        self.all: list[Line] = []
        before = 0
        for span, found in zip(sheet.text.spans, sheet.text.each(self._survey), strict=True):
            for at, (first, cells) in enumerate(found):
                if cells and before + at + 1 >= sheet.rows[0].line:
                    self.all.append(Line(before + at + 1, first, cells, span, at))
            before += len(found)

    def _tidy(self, line: bytes) -> bytes:
        if b'"' in line:
            line = _QUOTED.sub(lambda cell: cell[1].replace(b'""', b'"').replace(self._mark, HIDDEN), line)
        return self._prepare(line).rstrip(self._mark + b" \t")

    def _shown(self, cell: bytes) -> str:
        return cell.replace(HIDDEN, self._mark).decode().strip()

    def _survey(self, span: range) -> list[tuple[str, int]]:
        found = []
        for line in map(self._tidy, split_lines(self.sheet.text.block(span))):
            marks = np.count_nonzero(np.frombuffer(line, np.uint8) == self._mark[0]) if line else -1
            found.append((self._shown(line[: line.find(self._mark)] if marks > 0 else line), int(marks) + 1))
        return found

    def cells(self, line: Line) -> list[str]:
        """The cells of one line."""
        text = list(split_lines(self.sheet.text.block(line.span)))[line.place_in_span]
        return list(map(self._shown, self._tidy(text).split(self._mark)))

    def values(self, lines: Sequence[tuple[Line, bool]]) -> Iterator[Array]:
        """The numbers of each line, with NaN for missing ones. Each comes with whether it starts with a name."""
        blocks = [list(block) for _, block in groupby(lines, lambda item: item[0].span)]
        for parts in self.sheet.text.runtime.each(self._parse, blocks, "Reading"):
            yield from parts

    def _parse(self, lines: list[tuple[Line, bool]]) -> list[Array]:
        texts, parts = list(split_lines(self.sheet.text.block(lines[0][0].span))), []
        for line, named in lines:
            if line.cells > named:
                text = self._tidy(texts[line.place_in_span])
                parts.append(memoryview(text)[text.find(self._mark) + 1 if named else 0 :])
        ends = np.cumsum([line.cells - named for line, named in lines])

        def place(at: int) -> str:
            row = int(ends.searchsorted(at, "right"))
            return f"line {lines[row][0].number}, column {lines[row][0].cells - (ends[row] - at) + 1}"

        joined, large = memoryview(self._mark.join([*parts, b""])), self.sheet.text.is_large
        return np.split(numbers_in(joined, self._mark[0], ends[-1], self.sheet.decimal_comma, place, large), ends[:-1])
