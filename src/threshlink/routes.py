"""Choose the engine for a job. Importing this loads Numba."""

import numpy as np

from . import crossovers
from .crossovers import is_brief, is_dense, is_few, is_few_points, suits_centroids, suits_square
from .engine.arrays import (
    LAST_LEVEL,
    NO_MERGES,
    Array,
    Edges,
    Merges,
    UnusableValue,
    all_differ,
    inverse,
    join,
    rename,
    take,
)
from .engine.boruvka import thin_to_forest
from .engine.chain import chain, chain_on_estimates
from .engine.cliques import merge_cliques
from .engine.complete import complete
from .engine.contract import stored_copy
from .engine.duplicates import merge_duplicates
from .engine.kruskal import spanning_forest
from .engine.measure import Measured
from .engine.metrics import Alleles
from .engine.prim import prim
from .engine.products import Products
from .engine.runtime import Runtime
from .engine.scan import EDGE_BYTES, pairs_within
from .engine.scipy_order import prim_on_edges, with_copies
from .engine.single import every_forest, single
from .engine.source import Source
from .engine.spatial.boruvka import single_linkage
from .engine.spatial.choice import suits
from .engine.spatial.complete import complete_linkage
from .engine.spatial.few import prim_on_points
from .engine.spatial.pairs import close_pairs
from .engine.spatial.ward import ward_linkage
from .engine.square import tree_pairs
from .engine.stored import Stored
from .engine.whole import WholeRows
from .errors import InputError
from .inputs import Data, Graph
from .sources import exact_source, named, quickest

#: Up to so many points, Prim's algorithm is given a matrix rather than rows on demand.
_STORED_OBJECTS = 8000
#: The least memory that the passes over tiles take for each object, and that a copy of another takes.
_OBJECT_BYTES, _COPY_BYTES = 700, 100
#: What a pair of a graph takes at most: in two rounds of Kruskal's filter and their pieces, or in two lists.
_PAIR_BYTES = {"single": 48, "complete": 26}
_TREE_IS_QUICKER = "a k-d tree on one machine is quicker for points in so few dimensions"


def find_merges(
    data: Data, method: str, like_scipy: bool, rank: Array, limit: float, runtime: Runtime
) -> tuple[Merges, bool]:
    """All merges up to the level ``limit``, and whether equal levels are already in their final order."""
    if data.n == 1:
        return NO_MERGES, True
    try:
        if method not in ("single", "complete"):
            return _up_to(_averaging(data, method, like_scipy, rank, runtime), limit), True
        if isinstance(data, Graph):
            return _of_graph(data, method, like_scipy, rank, limit, runtime), like_scipy
        source = _source(data, runtime)
        if like_scipy:
            return _in_scipys_order(source, method, rank, limit, runtime), True
        return _of_source(source, method, rank, limit, runtime), False
    except UnusableValue as error:
        raise named(error, data) from None
    finally:
        runtime.close()


def find_edges(data: Data, level: float, runtime: Runtime) -> Edges:
    """All pairs within a level."""
    try:
        source = _source(data, runtime)
        if isinstance(source, Measured) and suits(source.rows, source.metric, "pairs", level, runtime):
            runtime.stay_local(_TREE_IS_QUICKER)
            return close_pairs(source.rows, source.metric, level, runtime)
        with quickest(source, level) as tiles:
            return pairs_within(tiles, level, runtime)
    except UnusableValue as error:
        raise named(error, data) from None
    finally:
        runtime.close()


def _source(data: Data, runtime: Runtime) -> Source:
    source = exact_source(data, runtime)
    if runtime.workers and is_brief(source):
        runtime.stay_local("one machine is quicker for so few points")
    return source


def _up_to(merges: Merges, limit: float) -> Merges:
    level, limit = merges.level, min(limit, LAST_LEVEL)
    return take(merges, level <= limit) if len(level) and level.item(level.argmax()) > limit else merges


def _has_ties(merges: Merges) -> bool:
    return bool(merges.contested.any() or (np.diff(np.sort(merges.level)) == 0).any())


def _by_rows(source: Source, method: str, runtime: Runtime) -> Source:
    """A source for the algorithms that take one row at a time: hopeless with chunks, and too exact for estimates."""
    if not source.chunk_bytes:
        fits = isinstance(source, Measured) and runtime.allows(10 * source.n**2 + 2 * source.rows.nbytes)
        return (fits and WholeRows.of(source)) or source
    copy, rows = source.n**2 * source.dtype.itemsize // 2, 0 if method == "single" else 4 * source.n**2
    job = f"{method} linkage on a copy of the values between {source.n:,} objects"
    runtime.reserve(rows + source.n * _OBJECT_BYTES, copy, job, source.chunk_bytes)
    return stored_copy(source, runtime)


