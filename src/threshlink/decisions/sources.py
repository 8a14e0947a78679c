"""The data behind a tree, in the forms that the summaries read."""

import copy
from typing import Any

import numpy as np

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..errors import InputError
from ..inputs import Data, Distances, Points, as_data
from ..inputs.distances import row_offsets

_BLOCK = 1500


def data_behind(tree: Dendrogram, data: Any) -> Data:
    """The data, unless the tree is plainly of something else."""
    data = as_data(data)
    if (data.n, data.names, data.similarity) != (tree.n, tree.names, tree.similarity):
        raise InputError(f"{tree!r} was not built from {data!r}: the objects, their order or the kind of value differ")
    return data


def kernel_source(data: Data) -> Any:
    """What a kernel can read single pairs from, or None if only `Data.between` knows them."""
    from ..engine.spread import MatrixSource, RowSource

    if isinstance(data, Points) and not callable(data.measure):
        return RowSource(data.rows, data.measure)
    if isinstance(data, Distances) and data.symmetric and isinstance(data.matrix, np.ndarray):
        matrix = data.matrix if data.matrix.flags.c_contiguous else data.matrix.T
        if matrix.flags.c_contiguous and matrix.dtype != np.float16:
            offsets = row_offsets(data.n) if matrix.ndim == 1 else np.arange(data.n) * data.n
            return MatrixSource(read_only(matrix.reshape(-1)), offsets, data.scale.sign)
    return None


def read_only(values: Array) -> Array:
    """A view that shares its kernels with read-only input."""
    view = values.view(np.ndarray)
    view.setflags(write=False)
    return view


def part_of(data: Data, members: Array) -> Data:
    """Some of the objects of a matrix or of points, with levels for values, and no large copy of a matrix."""
    if len(members) <= _BLOCK:
        return Distances(data.between(members, members)[np.triu_indices(len(members), 1)])
    if isinstance(data, Points):
        part = copy.copy(data)
        part.n, part.names, part.rows = len(members), None, data.rows[members]
    else:
        part = Points(members[:, None])
        part.rows, part.measure = members[:, None], lambda left, right: data.between(left[:, 0], right[:, 0])
    return part
