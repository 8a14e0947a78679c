"""What points, distances and graphs have in common."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any, TypeGuard

import numpy as np
lazy import polars as pl

from ..engine.arrays import LAST_LEVEL, Array, Edges, Merges, all_differ, inverse
from ..errors import InputError
from ..forks import polars_in_doubt
from ..scale import Scale
from .frames import as_list, is_a
lazy from .register import sorted_positions

MOST_OBJECTS = 2**30
SYMMETRIZE = (None, "min", "max", "mean")
_MANY_NAMES = 100_000
FEW_VALUES = 40_000


class Distinct(tuple[str, ...]):
    """Names that are known to be text and distinct, and need no second check."""


def as_names(names: Iterable[Any] | None, n: int | None) -> tuple[str, ...] | None:
    """The names as text, checked to be distinct, and ``n`` of them if that is given."""
    if names is None:
        return None
    if isinstance(names, Distinct) and n in (None, len(names)):
        return tuple(names)
    if isinstance(names, str):
        raise InputError(f"names must be a list, not the text {names!r}")
    if _are_plainly_distinct(names) and n in (None, len(names)):
        return tuple(names.to_list())
    given = as_list(names)
    result = tuple(map(os.fsdecode if given and isinstance(given[0], bytes) else str, given))
    if "None" in result and (unnamed := [place for place, name in enumerate(given) if name is None]):
        raise InputError(f"object {unnamed[0]} has no name")
    if n is not None and len(result) != n:
        raise InputError(f"there are {len(result)} names for {n} objects")
    if _may_repeat(result) and len(set(result)) < len(result):
        name, count = Counter(result).most_common(1)[0]
        raise InputError(f"names must be unique, but {name!r} appears {count} times")
    return result


def _may_repeat(names: tuple[str, ...]) -> bool:
    return len(names) < _MANY_NAMES or not all_differ(np.fromiter(map(hash, names), np.int64, len(names)))


def _are_plainly_distinct(names: Any) -> TypeGuard[pl.Series]:
    """Polars checks a long series of text in a tenth of Python's time."""
    if not is_a(names, "polars", "Series") or len(names) < _MANY_NAMES // 20 or polars_in_doubt():
        return False
    return names.dtype == pl.String and not names.has_nulls() and all_differ(names.hash().to_numpy())


def _sorted_positions(names: tuple[str, ...]) -> Array:
    if len(names) < _MANY_NAMES or polars_in_doubt():
        return np.array(sorted(range(len(names)), key=names.__getitem__))
    return sorted_positions(pl.Series(names))  # the order of UTF-8 bytes is that of code points


class Data:
    """``n`` objects, perhaps with ``names``, and a level for each pair: its value, negated if that is a similarity."""

    def __init__(self, n: int, names: Iterable[Any] | None, scale: Scale) -> None:
        if not 1 <= n <= MOST_OBJECTS:
            raise InputError(f"there are {n:,} objects to cluster; it takes from 1 to {MOST_OBJECTS:,}")
        self.n = n
        self.names = as_names(names, n)
        self.scale = scale

    @property
    def similarity(self) -> bool:
        return self.scale.similarity

    @property
    def pair_count(self) -> int:
        """How many pairs have a value."""
        return self.n * (self.n - 1) // 2

    def name(self, position: int) -> str:
        """An object's name, or else its position as text."""
        return str(position) if self.names is None else self.names[position]

    def position(self, name: str | int) -> int:
        """The position of an object, given by its name, or by its position as an integer."""
        if isinstance(name, Integral) or (self.names is None and str(name).isdecimal()):
            if 0 <= int(name) < self.n:
                return int(name)
        elif self.names is not None and name in self.names:
            return self.names.index(str(name))
        typed = str(name).strip().casefold()
        alike = next((other for other in self.names or () if typed in other.casefold()), None)
        hint = f", which start with {self.name(0)!r}" if alike is None else f"; did you mean {alike!r}?"
        raise InputError(f"there is no object {name!r} among the {self.n}{hint}")

    def rank(self, ties: str = "name") -> Array:
        """Each object's rank under a tie rule."""
        return self._name_rank if ties == "name" and self.names is not None else np.arange(self.n, dtype=np.int32)

    @cached_property
    def _name_rank(self) -> Array:
        return inverse(_sorted_positions(self.names or ()))

    def between(self, rows: Array, columns: Array) -> Array:
        """The levels between two arrays of positions, as a new float64 matrix: ``inf`` for an absent pair.

        What it holds for an object and itself has no meaning.
        """
        raise NotImplementedError

    def edges(self, level: float) -> Edges:
        """The pairs within a level, found the plain way, which holds all pairs at once."""
        objects = np.arange(self.n)
        levels = self.between(objects, objects)
        u, v = np.nonzero(np.triu(levels <= min(level, LAST_LEVEL), 1))
        return Edges(u.astype(np.int32), v.astype(np.int32), levels[u, v])

    def check_merges(self, merges: Merges) -> None:
        """Refuse a result that float64 could not hold."""
        raise NotImplementedError

    def small_copy(self) -> Data | None:
        """The same data, safe from later changes to the user's array, if that takes only a microsecond or two."""
        return None

    def _with(self, **attributes: Any) -> Any:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **attributes)
        return twin

    def check_integer_range(self, dtype: np.dtype[Any], merges: Merges) -> None:
        """Integers up to 2**53 are exact as float64, and larger ones matter only if a merge happens there."""
        if dtype.kind in "iu" and dtype.itemsize == 8 and (huge := np.abs(merges.level) >= 2.0**53).any():
            raise InputError(
                f"{self.pair(merges.a[huge][0], merges.b[huge][0])} merge at an integer of 2**53 or more, which a "
                "height cannot hold exactly; convert the values to float, or stop earlier with max_height"
            )

    def pair(self, a: int, b: int) -> str:
        """Two objects, for a message."""
        return f"{self.name(a)!r} and {self.name(b)!r}" if self.names else f"objects {a} and {b}"

    def unusable(self, a: int, b: int, value: float) -> InputError:
        """The error for NaN, or for an infinity on the close side."""
        never = "-inf" if self.similarity else "inf"
        shown = "missing (NaN or masked)" if np.isnan(value) else value
        pair = self.pair(min(a, b), max(a, b))
        return InputError(f"the value between {pair} is {shown}; use {never} for a pair that is never linked")

    def check_levels(self, levels: Array, rows: Array, columns: Array) -> Array:
        """Return a block of levels, unless one between different objects is unusable."""
        if levels.size and not levels.min() > -np.inf:
            for row, column in np.argwhere(~(levels > -np.inf) & (rows[:, None] != columns))[:1]:
                raise self.unusable(rows[row], columns[column], self.scale.flip(levels[row, column]))
        return levels

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n} objects, {'similarities' if self.similarity else 'distances'}>"
