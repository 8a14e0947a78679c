"""What the text of a cell means."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
lazy from ..engine.decimals import parse_decimals

#: In capitals. They stand for a missing number, but a name such as ``NA`` is still a name.
MISSING = frozenset(["", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "-", "?", "."])
#: Stands for a separator within a cell.
HIDDEN = b"\x1e"

_NUMBER = re.compile(r"[+\u2212-]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
#: Such as ``(20.4)``, ``$5``, ``12%`` and ``1 234 567``.
_DRESSED_NUMBER = re.compile(r"[^\w#]{0,2}(?:\d{1,3}(?:[\s,.']\d{3})+|\d+)(?:[.,]\d+)?\W{0,2}")
_THOUSANDS = r"^[+-]?[1-9]\d{{0,2}}{mark}\d{{3}}$"
#: A heading of the column that names the objects.
NAME_HEADING = re.compile(
    r"#?(?:(?:.*[ _.-])?(?:id|name|label)|(?:sample|genome|isolate|strain|object|accession|file|node)(?:id|name)?"
    r"|index|key|unnamed: 0|__index_level_0__)s?",
    re.IGNORECASE,
)


def is_number(cell: str) -> bool:
    """Unlike `float`, this takes a decimal comma, and does not take ``17_616026``."""
    return _NUMBER.fullmatch(cell) is not None


def meant_as_number(cell: str) -> bool:
    """A column of such cells must be refused, and not left out as text."""
    return is_number(cell) or _DRESSED_NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor the lack of one."""
    return not is_number(cell) and cell.upper() not in MISSING


def as_float(cell: str) -> float:
    """One cell as a number, or NaN. This is for recognising a file; `numbers` reads it."""
    return float(cell.replace(",", ".").replace("\u2212", "-")) if is_number(cell) else np.nan


def could_be_thousands(cell: str) -> bool:
    """Whether the comma in a number could as well separate thousands."""
    return re.match(_THOUSANDS.format(mark=","), cell) is not None


def numbers(cells: pl.Series, decimal_comma: bool, place: Callable[[int], str]) -> Array:
    """Text as float64, with NaN where it is missing. ``place`` describes a cell, by its index, for an error.

    >>> numbers(pl.Series(["1e3", " 0,5", "NA", None]), False, str).tolist()
    [1000.0, 0.5, nan, nan]
    """
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count() and not decimal_comma:
        return values.to_numpy()
    cells = cells.str.strip_chars()
    values = cells.str.replace_many([",", "\u2212"], [".", "-"]).cast(pl.Float64, strict=False)
    odd = values.is_null().arg_true()
    for at in odd.filter(~cells.gather(odd).str.to_uppercase().is_in(MISSING))[:1]:
        raise InputError(f"{place(at)}: {cells[at][:60]!r} is not a number")
    for at in cells.str.contains(_THOUSANDS.format(mark=r"\." if decimal_comma else ",")).arg_true()[:1]:
        raise InputError(
            f"{place(at)}: the mark in {cells[at]!r} may stand before decimals or after thousands; "
            "save the file with decimal points and no thousands separators"
        )
    return values.to_numpy()


def as_column(text: memoryview, mark: int, dtype: type[pl.DataType]) -> pl.Series:
    """Cells that each end in a mark. With that as the end of a line they are one column, which Polars reads quickly."""
    content = b"".join([b"cell", bytes([mark]), text])
    return pl.read_csv(content, separator="\n", eol_char=chr(mark), quote_char=None, schema={"cell": dtype}).to_series()


def numbers_in(
    text: memoryview, mark: int, count: int, decimal_comma: bool, place: Callable[[int], str], large: bool
) -> Array:
    """The `numbers` of `as_column`. Those of a ``large`` file are worth loading a kernel for."""
    if large:
        point, values = ord("." if not decimal_comma else HIDDEN if mark == ord(",") else ","), np.empty(count)
        if parse_decimals(np.frombuffer(text.toreadonly(), np.uint8), mark, point, values):
            return values
    if not decimal_comma:
        with suppress(pl.exceptions.ComputeError):
            return as_column(text, mark, pl.Float64).to_numpy()
    cells = as_column(text, mark, pl.String).str.replace_all(HIDDEN.decode(), chr(mark), literal=True)
    return numbers(cells, decimal_comma, place)
