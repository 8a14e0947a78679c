"""Complete linkage from tiles: grow, merge, contract.

All that happens to a cluster up to some level depends only on its edges up to that level. So each stage samples
a level for every cluster that gives it a few dozen edges, collects those in one pass, makes every merge that they
decide, and contracts the source to the clusters that are left. The dense chain finishes.
"""

from collections.abc import Iterator

import numpy as np

from . import sample
from .arrays import LAST_LEVEL, NO_MERGES, Array, Edges, Merges, inverse, join, rename
from .chain import chain_within
from .cliques import Stage, merge_cliques
from .contract import Contracted
from .runtime import Runtime
from .scan import EDGE_BYTES, Bounds, at_most, scan
from .source import Source
from .stored import Stored

#: The dense chain is quicker for so few clusters; and for so few it is cheap to make all estimates exact.
DENSE_CLUSTERS, _EXACT_CLUSTERS = 600, 48
#: An edge costs about as much as reading so many values, which sets how many edges a cluster should get.
_EDGE_COST = 200
_DEGREES = 40, 400
#: Ties may raise the number of edges to this share of all pairs.
_MOST_EDGES = 0.05
#: A stage that leaves more than this share of the clusters hands over to the dense chain.
_STALLED = 0.85
#: If ties fill the room for edges and still leave this share without any, the dense chain is quicker.
_STARVED = 0.6
#: Up to this size, the levels between single objects are stored if they are dear to compute.
_SMALL_MATRIX = 2**29
#: The room for each cluster in which a stage in bands still gets enough edges.
_BANDED_BYTES = 8000


def _sampled(source: Source, top: float, most: float, runtime: Runtime) -> tuple[sample.Nearest, Array]:
    """A value for each cluster such that, but for ties, at most about ``most`` edges are within them."""
    n = source.n
    is_descent = source.slack is not None and not source.is_computed
    degree = min(np.clip(n / _EDGE_COST, *_DEGREES) / (2 if is_descent else 1), most / n)
    chosen = sample.draw(source, int(min(max(8192, most / 400), sample.USUAL * n / degree)))
    return sample.nearest(source, chosen, runtime, min(sample.common_value(source, chosen), top)), chosen


def _survivors(stage: Stage, rank: Array) -> tuple[Array, Array]:
    """Label the clusters that can still merge in order of their first members, and find their lowest-ranked ones."""
    n = len(rank)
    first, lowest = np.full((2, n), np.iinfo(np.int64).max)
    np.minimum.at(first, stage.cluster, np.arange(n))
    np.minimum.at(lowest, stage.cluster, rank.astype(np.int64) << 32 | np.arange(n))
    finished = stage.lonely | (first >= n)
    slots = stage.cluster[np.sort(first[~finished])]
    label = np.full(n, len(slots), np.int32)
    label[slots] = np.arange(len(slots))
    return label[stage.cluster], lowest[slots].astype(np.int32)


def _held(source: Source, given: Source) -> int:
    """The bytes of contracted matrices that a source keeps alive."""
    total = 0
    while source is not given:
        total += source.values.nbytes if isinstance(source, Stored) else 0
        source = getattr(source, "parent", given)
    return total


def _made_exact(source: Source, runtime: Runtime) -> Source:
    if source.slack is not None and source.n <= _EXACT_CLUSTERS:
        u, v = (side.astype(np.int32) for side in np.triu_indices(source.n, 1))
        everyone = np.arange(source.n, dtype=np.int32)
        return Stored(source.exact(u, v, source.block(everyone, everyone)[u, v].astype(np.float64)), n=source.n)
    while source.slack is not None:
        source = source.sharper()
    return source


def _scan_in_bands(source: Source, bounds: Bounds, reach: Array, room: float, runtime: Runtime) -> Iterator[Edges]:
    """A contracted matrix that does not fit takes a pass for each band, since a disk is slow at anything else."""
    if isinstance(source, Contracted) and not source.parent.is_computed:
        for band in source.bands(0.65 * room):
            yield from scan(source.store(runtime, band), bounds, runtime, reach)
    else:
        yield from scan(source, bounds, runtime, reach)


def _most_edges(n: int, room: float) -> float:
    return min(room / EDGE_BYTES / 2, max(_MOST_EDGES * n * n / 2, 64 * n))


