"""Parse the short decimals that fill large matrices, several times as fast as a parser of every form can."""

import numpy as np

from .arrays import Array
from .jit import kernel

#: So many digits are exact as float64, as is a power of ten of that size. Their quotient is then correctly rounded.
_MOST_DIGITS = 15
_POWERS = np.array([float(10**power) for power in range(_MOST_DIGITS + 1)])
_ZERO, _NINE = b"09"


@kernel
def parse_decimals(text: Array, mark: int, point: int, values: Array) -> bool:
    """Fill ``values`` from cells such as ``12`` and ``0.25``. Returns False if any cell has another form.

    ``mark``, which is not ``point``, ends each cell, the last included, which keeps every read within the text.
    """
    at, one = np.uint64(0), np.uint64(1)
    for index in range(len(values)):
        if at == len(text):
            return False
        start, digits = at, 0
        while _ZERO <= text[at] <= _NINE:
            digits, at = 10 * digits + (text[at] - _ZERO), at + one
        count, value = at - start, float(digits)
        if text[at] == point:
            start = at = at + one
            while _ZERO <= text[at] <= _NINE:
                digits, at = 10 * digits + (text[at] - _ZERO), at + one
            count += at - start
            value = digits / _POWERS[min(at - start, np.uint64(_MOST_DIGITS))]
        if text[at] != mark or count == 0 or count > _MOST_DIGITS:
            return False
        values[index], at = value, at + one
    return True
