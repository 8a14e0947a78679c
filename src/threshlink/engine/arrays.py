"""The arrays that pass between the inputs, the engines and the dendrogram."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

#: The highest level at which anything links: ``inf`` means "never".
LAST_LEVEL = float(np.finfo(np.float64).max)
_LAST_BITS, _unpack = int.from_bytes(struct.pack(">d", LAST_LEVEL)), struct.Struct(">d").unpack


class Edges(NamedTuple):
    """Pairs of objects (int32) with their levels (float64)."""

    u: Array
    v: Array
    level: Array


class Merges(NamedTuple):
    """What an engine returns, in any order.

    Under single linkage ``a`` and ``b`` are the edge that caused the merge. Under complete linkage they are the
    lowest-ranked members of the two clusters. ``contested`` marks a merge at whose level a third cluster could have
    joined one of the two but not the other, so that the tie rule may have decided the outcome.
    """

    a: Array
    b: Array
    level: Array
    contested: Array

    @classmethod
    def uncontested(cls, edges: Edges) -> Merges:
        return cls(*edges, np.zeros(len(edges.u), np.bool_))


class UnusableValue(Exception):
    """A kernel met NaN or ``-inf`` between two objects, which only the caller can name."""


NO_EDGES = Edges(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
NO_MERGES = Merges.uncontested(NO_EDGES)


def take[Columns: (Edges, Merges)](table: Columns, rows: Array | slice) -> Columns:
    """The given rows of every column."""
    return type(table)(*(column[rows] for column in table))


def join[Columns: (Edges, Merges)](first: Columns, others: Iterable[Columns]) -> Columns:
    """One table after the other."""
    return type(first)(*map(np.concatenate, zip(first, *others, strict=True)))


def rename[Columns: (Edges, Merges)](table: Columns, objects: Array) -> Columns:
    """The same table with each object ``i`` called ``objects[i]``."""
    return type(table)(objects[table[0]], objects[table[1]], *table[2:])


def inverse(permutation: Array) -> Array:
    """The permutation that undoes the given one."""
    result = np.empty(len(permutation), np.int32)
    result[permutation] = np.arange(len(permutation), dtype=np.int32)
    return result


def all_differ(values: Array) -> bool:
    """Whether no value is there twice. Many sort in a fraction of the time that a set of them takes."""
    values = np.sort(values, axis=None)
    return bool((values[1:] != values[:-1]).all())


def sort_order(keys: Array) -> Array:
    """A stable `np.argsort` for keys from 0 up, which it overwrites. Quick if a key and its place fit one word."""
    bits, packed = len(keys).bit_length(), keys.view(np.uint64)
    if int(keys.max()).bit_length() + bits > 64:
        return np.argsort(keys, kind="stable")
    packed <<= bits
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    packed &= (1 << bits) - 1
    return keys


def row_offsets(n: int) -> Array:
    """The pair ``i < j`` is at ``row_offsets(n)[i] + j`` in a condensed matrix."""
    rows = np.arange(n, dtype=np.int64)
    return rows * (2 * n - rows - 3) // 2 - 1


def first_above(level: float, increasing: Callable[[float], float]) -> float:
    """The least float from 0 up that an increasing function takes above a level, or else `LAST_LEVEL`."""
    bits = bisect_right(range(_LAST_BITS), level, key=lambda bits: increasing(_unpack(bits.to_bytes(8))[0]))
    return _unpack(bits.to_bytes(8))[0]


def is_rounding(one: Any, other: Any, share: float, noise: float) -> Any:
    """Whether two different values, or arrays of them, differ by no more than a share of their size, or by noise.

    The noise is for cosines and correlations, whose rounding is relative to 1 however small they are.
    """
    gap = np.abs(one - other)
    return (gap <= share * np.minimum(np.abs(one), np.abs(other))) | ((gap <= noise) & (gap >= noise / 64))


def fetch_ahead(array: Array, index: int) -> None:
    """`intrinsics.prefetch` for loops that also run as plain Python, where it does nothing."""
