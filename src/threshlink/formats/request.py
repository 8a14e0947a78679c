"""What the user has said about a file, and what a reader found in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

lazy import polars as pl

from ..atomic import StrPath
from ..engine.runtime import Progress
from ..errors import InputError
from ..inputs import Data

Format = Literal["matrix", "phylip", "pairs", "profiles", "features"]


@dataclass(frozen=True)
class Request:
    """The options of `threshlink.read`."""

    format: str | None = None
    similarity: bool | None = None
    symmetrize: str | None = None
    objects: StrPath | Iterable[str] | None = None
    columns: Sequence[str | int] = ()
    where: Sequence[str] = ()
    names: str | int | None = None
    metric: str | None = None
    p: float | None = None
    standardize: bool = False
    sheet: str | None = None
    #: Pairs beyond all of these may be left out.
    heights: Sequence[float] = ()
    threads: int | None = None
    progress: Progress = None

    def given(self, *options: str) -> list[str]:
        """Those of the options that are set."""
        return [option for option in options if getattr(self, option) not in (None, False, ())]

    def allow(self, kind: str, *options: str) -> None:
        """Refuse the options that the reader of a kind would ignore."""
        for option in self.given(*FOR_PAIRS, *FOR_FEATURES, "objects", "columns", "where"):
            if option not in options:
                shown = "True" if getattr(self, option) is True else "..."
                raise InputError(f"{option}={shown} does not apply to {kind}; if the file is not that, set format=...")


#: Options that only values between pairs take, and options that only rows of features take.
FOR_PAIRS = ("similarity", "symmetrize")
FOR_FEATURES = ("metric", "p", "standardize", "names")


class Found(NamedTuple):
    """The data in a file, with the words for the line that says how it was read."""

    data: Data
    kind: str
    notes: Sequence[str] = ()


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun, such as ``1,200 pairs``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str] | pl.Series, most: int = 8) -> str:
    """The first few of some names, for a message."""
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def ambiguous(*formats: str) -> InputError:
    """The error for a file that could be of several kinds."""
    choices = " or ".join(f'format="{format}"' for format in formats)
    return InputError(f"its content does not tell what kind of file this is; set {choices}")
