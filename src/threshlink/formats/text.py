"""A text file as blocks of whole lines, which threads can read side by side."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from ..engine.runtime import Runtime
from ..errors import InputError

#: A block of this size stays in the processor's cache while it is cut up.
BLOCK_BYTES = 2 * 2**20
#: A file of this size is clustered by the kernels, so those that parse it cost little more to load.
_BLOCKS_FOR_KERNELS = 8
#: A quote that is still open after so many lines is taken to be part of the text.
_MOST_LINES_IN_QUOTES = 1000


class Text:
    """UTF-8 with any kind of line end, and perhaps a byte-order mark."""

    def __init__(self, path: Path, runtime: Runtime) -> None:
        self.path, self.runtime = path, runtime

    @cached_property
    def spans(self) -> list[range]:
        """The bytes of each block. None ends within a quoted cell."""
        found: list[range] = []
        buffer = bytearray(min(BLOCK_BYTES, self.path.stat().st_size))
        with self.path.open("rb") as file:
            while size := file.readinto(buffer):
                start = file.tell() - size
                quotes = buffer.count(b'"', 0, size) if b'"' in buffer else 0
                for _ in range(_MOST_LINES_IN_QUOTES):
                    if (quotes := quotes + file.readline().count(b'"')) % 2 == 0:
                        break
                found.append(range(start, file.tell()))
        return found

    @property
    def is_large(self) -> bool:
        return len(self.spans) >= _BLOCKS_FOR_KERNELS

    def block(self, span: range) -> bytes:
        """Lines that end in ``\\n``, with each accent composed with its letter, so that a name has one spelling."""
        with self.path.open("rb") as file:
            file.seek(span.start)
            block = file.read(len(span))
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            return block if block.isascii() else unicodedata.normalize("NFC", block.decode("utf-8-sig")).encode()
        except UnicodeDecodeError as error:
            line = self.lines_before(span) + block.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8, xlsx, Parquet or .npy") from error

    def lines_before(self, span: range) -> int:
        """Counted only for a message, since it reads all that came before."""
        return sum(self.block(earlier).count(b"\n") for earlier in self.spans if earlier.start < span.start)

    def lines(self) -> Iterator[str]:
        """Each line with its end."""
        for span in self.spans:
            yield from (line.decode() + "\n" for line in split_lines(self.block(span)))

    def each[Result](self, work: Callable[[range], Result]) -> Iterator[Result]:
        """Yield ``work(span)`` for each block in order, computed on the threads."""
        return self.runtime.each(work, self.spans, "Reading")


def split_lines(block: bytes) -> Iterator[bytes]:
    """The lines without their ends. On long lines this is many times faster than `bytes.split`."""
    start = 0
    while (end := block.find(b"\n", start)) >= 0:
        yield block[start:end]
        start = end + 1
    if start < len(block):
        yield block[start:]


def single_spaced(text: bytes) -> bytes:
    """Columns that were aligned with spaces and tabs, with one space between them."""
    text = text.replace(b"\t", b" ").strip(b" ")
    characters = np.frombuffer(text, np.uint8)
    spaces = characters == ord(" ")
    needless = spaces[1:] & (spaces | (characters == ord("\n")))[:-1]
    return text[:1] + characters[1:][~needless].tobytes() if needless.any() else text
