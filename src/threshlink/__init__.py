"""Exact single-linkage and complete-linkage clustering, built on threshold graphs."""

from .dendrogram import Dendrogram, load
from .errors import InputError, MemoryBudgetError
from .formats.reading import read
from .inputs import Distances, Graph, Points
from .linkage import linkage
from .threshold import threshold_graph

__all__ = [
    "Dendrogram",
    "Distances",
    "Graph",
    "InputError",
    "MemoryBudgetError",
    "Points",
    "linkage",
    "load",
    "read",
    "threshold_graph",
]
