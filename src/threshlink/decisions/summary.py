"""One row for each cluster: how wide it is, how far from the rest, and which member stands for it."""

from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..engine.runtime import Progress, Runtime
from ..errors import InputError
from ..explain.why import data_of, with_true_edges
from ..inputs import Data, Graph
from ..inputs.frames import for_each_object
from ..linkage import linkage
from .cuts import Counts, Heights, cuts_of, in_user_units
from .inside import Inside, Span, find_source
from .metadata import as_scores, match_metadata, pick_column
from .tables import cluster_table


def _spanning_tree(data: Data, tree: Dendrogram, **options: Any) -> Dendrogram:
    """A minimum spanning tree. The shortest pair out of any cluster, under any method, is one of its edges."""
    options["ties"] = "position" if np.array_equal(tree.rank, np.arange(tree.n)) else "name"
    if tree.method == "single" and (tree.max_height is None or len(tree.heights) == tree.n - 1):
        return with_true_edges(data, tree, **options)
    return linkage(data, "single", **options)


def _nearest(inside: Inside, spanning: Dendrogram) -> tuple[Array, Array]:
    """For each cluster, the nearest object outside it and its level: -1 and ``inf`` if there is none."""
    sides = inside.labels[spanning.pairs]
    outer = np.flatnonzero(sides[:, 0] != sides[:, 1])
    ends = np.full(len(inside.sizes), sides.size)
    for side in 0, 1:
        np.minimum.at(ends, sides[outer, side], 2 * outer + 1 - side)
    return np.append(spanning.pairs, -1)[ends], np.append(spanning.levels, np.inf)[ends // 2]


def _least(inside: Inside, *keys: Array) -> Array:
    """The place in ``inside.members`` of each cluster's least member by the keys. The last must settle all ties."""
    ahead = np.ones(len(inside.members), np.bool_)
    for key in keys:
        ahead &= key == np.repeat(np.fmin.reduceat(np.where(ahead, key, np.nan), inside.starts), inside.sizes)
    return np.flatnonzero(ahead)


def _figures(inside: Inside, rank: Array, penalty: Array | None) -> tuple[Array, Array, Array]:
    """Each cluster's representative, the level of that one's farthest fellow, and the diameter."""
    rank = rank[inside.members]
    keys, eligible = [], np.ones(len(rank), np.bool_)
    if penalty is not None:
        keys.append(penalty := penalty[inside.members])
        eligible = penalty == np.repeat(np.minimum.reduceat(penalty, inside.starts), inside.sizes)
    if isinstance(inside.data, Graph):
        counts, known = inside.listed()
        farthest = np.where(counts == np.repeat(inside.sizes - 1, inside.sizes), known, np.inf)
        keys += [-counts, known]
    else:
        keys.append(farthest := inside.farthest(eligible))
    chosen = _least(inside, *keys, rank)
    return inside.members[chosen], farthest[chosen], np.fmax.reduceat(farthest, inside.starts)


def _summary_of_cut(
    inside: Inside, tree: Dendrogram, spanning: Dendrogram, span: Span, numbers: Array, penalty: Array | None
) -> pl.DataFrame:
    representative, radius, diameter = _figures(inside, tree.rank, penalty)
    neighbour, gap = _nearest(inside, spanning)
    within = {"diameter": diameter, "longest_link": inside.longest_links(spanning, span), "radius": radius}
    lacking = {name: levels == np.inf for name, levels in within.items()}
    lacking["nearest"] = (neighbour < 0) & (len(inside.sizes) > 1)
    if not tree.similarity:
        within = {name: np.where(inside.sizes == 1, 0.0, levels) for name, levels in within.items()}
    return pl.DataFrame(
        {
            "cluster": numbers[representative],
            "size": inside.sizes,
            "diameter": in_user_units(tree, within["diameter"]),
            "longest_link": in_user_units(tree, within["longest_link"]),
            "nearest": pl.Series(numbers[neighbour]).set(pl.Series(neighbour < 0), None),
            "nearest_distance": in_user_units(tree, gap),
            "representative": representative,
            "radius": in_user_units(tree, within["radius"]),
            "unknown": _in_words(lacking),
        }
    ).sort("cluster")


def _in_words(flags: dict[str, Array]) -> pl.Series:
    """For each row, the names of the flags that it has."""
    words = [" ".join(name for bit, name in enumerate(flags) if code >> bit & 1) for code in range(1 << len(flags))]
    codes = sum(flag.view(np.uint8) << bit for bit, flag in enumerate(flags.values()))
    return pl.Series([text or None for text in words]).gather(codes)


def _penalties(tree: Dendrogram, names: pl.Series, metadata: Any, best_by: Any, lowest: bool) -> Array | None:
    """For each object, a number that is least for the best, and ``inf`` without a value."""
    if (metadata is not None) != isinstance(best_by, str) or (lowest and best_by is None):
        raise InputError("to pick representatives, give metadata with best_by as one of its columns, or only values")
    if best_by is None:
        return None
    if isinstance(best_by, str):
        best_by = pick_column(match_metadata(names, metadata), best_by)
    if not isinstance(best_by, pl.Series) or len(best_by) != tree.n:
        best_by = pl.Series("best_by", for_each_object(best_by, tree.names, tree.n, "best_by"), strict=False)
    scores = as_scores(best_by, names)
    return np.where(np.isnan(scores), np.inf, scores if lowest else -scores)


def cluster_summary(
    data: Any,
    tree: Dendrogram,
    height: Heights = None,
    k: Counts = None,
    *,
    previous: Any = None,
    metadata: Any = None,
    best_by: Any = None,
    lowest: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress = None,
) -> pl.DataFrame:
    """One row for each cut and cluster.

    Parameters
    ----------
    data : Points, Distances or Graph
        What the tree was built from.
    tree, height, k, previous
        As for `cluster_table`, which numbers the clusters alike.
    metadata : path or data frame, optional
    best_by : str, sequence or mapping, optional
        A column of ``metadata``, or a value for each object, in input order or by name. The highest picks the
        representative, or with ``lowest`` the lowest. Among equals, the default rule does.
    threads, memory, progress
        As for `linkage`.

    Returns
    -------
    polars.DataFrame
        ``cut``, ``cluster`` and ``size``; the ``diameter``; the ``longest_link`` needed to connect the cluster; the
        ``nearest`` other cluster, and the ``nearest_distance`` between a member of each; the ``representative``, by
        default the member whose farthest fellow is closest, and that distance as ``radius``. A figure that needs an
        absent pair is null, and is named under ``unknown``.

    Examples
    --------
    >>> import threshlink as tl
    >>> points = tl.Points([[0], [2], [5], [20]], names=["a", "b", "c", "d"])
    >>> cluster_summary(points, tl.linkage(points, "single"), height=3).row(0)
    ('at_3', 1, 3, 5.0, 3.0, 2, 15.0, 'b', 3.0, None)
    """
    data, cuts, runtime = data_of(tree, data), cuts_of(tree, height, k), Runtime(threads, memory, progress)
    table = cluster_table(tree, height, k, previous=previous)
    names = table["name"]
    penalty = _penalties(tree, names, metadata, best_by, lowest)
    options: dict[str, Any] = {"threads": threads, "memory": memory, "progress": progress}
    spanning, span = _spanning_tree(data, tree, **options), partial(linkage, method="single", **options)
    source = cache(partial(find_source, data, runtime))

    def summarize(column: str, merges: int) -> pl.DataFrame:
        numbers = table[column].to_numpy()
        inside = Inside(data, numbers - 1 if previous is None else tree.labels_after(merges), runtime, source)
        summary = _summary_of_cut(inside, tree, spanning, span, numbers, penalty)
        summary = summary.with_columns(representative=names.gather(summary["representative"]))
        return summary.select(pl.lit(column).alias("cut"), pl.all())

    return pl.concat(summarize(cut.column, cut.merges) for cut in cuts)
