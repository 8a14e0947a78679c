"""The table of clusters and the table of merges."""

from typing import Any

import numpy as np
import polars as pl

from ..dendrogram import Dendrogram
from .carry import STATE_COLUMN, Numbered, carries_numbers, carry_over, state_text
from .cuts import Counts, Heights, coarse_to_fine, cuts_of, in_user_units, names_of
from .metadata import match_metadata

#: Goes before a column of the user's that would otherwise be taken for one of ours.
METADATA_PREFIX = "metadata_"


def _apart(metadata: pl.DataFrame) -> pl.DataFrame:
    for column in metadata.columns:
        if column.lower() == "address" or carries_numbers(column):
            renamed = column
            while renamed in metadata.columns:
                renamed = METADATA_PREFIX + renamed
            metadata = metadata.rename({column: renamed})
    return metadata


def cluster_table(
    tree: Dendrogram,
    height: Heights = None,
    k: Counts = None,
    *,
    address: bool = False,
    previous: Any = None,
    metadata: Any = None,
) -> pl.DataFrame:
    """One row for each object: its ``name``, and its cluster at each cut, numbered from 1.

    Parameters
    ----------
    tree : Dendrogram
    height, k : number or list of numbers
        The cuts, which give columns such as ``at_5`` and ``k_3``.
    address : bool
        Add the column ``address``: the clusters at all the cuts, joined by dots from coarse to fine.
    previous : path or data frame, optional
        An earlier table with the same cuts. The clusters stay as they are, but take over its numbers: each goes to the
        cluster with most of its members, a cluster keeps the oldest that it gets, and none is given out twice. If the
        highest has been retired, a last column ``numbers_used`` records it for the next run.
    metadata : path or data frame, optional
        Columns to add, as `match_metadata` matches them.

    Examples
    --------
    >>> import threshlink as tl
    >>> tree = tl.linkage(tl.Points([[0], [1], [5]], names=["a", "b", "c"]), "single")
    >>> table = cluster_table(tree, height=[1, 4], address=True)
    >>> table.columns, table.row(2)
    (['name', 'at_1', 'at_4', 'address'], ('c', 2, 1, '1.2'))
    """
    cuts, names = cuts_of(tree, height, k), names_of(tree)
    labels = {cut.column: tree.labels_after(cut.merges) for cut in cuts}
    if previous is None:
        numbers, state = {column: fresh + 1 for column, fresh in labels.items()}, None
    else:
        _, _, numbers, used = carry_over(Numbered.of(previous), names, labels)
        state = state_text(numbers, used)
    table = pl.DataFrame({"name": names, **numbers})
    if address:
        table = table.with_columns(
            address=pl.concat_str([cut.column for cut in coarse_to_fine(tree, cuts)], separator=".")
        )
    if metadata is not None:
        table = table.with_columns(_apart(match_metadata(names, metadata)).get_columns())
    return table if state is None else table.with_columns(pl.lit(state).alias(STATE_COLUMN))


def merge_table(tree: Dendrogram) -> pl.DataFrame:
    """One row for each merge, closest first.

    Returns
    -------
    polars.DataFrame
        ``merge``, from 1; its ``height`` and ``size``; ``a`` and ``b``, a member of each side, which under single
        linkage are the pair that caused it; and ``a_merge`` and ``b_merge``, the merges that made the two sides, null
        for a lone object.

    Examples
    --------
    >>> import threshlink as tl
    >>> merge_table(tl.linkage(tl.Points([[0], [1], [5]], names=["x", "y", "z"]), "single")).rows()
    [(1, 1.0, 2, 'x', 'y', None, None), (2, 4.0, 3, 'y', 'z', 1, None)]
    """
    count, names = len(tree.heights), names_of(tree)
    one, other = tree.pairs.T
    swap = tree.rank[one] > tree.rank[other]
    a, b = np.where(swap, other, one), np.where(swap, one, other)
    left, right = tree.children[:count].T.astype(np.int64) - tree.n + 1
    a_is_left = tree.starts[a] < tree.starts[b]
    return pl.DataFrame(
        {
            "merge": np.arange(count) + 1,
            "height": in_user_units(tree, tree.levels),
            "size": tree.sizes[:count].astype(np.int64),
            "a": names.gather(a),
            "b": names.gather(b),
            "a_merge": np.where(a_is_left, left, right),
            "b_merge": np.where(a_is_left, right, left),
        }
    ).with_columns(pl.when(pl.col(side) > 0).then(side) for side in ("a_merge", "b_merge"))
