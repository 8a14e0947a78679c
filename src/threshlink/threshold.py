"""The threshold graph G(v) of any input."""

from typing import Any

from .engine.runtime import Progress, Runtime
from .inputs import Graph, as_data
from .linkage import is_small
lazy from .routes import find_edges


def threshold_graph(
    data: Any,
    level: float,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress = None,
    client: Any = None,
) -> Graph:
    """The graph of all the pairs within an inclusive ``level``, in the user's units. Options are those of `linkage`.

    Examples
    --------
    >>> graph = threshold_graph([[0.0], [1.0], [5.0]], 4)
    >>> graph.u.tolist(), graph.v.tolist(), graph.weight.tolist()
    ([0, 1], [1, 2], [1.0, 4.0])
    """
    data, runtime = as_data(data), Runtime(threads, memory, progress, client)
    if isinstance(data, Graph) or data.n == 1 or is_small(data, runtime):
        return Graph.of_edges(data, data.edges(data.scale.level(level)))
    return Graph.of_edges(data, find_edges(data, data.scale.level(level), runtime))
