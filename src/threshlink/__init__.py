"""Exact single-linkage and complete-linkage clustering, built on threshold graphs."""

from .dendrogram import Dendrogram, load
from .errors import InputError, MemoryBudgetError
from .inputs import Distances, Graph, Points
from .linkage import linkage
from .threshold import threshold_graph
lazy from .decisions.changes import cluster_changes
lazy from .decisions.correlation import cophenetic_correlation
lazy from .decisions.levels import level_table
lazy from .decisions.metadata import match_metadata
lazy from .decisions.summary import cluster_summary
lazy from .decisions.tables import cluster_table, merge_table
lazy from .explain.steps import steps
lazy from .explain.why import why
lazy from .formats.reading import read
lazy from .view.explorer import explore
lazy from .view.heatmap import heatmap
lazy from .view.levels import plot_levels
lazy from .view.panels import plot_steps
lazy from .view.text import text_tree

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
