"""The result of a clustering."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from . import archive
from .atomic import StrPath
from .engine import numbering
from .engine.arrays import Array, inverse
from .errors import InputError
from .newick import newick
from .scale import Scale


def _frozen(array: Array) -> Array:
    array.setflags(False)  # type: ignore[call-arg]  # a keyword takes three times as long
    return array


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Dendrogram:
    """An immutable hierarchy of clusters, as `linkage` and `load` return it.

    Attributes
    ----------
    method : str
    names : tuple of str, or None
    heights : ndarray
        The height of each merge, closest first, in the user's units. A forest has fewer than ``n - 1``.
    pairs : ndarray of shape (merges, 2)
        One object from each side of each merge, the lower rank first. Under single linkage, it is the pair that
        caused the merge.
    rank : ndarray
        Each object's rank, which settles ties and numbers the clusters.
    scale : Scale
        Whether heights are similarities, and their precision.
    max_height : float or None
        Where the work stopped.
    unique_below : float
        No order of ties could change the clusters of a cut below this height (above it, for similarities).
    children, sizes : ndarray
        The two nodes and the number of objects of each merge. Node ``n + i`` is merge ``i``. Both have ``n - 1`` rows:
        in a forest, the rows beyond ``len(heights)`` join its trees.
    """

    method: str
    names: tuple[str, ...] | None
    heights: Array
    pairs: Array
    rank: Array
    scale: Scale
    max_height: float | None
    unique_below: float
    children: Array = field(init=False)
    sizes: Array = field(init=False)

    def __init__(
        self,
        method: str,
        names: tuple[str, ...] | None,
        heights: Array,
        pairs: Array,
        rank: Array,
        scale: Scale,
        max_height: float | None,
        unique_below: float | Callable[[Dendrogram], float],
    ) -> None:
        children, sizes = np.empty((len(rank) - 1, 2), np.int32), np.empty(len(rank) - 1, np.int32)
        if not numbering.number(_frozen(rank), _frozen(pairs), children, sizes):
            raise InputError("the merges do not form a tree")
        parts = vars(self)
        parts.update(method=method, names=names, heights=_frozen(heights), pairs=pairs, rank=rank, scale=scale)
        parts.update(max_height=max_height, children=_frozen(children), sizes=_frozen(sizes))
        parts["_find_unique_below" if callable(unique_below) else "unique_below"] = unique_below

    def __getattr__(self, name: str) -> Any:
        if name != "unique_below":
            raise AttributeError(f"'Dendrogram' object has no attribute {name!r}", name=name, obj=self)
        return vars(self).setdefault(name, vars(self)["_find_unique_below"](self))

    @property
    def n(self) -> int:
        """The number of objects."""
        return len(self.rank)

    @property
    def similarity(self) -> bool:
        return self.scale.similarity

    @cached_property
    def levels(self) -> Array:
        """The heights as dissimilarities, which never decrease."""
        return _frozen(self.scale.flip(self.heights))

    @cached_property
    def _layout(self) -> tuple[Array, Array]:
        starts, joins = np.empty(2 * self.n - 1, np.int32), np.empty(self.n - 1, np.int32)
        numbering.lay_out(self.children, self.sizes, starts, joins)
        return _frozen(starts), _frozen(joins)

    @property
    def starts(self) -> Array:
        """For each node, the position in `order` of its first leaf."""
        return self._layout[0]

    @property
    def joins(self) -> Array:
        """For each two neighbours in `order`, the merge that joins them."""
        return self._layout[1]

    @cached_property
    def order(self) -> Array:
        """The objects from left to right. Every cluster is a run of it."""
        return _frozen(inverse(self.starts[: self.n]))

    def cut(self, height: float | Sequence[float] | None = None, k: int | Sequence[int] | None = None) -> Array:
        """Label each object with its cluster at an inclusive ``height``, or among exactly ``k`` clusters.

        Labels are in input order and count from 0 by cluster rank. A list of heights or of k gives one column each.

        Examples
        --------
        >>> import threshlink as tl
        >>> tree = tl.linkage([[0], [1], [5], [7]], "complete")
        >>> tree.cut(height=1).tolist(), tree.cut(k=2).tolist()
        ([0, 0, 1, 2], [0, 0, 1, 1])
        """
        option, cuts = ("height", height) if k is None else ("k", k)
        if (height is not None and k is not None) or np.ndim(cuts) == 0:  # type: ignore[arg-type]
            return self.labels_after(self.merges_within(height, k))  # type: ignore[arg-type]
        columns = [self.cut(**{option: cut}) for cut in cuts]  # type: ignore[union-attr, arg-type]
        return np.column_stack(columns) if columns else np.empty((self.n, 0), np.intp)

    def merges_within(self, height: float | None = None, k: int | None = None) -> int:
        """How many of the merges a cut at ``height``, or into ``k`` clusters, keeps."""
        if (height is None) == (k is None):
            raise InputError("give either height or k")
        if k is None:
            level = self.scale.level(height)
            if level > self.scale.level(self.max_height):
                raise InputError(f"cannot cut at {height}: the work stopped at max_height={self.max_height}")
            return int(np.searchsorted(self.levels, level, "right"))
        if not isinstance(k, Integral) or not 1 <= k <= self.n:
            raise InputError(f"k must be a whole number from 1 to the {self.n} objects, not {k}")
        if self.n - k > len(self.heights):
            cause = "are never linked" if self.max_height is None else f"are left at max_height={self.max_height}"
            raise InputError(f"cannot cut into k={k}: {self.n - len(self.heights)} clusters {cause}")
        return self.n - int(k)

    def runs_after(self, merges: int) -> Array:
        """The position in `order` at which each cluster starts, after so many merges."""
        return np.flatnonzero(np.append(True, self.joins >= merges))

    def labels_after(self, merges: int) -> Array:
        """The labels of `cut` after so many merges."""
        runs = self.runs_after(merges)
        lowest = np.minimum.reduceat(self.rank[self.order], runs)
        leads = np.zeros(self.n, np.bool_)
        leads[lowest] = True
        return np.repeat(np.cumsum(leads)[lowest] - 1, np.diff(runs, append=self.n))[self.starts[: self.n]]

    def cophenetic(self) -> Array:
        """The height at which each pair joins, as a condensed matrix: ``inf`` (``-inf`` for similarities) if never."""
        result, heights = np.empty(self.n * (self.n - 1) // 2), np.full(self.n, self.scale.flip(math.inf))
        heights[: len(self.heights)] = self.heights
        numbering.join_heights(result, self.order, self.joins, heights)
        return result

    def newick(self) -> str:
        """The tree as Newick text, in which the path from a leaf up to a merge is as long as the merge's height.

        Similarities and negative heights are measured from the first merge. The trees of a forest hang from one root,
        without branch lengths.

        Examples
        --------
        >>> import threshlink as tl
        >>> tl.linkage(tl.Distances([1, 4, 3], names=["a", "b", "it's"]), "single").newick()
        "('it''s':3.0,(a:1.0,b:1.0):2.0);"
        """
        from_first = self.similarity or (self.levels[:1] < 0).any()
        depths = self.levels - self.levels[:1] if from_first else self.levels
        return newick(self.children, self.starts, self.sizes, depths, self.names)

    def plot(self, height: float | None = None, k: int | None = None, **options: Any) -> Any:
        """Draw the tree with Matplotlib, coloured as `cut` labels it, and return the axes.

        Parameters
        ----------
        height, k : optional
            The cut to draw, as in `cut`.
        orientation : {"top", "bottom", "left", "right"}
            The side of the root.
        color_by : sequence or mapping, optional
            A value for each object, in input order or by name, to colour the leaves by.
        ax : matplotlib.axes.Axes, optional
        size : (float, float), optional
            Of a new figure, in inches. Names are drawn if they fit, and by default it grows to fit 300.
        path : str or path, optional
            Save the figure there, as PNG, SVG or PDF.
        """
        from .view.tree import plot_tree  # views build on this module

        return plot_tree(self, height, k, **options)

    def save(self, path: StrPath) -> None:
        """Write the tree to a file that `load` reads, in this and every later release."""
        archive.write(path, self._parts())

    def _parts(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self) if part.init}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """SciPy's linkage matrix, in which a forest is closed at ``inf``.

        SciPy knows only distances, so similarities appear as their drop from the first merge.
        """
        matrix = np.empty((len(self.sizes), 4))
        levels = _frozen(self.levels - self.levels[:1]) if self.scale.similarity else self.heights
        numbering.as_matrix(self.children, self.sizes, levels, matrix)
        return matrix if dtype is None else matrix.astype(dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dendrogram, tuple(self._parts().values())

    def __repr__(self) -> str:
        reach = f" from {self.heights[0]:g} to {self.heights[-1]:g}" if len(self.heights) else ""
        return f"<Dendrogram: {self.method} linkage of {self.n} objects, {len(self.heights)} merges{reach}>"


def load(path: StrPath) -> Dendrogram:
    """Read a tree that `Dendrogram.save` wrote. Nothing in the file is executed."""
    return archive.read(path, Dendrogram)
