"""The threshold graph G(v) of any input."""

from typing import Any

from .engine.runtime import Progress
from .inputs import Graph, as_data


def threshold_graph(
    data: Any, level: float, *, threads: int | None = None, memory: int | str | None = None, progress: Progress = None
) -> Graph:
    """The graph of all the pairs within an inclusive ``level``, in the user's units."""
    data = as_data(data)
    u, v, levels = data.edges(data.scale.level(level))
    weight = data.scale.flip(levels).astype(data.scale.precision, copy=False)
    return Graph(u, v, weight, data.n, data.names, data.similarity)
