"""The user's own columns, matched to the objects by name."""

import os
from collections.abc import Iterable
from typing import Any

import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from ..formats.cells import could_be_thousands, numbers
from ..formats.text_table import read_text_table
from ..inputs.frames import is_a
from .cuts import report

_SHOWN = 5
_DATE = r"^(\d{4})-(\d\d)-(\d\d)(?:[ T]00:00:00)?$"


def as_frame(table: Any, what: str) -> pl.DataFrame:
    """A Polars frame from a file, a pandas frame, or whatever else Polars makes one of."""
    if isinstance(table, str | os.PathLike):
        return read_text_table(table)
    if is_a(table, "pandas", "DataFrame"):
        table = table if is_a(table.index, "pandas", "RangeIndex") else table.reset_index()
        table = table.astype(object).where(table.notna(), None).rename(columns=str).to_dict("list")
    try:
        return table if isinstance(table, pl.DataFrame) else pl.DataFrame(table, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{what} must be a file or a data frame: {error}") from error


def _some(names: pl.Series) -> str:
    return ", ".join(map(repr, names[:_SHOWN])) + (f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else "")


def _name_column(table: pl.DataFrame, names: pl.Series) -> str:
    """The column that holds most of the names; of equals, one called ``name``, or else the first."""
    columns = [column for column, dtype in table.schema.items() if not dtype.is_nested()]
    best, most = None, 0
    for column in sorted(columns, key=lambda column: column.lower() != "name"):
        values = table[column].cast(pl.String).unique()
        if len(values) > most and (found := values.is_in(names.implode()).sum()) > most:
            best, most = column, int(found)
    if best is None:
        raise InputError(f"no column of the metadata holds any of the objects' names, which are {_some(names)}")
    return best


def match_metadata(names: Iterable[Any], metadata: Any) -> pl.DataFrame:
    """The rows of a table in the order of ``names``, with nulls for an object that has none.

    The column that holds the names is found by its content, and left out. Names that are on one side only are
    reported to the logger ``threshlink``.

    Parameters
    ----------
    names : sequence
    metadata : path or data frame
        A file is read as text, so that ``007`` stays as it is.

    Examples
    --------
    >>> match_metadata(["a", "b"], {"isolate": ["b", "a"], "ward": ["ICU", "3"]})["ward"].to_list()
    ['3', 'ICU']
    """
    wanted = names if isinstance(names, pl.Series) else pl.Series(list(map(str, names)), dtype=pl.String)
    table = as_frame(metadata, "metadata")
    key = _name_column(table, wanted)
    table = table.cast({key: pl.String}).drop_nulls(key)
    known = table[key].is_in(wanted.implode())
    if len(unused := table[key].filter(~known).unique(maintain_order=True)):
        report(f"the metadata's column {key!r} has names that are not among the objects: {_some(unused)}")
    table = table.filter(known)
    if table[key].n_unique() < len(table):
        table = table.unique(maintain_order=True)
        if len(repeated := table[key].filter(~table[key].is_first_distinct())):
            raise InputError(f"the metadata has rows that differ for {_some(repeated.unique(maintain_order=True))}")
    if len(table) < len(wanted):
        report(f"the metadata has no row for {_some(wanted.filter(~wanted.is_in(table[key].implode())))}")
    return wanted.to_frame(key).join(table, on=key, how="left", maintain_order="left").drop(key)


def pick_column(metadata: pl.DataFrame, column: str) -> pl.Series:
    """A column by its name, in any letter case."""
    for name in sorted(metadata.columns, key=lambda name: name != column):
        if name.casefold() == column.casefold():
            return metadata[name]
    raise InputError(f"the metadata has no column {column!r}; it has {', '.join(map(repr, metadata.columns))}")


def as_scores(values: pl.Series, names: pl.Series) -> Array:
    """A column of numbers, percentages or ISO dates as floats, NaN where there is no value."""
    if values.dtype.is_numeric() or values.dtype.is_temporal() or values.dtype == pl.Boolean:
        return values.to_physical().cast(pl.Float64).to_numpy()
    text = values.cast(pl.String).str.strip_chars(" %")
    if text.str.contains(_DATE).any():
        text = text.str.replace(_DATE, "$1$2$3")
        for row in (~text.str.contains(r"^(\d{8}|\D*)$")).arg_true()[:1]:
            raise InputError(f"{values.name!r} of {names[row]!r}: {values[row]!r} is not a date such as 2024-03-31")
    decimal_comma = not all(map(could_be_thousands, text.filter(text.str.contains(",", literal=True))))
    return numbers(text, decimal_comma, lambda row: f"{values.name!r} of {names[row]!r}")
