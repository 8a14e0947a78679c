"""One HTML file on which to move the threshold. The clustering is done here; the page only shows it."""

import base64
import html
import json
import math
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from ..atomic import StrPath, atomic_write
from ..dendrogram import Dendrogram
from ..engine.arrays import LAST_LEVEL, Array
from ..explain.why import with_true_edges
from ..explain.words import check_method
from ..inputs import Data, Graph, as_data
from ..linkage import linkage
from .colours import NO_COLOUR, Groups, colour
from .layout import even_positions, lay_out, leaf_names, shortened
from .nodes import place_nodes

#: Above so many objects the page draws a sample, though it still holds the clusters of all.
MOST_DRAWN = 2_000
#: A pair's level is stored as its place in a table, in 16 bits; the last place means "never linked".
_MOST_VALUES, _NEVER = 50_000, 2**16 - 1
#: With more distinct values than this, the slider stops only where clusters merge.
_MOST_STOPS = 300
_MOST_EDGES, _RUN = 8_000, 20
_ASSETS = Path(__file__).with_name("page")


@dataclass(frozen=True, repr=False)
class Page:
    """A page that needs no network and no other file. As the value of a notebook's cell, it shows itself."""

    html: str

    def save(self, path: StrPath) -> None:
        with atomic_write(path) as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 800px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Page: {len(self.html) / 1e6:.2f} MB of HTML>"


def explore(
    data: Any,
    height: float | None = None,
    *,
    method: str = "single",
    color_by: Any = None,
    title: str = "Threshold graphs",
    path: StrPath | None = None,
    **options: Any,
) -> Page:
    """Make a page on which a slider moves the threshold graph, the matrix and the dendrograms of both methods.

    Parameters
    ----------
    data : Points, Distances or Graph
        Of more than 2,000 objects, 2,000 are drawn. Counts, search and download still cover all.
    height, method : optional
        The level and the method with which the page opens.
    color_by : sequence or mapping, optional
        A value for each object, in input order or by name, to colour the objects by.
    title : str
    path : str or path, optional
        Save the page there.
    **options
        Those of `linkage`, such as ``max_height`` and ``ties``.
    """
    check_method(method, "explore")
    data = as_data(data)
    groups = None if color_by is None else Groups(color_by, data.names, data.n)
    trees = [linkage(data, name, **options) for name in ("single", "complete")]
    if height is not None:
        trees[0].merges_within(height)  # refuses what cannot be cut
    opening = None if height is None else min(max(data.scale.level(height), -LAST_LEVEL), LAST_LEVEL)
    content = {"title": title, "method": method, "opening": opening, **_content(data, trees)}
    if groups:
        colours = groups.colours(np.arange(data.n))
        content["groups"] = {"title": groups.title, "values": groups.values, "colours": colours, "key": groups.legend}

    def read(*names: str) -> str:
        return "\n".join((_ASSETS / name).read_text("utf-8") for name in names)

    # With no "<" in the data, no name can end the script element that holds it.
    text = json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    script = read("model.js", "views.js", "controls.js")
    page = Page(Template(read("page.html")).substitute(style=read("page.css"), data=text, script=script))
    if path is not None:
        page.save(path)
    return page


def _packed(array: Array, dtype: str) -> dict[str, str]:
    """An array as the script reads it into a typed array."""
    raw = np.ascontiguousarray(array, np.dtype(dtype).newbyteorder("<")).tobytes()
    return {"dtype": dtype, "base64": base64.b64encode(raw).decode()}


