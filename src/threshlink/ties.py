"""Find the first height at which the tie rule really chose between clusterings."""

import numpy as np

from .dendrogram import Dendrogram
from .engine.arrays import Array
from .inputs import Data

#: Past so many suspects, or so many distances for one of them, a suspect is taken at its word.
_MOST_SUSPECTS = 16
_MOST_DISTANCES = 20_000_000


def first_real_tie(data: Data, suspects: Array, tree: Dendrogram) -> float:
    """The height of the first contested merge whose rival was real, or else the height that means "never".

    Engines merge out of order, so a rival that they saw may since have grown out of reach at a lower level.
    Checking makes the answer the same for every engine and row order.
    """
    for tried, merge in enumerate(suspects):
        level = tree.levels[merge]
        if (
            tried == _MOST_SUSPECTS
            or tree.method != "complete"
            or level == tree.levels[0]
            or _has_rival(data, tree, merge)
        ):
            return float(tree.heights[merge])
    return tree.scale.flip(np.inf)


def _has_rival(data: Data, tree: Dendrogram, merge: int) -> bool:
    """Whether a cluster from just below the merge's level could have joined one side of it, yet was left out."""
    level = tree.levels[merge]
    before, after = (tree.runs_after(int(tree.levels.searchsorted(level, side))) for side in ("left", "right"))
    cluster_at = np.repeat(np.arange(len(before)), np.diff(before, append=tree.n))
    positions = tree.starts[tree.pairs[merge]]
    outcome = after.searchsorted(positions[0], "right")
    for position in positions:
        members = tree.order[cluster_at == cluster_at[position]]
        possible = after.searchsorted(before, "right") != outcome
        for rows in members[:1], members[1:]:  # one member rules out nearly all clusters
            others = np.flatnonzero(possible[cluster_at])
            if len(rows) * len(others) > max(_MOST_DISTANCES, tree.n):
                return True
            if len(rows) and len(others):
                possible[cluster_at[others[data.between(rows, tree.order[others]).max(axis=0) > level]]] = False
        if possible.any():
            return True
    return False
