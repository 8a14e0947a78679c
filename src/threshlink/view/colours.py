"""One colour for each cluster, or for each value of a column."""

import colorsys
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..engine.arrays import Array
from ..errors import InputError

#: For an object that is alone, or has no value.
NO_COLOUR = "#a9b0ba"
_FIRST = ("#2f74c0", "#e8821e", "#2e9e6b", "#c94f7c", "#7d5fc4", "#1aa3b8", "#b59a12", "#9a5b3c", "#7fae2e", "#24488f")
_MOST_TOLD_APART = 20


def colour(index: int) -> str:
    """The colour of that number: ten chosen ones, and then hues that step round the wheel by the golden angle."""
    if index < len(_FIRST):
        return _FIRST[index]
    hue, lightness, saturation = index * 0.381966 % 1, 0.38 + index * 0.7549 % 1 * 0.2, 0.4 + index * 0.5698 % 1 * 0.2
    return "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, saturation)).hex()


def cluster_colours(labels: Array, leaves: Array) -> list[str]:
    """The colour of each leaf's cluster. Among many clusters, those of one object are grey, so the others stand out."""
    sizes = np.bincount(labels)
    coloured = sizes > (len(sizes) > _MOST_TOLD_APART)
    index = np.cumsum(coloured) - 1
    return [colour(index[label]) if coloured[label] else NO_COLOUR for label in labels[leaves].tolist()]


def _text(value: Any) -> str:
    return "" if value is None or str(value) in ("<NA>", "NaT") or value != value else str(value)


class Groups:
    """The user's own grouping of the objects, such as a column of metadata.

    Attributes
    ----------
    values : list of str
        Each object's value, empty if it has none.
    key : dict
        The colours of the commonest values, in their natural order. All others are grey.
    """

    def __init__(self, column: Iterable[Any] | Mapping[Any, Any], names: tuple[str, ...] | None, n: int) -> None:
        if isinstance(column, str):
            raise InputError(f"color_by takes a value for each object, not the text {column!r}")
        self.title = _text(getattr(column, "name", None))
        if hasattr(column, "items"):  # a mapping, or a pandas Series
            by_name = {str(name): value for name, value in column.items()}
            wanted = names or list(map(str, range(n)))
            if not by_name.keys().isdisjoint(wanted):
                column = [by_name.get(name) for name in wanted]
            elif isinstance(column, Mapping):
                raise InputError(f"no key of color_by is the name of an object, such as {wanted[0]!r}")
        self.values = [_text(value) for value in column]
        if len(self.values) != n:
            raise InputError(f"color_by has {len(self.values)} values for {n} objects")
        counts = Counter(filter(None, self.values))
        common = sorted(counts, key=lambda value: (-counts[value], value))[:_MOST_TOLD_APART]
        try:
            common.sort(key=float)
        except ValueError:
            common.sort()
        self.key = {value: colour(index) for index, value in enumerate(common)}
        if len(counts) > len(common):
            self.rest = f"{len(counts) - len(common):,} other values"
        else:
            self.rest = "no value" if counts.total() < n else ""

    def legend(self) -> list[tuple[str, str]]:
        """Each label with its colour."""
        return [*self.key.items(), *([(self.rest, NO_COLOUR)] if self.rest else [])]

    def colours(self, leaves: Array) -> list[str]:
        return [self.key.get(self.values[leaf], NO_COLOUR) for leaf in leaves.tolist()]
