"""Find where the cells of a text end."""

import numpy as np

from .arrays import Array
from .intrinsics import LANES, equal_bytes, lowest_bit
from .jit import bare_kernel

_LINE_END = ord("\n")


@bare_kernel
def _list_marks(text: Array, mark: int, places: Array) -> tuple[int, int]:
    count = lines = 0
    for start in range(0, len(text) - LANES + 1, LANES):
        line_ends = equal_bytes(text, start, _LINE_END)
        found, lines = line_ends | equal_bytes(text, start, mark), lines + np.bitwise_count(line_ends)
        while found:
            places[np.uint64(count)], count = start + lowest_bit(found), count + 1
            found &= found - 1
    return count, lines


def marked(block: bytes, mark: int) -> tuple[Array, Array, int]:
    """Lines with a line end before them and zeros after; where their marks and line ends are; and how many lines."""
    text = np.frombuffer(b"".join([b"\n", block, bytes(LANES)]), np.uint8)
    count, line_ends = _list_marks(text, mark, places := np.empty(len(text), np.int64))
    return text, places[:count], line_ends - 1


@bare_kernel
def pick_cells(first_bytes: Array, ends: Array, columns: Array, starts: Array, sizes: Array) -> None:
    """Fill in the first byte and the size of each cell in some columns, row by row."""
    for row in range(len(ends)):
        for at in range(len(columns)):
            cell, column = np.uint64(row * len(columns) + at), np.uint64(columns[at])
            starts[cell], sizes[cell] = first_bytes[row, column], ends[row, column] - first_bytes[row, column]
