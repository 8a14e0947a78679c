"""How objects, clusters and levels are put into words."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from ..errors import InputError

#: An object as the user knows it: by its name, or by its position if there are no names.
Name = str | int
Cluster = tuple[Name, ...]
_MOST_LISTED = 12


def check_method(method: str, job: str) -> None:
    """Refuse a method that threshold graphs do not define."""
    if method not in ("single", "complete"):
        raise InputError(
            f"{job} explains single and complete linkage, which follow from threshold graphs; {method!r} does not"
        )


def number(value: float, precision: str = "float64") -> str:
    """The shortest text that means exactly this value, so that it can be typed back as a cut.

    >>> number(7.0), number(np.float32(0.1).item(), "float32")
    ('7', '0.1')
    """
    with np.errstate(over="ignore"):
        narrow = np.dtype(precision).type(value)
    return str(narrow if float(narrow) == value else value).removesuffix(".0")


def listing(items: Iterable[object], count: int, separator: str = ", ") -> str:
    """The first few of so many items."""
    text = separator.join(map(str, islice(items, _MOST_LISTED)))
    return text if count <= _MOST_LISTED else f"{text} and {count - _MOST_LISTED:,} more"


def braces(cluster: Sequence[Name]) -> str:
    return "{" + listing(cluster, len(cluster)) + "}"


def dashed(pair: Sequence[Name]) -> str:
    a, b = map(str, pair)
    return f"{a}-{b}" if (a + b).isalnum() else f"{a} -- {b}"
