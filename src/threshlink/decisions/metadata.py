"""The user's own columns, matched to the objects by name."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from ..forks import need_polars_threads
from ..formats.cells import NAME_HEADING, could_be_thousands, numbers
from ..formats.request import listed
from ..formats.text_table import read_text_table
from ..inputs.data import as_names
from ..inputs.frames import is_a, is_pandas_text, to_polars
from ..inputs.register import Cells, Register
from .cuts import report

_DATE = r"^(\d{4})[-/](\d\d)[-/](\d\d)(?:[ T]00:00:00)?$"
_LIKE_A_DATE = r"\d[-/.]\d+[-/.]\d|[A-Za-z]{3}.*\d{4}$"


def _from_pandas(column: Any) -> Any:
    """Only the plainest types go over as they are, since Arrow refuses a column of mixed objects."""
    if is_pandas_text(column) or column.dtype.name in ("float64", "int64"):
        return to_polars(column)
    return column.to_numpy(object, na_value=None).tolist()


def as_frame(table: Any, what: str, wanted: Callable[[str], object] = bool) -> pl.DataFrame:
    """A Polars frame from a file, a pandas frame, or whatever else Polars makes one of.

    Columns that are not ``wanted`` may be left out.
    """
    need_polars_threads()
    if isinstance(table, str | os.PathLike):
        return read_text_table(table, wanted)
    if is_a(table, "pandas", "DataFrame"):
        table = table if is_a(table.index, "pandas", "RangeIndex") else table.reset_index()
        table = {str(name): _from_pandas(column) for name, column in table.items() if wanted(str(name))}
    try:
        return table if isinstance(table, pl.DataFrame) else pl.DataFrame(table, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{what} must be a file or a data frame: {error}") from error


def _name_column(table: pl.DataFrame, names: pl.Series) -> tuple[str, Array]:
    """The column that holds most of the names, and each row's place among them, which is beyond them for a stranger."""
    columns = [column for column, dtype in table.schema.items() if not (dtype.is_nested() or dtype.is_object())]
    best, most = None, 0
    for column in sorted(columns, key=lambda column: (column.lower() != "name", not NAME_HEADING.fullmatch(column))):
        if most == min(len(names), len(table)):
            break
        values = table[column].cast(pl.String).fill_null("")
        if not most or values.n_unique() > most:
            places = Register(names).positions(Cells.of(values))
            if (found := np.count_nonzero(np.bincount(places)[: len(names)])) > most:
                best, most = (column, places), int(found)
    if best is None:
        raise InputError(f"no column of the metadata holds any of the objects' names, which are {listed(names)}")
    return best


def match_metadata(names: Iterable[Any], metadata: Any) -> pl.DataFrame:
    """The rows of a table in the order of ``names``, with nulls for an object that has none.

    The column that holds the names is found by its content, and left out. Names that are on one side only are
    reported to the logger ``threshlink``.

    Parameters
    ----------
    names : sequence
        Each name once.
    metadata : path or data frame
        A file is read as text, so that ``007`` stays as it is.

    Examples
    --------
    >>> match_metadata(["a", "b"], {"isolate": ["b", "a"], "ward": ["ICU", "3"]})["ward"].to_list()
    ['3', 'ICU']
    """
    wanted = names if isinstance(names, pl.Series) else pl.Series(as_names(names, None), dtype=pl.String)
    table = as_frame(metadata, "metadata")
    key, places = _name_column(table, wanted.cast(pl.String))
    known = places < len(wanted)
    if len(unused := table[key].filter(~known).drop_nulls().unique(maintain_order=True)):
        report(f"the metadata's column {key!r} has names that are not among the objects: {listed(unused)}")
    rows = np.full(len(wanted), -1)
    rows[places[known]] = np.flatnonzero(known)
    if np.count_nonzero(rows >= 0) < np.count_nonzero(known):
        distinct = table.filter(known).unique(maintain_order=True)[key]
        if len(repeated := distinct.filter(distinct.is_duplicated()).unique(maintain_order=True)):
            raise InputError(f"the metadata has rows that differ for {listed(repeated)}")
    chosen = pl.Series(rows)
    if (rows < 0).any():
        report(f"the metadata has no row for {listed(wanted.filter(rows < 0))}")
        chosen = chosen.set(chosen < 0, None)
    return table.select(pl.all().gather(chosen)).drop(key)


def pick_column(metadata: pl.DataFrame, column: str) -> pl.Series:
    """A column by its name, in any letter case."""
    for name in sorted(metadata.columns, key=lambda name: name != column):
        if name.casefold() == column.casefold():
            return metadata[name]
    raise InputError(f"the metadata has no column {column!r}; it has {listed(metadata.columns, 20)}")


def as_scores(values: pl.Series, names: pl.Series) -> Array:
    """A column of numbers, percentages or ISO dates as floats, NaN where there is no value."""
    if values.dtype.is_numeric() or values.dtype.is_temporal() or values.dtype == pl.Boolean:
        return values.to_physical().cast(pl.Float64).to_numpy()
    text = values.cast(pl.String).str.strip_chars(" %")
    if text.str.contains(_LIKE_A_DATE).any():
        text = text.str.replace(_DATE, "$1$2$3")
        for row in (~text.str.contains(r"^(\d{8}|\D*)$")).arg_true()[:1]:
            raise InputError(f"{values.name!r} of {names[row]!r}: {values[row]!r} is not a date such as 2024-03-31")
    decimal_comma = not all(map(could_be_thousands, text.filter(text.str.contains(",", literal=True))))
    return numbers(text, decimal_comma, lambda row: f"{values.name!r} of {names[row]!r}")
