"""Exact single-linkage and complete-linkage clustering, built on threshold graphs."""

import importlib
from typing import TYPE_CHECKING, Any

from .dendrogram import Dendrogram, load
from .errors import InputError, MemoryBudgetError
from .inputs import Distances, Graph, Points
from .linkage import linkage
from .threshold import threshold_graph

if TYPE_CHECKING:
    from .decisions.changes import cluster_changes
    from .decisions.correlation import cophenetic_correlation
    from .decisions.levels import level_table
    from .decisions.metadata import match_metadata
    from .decisions.summary import cluster_summary
    from .decisions.tables import cluster_table, merge_table
    from .explain.steps import steps
    from .explain.why import why
    from .formats.reading import read
    from .view.explorer import explore
    from .view.heatmap import heatmap
    from .view.levels import plot_levels
    from .view.panels import plot_steps
    from .view.text import text_tree

#: Names that are loaded on first use, which keeps Polars and the views out of a plain import.
_LATE = {
    "cluster_changes": "decisions.changes",
    "cluster_summary": "decisions.summary",
    "cluster_table": "decisions.tables",
    "cophenetic_correlation": "decisions.correlation",
    "level_table": "decisions.levels",
    "match_metadata": "decisions.metadata",
    "merge_table": "decisions.tables",
    "read": "formats.reading",
    "steps": "explain.steps",
    "why": "explain.why",
    "explore": "view.explorer",
    "heatmap": "view.heatmap",
    "plot_steps": "view.panels",
    "text_tree": "view.text",
    "plot_levels": "view.levels",
}

__all__ = [
    "Dendrogram",
    "Distances",
    "Graph",
    "InputError",
    "MemoryBudgetError",
    "Points",
    "cluster_changes",
    "cluster_summary",
    "cluster_table",
    "cophenetic_correlation",
    "explore",
    "heatmap",
    "level_table",
    "linkage",
    "load",
    "match_metadata",
    "merge_table",
    "plot_levels",
    "plot_steps",
    "read",
    "steps",
    "text_tree",
    "threshold_graph",
    "why",
]


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_LATE[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LATE})
