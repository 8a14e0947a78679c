"""Help in choosing a cut."""

import numpy as np
import polars as pl

from ..dendrogram import Dendrogram
from ..errors import InputError
from .cuts import in_user_units


def level_table(tree: Dendrogram, stable: int = 3) -> pl.DataFrame:
    """One row for each height at which the clusters change, closest first.

    Parameters
    ----------
    tree : Dendrogram
    stable : int
        How many of the widest ranges to mark.

    Returns
    -------
    polars.DataFrame
        Every cut from ``height`` to just short of ``until`` gives so many ``clusters`` and ``singletons``, and a
        ``largest`` cluster of that size. ``width`` is the length of that range, and ``stable`` is 1 for the widest,
        2 for the next, and so on. The last range has no end, unless the work stopped at ``max_height``.

    Examples
    --------
    >>> import threshlink as tl
    >>> table = level_table(tl.linkage([[0], [1], [3], [13]], "single"))
    >>> table.filter(stable=1).select("height", "until", "clusters").rows()
    [(2.0, 10.0, 2)]
    """
    if stable < 0:
        raise InputError(f"stable must be a whole number from 0 up, not {stable!r}")
    count = len(tree.levels)
    last = np.flatnonzero(np.diff(tree.levels, append=np.inf))
    levels = tree.levels[last]
    stop = np.inf if tree.max_height is None or count == tree.n - 1 else tree.scale.flip(tree.max_height)
    height, until = in_user_units(tree, levels), in_user_units(tree, np.append(levels, stop)[1:])
    # Rounding drops the noise of the subtraction, which would otherwise rank equal widths.
    width = (until - height).abs().round_sig_figs(10)
    rank = width.rank("ordinal", descending=True).cast(pl.Int64)
    paired = np.cumsum((tree.children[:count] < tree.n).sum(axis=1))
    return pl.DataFrame(
        {
            "height": height,
            "until": until,
            "width": width,
            "clusters": tree.n - 1 - last,
            "singletons": tree.n - paired[last],
            "largest": np.maximum.accumulate(tree.sizes[:count], dtype=np.int64)[last],
            "stable": rank,
        }
    ).with_columns(pl.when(pl.col("stable") <= stable, pl.col("width") > 0).then("stable"))
