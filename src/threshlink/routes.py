"""Choose the engine for a job."""

from .engine.arrays import Array, Merges
from .engine.runtime import Runtime
from .engine.walk import walk
from .inputs import Data


def find_merges(
    data: Data, method: str, like_scipy: bool, rank: Array, limit: float, runtime: Runtime
) -> tuple[Merges, bool]:
    """All merges up to the level ``limit``, and whether equal levels are already in their final order."""
    if like_scipy or method not in ("single", "complete"):
        raise NotImplementedError
    return walk(data.edges(limit), rank, method), False
