"""The closest or the farthest pair between two clusters, without holding all their pairs."""

from typing import NamedTuple

import numpy as np

from ..engine.arrays import Array
from ..engine.runtime import Runtime, spans
from ..inputs import Data, Graph, Points

Found = tuple[int, int, float]
_TILE = 512
#: Each of these is the given power of a distance that obeys the triangle inequality.
_POWERS = dict.fromkeys(("euclidean", "cityblock", "chebyshev", "haversine", "hamming", "jaccard"), 1)
_POWERS |= dict.fromkeys(("sqeuclidean", "cosine", "correlation"), 2)


def extreme_pair(data: Data, one: Array, other: Array, farthest: bool) -> Found:
    """The two objects and their level. Of equal pairs, the choice depends only on the order of the two arrays."""
    if isinstance(data, Graph):
        return _in_graph(data, one, other, farthest)
    sign = 1.0 if farthest else -1.0
    power = _POWERS.get(str(data.metric)) if isinstance(data, Points) and not callable(data.measure) else None
    power = power if max(len(one), len(other)) > _TILE else None
    rows, columns = (_Runs.of(data, side, power) for side in (one, other))
    bounds = np.full((len(rows.members), len(columns.members)), np.inf)
    if power:
        bounds = _bound(data.between(rows.centres, columns.centres), rows.radii[:, None] + columns.radii, power, sign)
    best = (int(one[0]), int(other[0]), -sign * np.inf)

    def promising(members: Array, runs: _Runs, at: int) -> Array:
        """The members that could beat the best pair so far with one of a run."""
        if not power:
            return members
        bound = _bound(data.between(runs.centres[at, None], members)[0], runs.radii[at], power, sign)
        return members[bound > sign * best[2]]

    with Runtime().task("Searching pairs", bounds.size) as report:
        for done, tile in enumerate(np.argsort(-bounds, axis=None, kind="stable")):
            row, column = divmod(int(tile), bounds.shape[1])
            if bounds[row, column] <= sign * best[2]:
                break
            report(done)
            if not len(down := promising(rows.members[row], columns, column)):
                continue
            if not len(across := promising(columns.members[column], rows, row)):
                continue
            levels = data.between(down, across)
            u, v = divmod(int(levels.argmax() if farthest else levels.argmin()), levels.shape[1])
            if sign * levels[u, v] > sign * best[2]:
                best = int(down[u]), int(across[v]), float(levels[u, v])
    return best


class _Runs(NamedTuple):
    """A cluster in runs. Neighbours in leaf order are close, so a ball around each run rules out most pairs."""

    members: list[Array]
    centres: Array
    radii: Array

    @classmethod
    def of(cls, data: Data, cluster: Array, power: int | None) -> _Runs:
        runs = [cluster[span] for span in spans(len(cluster), _TILE)]
        radii = [data.between(run[len(run) // 2, None], run).max() ** (1 / power) for run in runs] if power else []
        return cls(runs, np.array([run[len(run) // 2] for run in runs]), np.array(radii))


def _bound(levels: Array, reach: Array, power: int, sign: float) -> Array:
    """What ``sign * level`` cannot exceed, if the ends of some pairs move by so much in all."""
    apart = levels ** (1 / power)
    return sign * np.maximum(0, apart + sign * (reach + 1e-6 * (apart + reach))) ** power  # 1e-6 covers rounding


def _in_graph(graph: Graph, one: Array, other: Array, farthest: bool) -> Found:
    row_of, column_of = np.full((2, graph.n), -1, np.int32)
    row_of[one], column_of[other] = np.arange(len(one)), np.arange(len(other))
    u, v, levels = graph.edges(np.inf)
    rows, columns = np.maximum(row_of[u], row_of[v]), np.maximum(column_of[u], column_of[v])
    across = (rows >= 0) & (columns >= 0)
    rows, columns, levels = rows[across], columns[across], levels[across]
    if len(levels) < (len(one) * len(other) if farthest else 1):  # an absent pair is the farthest of all
        row = np.argmax(np.bincount(rows, minlength=len(one)) < len(other))
        column = np.argmin(np.bincount(columns[rows == row], minlength=len(other)))
        return int(one[row]), int(other[column]), np.inf
    best = np.lexsort((columns, rows, -levels if farthest else levels))[0]
    return int(one[rows[best]]), int(other[columns[best]]), float(levels[best])
