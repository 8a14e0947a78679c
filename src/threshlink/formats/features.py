"""A table with one row of numbers for each object."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..engine.arrays import Array
from ..errors import InputError
from ..inputs import Points
from .batch import Batch
from .request import FOR_FEATURES, Found, Request, counted, listed
from .rows import left_out, name_column, read_rows
from .sheet import Sheet, simplified

#: Up to so many features are named, so that a column of identifiers or years shows up among them.
_FEW = 8
_LATITUDE = re.compile(r"(?<![a-z])lat(?![a-z])|latitude")
_LONGITUDE = re.compile(r"(?<![a-z])(lon|long|lng)(?![a-z])|longitude")


def read_features(sheet: Sheet, request: Request) -> Found:
    request.allow("a table of features", *FOR_FEATURES, "objects", "columns", "where")
    name = name_column(sheet, request)
    others = [] if request.columns else [at for at in range(len(sheet.headings)) if at != name]
    columns = sheet.columns(request.columns) or [at for at in others if sheet.contents[at] == "numbers"]
    if len(sheet.head) == sheet.has_header:
        raise InputError("there are no rows below the header")
    if not columns or len(set(columns)) < len(columns):
        raise InputError("a column is chosen twice" if columns else "no column holds numbers")
    notes = left_out(sheet, [at for at in others if sheet.contents[at] == "text"], "text")
    metric, place = request.metric, _place(sheet, columns)
    if place and (metric.lower() == "haversine" if metric else len(columns) == 2 and not request.standardize):
        metric, columns, others = "haversine", place, []
        notes.append(f"kilometres from {sheet.title(place[0])!r} and {sheet.title(place[1])!r}")
    elif place and not metric:
        notes.append('for distances on the map, set metric="haversine"')
    empty = [at for at in others if sheet.contents[at] == "nothing"]
    notes += left_out(sheet, [at for at in empty if sheet.headings[at]], "as empty")

    def parse(batch: Batch) -> Array:
        if empty and (filled := np.argwhere(~np.isnan(batch.numbers(empty, needed=False)))).size:
            raise InputError(f"{batch.place(filled[0, 0], empty[filled[0, 1]])} has a value, which the first rows lack")
        values = batch.numbers(columns)
        for row, column in np.argwhere(np.isinf(values))[:1]:
            raise InputError(f"{batch.place(row, columns[column])}: the value is infinite")
        return values

    rows = read_rows(sheet, request, name, columns + empty, parse, lambda values: values)
    if sheet.has_header and len(columns) <= _FEW and metric != "haversine":
        notes.insert(0, f"from the columns {listed([sheet.title(at) for at in columns])}")
    return as_points(rows.values, rows.names, metric, request, notes + rows.notes)


def _place(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    """The columns of latitude and longitude, if there is one of each."""
    found = [
        [at for at in columns if pattern.search(simplified(sheet.headings[at]))] for pattern in (_LATITUDE, _LONGITUDE)
    ]
    return found[0] + found[1] if list(map(len, found)) == [1, 1] and found[0] != found[1] else []


def as_points(
    values: Array, names: Iterable[str] | None, metric: str | None, request: Request, notes: list[str]
) -> Found:
    metric = metric or ("euclidean" if request.p is None else "minkowski")
    if request.standardize:
        if metric.lower() in ("haversine", "alleles", "jaccard"):
            raise InputError(f"standardize=True would change what the {metric} metric means")
        values = _standardized(values)
    points = Points(values, metric, names, **({} if request.p is None else {"p": request.p}))
    features = counted(values.shape[1], "standardized feature" if request.standardize else "feature")
    return Found(points, "a table of features", [features, f"{metric} distances", *notes])


def _standardized(values: Array) -> Array:
    """As R's ``scale``, but a constant column becomes zeros. Sums are over sorted values, whatever the row order."""
    result = np.array(values, np.float64, order="F")
    for column in result.T:
        if np.isfinite(column).all():  # otherwise Points names the place
            column[:] = np.ldexp(column, -np.frexp(np.abs(column).max())[1])  # so that no square overflows
            ordered = np.sort(column)
            column[:] = (column - ordered.mean()) / ordered.std(ddof=1) if ordered[0] < ordered[-1] else 0
    return result
