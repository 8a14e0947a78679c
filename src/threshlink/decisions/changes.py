"""What happened to the clusters between two runs."""

from typing import Any

import numpy as np
import polars as pl

from ..engine.arrays import Array
from .carry import Numbered, overlaps


def _changes(old: Array, new: Array, rows: Array) -> pl.DataFrame:
    # Number 0 stands for being absent from a run.
    gone = np.delete(old, rows[rows >= 0])
    before = np.append(np.append(old, 0)[rows], gone)
    after = np.append(new, np.zeros_like(gone))
    flows = pl.DataFrame(dict(zip(("old", "new", "objects"), overlaps(before, after), strict=True)))

    def side(own: str, other: str, size: str, absent: str, partners: str) -> pl.LazyFrame:
        objects, present = pl.col("objects"), pl.col(other) > 0
        figures = {size: objects.sum(), absent: (objects * ~present).sum(), partners: pl.col(other).filter(present)}
        return flows.lazy().filter(pl.col(own) > 0).group_by(cluster=own).agg(**figures)

    clusters = (
        side("new", "old", "size", "added", "from")
        .join(side("old", "new", "previous_size", "removed", "into"), on="cluster", how="full", coalesce=True)
        .with_columns(pl.col("size", "added", "previous_size", "removed").fill_null(0), pl.col("from", "into"))
        .collect()
    )
    size, previous_size = pl.col("size"), pl.col("previous_size")
    sources, parts = (pl.col(column).list.len().fill_null(0) for column in ("from", "into"))
    retired, young = size == 0, previous_size == 0
    merged = (sources > 1) | (retired & (parts > 0))
    broken = flows.filter(pl.col("old") > 0, pl.col("new") > 0).filter(pl.col("old").is_duplicated())
    split = (parts > 1) | pl.col("cluster").is_in(broken["new"].implode())
    kinds = {
        "new": young & (sources == 0),
        "grew": ~young & (pl.col("added") > 0),
        "merged": merged,
        "split": split,
        "shrank": ~retired & (pl.col("removed") > 0),
        "vanished": retired & (parts == 0),
    }
    found = pl.concat(clusters.filter(happened).with_columns(change=pl.lit(kind)) for kind, happened in kinds.items())
    listed = pl.col("from", "into").list.sort().cast(pl.List(pl.String)).list.join(" ").replace("", None)
    return found.sort("cluster", maintain_order=True).select(
        "cluster", "change", "previous_size", "size", "added", "removed", listed
    )


def cluster_changes(previous: Any, table: Any) -> pl.DataFrame:
    """One row for each thing that happened to a cluster between two tables of `cluster_table`.

    Parameters
    ----------
    previous, table : path or data frame
        The second must have been made with ``previous=`` the first.

    Returns
    -------
    polars.DataFrame
        ``cut``, ``cluster`` and ``change``, which is one of ``new``, ``grew``, ``merged``, ``split``, ``shrank`` and
        ``vanished``; ``previous_size`` and ``size``; how many members were ``added`` to the data and ``removed`` from
        it; the old clusters that its members come ``from``, and those that its old members went ``into``.

    Examples
    --------
    >>> import threshlink as tl
    >>> old = tl.cluster_table(tl.linkage([[0], [2]], "single"), height=1)
    >>> new = tl.cluster_table(tl.linkage([[0], [2], [3], [9]], "single"), height=1, previous=old)
    >>> cluster_changes(old, new).select("cluster", "change").rows()
    [(2, 'grew'), (3, 'new')]
    """
    old, new = Numbered.of(previous), Numbered.of(table, "the table")
    old.check_cuts(list(new.numbers))
    rows = old.rows_of(new.names)
    return pl.concat(
        _changes(old.numbers[cut], numbers, rows).select(pl.lit(cut).alias("cut"), pl.all())
        for cut, numbers in new.numbers.items()
    )
