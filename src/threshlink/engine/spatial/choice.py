"""Whether a k-d tree should take a job.

A tree's cost depends on the dimension that the data fill, not on their number of columns. So where the shape of the
array leaves a doubt, a few trial searches measure it. Costs count one axis of one pair in a search as 1.
"""

import numpy as np

from ..arrays import Array
from ..lanes import WIDTH
from ..metrics import Metric, Minkowski, Spatial, Squares
from ..runtime import Runtime
from .boruvka import single_bytes
from .build import build_tree
from .complete import complete_bytes
from .neighbours import nearest_edges
from .totals import has_reach, total_within

#: The tree wins on any data with so few axes, and on hardly any with more than so many.
_FEW_AXES, _MOST_AXES = 5, 40
#: For fewer points, a trial costs more than it can save.
_TRIAL_POINTS = 4000
_TRIAL_LEAVES = 12
#: For each job: the number of neighbours whose search resembles the job's, and what the job costs in such searches.
_SEARCHES = {"single": (8, 1.0), "pairs": (32, 1.0), "complete": (32, 3.5)}


def _cost_by_tiles(n: int, axes: int, metric: Spatial) -> float:
    """For each point. Matrix products make squares cheap, and powers are so dear that only their number counts."""
    if isinstance(metric, Minkowski):
        return n * axes / 4
    return 75_000 + n * (10 if isinstance(metric, Squares) else axes)


def _points_visited(rows: Array, metric: Spatial, neighbours: int, limit: float, runtime: Runtime) -> float:
    """How many points a search for so many neighbours within the limit looks at, on average."""
    tree, most = build_tree(rows, runtime), total_within(metric, limit)
    floor, step = np.empty(len(tree.rows)), len(tree.axes) // _TRIAL_LEAVES * WIDTH
    starts = range(step // (2 * WIDTH) * WIDTH, len(rows), step)
    visits = [nearest_edges(metric, tree, slice(at, at + WIDTH), neighbours, most, floor)[1] for at in starts]
    return WIDTH * sum(visits) / len(visits)


def suits(rows: Array, metric: Metric, job: str, limit: float, runtime: Runtime) -> bool:
    """Whether a tree can serve these rows under this metric, and should beat passes over all the pairs.

    The job is ``"single"``, ``"complete"`` or ``"pairs"``.
    """
    n, axes = rows.shape
    if not has_reach(metric) or axes > _MOST_AXES or limit < 0:
        return False
    if axes <= _FEW_AXES:
        return True
    # With many axes, tiles may fit where the tree does not.
    if axes > 12 and not runtime.allows(complete_bytes(rows) if job == "complete" else single_bytes(rows)):
        return False
    neighbours, searches = _SEARCHES[job]
    affordable = _cost_by_tiles(n, axes, metric) / (searches * axes)
    if job != "complete" and n <= affordable:
        return True
    return n >= _TRIAL_POINTS and _points_visited(rows, metric, neighbours, limit, runtime) <= affordable
