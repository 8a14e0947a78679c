"""The closest or the farthest pair between two clusters, without holding all their pairs."""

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
    rows, columns = ([side[span] for span in spans(len(side), _TILE)] for side in (one, other))
    bounds = _bounds(data, rows, columns, sign)
    best = (int(one[0]), int(other[0]), -sign * np.inf)
    with Runtime().task("Searching pairs", bounds.size) as report:
        for done, tile in enumerate(np.argsort(-bounds, axis=None, kind="stable")):
            row, column = divmod(int(tile), len(columns))
            if bounds[row, column] <= sign * best[2]:
                break
            levels = data.between(rows[row], columns[column])
            u, v = divmod(int(levels.argmax() if farthest else levels.argmin()), levels.shape[1])
            if sign * levels[u, v] > sign * best[2]:
                best = int(rows[row][u]), int(columns[column][v]), float(levels[u, v])
            report(done)
    return best


def _bounds(data: Data, rows: list[Array], columns: list[Array], sign: float) -> Array:
    """What ``sign * level`` cannot exceed in each tile. Neighbours in leaf order are close, so this rules out most."""
    power = _POWERS.get(str(data.metric)) if isinstance(data, Points) and not callable(data.measure) else None
    if power is None or len(rows) * len(columns) == 1:
        return np.full((len(rows), len(columns)), np.inf)
    centres, radii = [], []
    for side in rows, columns:
        centres.append(np.array([run[len(run) // 2] for run in side]))
        radii.append([data.between(run[len(run) // 2, None], run).max() for run in side])
    apart, reach = data.between(*centres) ** (1 / power), np.add.outer(*(np.power(side, 1 / power) for side in radii))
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
