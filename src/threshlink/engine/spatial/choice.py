"""Whether a k-d tree should take a job."""

from ..arrays import Array
from ..metrics import Metric, Minkowski, Spatial
from ..runtime import Runtime

_MOST_DIMENSIONS = 6


def suits(rows: Array, metric: Metric, job: str, limit: float, runtime: Runtime) -> bool:
    """Whether a tree can serve these rows under this metric, and should beat passes over all the pairs.

    The job is ``"single"``, ``"complete"`` or ``"pairs"``.
    """
    if not isinstance(metric, Spatial) or rows.shape[1] > _MOST_DIMENSIONS or limit < 0:
        return False
    # Beyond these, totals that are far apart can finish at one level, which `totals.reach` rules out.
    return getattr(metric, "factor", 1) > 1e-100 and (not isinstance(metric, Minkowski) or 1 <= metric.p <= 32)
