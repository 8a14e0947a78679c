"""Open a file, find its kind, and hand it to the reader of that kind."""

import zipfile
from typing import Any

from .. import archive
from ..atomic import StrPath
from ..dendrogram import Dendrogram, load
from ..errors import InputError
from ..inputs import Data, Distances
from .request import Request
from .text_table import read_text_table


def read_file(path: StrPath, request: Request) -> tuple[Data | Dendrogram, str]:
    """What a file holds, and a line that says how it was read."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as bundle:
            if archive.HEADER in bundle.namelist():
                tree = load(path)
                return tree, f"read {path} as a saved tree: {tree.n} objects"
    table = read_text_table(path)
    table = table.cast(dict.fromkeys(table.columns[1:], float))
    data = Distances(table, None, bool(request.similarity), request.symmetrize)
    return data, f"read {path} as a square matrix: {data.n} objects"


def read(path: StrPath, **options: Any) -> Data:
    """Read a file."""
    data, _ = read_file(path, Request(**options))
    if isinstance(data, Dendrogram):
        raise InputError(f"{path} is a saved tree; open it with threshlink.load(...)")
    return data
