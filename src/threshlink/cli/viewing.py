"""The options that `steps`, `why`, `plot` and `explore` share."""

import sys
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from ..dendrogram import Dendrogram
from ..errors import InputError
from ..inputs import Data
from .options import Reading
from .outputs import check_targets
lazy from ..decisions.metadata import match_metadata, pick_column

#: For ``at: Height = None``. A command's own ``help`` goes in its docstring.
Height = Annotated[float | None, Parameter(name="--at", allow_leading_hyphen=True)]
Output = Annotated[str | None, Parameter(name=["--output", "-o"])]


@Parameter(name="*", group=Group("Colouring the leaves", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Colouring:
    """Which of the user's own columns to show.

    Parameters
    ----------
    metadata
        A table with a column of the objects' names.
    color_by
        The column of --metadata to colour by, if it has several.
    """

    metadata: str | None = None
    color_by: str | None = None

    def __post_init__(self) -> None:
        if self.color_by is not None and self.metadata is None:
            raise InputError("--color-by names a column of --metadata, so give that too")

    def column(self, data: Data | Dendrogram) -> Any:
        """Each object's value, or None without metadata."""
        if self.metadata is None:
            return None
        table = match_metadata(data.names or range(data.n), self.metadata)
        if self.color_by is not None:
            return pick_column(table, self.color_by)
        if table.width != 1:
            columns = ", ".join(map(repr, table.columns)) or "no column besides the names"
            raise InputError(f"choose a column with --color-by; the metadata has {columns}")
        return table.to_series()


COLOURING = Colouring()


def show(text: str) -> None:
    """Print at once, and as UTF-8 like the tables, whatever the locale can encode."""
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.buffer.flush()


def check_output(output: str, file: str, reading: Reading, colouring: Colouring = COLOURING) -> None:
    """Refuse, before the work, a file that cannot be written or is one of the inputs."""
    check_targets([("-o", output)], {"FILE": file, "--objects": reading.objects, "--metadata": colouring.metadata})
