"""The sheet in a text file whose cells are set apart by tabs, commas, semicolons or spaces."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from ..errors import InputError
from .batch import Batch, Framed, Located
from .cells import NAME_HEADING, as_float, is_number, is_word
from .dialect import sniff
from .request import counted
from .sheet import Sheet, content_of
from .text import Text, single_spaced, split_lines


class Delimited(Sheet):
    """``header=True`` says that there is one; otherwise the content tells."""

    def __init__(self, text: Text, header: bool = False, notes: Sequence[str] = ()) -> None:
        self.text = text
        self.separator, self.decimal_comma, self.rows, skipped = sniff(text.lines())
        self.head = [row.cells for row in self.rows]
        self.notes = [*notes, *([f"skipped {counted(skipped, 'line')} above the table"] if skipped else [])]
        if header:
            self.has_header = True

    @cached_property
    def has_header(self) -> bool:  # type: ignore[override]
        first, body = self.head[0], self.head[1:21]
        if not body:
            return all(map(is_word, filter(None, first)))
        columns = ([row[at] for row in body if at < len(row)] for at in range(min(len(first), 200)))
        above_numbers = [
            cell
            for cell, below in zip(first, map(content_of, columns), strict=False)
            if below == "numbers" or (below == "nothing" and is_number(cell))
        ]
        if not above_numbers or any(map(is_word, above_numbers)) or not first[0]:
            return True
        if NAME_HEADING.fullmatch(first[0]) and not any(NAME_HEADING.fullmatch(row[0]) for row in body):
            return True
        # Headings that count up: years, or the indices that pandas writes above fractions.
        start = as_float(above_numbers[0])
        if len(above_numbers) < 2 or above_numbers != [f"{start + at:.0f}" for at in range(len(above_numbers))]:
            return False
        if 1900 <= start <= 2100:
            return not any(1900 <= as_float(cell) <= 2100 for cell in body[0])
        return start <= 1 and not any(cell.isdecimal() for row in body for cell in row[1:200])

    @cached_property
    def headings(self) -> list[str]:  # type: ignore[override]
        widths = set(map(len, self.head[self.has_header :]))
        if not self.has_header:
            return [""] * max(widths)
        header = self.head[0]
        if widths != {len(header) + 1}:
            return header
        if is_word(self.head[1][-1]) and not is_word(self.head[1][0]):
            return [*header, ""]
        # R writes no heading above the names of the rows. Between commas, the extra cell is more likely a decimal.
        return header if self.separator == "," else ["", *header]

    def count_rows(self, most: int) -> int:
        lines = (line for span in self.text.spans for line in split_lines(self.text.block(span)))
        filled = (line for line in islice(lines, self.rows[0].line - 1, None) if line.strip(b' \t,;|"'))
        return sum(1 for _ in islice(filled, most + 1))

    def batches[Result](self, columns: Sequence[int], work: Callable[[Batch], Result]) -> Iterator[Result]:
        chosen = sorted(set(columns))
        return self.text.each(lambda span: work(self._batch(span, chosen)))

    def _batch(self, span: range, columns: list[int]) -> Batch:
        block, above = self.text.block(span), 0
        if span.start == 0:
            above = self.rows[0].last_line if self.has_header else self.rows[0].line - 1
            block = b"".join(block.split(b"\n", above)[above:])

        def describe(row: int) -> str:
            return f"line {self.text.lines_before(span) + above + row + 1}"

        width, common = len(self.headings), (describe, self.title, self.decimal_comma)
        if self.separator == " ":
            block = single_spaced(block)
        if self.text.is_large and (located := Located.of(block, ord(self.separator), width, *common)):
            return located

        def parse(chosen: list[int]) -> pl.DataFrame:
            try:
                return self._parse(block, chosen)
            except pl.exceptions.PolarsError as error:
                row = next((at for at, line in enumerate(split_lines(block)) if line.count(b'"') % 2), 0)
                raise InputError(f"the quotes in {describe(row)} or soon after it do not pair up") from error

        frame = parse([*columns, width])
        extra = frame.drop_in_place(str(width))
        if extra.null_count() < len(extra):
            for row in (extra.str.strip_chars() != "").arg_true()[:1]:
                raise InputError(f"{describe(row)} has more than the table's {counted(width, 'column')}")
        batch = Framed(np.arange(frame.height), *common, frame)
        if not batch.text(columns[0]).has_nulls():
            return batch
        # A row is blank only if the cells that nobody asked for are too.
        whole = frame if len(columns) == width else parse(list(range(width)))
        filled = pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)
        return batch.keep(whole.select(filled).to_series().to_numpy())

    def _parse(self, block: bytes, columns: list[int]) -> pl.DataFrame:
        mark = self.separator.encode()
        quoted = b'"' in block and re.search(rb'(?:^|%b) *"' % re.escape(mark), block, re.MULTILINE) is not None
        if quoted and mark != b" " and (b' "' in block or b'" ' in block):
            cell = rb'(?<![^\n%b]) *("(?:[^"]|"")*") *(?![^\n%b])' % (mark, mark)
            block = re.sub(cell, rb"\1", block)
        header = mark.join(b"%d" % at for at in range(columns[-1] + 1)) + b"\n"
        return pl.read_csv(
            header + block,
            columns=columns,
            separator=self.separator,
            quote_char='"' if quoted else None,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
