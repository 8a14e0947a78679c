"""What the user has said about a file."""

from dataclasses import dataclass
from typing import Any, Literal

Format = Literal["matrix", "phylip", "pairs", "profiles", "features"]


@dataclass(frozen=True)
class Request:
    """The options of `threshlink.read`."""

    format: str | None = None
    similarity: bool | None = None
    symmetrize: str | None = None
    objects: Any = None
    columns: tuple[str | int, ...] = ()
    where: tuple[str, ...] = ()
    metric: str | None = None
    p: float | None = None
    standardize: bool = False
    max_height: float | None = None
