"""Find, from the first lines of a text file, its separator, its decimal mark and the line where its table starts."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from ..errors import InputError
from .cells import could_be_thousands, is_number, is_word

#: The head of a file has this many lines, or fewer if they are long.
HEAD_ROWS = 1000
_FEWEST_LINES, _MOST_LINES = 12, 100_000
_HEAD_CHARACTERS = 200_000
_MOST_ROWS_ABOVE = 50


class Row(NamedTuple):
    #: The numbers of its first and last line, from 1. They differ if a quoted cell holds a line break.
    line: int
    last_line: int
    #: Without blank cells at the end.
    cells: list[str]


class Dialect(NamedTuple):
    separator: str
    decimal_comma: bool
    #: The first rows that are not blank, from the start of the table on.
    rows: list[Row]
    #: How many rows above the table are titles or comments.
    skipped: int


def sniff(lines: Iterable[str]) -> Dialect:
    head = _head(lines)
    separator = _separator([line[:2000] for line in head if line.strip(' \t\n,;"') and not line.startswith("# ")])
    rows = _rows(head, separator)
    if not rows:
        raise InputError("the file is empty" if len(head) < _MOST_LINES else f"the first {len(head):,} lines are blank")
    start = _table_start(rows, separator)
    return Dialect(separator, _has_decimal_commas(rows[start:], separator), rows[start:], start)


def _head(lines: Iterable[str]) -> list[str]:
    head, size, filled = [], 0, 0
    for line in islice(lines, _MOST_LINES):
        head.append(line)
        size, filled = size + len(line), filled + bool(line.strip())
        if filled >= HEAD_ROWS or (filled >= _FEWEST_LINES and size > _HEAD_CHARACTERS):
            break
    return head


def _rows(lines: Sequence[str], separator: str) -> list[Row]:
    if separator == " ":
        lines = [line.replace("\t", " ") for line in lines]
    reader, rows, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(line, reader.line_num, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not a row of a table: {error}") from error
    return rows


def _separator(lines: list[str]) -> str:
    """Of the marks in most lines: a tab, or else the one that sets the most numbers apart. Spaces come last."""
    late = [re.sub(r'"[^"]*"', "0", line) for line in lines[len(lines) // 2 :][:20]]
    marks = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in late) >= len(late)]
    if "\t" in marks or not (marks or any(is_number(cell) for line in late for cell in line.split())):
        return "\t"

    def merit(mark: str) -> tuple[int, int]:
        found = sum(is_number(cell.strip()) for line in late for cell in line.split(mark))
        return found, sum(mark in line for line in lines)

    return max(marks, key=merit, default=" ")


def _has_decimal_commas(rows: list[Row], separator: str) -> bool:
    cells = [cell for row in rows for cell in row.cells[:200]]
    if "," not in "".join(cells):
        return False
    found = list(filter(is_number, cells if separator == "," else " ".join(cells).split()))
    commas, points = ([cell for cell in found if mark in cell] for mark in ",.")
    return len(commas) > len(points) and (separator == ";" or not all(map(could_be_thousands, commas)))


def is_count(row: Row) -> bool:
    """Whether a row is a whole number from 1 up and nothing else, like the first line of a PHYLIP file."""
    return re.fullmatch(r"0*[1-9][0-9]*", " ".join(row.cells).strip()) is not None


def is_staircase(lengths: Sequence[int], step: int = 1) -> bool:
    """Whether each of several rows is one cell longer than the one before, or shorter if ``step`` is -1."""
    return len(lengths) > 1 and all(later - earlier == step for earlier, later in pairwise(lengths))


def _is_lower_triangle(lengths: Sequence[int]) -> bool:
    return is_staircase(lengths) and lengths[0] <= 2


def _table_start(rows: list[Row], separator: str) -> int:
    lengths = [len(row.cells) for row in rows]
    width = max(lengths[len(rows) // 2 :])
    for start in range(min(len(rows) - 1, _MOST_ROWS_ABOVE)):
        if is_count(rows[start]) or not _is_above_table(rows[start:], lengths[start:], width, separator):
            return start
    return min(len(rows) - 1, _MOST_ROWS_ABOVE)


def _is_above_table(rows: list[Row], lengths: list[int], width: int, separator: str) -> bool:
    (_, last_line, cells), below = rows[0], rows[1]
    if cells[0].startswith("sep=") or (cells[0].startswith("#") and below.cells[0].startswith("#") and _wordy(below)):
        return True
    if separator == " " and len(cells) > 2 and all(map(is_word, cells[:-1])) and is_number(cells[-1]):
        # Such as "Results of week 12", unless it could be a header.
        unlike = is_count(below) or abs(lengths[0] - width) > 1 or cells[0] == "#"
        if not unlike and lengths[0] == width == 3 and _is_odd_pair(cells, rows[1:]):
            raise InputError(
                f"line {last_line} could be a title or a pair; delete it if it is a title, "
                "or else put a header such as 'a b value' above it"
            )
        return unlike and {row.cells[0] for row in rows[1:]}.isdisjoint(cells[:-1])
    if _is_lower_triangle(lengths):
        # A title above a lower triangle looks like its first row, but the zeros of a diagonal give it away.
        ends, inner = {row.cells[-1] for row in rows[1:]}, {cell for row in rows[1:] for cell in row.cells[1:-1]}
        diagonal = len(ends) == 1 and inner - ends and re.fullmatch(r"(0|1|100)([.,]0*)?", ends.pop())
        return (
            lengths[0] == 1
            and is_word(cells[0])
            and (bool(diagonal) or all(is_number(row.cells[0]) for row in rows[1:]))
        )
    if lengths[0] == 1:
        return width > 1
    if is_count(below) and width > 1 and not _is_lower_triangle(lengths[1:]):
        return _wordy(rows[0])
    if lengths[0] == 2 and width > 3 and (is_word(cells[0]) and (_wordy(rows[0]) or _wordy(below) or lengths[1] <= 2)):
        return not _is_lower_triangle(lengths[1:]) or lengths[-1] - lengths[1] > 2
    if not _wordy(rows[0]):
        return False
    if _is_lower_triangle(lengths[1:]):
        return lengths[0] < lengths[-1] - 1 or (
            is_word(rows[2].cells[0]) and not {row.cells[0] for row in rows[1:3]} & set(cells)
        )
    filled, filled_below = (sum(map(bool, row.cells)) for row in rows[:2])
    gap = abs(lengths[0] - lengths[1])
    if cells[0].startswith("#") or separator == " ":
        return gap > 1 or (_wordy(below) and not _wordy(rows[-1]))
    return _wordy(below) and (filled_below > filled + 1 or (filled_below > filled and below.line > last_line + 1))


def _is_odd_pair(cells: list[str], below: list[Row]) -> bool:
    """Whether a row reads like "SNP distances 2024": two plain words that no other row has, and a whole number.

    Where other rows have plain words for names too, only a year is odd.
    """
    pairs = [row.cells[:2] for row in below]
    if not ("".join(cells[:2]).isalpha() and cells[2].isdecimal() and set(cells[:2]).isdisjoint(chain(*pairs))):
        return False
    return bool(re.fullmatch(r"(19|20)\d\d", cells[2])) or not any("".join(pair).isalpha() for pair in pairs)


def _wordy(row: Row) -> bool:
    """Whether a row is mostly words, as a title or a header is."""
    filled = [cell for cell in row.cells[:200] if cell]
    return is_word(filled[-1] if filled else "") and 4 * sum(map(is_word, filled)) >= 3 * len(filled)
