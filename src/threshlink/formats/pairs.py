"""A list of pairs: two names and a value in each row."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import IO, NamedTuple

import numpy as np

from ..engine.arrays import Array
from ..engine.runtime import spans
from ..errors import InputError
from ..inputs import Graph
from ..inputs.data import Distinct
from ..inputs.frames import precision_of
from ..inputs.register import Cells, Register
from ..scale import Scale
from .batch import Batch
from .conditions import Conditions
from .meaning import Evidence
from .objects import Objects, read_objects
from .pair_columns import PairColumns, pair_columns
from .request import FOR_PAIRS, Found, Request, counted, listed
from .sheet import Sheet

_PART_ROWS, _ROWS_AT_ONCE = 2**24, 2**20
_ADVICE = "; write inf for a pair that is never linked, or drop such rows with where=..."


class Pairs(NamedTuple):
    u: Array
    v: Array
    value: Array

    def take(self, rows: Array | slice) -> Pairs:
        return Pairs(*(column[rows] for column in self))

    def keys(self) -> Array:
        """One number for each pair, whichever end comes first."""
        return np.minimum(self.u, self.v).astype(np.int64) << 32 | np.maximum(self.u, self.v)


def _joined(parts: list[Pairs]) -> Pairs:
    return parts[0] if len(parts) == 1 else Pairs(*map(np.concatenate, zip(*parts, strict=True)))


class _Spool:
    """Pairs that can be gone through repeatedly, in parts. Full parts wait in a file, if there is one."""

    def __init__(self, file: IO[bytes] | None) -> None:
        self._file, self._written = file, 0
        self._full: list[Pairs] = []
        self._room, self._used = Pairs(*np.empty((3, 0), np.int32)), 0

    def append(self, pairs: Pairs) -> None:
        if self._used + len(pairs.u) > len(self._room.u):
            if self._used and self._file:
                pickle.dump(self._room.take(slice(self._used)), self._file, pickle.HIGHEST_PROTOCOL)
                self._written += 1
            elif self._used:
                self._full.append(self._room.take(slice(self._used)))
            size = max(len(pairs.u), _PART_ROWS)  # pages that are never written take no memory
            self._room, self._used = Pairs(*(np.empty(size, column.dtype) for column in pairs)), 0
        for room, column in zip(self._room, pairs, strict=True):
            room[self._used : self._used + len(column)] = column
        self._used += len(pairs.u)

    def __iter__(self) -> Iterator[Pairs]:
        if self._file:
            self._file.seek(0)
            yield from (pickle.load(self._file) for _ in range(self._written))
        yield from (*self._full, self._room.take(slice(self._used)))


def read_pairs(sheet: Sheet, request: Request) -> Found:
    """With heights, memory goes only to the names and to the pairs that come within it."""
    request.allow("a list of pairs", *FOR_PAIRS, "objects", "columns", "where")
    columns = pair_columns(sheet, request)
    objects = None if request.objects is None else read_objects(request.objects)
    register, evidence = Register(objects.names if objects else ()), Evidence(sheet.headings[columns.value])
    paired = np.zeros(len(objects.names) + 1 if objects else 0, np.bool_)
    with tempfile.TemporaryFile() if request.heights else nullcontext() as file:
        parts, rows, met = _Spool(file), 0, 0
        for count, pairs in _numbered(sheet, columns, Conditions(sheet, request.where), register):
            selves = pairs.u == pairs.v
            if objects:
                paired[np.minimum(pairs.u, len(paired) - 1)] = paired[np.minimum(pairs.v, len(paired) - 1)] = True
            parts.append(others := pairs.take(~selves) if selves.any() else pairs)
            evidence.add(pairs.value[selves], others.value)
            rows, met = rows + count, met + len(selves)
        _check_names(sheet, columns, names := register.names(), objects)
        meaning = evidence.meaning(request.similarity)
        farthest = evidence.others.low if meaning.similarity else evidence.others.high
        scale = Scale(meaning.similarity)
        height = max(request.heights, key=scale.level, default=None)
        has_far = scale.flip(farthest) > scale.level(height)
        pairs = _joined(_near(parts, meaning.similarity, height) if has_far else list(parts))
    del parts
    rule = request.symmetrize or columns.symmetrize
    graph = Graph(*pairs, names=Distinct(names), similarity=meaning.similarity, symmetrize=rule)
    notes = [counted(graph.pair_count, "pair") + " near enough" * bool(has_far), meaning.note]
    if len(sheet.headings) > 3:
        notes.append("from the columns " + ", ".join(repr(sheet.title(column)) for column in columns[:3]))
    if columns.symmetrize and not request.symmetrize:
        notes.append(f"the {rule} of both directions, as {columns.program} takes it")
    if alone := [names[at] for at in np.flatnonzero(~paired[:-1]).tolist()]:
        notes.append(f"in no pair: {listed(alone, 3)}")
    if request.where:
        notes.append(f"{met:,} of {counted(rows, 'row')} meet the conditions")
    return Found(graph, f"{columns.program} pairs" if columns.program else "a list of pairs", notes)


def _numbered(
    sheet: Sheet, columns: PairColumns, conditions: Conditions, register: Register
) -> Iterator[tuple[int, Pairs]]:
    """For each batch, its number of rows and those that meet the conditions. The others still name objects."""

    def parse(batch: Batch) -> tuple[Cells, Array, Array]:
        kept = conditions.hold(batch)
        values = batch.keep(kept).numbers([columns.value], advice=_ADVICE)[:, 0]
        return batch.name_cells(columns[:2]), kept, values

    for names, kept, values in sheet.batches([*columns[:3], *conditions.columns], parse):
        ends = register.positions(names).reshape(-1, 2)
        u, v = (ends if kept.all() else ends[kept]).T
        yield len(kept), Pairs(u, v, values)


def _check_names(sheet: Sheet, columns: PairColumns, names: list[str], objects: Objects | None) -> None:
    if not names:
        raise InputError("there are no pairs below the header")
    if objects and (strangers := [name for name in names[len(objects.names) :][:2] if name != objects.heading]):
        raise InputError(f"{strangers[0]!r} is in a pair, but not in the list of objects=...")
    *ends, value = (sheet.headings[column] for column in columns[:3])
    if sheet.has_header and re.search(r"^#|\d", value) and any(end in names for end in ends):
        raise InputError(f"the first row looks like a pair, but {value!r} is not a number")


def _near(parts: Iterable[Pairs], similarity: bool, height: float | None) -> list[Pairs]:
    """The rows within a height, and all other rows of the same pairs, which may contradict them or change a mean."""

    def within(part: Pairs) -> Array:
        scale = Scale(similarity, precision_of(part.value))
        return ~(scale.flip(part.value.astype(np.float64, copy=False)) > scale.level(height))

    def pieces() -> Iterator[Pairs]:
        return (part.take(rows) for part in parts for rows in spans(len(part.u), _ROWS_AT_ONCE))

    near = [part.take(within(part)) for part in pieces()]
    keys = np.concatenate([[np.iinfo(np.int64).max], *(part.keys() for part in near)])
    keys.sort()
    for part in pieces():
        far = part.take(~within(part))
        # Sorted keys are found many times faster, and most lists have none to find.
        wanted = np.sort(far_keys := far.keys())
        if len(repeated := wanted[keys[keys.searchsorted(wanted)] == wanted]):
            near.append(far.take(np.isin(far_keys, repeated)))
    return near