def _prim(source: Source, like_scipy: bool, rank: Array, runtime: Runtime) -> Edges:
    if is_few_points(source):
        return prim_on_points(source.rows, source.metric, rank, like_scipy)
    if not isinstance(source, Stored):
        source = _by_rows(source, "single", runtime)
        if source.is_computed and source.n <= _STORED_OBJECTS and runtime.allows(5 * source.n**2):
            source = stored_copy(source, runtime)
    return prim(source, rank, like_scipy, runtime)


def _dense(source: Source, method: str, like_scipy: bool, rank: Array, limit: float, runtime: Runtime) -> Merges:
    if method == "single":
        return _up_to(Merges.uncontested(_prim(source, like_scipy, rank, runtime)), limit)
    source = _by_rows(source, method, runtime)
    if like_scipy:  # its order at low levels depends on the high ones
        return _up_to(chain(source, method, True, rank, np.inf, runtime), limit)
    return chain(source, method, False, rank, limit, runtime)


def _without_copies(source: Source, rank: Array, runtime: Runtime) -> tuple[Source, Array, Merges] | None:
    """If some points are equal: the lowest-ranked of each set as a source, who they are, and the others' merges."""
    # Under missing calls, profiles that differ can be at zero too, and then the tie rule decides who merges first.
    if not isinstance(source, Measured) or isinstance(source.metric, Alleles):
        return None
    copies, objects = merge_duplicates(source.rows, rank, runtime)
    if not len(copies.a):
        return None
    distinct = Measured(source.rows.take(objects, axis=0), source.metric)
    runtime.hold(_COPY_BYTES * len(copies.a) + distinct.rows.nbytes)
    if distinct.n <= crossovers.TINY:  # no engine will ask
        runtime.need(10 * distinct.n**2, f"linkage of {source.n:,} objects")
    return distinct, objects, copies


def _is_direct(source: Source, method: str, runtime: Runtime) -> bool:
    return is_dense(source, method, runtime) and not suits_square(source, method, runtime)


def _by_square(source: Measured, method: str, rank: Array, runtime: Runtime) -> Merges | None:
    if method == "complete":
        if whole := WholeRows.of(source):
            return chain(whole, method, False, rank, np.inf, runtime)
        return chain_on_estimates(Products(source), rank, runtime)
    edges = tree_pairs(Products(source), runtime)
    return edges and Merges.uncontested(thin_to_forest(edges, rank))


def _of_source(source: Source, method: str, rank: Array, limit: float, runtime: Runtime) -> Merges:
    if _is_direct(source, method, runtime):
        return _dense(source, method, False, rank, limit, runtime)
    if limit >= 0 and (fewer := _without_copies(source, rank, runtime)):
        distinct, objects, copies = fewer
        rank = inverse(np.argsort(rank[objects]))
        return join(copies, [rename(_of_distinct(distinct, method, rank, limit, runtime), objects)])
    return _of_distinct(source, method, rank, limit, runtime)


def _reserve(tiles: Source, method: str, runtime: Runtime) -> None:
    job = f"{method} linkage of {tiles.n:,} objects"
    runtime.reserve(tiles.n * _OBJECT_BYTES, tiles.bytes, job, tiles.chunk_bytes)


def _of_distinct(source: Source, method: str, rank: Array, limit: float, runtime: Runtime) -> Merges:
    if suits_square(source, method, runtime) and (merges := _by_square(source, method, rank, runtime)):
        return _up_to(merges, limit)
    if source.n < 64 or is_dense(source, method, runtime):
        return _dense(source, method, False, rank, limit, runtime)
    if isinstance(source, Measured) and suits(source.rows, source.metric, method, limit, runtime):
        runtime.stay_local(_TREE_IS_QUICKER)
        engine = single_linkage if method == "single" else complete_linkage
        return engine(source.rows, source.metric, rank, limit, runtime)
    with quickest(source, limit) as tiles:
        _reserve(tiles, method, runtime)
        if method == "single":
            return Merges.uncontested(single(tiles, rank, limit, runtime))
        return complete(tiles, rank, limit, runtime)


