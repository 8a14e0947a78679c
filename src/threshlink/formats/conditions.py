"""Conditions such as ``Align_fraction_ref>=50``, which choose the rows of a table."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..engine.arrays import Array
from ..errors import InputError
from .batch import Batch
from .cells import as_float, is_number
from .sheet import Sheet

_COMPARISONS = {
    ">=": operator.ge,
    "≥": operator.ge,
    "<=": operator.le,
    "≤": operator.le,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}


class _Condition(NamedTuple):
    #: One column, or two whose ratio counts.
    columns: list[int]
    sign: str
    value: str
    on_numbers: bool

    def holds(self, batch: Batch) -> Array:
        compare = _COMPARISONS[self.sign]
        if not self.on_numbers:
            return compare(batch.text(self.columns[0]).fill_null(""), self.value).to_numpy()
        values, *divisor = (batch.numbers([column], needed=False)[:, 0] for column in self.columns)
        with np.errstate(all="ignore"):
            values = values / divisor[0] if divisor else values
            return compare(values, as_float(self.value)) & ~np.isnan(values)


class Conditions:
    """A row must meet them all. A missing number meets none."""

    def __init__(self, sheet: Sheet, texts: Sequence[str]) -> None:
        self._all = [_parse(sheet, text) for text in texts]
        self.columns = [column for condition in self._all for column in condition.columns]

    def hold(self, batch: Batch) -> Array:
        return np.logical_and.reduce([np.ones(len(batch), np.bool_), *(one.holds(batch) for one in self._all)])


def _parse(sheet: Sheet, text: str) -> _Condition:
    match = re.fullmatch(rf"\s*(.+?)\s*({'|'.join(_COMPARISONS)})\s*(.*?)\s*", text)
    if not match:
        raise InputError(f"where must be a column, a comparison and a value, such as 'coverage>=50', not {text!r}")
    key, sign, value = match[1], match[2], match[3].strip("\"'")
    columns = [sheet.column(part.strip()) for part in ([key] if key in sheet.headings else key.split("/", 1))]
    ordered = _COMPARISONS[sign] not in (operator.eq, operator.ne) or len(columns) > 1
    if ordered and not is_number(value):
        raise InputError(f"the condition {text!r} needs a number after {sign}")
    return _Condition(columns, sign, value, ordered or (is_number(value) and sheet.contents[columns[0]] != "text"))
