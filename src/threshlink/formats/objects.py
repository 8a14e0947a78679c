"""The list of all objects, which the user gives beside a file of pairs or of unnamed rows."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..atomic import StrPath
from ..errors import InputError
from ..inputs.data import as_names
from .cells import NAME_HEADING
from .delimited import Delimited
from .request import Request, counted
from .source import opened
from .text_table import open_sheet

_REMARK = re.compile(r"# |sep=.?$")


class Objects(NamedTuple):
    names: list[str]
    #: A first line such as ``objects``, which is a heading unless the data shows it to be a name.
    heading: str | None = None

    def naming(self, n: int) -> list[str]:
        """The names for so many unnamed rows."""
        names = [self.heading, *self.names] if self.heading and len(self.names) == n - 1 else self.names
        if len(names) != n:
            raise InputError(f"it has {counted(n, 'object')}, but objects=... lists {len(names):,}")
        return names


def read_objects(objects: StrPath | Iterable[str]) -> Objects:
    """One name on each line, or the first column of a table."""
    if not isinstance(objects, str | os.PathLike):
        return Objects(list(as_names(objects, None) or ()))
    with opened(objects) as source:
        sheet = open_sheet(source, Request(), header=True)
        first = sheet.head[0][0]
        headed = not isinstance(sheet, Delimited) or not first or bool(NAME_HEADING.fullmatch(first))
        is_table = len(sheet.head[0]) > 1 and (headed or getattr(sheet, "separator", "") == "\t")
        if isinstance(sheet, Delimited) and (not is_table or sheet.separator == " "):
            # Here a comma or a space is part of a name.
            names = [name for name in map(_unquoted, sheet.text.lines()) if name and not _REMARK.match(name)]
            headed = bool(names and NAME_HEADING.fullmatch(names[0]))
        else:
            names = [first, *(name for part in sheet.batches([0], lambda batch: batch.names(0)) for name in part)]
        return Objects(list(dict.fromkeys(names[headed:])), names[0] if headed else None)


def _unquoted(line: str) -> str:
    name = line.strip().rstrip(",;").partition("\t")[0].strip()
    return name[1:-1].replace('""', '"') if re.fullmatch('".*"', name) else name


def names_for[Names](request: Request, own: Names | None, n: int) -> Names | list[str] | None:
    """A file's own names, or else those that the user lists for it."""
    if request.objects is None:
        return own
    if own is not None:
        raise InputError("it names its objects itself, so objects=... does not apply")
    return read_objects(request.objects).naming(n)
