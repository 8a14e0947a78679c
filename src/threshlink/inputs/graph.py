"""A list of pairs, in which an absent pair is never linked."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
lazy import polars as pl
lazy from scipy.sparse import csr_array

from ..engine.arrays import LAST_LEVEL, Array, Edges, Merges, all_differ, sort_order, take
from ..engine.runtime import spans
from ..errors import InputError, choose, require
from ..forks import polars_in_doubt
from ..scale import Scale
from .data import SYMMETRIZE, Data, as_names
from .frames import as_numbers, is_a, is_pandas_text, precision_of, to_polars
from .symmetry import reconcile
lazy from ..engine.repeats import grouped
lazy from .register import Cells, Register

_NAMES_AT_ONCE, _MANY_PAIRS = 500_000, 300_000


def _as_ends(column: Any) -> Any:
    """An array, or else a Polars series of text, which would be slow to make an array of."""
    if is_a(getattr(column, "dtype", None), "pandas", "CategoricalDtype") and is_pandas_text(column.dtype.categories):
        column = column.dtype.categories.array.take(getattr(column, "array", column).codes, allow_fill=True)
    if is_pandas_text(column) and not polars_in_doubt():
        column = to_polars(column)
    if is_a(column, "polars", "Series") and len(column) and column.dtype.to_python() is str:
        return column
    is_text = isinstance(column, list | tuple) and column and isinstance(column[0], str)
    return np.asarray(column, object if is_text else None)


def _as_text(column: Any) -> Any:
    """A Polars series of names, with null for None and NaN."""
    if isinstance(column, pl.Series):
        return column.cast(pl.String)
    ends = column.tolist()
    if set(map(type, ends)) != {str}:
        ends = [str(end) if isinstance(end, str) or str(end) not in ("None", "nan", "<NA>") else None for end in ends]
    return pl.Series(ends, dtype=pl.String)


def _encode(u: Any, v: Any, names: tuple[str, ...] | None) -> tuple[Array, Array, Any]:
    """Turn two columns of names into positions: in ``names``, or else in order of first appearance."""
    register, parts = Register(names or ()), []
    for rows in spans(len(u), _NAMES_AT_ONCE):
        ends = _as_text(u[rows]), _as_text(v[rows])
        if lacking := [np.argmax(end.is_null().to_numpy()) for end in ends if end.has_nulls()]:
            raise InputError(f"pair {rows.start + min(lacking)} lacks the name of an object")
        parts.append(register.positions(Cells.of(*ends)).reshape(-1, 2))
    if names is not None and (strangers := register.names(len(names))):
        raise InputError(f"{strangers[0]!r} is in a pair, but not among the names")
    positions = np.concatenate(parts)
    return positions[:, 0], positions[:, 1], names or register.names()


def _distinct_means(groups: Array, values: Array) -> tuple[Array, Array, Array]:
    """Each group, its number of distinct values, and their mean, which neither their order nor a repeat changes."""
    order = values.argsort()
    order = order[sort_order(groups[order].astype(np.int64))]
    groups, values = groups[order], values[order].astype(np.float64)
    fresh = np.append(True, (groups[1:] != groups[:-1]) | (values[1:] != values[:-1]))
    found, firsts, counts = np.unique(groups[fresh], return_index=True, return_counts=True)
    return found, counts, np.add.reduceat(values[fresh], firsts) / counts


class Graph(Data):
    """Objects with a value for some of their pairs. An absent pair is never linked, and a zero is an edge.

    Parameters
    ----------
    u, v : array_like
        The two ends of each pair: positions if they are integers, otherwise names. The order within a pair does not
        matter, and self pairs and repeats are harmless.
    weight : array_like
        The value of each pair.
    n : int, optional
        The number of objects, if the last ones are in no pair.
    names : sequence, optional
        The names of all the objects, including those in no pair.
    similarity : bool
        Whether larger values mean closer.
    symmetrize : {"min", "max", "mean"}, optional
        What to do where a pair has different values. By default that is an error, beyond rounding.

    Attributes
    ----------
    u, v, weight : ndarray
        Each pair of different objects once, with ``u < v``.

    Examples
    --------
    >>> Graph(["a", "b", "c"], ["b", "a", "b"], [0.5, 0.5, 2]).weight.tolist()
    [0.5, 2.0]
    """

    def __init__(
        self,
        u: Any,
        v: Any,
        weight: Any,
        n: int | None = None,
        names: Iterable[Any] | None = None,
        similarity: bool = False,
        symmetrize: str | None = None,
    ) -> None:
        choose("symmetrize", symmetrize, SYMMETRIZE)
        if n is not None and not isinstance(n, Integral):
            raise InputError(f"n must be a whole number, not {n!r}")
        u, v, weight = _as_ends(u), _as_ends(v), as_numbers(weight, "weights")
        if not u.shape == v.shape == weight.shape or weight.ndim != 1:
            raise InputError(f"u, v and weight must be lists of one length, not {u.shape}, {v.shape}, {weight.shape}")
        kinds = {getattr(column.dtype, "kind", "U") for column in (u, v) if len(column)}
        if kinds & set("fcb"):
            raise InputError("u and v must be integer positions or names; convert them with astype(int) or astype(str)")
        if kinds - set("iu"):
            u, v, names = _encode(u, v, as_names(names, n))
        elif names is not None and not hasattr(names, "__len__"):
            names = list(names)
        ends = [int(end) for column in (u, v) if column.size for end in (column.min(), column.max())]
        if n is None:
            n = max(ends, default=-1) + 1 if names is None else len(names)  # type: ignore[arg-type]
        super().__init__(int(n), names, Scale(bool(similarity), precision_of(weight)))
        if stray := [end for end in ends if not 0 <= end < n]:
            at = np.argmax((u == stray[0]) | (v == stray[0]))
            raise InputError(f"pair {at} has the position {stray[0]}, but positions run from 0 to {n - 1}")
        self.u, self.v = (pick(u, v, dtype=np.int32, casting="unsafe") for pick in (np.minimum, np.maximum))
        self.weight = weight
        if not (distinct := self.u != self.v).all():
            self._keep(distinct)
        self._check_weights()
        self._unite_repeats(symmetrize)

    def _keep(self, rows: Array) -> None:
        self.u, self.v, self.weight = self.u[rows], self.v[rows], self.weight[rows]

    def _check_weights(self) -> None:
        usable = self.weight < np.inf if self.similarity else self.weight > -np.inf
        if not usable.all():
            at = np.argmin(usable)
            raise self.unusable(self.u[at], self.v[at], self.weight[at])

    def _keys(self, rows: slice) -> Array:
        return np.left_shift(self.u[rows], 32, dtype=np.int64) | self.v[rows]

    def _ascends(self, rows: slice) -> bool:
        keys = self._keys(slice(max(0, rows.start - 1), rows.stop))
        return bool((keys[1:] > keys[:-1]).all())

    def _grouped(self) -> tuple[Array, Array, Array] | None:
        """What `repeats.grouped` returns."""
        if all(map(self._ascends, spans(len(self.u), 30_000))):  # as from one triangle of a sparse matrix
            return None
        if len(self.u) > _MANY_PAIRS:
            return grouped(self.u, self.v, self.weight, self.n)
        keys = self._keys(slice(None))
        return None if all_differ(keys) else (*np.unique(keys, return_inverse=True), self.weight)

    def _unite_repeats(self, rule: str | None) -> None:
        if not (found := self._grouped()):
            return
        keys, groups, values = found
        self.u, self.v = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        self.weight = np.empty(len(keys), values.dtype)
        self.weight[groups] = values
        if not len(others := np.flatnonzero(self.weight.take(groups) != values)):
            return
        groups, values, some = groups[others], values[others], self.weight
        least, most = some.copy(), some.copy()
        np.minimum.at(least, groups, values)
        np.maximum.at(most, groups, values)
        self.weight = reconcile(self, least, most, rule, self.u, self.v)
        if rule == "mean" and len(rows := np.flatnonzero(np.bincount(groups)[groups] > 1)):
            many, counts, means = _distinct_means(np.tile(groups[rows], 2), np.append(values[rows], some[groups[rows]]))
            self.weight[many[counts > 2]] = means[counts > 2]

    @classmethod
    def of_edges(cls, data: Data, edges: Edges) -> Graph:
        """The objects of other data, with distinct edges among them that have ``u < v``. Nothing is checked again."""
        graph = object.__new__(cls)
        graph.n, graph.names, graph.scale, graph.u, graph.v = data.n, data.names, data.scale, edges.u, edges.v
        graph.weight = data.scale.flip(edges.level).astype(data.scale.precision, copy=False)
        return graph

    @classmethod
    def from_scipy(cls, matrix: Any, **options: Any) -> Graph:
        """The graph of a SciPy sparse matrix's stored entries, zeros included. Options are those of `Graph`."""
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"a sparse matrix is a graph and must be square, not {matrix.shape}; is it Points(...)?")
        entries = matrix.tocoo()
        return cls(entries.row, entries.col, entries.data, matrix.shape[0], **options)

    @classmethod
    def from_networkx(cls, graph: Any, weight: str = "weight", **options: Any) -> Graph:
        """The graph of a NetworkX graph, with its nodes as names. Options are those of `Graph`."""
        position = {node: index for index, node in enumerate(graph)}
        u, v, values = [], [], []
        for one, other, value in graph.edges(data=weight):
            if value is None:
                raise InputError(f"the edge between {one!r} and {other!r} has no {weight!r}")
            u.append(position[one])
            v.append(position[other])
            values.append(value)
        unnamed = all(isinstance(node, Integral) and node == index for node, index in position.items())
        return cls(u, v, values, len(position), **{"names": None if unnamed else list(position), **options})

    def to_scipy(self) -> Any:
        """A symmetric `scipy.sparse.csr_array`, in which a zero value is a stored entry."""
        weight = self.weight.astype(np.float32) if self.weight.dtype == np.float16 else self.weight  # SciPy has none
        ends = np.append(self.u, self.v), np.append(self.v, self.u)
        return csr_array((np.tile(weight, 2), ends), shape=(self.n, self.n))

    def to_networkx(self) -> Any:
        """A `networkx.Graph` with the names as nodes and the values as ``weight``."""
        graph, nodes = require("networkx", "networkx").Graph(), self.names or range(self.n)
        graph.add_nodes_from(nodes)
        rows = zip(self.u.tolist(), self.v.tolist(), self.weight.tolist(), strict=True)
        graph.add_weighted_edges_from((nodes[u], nodes[v], weight) for u, v, weight in rows)
        return graph

    @property
    def pair_count(self) -> int:
        return len(self.u)

    def edges(self, level: float) -> Edges:
        edges = Edges(self.u, self.v, self.scale.flip(np.ascontiguousarray(self.weight, np.float64)))
        within = edges.level <= min(level, LAST_LEVEL)
        return edges if within.all() else take(edges, within)

    def between(self, rows: Array, columns: Array) -> Array:
        levels = np.full((len(rows), len(columns)), np.inf)
        row_of, column_of = np.full((2, self.n), -1, np.int32)  # of an object that is given twice, one place counts
        row_of[rows], column_of[columns] = np.arange(len(rows)), np.arange(len(columns))
        is_row = row_of >= 0
        for one, other in (self.u, self.v), (self.v, self.u):
            found = np.flatnonzero(one == rows[0] if len(rows) == 1 else is_row[one])
            found = found[column_of[other[found]] >= 0]
            levels[row_of[one[found]], column_of[other[found]]] = self.scale.flip(self.weight[found])
        return levels.take(row_of[rows], axis=0).take(column_of[columns], axis=1)

    def check_merges(self, merges: Merges) -> None:
        self.check_integer_range(self.weight.dtype, merges)