def _content(data: Data, trees: list[Dendrogram]) -> dict[str, Any]:
    """The objects drawn are the page's nodes. Levels are dissimilarities, which the page flips to show them."""
    shown = _objects_to_draw(data, *trees)
    node_of = np.full(data.n, -1)
    node_of[shown] = np.arange(len(shown))
    limit = data.scale.level(trees[0].max_height)
    levels = data.between(shown, shown)
    levels[levels > limit] = math.inf
    layouts = [lay_out(tree, np.sort(tree.starts[shown])) for tree in trees]
    merge_levels = np.concatenate(
        [layout.level[len(shown) :] for layout in layouts]
        + [tree.levels[even_positions(len(tree.levels), MOST_DRAWN)] for tree in trees]
    )
    below_diagonal = np.tri(len(shown), k=-1, dtype=np.bool_)
    pairs = levels[below_diagonal]
    values, exact = _value_table(pairs, merge_levels)
    cells = np.where(np.isfinite(pairs), values.searchsorted(pairs), _NEVER).astype(np.uint16)
    spanning = node_of[with_true_edges(data, trees[0]).pairs]
    return {
        "n": data.n,
        "names": data.names,
        "labels": shortened(leaf_names(trees[0], shown), 18),
        "similarity": data.similarity,
        "precision": data.scale.precision,
        "limit": limit if math.isfinite(limit) else None,
        "palette": [colour(index) for index in range(min(data.n, 500))],
        "grey": NO_COLOUR,
        "rank": _packed(trees[0].rank, "int32"),
        "shown": _packed(shown, "int32"),
        "places": _packed(place_nodes(data, shown, levels, aspect=2), "float32"),
        "values": _packed(values, "float64"),
        "exact": exact,
        "cells": _packed(cells, "uint16"),
        "stops": _packed(values if len(values) <= _MOST_STOPS else np.union1d(merge_levels, values[-1:]), "float64"),
        "edges": _packed(_edges_to_draw(cells, spanning[(spanning >= 0).all(axis=1)], len(shown)), "uint16"),
        "trees": {
            tree.method: {
                "order": _packed(tree.order, "int32"),
                "joins": _packed(tree.joins, "int32"),
                "levels": _packed(tree.levels, "float64"),
                "leaves": _packed(node_of[layout.leaves], "uint16"),
                **{part: _packed(getattr(layout, part), "int32") for part in ("merges", "children", "first", "roots")},
                **{part: _packed(getattr(layout, part), "float64") for part in ("x", "level")},
                "base": layout.base,
                "top": layout.top,
            }
            for tree, layout in zip(trees, layouts, strict=True)
        },
    }


def _objects_to_draw(data: Data, single: Dendrogram, complete: Dendrogram) -> Array:
    """In the leaf order of complete linkage. A sparse graph is sampled in runs, or hardly an edge would be left."""
    if data.n <= MOST_DRAWN or not isinstance(data, Graph):
        return complete.order[even_positions(data.n, MOST_DRAWN)]
    runs = even_positions(data.n - _RUN + 1, MOST_DRAWN // _RUN)[:, None] + np.arange(_RUN)
    return complete.order[np.sort(complete.starts[single.order[runs.ravel()]])]


def _thinned(count: int, most: int) -> Array:
    """At most so many of ``range(count)``: all of the first, and then ever fewer."""
    if count <= most:
        return np.arange(count)
    return np.union1d(np.arange(most // 2), np.geomspace(most // 2, count - 1, most // 2).round().astype(np.intp))


def _value_table(pairs: Array, merge_levels: Array) -> tuple[Array, bool]:
    """Rising levels, and whether every pair's is among them. Every merge's is, so the graph is exact at each stop."""
    distinct = np.unique(pairs[np.isfinite(pairs)])
    return np.union1d(distinct[_thinned(len(distinct), _MOST_VALUES)], merge_levels), len(distinct) <= _MOST_VALUES


def _edges_to_draw(cells: Array, spanning: Array, count: int) -> Array:
    """Pairs of nodes, closest first. With the spanning tree among them, what is connected always looks connected."""
    row_starts = np.arange(count) * (np.arange(count) - 1) // 2
    linked = np.argsort(cells, kind="stable")[: np.count_nonzero(cells != _NEVER)]
    chosen = np.union1d(
        linked[_thinned(len(linked), _MOST_EDGES)], row_starts[spanning.max(axis=1)] + spanning.min(axis=1)
    )
    chosen = chosen[np.argsort(cells[chosen], kind="stable")]
    rows = row_starts.searchsorted(chosen, "right") - 1
    return np.c_[rows, chosen - row_starts[rows]]