def _ties_are_common(source: Source) -> bool:
    some = np.arange(0, source.n, max(1, source.n // 32), dtype=np.int32)
    return not all_differ(source.block(some[0::2], some[1::2]))


def _in_scipys_order(source: Source, method: str, rank: Array, limit: float, runtime: Runtime) -> Merges:
    """Where no tie can matter, every order gives SciPy's matrix."""
    if _is_direct(source, method, runtime):
        return _dense(source, method, True, rank, limit, runtime)
    if method == "single" and (fewer := _without_copies(source, rank, runtime)):
        distinct, objects, copies = fewer
        edges, in_order = _every_forest(distinct, runtime), np.arange(distinct.n, dtype=np.int32)
        visits = prim_on_edges(edges, distinct.n, runtime) if edges else _prim(distinct, True, in_order, runtime)
        if visits.level.all():  # or else a distance has underflowed
            return _up_to(Merges.uncontested(with_copies(visits, objects, copies)), limit)
    elif (method == "complete" or not isinstance(source, Stored)) and not _ties_are_common(source):
        merges = _of_source(source, method, rank, limit, runtime)
        if not _has_ties(merges):
            return merges
    if method == "single" and (edges := _every_forest(source, runtime)):
        return _of_edges_like_scipy(edges, rank, limit, runtime)
    return _dense(source, method, True, rank, limit, runtime)


def _every_forest(source: Source, runtime: Runtime) -> Edges | None:
    """The pairs that Prim's algorithm can take, unless it is quicker to give it all pairs."""
    if suits_square(source, "single", runtime) and (edges := tree_pairs(Products(source), runtime)):
        return edges
    if source.n <= 64 or is_few(source, "single"):
        return None
    with quickest(source) as tiles:
        _reserve(tiles, "single", runtime)
        most = source.n**2 / (100 if isinstance(source, Stored) else 20)
        return every_forest(tiles, min(runtime.memory / (2 * EDGE_BYTES), most), runtime)


def _of_edges_like_scipy(edges: Edges, rank: Array, limit: float, runtime: Runtime) -> Merges:
    merges = _up_to(Merges.uncontested(spanning_forest(edges, rank, runtime)), limit)
    return _up_to(Merges.uncontested(prim_on_edges(edges, len(rank), runtime)), limit) if _has_ties(merges) else merges


def _of_graph(graph: Graph, method: str, like_scipy: bool, rank: Array, limit: float, runtime: Runtime) -> Merges:
    runtime.stay_local("a graph is clustered where its edges are")
    edges = graph.edges(np.inf if like_scipy else limit)
    copied = sum(part.nbytes for part in edges if not any(part is own for own in (graph.u, graph.v, graph.weight)))
    working = _PAIR_BYTES[method] * len(edges.u) + 120 * graph.n
    runtime.need(copied + working, f"{method} linkage of {len(edges.u):,} pairs")
    if method == "single":
        if like_scipy:
            return _of_edges_like_scipy(edges, rank, limit, runtime)
        return Merges.uncontested(spanning_forest(edges, rank, runtime))
    merges = _up_to(merge_cliques(edges, rank, runtime).merges, limit)
    if like_scipy and _has_ties(merges):
        return _dense(exact_source(graph, runtime), method, True, rank, limit, runtime)
    return merges


def _averaging(data: Data, method: str, like_scipy: bool, rank: Array, runtime: Runtime) -> Merges:
    """Average, weighted and Ward, whose heights are sums of values rather than values."""
    if isinstance(data, Graph) and data.pair_count < data.n * (data.n - 1) // 2:
        raise InputError(f"{method} linkage needs a value for every pair; for a sparse graph use single or complete")
    if method == "ward" and data.similarity:
        raise InputError("ward linkage needs distances, not similarities")
    source = _source(data, runtime)
    if method == "ward" and suits_centroids(source) and (found := ward_linkage(source.rows, like_scipy, rank, runtime)):
        runtime.stay_local(_TREE_IS_QUICKER)
        return found
    merges = chain(_by_rows(source, method, runtime), method, like_scipy, rank, np.inf, runtime)
    level = merges.level
    if len(level) < data.n - 1 or (
        method == "ward" and np.count_nonzero(level < 1e-150) > np.count_nonzero(level == 0)
    ):
        need = "zero or from 1e-150 to 1e150" if method == "ward" else "finite"
        raise InputError(f"{method} linkage needs the value of every pair to be {need}")
    return merges
