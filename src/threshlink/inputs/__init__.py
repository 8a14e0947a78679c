"""The three kinds of input. All validation lives here."""

from .bare import as_data
from .data import Data
from .distances import Distances
from .graph import Graph
from .points import Points

__all__ = ["Data", "Distances", "Graph", "Points", "as_data"]
