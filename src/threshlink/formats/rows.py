"""What tables of features and of allele profiles share: one named row for each object."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from .batch import Batch
from .cells import NAME_HEADING
from .conditions import Conditions
from .objects import names_for
from .request import Request, counted, listed
from .sheet import Sheet

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class Rows(NamedTuple):
    names: list[str] | pl.Series | None
    values: Array
    notes: list[str]


def name_column(sheet: Sheet, request: Request) -> int | None:
    """The column that the user chose, or one with a heading such as ``id``, or else the first of distinct texts."""
    if request.names is not None:
        return sheet.column(request.names)
    chosen = set(sheet.columns(request.columns))
    free = [at for at, content in enumerate(sheet.contents) if at not in chosen and content != "nothing"]
    if sheet.has_header and free[:1] == [0] and (not sheet.headings[0] or NAME_HEADING.fullmatch(sheet.headings[0])):
        return 0
    distinct = [at for at in free if _mostly_distinct(sheet.samples[at])]
    headed = [at for at in distinct if NAME_HEADING.fullmatch(sheet.headings[at])]
    texts = [at for at in distinct if sheet.contents[at] == "text"]
    return next(iter([at for at in texts if at == 0] + headed + texts), None)


def _mostly_distinct(cells: list[str]) -> bool:
    """A name that is repeated by mistake must be reported, which a category such as the species need not be."""
    return 2 * len(set(cells)) > len(cells)


def read_rows[Result](
    sheet: Sheet,
    request: Request,
    name: int | None,
    columns: Sequence[int],
    parse: Callable[[Batch], Result],
    finish: Callable[[Result], Array],
) -> Rows:
    """The rows that meet the conditions. ``parse`` runs on the threads, and then ``finish`` on one, in order."""
    conditions = Conditions(sheet, request.where)

    def work(batch: Batch) -> tuple[Array, pl.Series | None, Result]:
        batch = batch.keep(kept := conditions.hold(batch))
        return kept, None if name is None else batch.names(name), parse(batch)

    kept, own, blocks = [np.zeros(0, np.bool_)], [], []
    needed = [*columns, *conditions.columns] + ([] if name is None else [name])
    for rows, some_names, parsed in sheet.batches(needed, work):
        kept.append(rows)
        own += [] if some_names is None else [some_names]
        blocks.append(finish(parsed))
    chosen = np.concatenate(kept)
    if not chosen.any():
        raise InputError("no row meets the conditions" if len(chosen) else "there are no rows below the header")
    notes = [f"{chosen.sum():,} of {counted(len(chosen), 'row')} meet the conditions"] if request.where else []
    if own:
        if _TOTAL.fullmatch(last := (joined := pl.concat(own))[-1]) and request.names is None:
            raise InputError(f"the last row, {last!r}, looks like a sum; remove it, or keep it by setting names=...")
        return Rows(names_for(request, joined, len(joined)), _stacked(blocks), notes)
    names = None
    if (all_names := names_for(request, None, len(chosen))) or not chosen.all():
        names = [all_names[at] if all_names else str(at) for at in np.flatnonzero(chosen).tolist()]
    return Rows(names, _stacked(blocks), notes if all_names else [*notes, "rows have no names"])


def _stacked(blocks: list[Array]) -> Array:
    """`np.concatenate` by rows, which frees each block once it is copied."""
    result = np.empty((sum(map(len, blocks)), blocks[0].shape[1]), np.result_type(*{block.dtype for block in blocks}))
    end = len(result)
    while blocks:
        block = blocks.pop()
        result[end - len(block) : end] = block
        end -= len(block)
    return result


def left_out(sheet: Sheet, columns: Sequence[int], why: str) -> list[str]:
    """The note on columns that were not used."""
    return [f"left out {why}: {listed([sheet.title(at) for at in columns])}"] if columns else []
