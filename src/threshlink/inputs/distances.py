"""A matrix of distances or similarities."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..engine.arrays import Array, Merges, row_offsets
from ..errors import InputError, choose
from ..scale import Scale
from .data import FEW_VALUES, SYMMETRIZE, Data, as_names
from .frames import Table, as_table, is_sparse, precision_of
from .symmetry import reconcile

#: Larger matrices are checked by the passes that read them anyway.
_CHECK_AT_ONCE = 800


def _aligned(table: Table) -> Array:
    """The values with their columns in the order of the rows."""
    rows, columns = table.rows, table.columns
    if rows == columns:
        return table.values
    if rows is None or columns is None:
        _refuse_one_shuffled_side(table.values, rows or columns or [])
        return table.values
    position = {name: index for index, name in enumerate(as_names(columns, None) or ())}
    if missing := [name for name in rows if name not in position]:
        raise InputError(f"the row {missing[0]!r} has no column of the same name")
    return table.values[:, [position[name] for name in rows]]


def _refuse_one_shuffled_side(values: Array, labels: list[str]) -> None:
    """Shuffled positions on one side only are either the objects' names, or what reordering that side has left."""
    positions = list(map(str, range(len(labels))))
    if labels != positions and set(labels) == set(positions) and not np.allclose(values, values.T, equal_nan=True):
        raise InputError(
            f"one side of this asymmetric matrix is labelled {', '.join(labels[:5])}, ... and the other is not; "
            "reorder both sides alike, or label both"
        )


def _as_index(positions: Array) -> Any:
    """A slice where that selects the same, which is much quicker."""
    is_run = len(positions) and (np.diff(positions) == 1).all()
    return slice(int(positions[0]), int(positions[-1]) + 1) if is_run else positions


class Distances(Data):
    """A value for every pair of objects. The matrix is neither copied nor changed.

    Parameters
    ----------
    matrix : array_like, data frame or Dask array
        Square, or condensed as by `scipy.spatial.distance.pdist`. ``inf`` (``-inf`` for similarities) means
        "never linked". The diagonal is not used.
    names : sequence, optional
        By default a data frame's labels.
    similarity : bool
        Whether larger values mean closer.
    symmetrize : {"min", "max", "mean"}, optional
        What to do where a pair has two values. By default that is an error, beyond rounding.

    Examples
    --------
    >>> Distances([[100, 97], [97, 100]], names=["a", "b"], similarity=True)
    <Distances: 2 objects, similarities>
    """

    #: Single linkage refuses a distance above this, as it reads the matrix.
    top = math.inf

    def __init__(
        self, matrix: Any, names: Iterable[Any] | None = None, similarity: bool = False, symmetrize: str | None = None
    ) -> None:
        choose("symmetrize", symmetrize, SYMMETRIZE)
        if type(matrix) not in (np.ndarray, Table) and is_sparse(matrix):
            raise InputError("a sparse matrix is a graph: pass it as it is, or use Graph.from_scipy(...)")
        table = as_table(matrix, "distances")
        shape = table.values.shape
        if len(shape) == 1:
            n = (1 + math.isqrt(1 + 8 * shape[0])) // 2
            if n * (n - 1) // 2 != shape[0]:
                raise InputError(f"a condensed matrix has n(n-1)/2 values, but no n gives {shape[0]}")
        elif len(shape) == 2 and shape[0] == shape[1]:
            n = shape[0]
        else:
            raise InputError(f"a matrix must be square or condensed, but this has shape {shape}; is it Points(...)?")
        labels = (table.rows or table.columns) if names is None else names
        super().__init__(n, labels, Scale(bool(similarity), precision_of(table.values)))
        self.matrix = _aligned(table)
        self.symmetrize = symmetrize
        #: Whether either triangle alone is known to give all the values.
        self.symmetric = len(shape) == 1
        if len(shape) == 2:
            self._check_diagonal()
        if n <= _CHECK_AT_ONCE and isinstance(self.matrix, np.ndarray):
            self._check_all()

    def _check_diagonal(self) -> None:
        # A spread sample of a Dask array would read all of it.
        sample = slice(None, None, -(-self.n // 64)) if isinstance(self.matrix, np.ndarray) else slice(0, 64, 1)
        block = np.asarray(self.matrix[sample, sample])
        diagonal = block.diagonal()
        if self.similarity or not diagonal.any():
            return
        counts = np.isfinite(block) & (np.isfinite(diagonal) & (diagonal != 0))[:, None]
        below, above = (counts & (block < diagonal[:, None])).sum(), (counts & (block > diagonal[:, None])).sum()
        if below > above and counts.any(axis=1).mean() > 0.5:
            at = int(np.argmax(counts.any(axis=1)))
            raise InputError(
                f"the diagonal looks like similarities: {self.name(at * sample.step)!r} has {diagonal[at]!s} with "
                "itself, and smaller values with others; set similarity=True, or make the diagonal zero"
            )

    def _check_all(self) -> None:
        matrix = self.matrix
        self.symmetric = self.symmetric or bool((matrix == matrix.T).all())
        # Both find a NaN, and start quicker than max and min.
        closest = matrix.item(matrix.argmax() if self.scale.similarity else matrix.argmin()) if matrix.size else 0
        usable = self.scale.flip(closest) > -math.inf
        if not (self.symmetric and usable):
            objects = np.arange(self.n)
            self.between(objects, objects)

    def between(self, rows: Array, columns: Array) -> Array:
        if self.n == 1:
            return np.zeros((len(rows), len(columns)))
        if self.matrix.ndim == 1:
            low, high = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
            places = row_offsets(self.n)[low] + high
            return self.levels_of(np.asarray(self.matrix[places.ravel()]).reshape(places.shape), None, rows, columns)
        mirror = None if self.symmetric else self._block(columns, rows).T
        return self.levels_of(self._block(rows, columns), mirror, rows, columns)

    def levels_of(self, values: Array, mirror: Array | None, rows: Array, columns: Array) -> Array:
        """The levels for a block of the matrix, given the block across the diagonal if that may differ."""
        if mirror is not None:
            values = reconcile(self, values, mirror, self.symmetrize, rows[:, None], columns)
        return self.check_levels(self.scale.flip(values.astype(np.float64, copy=False)), rows, columns)

    def _block(self, rows: Array, columns: Array) -> Array:
        down, across = _as_index(rows), _as_index(columns)
        if isinstance(self.matrix, np.ndarray):
            is_scattered = down is rows and across is columns
            return self.matrix[np.ix_(rows, columns)] if is_scattered else np.array(self.matrix[down, across])
        # Dask moves all that the first index selects.
        is_narrow = across is not columns or (down is rows and len(columns) < len(rows))
        return np.asarray(self.matrix[:, across][down] if is_narrow else self.matrix[down][:, across])

    def without_matrix(self) -> Distances:
        """What `levels_of` needs."""
        return self._with(matrix=None)

    def small_copy(self) -> Data | None:
        is_small = isinstance(self.matrix, np.ndarray) and self.matrix.size <= FEW_VALUES
        return self._with(matrix=self.matrix.copy()) if is_small else None

    def check_merges(self, merges: Merges) -> None:
        self.check_integer_range(self.matrix.dtype, merges)
