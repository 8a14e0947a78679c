"""Open a file, find its kind, and hand it to the reader of that kind."""

from collections.abc import Iterable, Sequence
from typing import get_args

from ..atomic import StrPath
from ..dendrogram import Dendrogram, load
from ..engine.runtime import Progress
from ..errors import InputError, choose
from ..inputs import Data
from ..inputs.data import SYMMETRIZE
from ..scale import Scale
from .request import Format, Found, Request, counted
lazy from . import features, kinds, matrix, npy, pairs, phylip, profiles, text_table
lazy from .source import Source, label, opened


def read(
    path: StrPath,
    format: str | None = None,
    *,
    similarity: bool | None = None,
    symmetrize: str | None = None,
    objects: StrPath | Iterable[str] | None = None,
    columns: str | Sequence[str | int] = (),
    where: str | Sequence[str] = (),
    names: str | int | None = None,
    metric: str | None = None,
    p: float | None = None,
    standardize: bool = False,
    sheet: str | None = None,
    max_height: float | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Data:
    """Read a matrix, a triangle, a list of pairs, allele profiles or a table of features.

    Parameters
    ----------
    path : str or path-like
        Text, a workbook, Parquet or ``.npy``, perhaps gzipped. ``"-"`` is standard input.
    format : {"matrix", "phylip", "pairs", "profiles", "features"}, optional
        By default the content tells, and an error names the choices where it does not.
    similarity : bool, optional
        Whether larger values mean closer. By default the diagonal, the self pairs or the heading tell.
    symmetrize : {"min", "max", "mean"}, optional
        What to do where a pair has two values. By default that is an error, unless the format has its own rule.
    objects : path or list of str, optional
        All the objects of a list of pairs, including those in no pair; or the names of a file that has none.
    columns : list of str or int, optional
        The two names and the value of a list of pairs, or else the features or loci. Numbers count from 1.
    where : str or list of str, optional
        Conditions that a row must meet, such as ``"Align_fraction_ref>=50"``.
    names : str or int, optional
        The column that names the rows of features or profiles.
    metric, p : optional
        As in `Points`. By default Euclidean, or haversine if the only features are latitude and longitude.
    standardize : bool
        Scale each feature to a mean of 0 and a standard deviation of 1.
    sheet : str, optional
        The sheet of a workbook. By default the first.
    max_height : float, optional
        Leave out the far pairs of a list as it is read, to save memory. Pass the same value to `linkage`.
    threads, progress : optional
        As in `linkage`.

    Returns
    -------
    Distances, Graph or Points

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ani.csv")
    ...     _ = path.write_text("query,reference,ani\\na,b,97.5\\nb,c,88\\n")
    ...     read(path)
    <Graph: 3 objects, similarities>
    """
    columns = tuple(key.strip() for key in columns.split(",")) if isinstance(columns, str) else tuple(columns)
    where = (where,) if isinstance(where, str) else tuple(where)
    heights = () if max_height is None else (max_height,)
    options = {option: value for option, value in locals().items() if option not in ("path", "max_height")}
    data, _ = read_file(path, Request(**options))
    if isinstance(data, Dendrogram):
        raise InputError(f"{path} is a saved tree; open it with threshlink.load(...)")
    return data


def read_file(path: StrPath, request: Request) -> tuple[Data | Dendrogram, str]:
    """What a file holds, and a line that says how it was read."""
    choose("format", request.format, (None, *get_args(Format)))
    choose("symmetrize", request.symmetrize, SYMMETRIZE)
    for height in request.heights:
        Scale().level(height)
    with opened(path) as source:
        if source.container == "tree":
            try:
                tree = load(source.path)
            except InputError as error:
                raise InputError(str(error).replace(str(source.path), "this", 1)) from error
            return tree, f"read {label(path)} as a saved tree: {counted(tree.n, 'object')}, {tree.method} linkage"
        data, kind, notes = _read_data(source, request)
    return data, f"read {label(path)} as {kind}: {'; '.join([counted(data.n, 'object'), *notes])}"


def _read_data(source: Source, request: Request) -> Found:
    if source.container == "npy":
        return npy.read_npy(source.path, request)
    readers = {
        "matrix": matrix.read_matrix,
        "phylip": phylip.read_phylip,
        "pairs": pairs.read_pairs,
        "profiles": profiles.read_profiles,
        "features": features.read_features,
    }
    sheet = text_table.open_sheet(source, request)
    try:
        data, kind, notes = readers[request.format or kinds.kind_of(sheet, request)](sheet, request)
    except InputError as error:
        error.args = (f"{error} ({'; '.join(sheet.notes)})" if sheet.notes else str(error),)
        raise
    return Found(data, kind, [*notes, *sheet.notes])
