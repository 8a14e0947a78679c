"""One colour for each cluster, or for each value of a column."""

import colorsys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..engine.arrays import Array
from ..errors import InputError
from ..inputs.frames import for_each_object

#: For an object that is alone, or has no value.
NO_COLOUR = "#a9b0ba"
_FIRST = (
    *("#2f74c0", "#e8821e", "#2e9e6b", "#c94f7c", "#7d5fc4", "#1aa3b8", "#b59a12", "#9a5b3c", "#7fae2e", "#24488f"),
    *("#e06c5a", "#156358", "#b560c9", "#6fa8e0", "#8c1f45", "#e0b13a", "#59661f", "#e48fb8", "#4f2f82", "#5cc2a0"),
)
#: For the ranges of a numeric column, from low to high.
_RAMP = ("#46327e", "#365c8d", "#277f8e", "#1fa187", "#5bb85a", "#b5bd1f")
_NO_VALUE = ("<NA>", "NaT", "nan", "NaN")
_MOST_TOLD_APART = len(_FIRST)


def colour(index: int) -> str:
    """The colour of that number: twenty chosen ones, and then hues that step round the wheel by the golden angle."""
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
    return "" if value is None or str(value) in _NO_VALUE else str(value)


class Groups:
    """The user's own grouping of the objects, such as a column of metadata.

    Attributes
    ----------
    values : list of str
        Each object's value, empty if it has none.
    legend : list of (str, str)
        Each label with its colour. Of many values, numbers are coloured by range, and texts only if they are common.
    """

    def __init__(self, column: Any, names: tuple[str, ...] | None, n: int) -> None:
        if isinstance(column, str):
            raise InputError(f"color_by takes a value for each object, not the text {column!r}")
        self.title = _text(getattr(column, "name", None))
        self.values = list(map(_text, for_each_object(column, names, n, "color_by")))
        counts = Counter(filter(None, self.values))
        numbers = _as_numbers(counts)
        if numbers and len(counts) > _MOST_TOLD_APART:
            self._colour_of, self.legend = _by_range(numbers)
        else:
            common = sorted(counts, key=lambda value: (-counts[value], value))[:_MOST_TOLD_APART]
            common.sort(key=numbers.__getitem__ if numbers else str)
            self._colour_of = {value: colour(index) for index, value in enumerate(common)}
            self.legend = list(self._colour_of.items())
        grey = [f"{others:,} other value{'s' * (others > 1)}"] if (others := len(counts) - len(self._colour_of)) else []
        if grey := grey + ["no value"] * (counts.total() < n):
            self.legend.append((", or ".join(grey), NO_COLOUR))

    def colours(self, leaves: Array) -> list[str]:
        return [self._colour_of.get(self.values[leaf], NO_COLOUR) for leaf in leaves.tolist()]


def _as_numbers(values: Iterable[str]) -> dict[str, float] | None:
    try:
        return {value: float(value) for value in values}
    except ValueError:
        return None


def _by_range(numbers: dict[str, float]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The colour of each value and the legend, for ranges that hold equally many of the distinct values."""
    ranges = np.array_split(sorted(numbers, key=numbers.__getitem__), len(_RAMP))
    shaded = list(zip(ranges, _RAMP, strict=True))
    legend = [(f"{numbers[part[0]]:.6g} to {numbers[part[-1]]:.6g}", shade) for part, shade in shaded]
    return {value: shade for part, shade in shaded for value in part.tolist()}, legend
