"""Exact single-linkage and complete-linkage clustering, built on threshold graphs."""

import importlib
from typing import TYPE_CHECKING, Any

from .dendrogram import Dendrogram, load
from .errors import InputError, MemoryBudgetError
from .formats.reading import read
from .inputs import Distances, Graph, Points
from .linkage import linkage
from .threshold import threshold_graph

if TYPE_CHECKING:
    from .decisions.changes import cluster_changes
    from .decisions.metadata import match_metadata
    from .decisions.tables import cluster_table, merge_table

#: Names whose modules import Polars, and so are loaded on first use.
_LATE = {
    "cluster_changes": "decisions.changes",
    "cluster_table": "decisions.tables",
    "match_metadata": "decisions.metadata",
    "merge_table": "decisions.tables",
}

__all__ = [
    "Dendrogram",
    "Distances",
    "Graph",
    "InputError",
    "MemoryBudgetError",
    "Points",
    "cluster_changes",
    "cluster_table",
    "linkage",
    "load",
    "match_metadata",
    "merge_table",
    "read",
    "threshold_graph",
]


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_LATE[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LATE})
