"""The options that every command shares: how to read FILE, how to link, and where to cut.

A command takes them as ``def name(file: File, /, *, reading: Reading = READING, linking: Linking = LINKING)``.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter, Token

from ..dendrogram import Dendrogram
from ..errors import InputError
from ..formats.reading import read_file
from ..formats.request import Format, Request
from ..inputs import Data
from ..linkage import linkage
from .messages import remark, with_flags

_READING = Group("Reading FILE", sort_key=10)
_LINKING = Group("Linking", sort_key=5)


def _items(_: object, tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(item.strip() for token in tokens for item in token.value.split(",") if item.strip())


def _heights(_: object, tokens: Sequence[Token]) -> tuple[float, ...]:
    try:
        heights = tuple(map(float, _items(_, tokens)))
    except ValueError:
        heights = ()
    if not heights or any(map(math.isnan, heights)):
        raise ValueError("give numbers, such as 5 or 0.5,12,25")
    return heights


def _counts(_: object, tokens: Sequence[Token]) -> tuple[int, ...]:
    items = _items(_, tokens)
    if not items or not all(item.isdecimal() and int(item) for item in items):
        raise ValueError("give whole numbers from 1 up, such as 3 or 2,3")
    return tuple(map(int, items))


File = Annotated[
    str,
    Parameter(
        help="A matrix, a list of pairs, allele profiles or a table of features, perhaps gzipped; - is standard input.",
    ),
]
#: For ``at: Heights = ()``. A command's own ``help`` goes in a further ``Annotated``.
Heights = Annotated[
    tuple[float, ...],
    Parameter(
        name="--at",
        allow_leading_hyphen=True,
        converter=_heights,
        show_default=False,
        help="The heights to cut at, such as 5,12,25.",
    ),
]
#: For ``k: Counts = ()``.
Counts = Annotated[
    tuple[int, ...],
    Parameter(name="-k", converter=_counts, show_default=False, help="The numbers of clusters, such as 2,3."),
]


@Parameter(name="*", group=_READING)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read FILE.

    Parameters
    ----------
    format
        The kind of file, where its content leaves that open.
    similarity
        Whether larger values mean closer.
    symmetrize
        What to do where a pair has two values.
    objects
        A file with the name of one object on each line. It keeps the objects that are in no pair.
    columns
        The columns to use, by name or number: A,B,VALUE of a list of pairs, or else the features or loci.
    where
        Keep only the rows that meet a condition, such as 'Align_fraction_ref>=50'. May be repeated.
    names
        The column that names the rows of features or profiles.
    metric
        The distance between rows of features: euclidean (the default), cosine, cityblock, haversine, and others.
    p
        The power of the minkowski metric.
    standardize
        Scale each feature to a mean of 0 and a standard deviation of 1.
    sheet
        The sheet of a workbook. By default the first.
    """

    format: Format | None = None
    similarity: Annotated[bool | None, Parameter(negative="--no-similarity")] = None
    symmetrize: Literal["min", "max", "mean"] | None = None
    objects: str | None = None
    columns: Annotated[tuple[str, ...], Parameter(converter=_items, show_default=False)] = ()
    where: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    names: str | None = None
    metric: str | None = None
    p: Annotated[float | None, Parameter(name="--p")] = None
    standardize: Annotated[bool, Parameter(show_default=False)] = False
    sheet: str | None = None

    def read_or_load(self, file: str, linking: Linking, heights: Sequence[float] = ()) -> Data | Dendrogram:
        """The data in a file, or the tree if it is a saved one. Pairs beyond all of some heights may be left out."""
        request = Request(**asdict(self), heights=heights, threads=linking.threads, progress=linking.progress)
        found, how = read_file(file, request)
        remark(with_flags(how))
        return found

    def read(self, file: str, linking: Linking) -> Data:
        """`read_or_load` for the commands that need the values themselves."""
        if isinstance(data := self.read_or_load(file, linking), Dendrogram):
            raise InputError("this needs the values between the objects, which a saved tree does not hold")
        return data


@Parameter(name="*", group=_LINKING)
@dataclass(frozen=True, kw_only=True)
class Linking:
    """How to build the tree.

    Parameters
    ----------
    method
        Single links a cluster by a chain of close pairs; complete keeps all its pairs close. There is no default.
    max_height
        Stop at this height, which saves time and memory.
    ties
        Settle ties by name, by position in the file (as R does), or as SciPy does.
    threads
        By default, all the cores.
    memory
        The working memory, such as 4GB. By default, half of what is free.
    progress
        Show a progress bar. By default, long runs on a terminal do.
    """

    method: Literal["single", "complete", "average", "weighted", "ward"] | None = None
    max_height: float | None = None
    ties: Literal["name", "position", "scipy"] = "name"
    threads: int | None = None
    memory: str | None = None
    progress: Annotated[bool | None, Parameter(negative="--no-progress")] = None

    def need_method(self) -> str:
        """The method, which only a saved tree can do without."""
        if self.method is None:
            raise InputError("choose --method single or --method complete")
        return self.method

    def link(self, data: Data | Dendrogram, client: object = None) -> Dendrogram:
        """The tree of the data, or a saved tree as it is. `dataclasses.replace` changes an option for one call."""
        if not isinstance(data, Dendrogram):
            self.need_method()
            return linkage(data, client=client, **asdict(self))
        if self.method not in (None, data.method):
            raise InputError(f"this tree was saved with {data.method} linkage, not {self.method}")
        return data


READING, LINKING = Reading(), Linking()
