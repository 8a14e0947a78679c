"""The fixed meaning of input that does not say what it is."""

import os
from typing import Any

import numpy as np

from ..errors import InputError
from .data import Data
from .distances import Distances
from .frames import as_table, is_a, is_sparse
from .graph import Graph
from .points import Points


def _looks_like_distances(values: Any) -> bool:
    n = len(values)
    if values.shape != (n, n) or n < 2:
        return False
    sample = np.asarray(values[:: -(-n // 256), :: -(-n // 256)], np.float64)
    noise = 1e-6 * np.abs(sample[np.isfinite(sample)]).max(initial=0)
    is_hollow = bool((np.abs(sample.diagonal()) <= noise).all())
    return is_hollow and np.allclose(sample, sample.T, rtol=1e-5, atol=noise, equal_nan=True)


def as_data(data: Any) -> Data:
    """A 2-D array or data frame is points, a 1-D array a condensed matrix, and a sparse matrix a graph."""
    if type(data) is not np.ndarray:
        if isinstance(data, Data):
            return data
        if isinstance(data, str | os.PathLike):
            raise InputError(f"to cluster the file {os.fspath(data)!r}, open it with threshlink.read(...)")
        if is_sparse(data):
            return Graph.from_scipy(data)
        if is_a(data, "networkx", "Graph"):
            return Graph.from_networkx(data)
    table = as_table(data, "the data")
    if table.values.ndim == 1:
        return Distances(table)
    if table.values.ndim == 2 and _looks_like_distances(table.values):
        raise InputError(
            "this square, symmetric array with a zero diagonal looks like a distance matrix; "
            "pass Distances(...) if it is one, or Points(...) if its rows are features"
        )
    return Points(table)
