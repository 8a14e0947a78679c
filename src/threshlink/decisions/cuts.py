"""The cuts of a tree, as the columns of a table."""

import logging
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..errors import InputError
from ..forks import need_polars_threads

Heights = float | Sequence[float] | None
Counts = int | Sequence[int] | None

#: The name of a column that holds a cut. Stored tables depend on it.
CUT_COLUMN = re.compile(r"k_\d+|at_-?(inf|\d+(\.\d+)?(e[-+]\d+)?)")


class Cut(NamedTuple):
    """A cut at ``height``, or else into ``k`` clusters, which keeps the first ``merges`` merges."""

    height: float | None
    k: int | None
    merges: int

    @property
    def column(self) -> str:
        return f"k_{self.k}" if self.height is None else f"at_{number_text(self.height)}"


def number_text(value: float) -> str:
    """The shortest text for a number.

    >>> number_text(5.0), number_text(0.95)
    ('5', '0.95')
    """
    return repr(float(str(value)) + 0.0).removesuffix(".0")


def _listed(values: Any) -> list[Any]:
    return [] if values is None else [values] if np.ndim(values) == 0 else list(values)


def cuts_of(tree: Dendrogram, height: Heights, k: Counts) -> list[Cut]:
    """The cuts in the order given, heights first. A repeated one counts once."""
    cuts = [Cut(value, None, tree.merges_within(height=value)) for value in _listed(height)]
    cuts += [Cut(None, count, tree.merges_within(k=count)) for count in _listed(k)]
    if not cuts:
        raise InputError("give at least one height or k to cut at")
    return list({cut.column: cut for cut in cuts}.values())


def coarse_to_fine(tree: Dendrogram, cuts: list[Cut]) -> list[Cut]:
    """Heights that happen to give the same clusters are still ordered by value."""
    return sorted(cuts, key=lambda cut: (cut.merges, tree.scale.level(cut.height)), reverse=True)


def tie_remarks(tree: Dendrogram, cuts: list[Cut]) -> list[str]:
    """Say which cuts another order of ties might have changed."""
    remarks, doubtful = [], []
    for cut in cuts:
        if not cut.merges:
            continue
        last = tree.levels[cut.merges - 1 : cut.merges + 1]
        if len(last) == 2 and last[0] == last[1]:
            height = number_text(in_user_units(tree, last)[0])
            remarks.append(f"the cut {cut.column} splits merges of equal height ({height}), so the tie rule chose it")
        elif last[0] >= tree.scale.flip(tree.unique_below):
            doubtful.append(cut.column)
    if doubtful:
        remarks.append(f"another order of ties could change the clusters of {', '.join(doubtful)}")
        if (level := tree.scale.flip(tree.unique_below)) > tree.levels[0]:
            first_tie = number_text(in_user_units(tree, np.array([level]))[0])
            remarks[-1] += f"; cuts {'above' if tree.similarity else 'below'} {first_tie} do not depend on it"
    return remarks


def names_of(tree: Dendrogram) -> pl.Series:
    """The objects' names, or else their positions as text."""
    need_polars_threads()
    return pl.Series("name", np.arange(tree.n) if tree.names is None else tree.names).cast(pl.String)


def in_user_units(tree: Dendrogram, levels: Array) -> pl.Series:
    """Levels as the user wrote them, so that a float32 0.1 is 0.1. One that is not finite is null."""
    need_polars_threads()
    values = pl.Series(np.where(np.isfinite(levels), tree.scale.flip(levels), np.nan), nan_to_null=True)
    return values if tree.scale.precision == "float64" else values.cast(pl.Float32).cast(pl.String).cast(pl.Float64)


def report(text: str) -> None:
    """Tell the user of something that is no mistake."""
    logging.getLogger("threshlink").warning("threshlink: %s", text)
