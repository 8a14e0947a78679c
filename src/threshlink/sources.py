"""Present each kind of input to the engines as a source of tiles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from .engine import mirror
from .engine.arrays import Array, UnusableValue
from .engine.blas import one_blas_thread
from .engine.contract import stored_copy
from .engine.measure import Measured
from .engine.products import Products
from .engine.runtime import Runtime, spans
from .engine.source import Blocks, Source, float_for
from .engine.stored import Stored
from .inputs import Data, Distances, Graph, Points
from .inputs.frames import is_sparse
from .inputs.symmetry import tolerance
lazy from .engine.chunks import Chunked

#: For fewer distances times dimensions, estimates cost more to set up than they save.
_ESTIMATES_PAY = 10_000_000


def _in_place(matrix: Array) -> Array | None:
    """A view of the matrix that the kernels can read, if there is one."""
    if matrix.dtype.char == "e" or not matrix.flags.aligned:
        return None
    if matrix.strides[-1] != matrix.itemsize:
        matrix = matrix.T
    if matrix.strides[-1] != matrix.itemsize or matrix.strides[0] < 0:
        return None
    return matrix.view(np.uint8) if matrix.dtype.kind == "b" else matrix


def exact_source(data: Data, runtime: Runtime) -> Source:
    """A source of true levels."""
    if isinstance(data, Distances) and not isinstance(data.matrix, np.ndarray):
        return Chunked(data.n, data.between, data.matrix, data.without_matrix().levels_of)
    if not isinstance(data, Points):
        runtime.stay_local("this process holds the values already")
    if isinstance(data, Distances):
        return _of_matrix(data, runtime)
    if isinstance(data, Points) and not callable(data.measure):
        return Measured(data.rows, data.measure)
    # Each block of a graph takes a pass over all its pairs. Where those are many, a matrix is smaller than they are.
    if isinstance(data, Graph) and (4 * data.pair_count > data.n**2 or runtime.allows(10 * data.n**2)):
        return _as_matrix(data, runtime)
    blocks = Blocks(data.n, data.between)
    if isinstance(data, Points) and is_sparse(data.rows):
        blocks.height, blocks.width, blocks.tiles_per_job = 512, 1024, 1
    elif isinstance(data, Points):
        blocks.cost += data.rows.shape[1]
    return blocks


def _as_matrix(graph: Graph, runtime: Runtime) -> Stored:
    stored = Stored(levels := np.full(graph.n * (graph.n - 1) // 2, np.inf), n=graph.n)
    runtime.hold(levels.nbytes)
    for part in spans(graph.pair_count, 2**12):
        levels[stored.offsets[graph.u[part]] + graph.v[part]] = graph.scale.flip(graph.weight[part].astype(np.float64))
    return stored


def _of_matrix(data: Distances, runtime: Runtime) -> Source:
    if (matrix := _in_place(data.matrix)) is None:
        return _Awkward(data, runtime)
    stored = Stored(matrix, data.scale.sign, data.n)
    stored.top = data.top
    if data.symmetric:
        return stored
    gaps = mirror.gaps(stored, *((0.0, 0.0) if data.symmetrize else tolerance(matrix.dtype)), runtime)
    if gaps is not None and not gaps.any():
        return stored
    awkward = _Awkward(data, runtime)
    if gaps is not None:
        awkward.estimates = partial(mirror.NearlySymmetric, stored, gaps)
    return awkward


class _Awkward(Blocks):
    """A matrix whose triangles differ, or that the kernels cannot read where it lies."""

    estimates: Callable[..., Source] | None = None

    def __init__(self, data: Distances, runtime: Runtime) -> None:
        super().__init__(data.n, data.between)
        self.dtype, self._runtime = float_for(np.dtype(data.scale.precision)), runtime

    def copy_if_it_fits(self) -> Source:
        return stored_copy(self, self._runtime) if self._runtime.allows(self.n**2 * self.dtype.itemsize) else self


@contextmanager
def quickest(source: Source, limit: float = np.inf) -> Iterator[Source]:
    """The source, or estimates or a copy of it where those are quicker. Levels above the limit may become ``inf``."""
    if isinstance(source, Measured) and Products.suits(source) and source.rows.size * source.n > _ESTIMATES_PAY:
        with one_blas_thread():
            yield Products(source)
    elif isinstance(source, Measured):
        yield Measured(source.rows, source.metric, limit)
    elif isinstance(source, _Awkward):
        yield source.estimates(source.copy_if_it_fits) if source.estimates else source.copy_if_it_fits()
    else:
        yield source


def named(error: UnusableValue, data: Data) -> Exception:
    """The user's version of what a kernel found."""
    a, b = sorted(map(int, error.args))
    try:
        data.between(np.array([a]), np.array([b]))
    except ValueError as described:
        return described
    return error