def _sparse_stage(
    source: Source, near: sample.Nearest, size: int, room: float, rank: Array, limit: float, runtime: Runtime
) -> Stage | None:
    """The merges that the edges within the sampled values decide, or None if that is too little gain."""
    top, most = source.estimate_above(limit), _most_edges(source.n, room)
    # Where ties would bring too many edges, the clusters with the most stop just short of them.
    ties = np.where(near.value > top, 0, near.hits - near.closer)
    by_ties = np.argsort(ties)
    crowded = by_ties[np.cumsum(ties[by_ties]) * (source.n / size) > 2 * most]
    if isinstance(source, Stored) and np.count_nonzero(near.closer[crowded] == 0) > _STARVED * source.n:
        return None
    near.value[crowded] = np.nextafter(near.value[crowded], -np.inf)
    values = np.minimum(near.value, top)
    reach = np.where(values == top, limit, np.minimum(source.level_below(values), limit))
    edges = at_most(_scan_in_bands(source, Bounds.plain(values), reach, room, runtime), 2 * most)
    if edges is None:
        return None
    stage = merge_cliques(edges, rank, runtime, reach)
    stage = stage._replace(lonely=stage.lonely & (reach == limit))
    return stage if source.n - len(stage.merges.a) - stage.lonely.sum() <= _STALLED * source.n else None


def _as_stage(merges: Merges, n: int) -> Stage:
    cluster = np.arange(n, dtype=np.int32)
    cluster[merges.a] = merges.b
    while not np.array_equal(cluster, above := cluster[cluster]):
        cluster = above
    return Stage(merges, cluster, np.zeros(n, np.bool_))


def complete(source: Source, rank: Array, limit: float, runtime: Runtime) -> Merges:
    """All merges up to ``limit``."""
    limit, given = min(limit, LAST_LEVEL), source
    leaders = of_given = np.arange(source.n, dtype=np.int32)
    most_held = min(0.95 * runtime.memory, max(2**28, 0.22 * source.n**2 * source.dtype.itemsize))
    found: list[Merges] = []
    stalled_at = np.inf

    def room() -> float:
        return runtime.memory - _held(source, given)

    def stored_if_it_fits(contracted: Contracted) -> Source:
        # Stored estimates stay, so they must leave room for the next ones, or for a stage that takes those in bands.
        size = contracted.stored_bytes
        spare = 0.05 * size if contracted.slack is None else min(0.4 * size, _BANDED_BYTES * contracted.n)
        return contracted.store(runtime) if size + spare <= room() else contracted

    if source.is_dear and limit == LAST_LEVEL:
        whole = Contracted(source, leaders, source.n)
        source = stored_if_it_fits(whole) if whole.stored_bytes <= _SMALL_MATRIX else source
    while True:
        n, stage = source.n, None
        # In little room the chain merges few at a time, and a stage in bands is too dear to fail after each.
        is_futile = n > _STALLED * stalled_at and isinstance(source, Contracted) and not source.parent.is_computed
        if n > (DENSE_CLUSTERS if source.slack is None else _EXACT_CLUSTERS) and not is_futile:
            near, chosen = _sampled(source, source.estimate_above(limit), _most_edges(n, room()), runtime)
            if sample.is_blurred(source, near, chosen):
                source = source.sharper()
                source = stored_if_it_fits(source) if isinstance(source, Contracted) else source
                continue
            stage = _sparse_stage(source, near, len(chosen), room(), rank[leaders], limit, runtime)
            stalled_at = n if stage is None else np.inf
        if stage is None:
            source = _made_exact(source, runtime)
            rows = min(room(), max(2**28, 1.5 * n**2))
            merges, is_last = chain_within(rows, source, inverse(np.argsort(rank[leaders])), limit, runtime)
            if is_last:
                return join(rename(merges, leaders), found)
            stage = _as_stage(merges, n)
        found.append(rename(stage.merges, leaders))
        labels, lowest = _survivors(stage, rank[leaders])
        leaders = leaders[lowest]
        if len(leaders) < 2:
            return join(NO_MERGES, found)
        source, of_given = (
            Contracted.of(source, labels, len(leaders)),
            np.append(labels, np.int32(len(leaders)))[of_given],
        )
        if isinstance(given, Stored) and given.is_exact and source.stored_bytes + _held(source, given) > most_held:
            source = Contracted(given, of_given, len(leaders))  # one more pass over it frees the last contraction
        source = stored_if_it_fits(source)
