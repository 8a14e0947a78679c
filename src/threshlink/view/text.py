"""The dendrogram as text, for a terminal."""

from typing import Any

import numpy as np
lazy from rich.cells import cell_len

from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..errors import InputError
from .colours import Groups
from .layout import Layout, find_cut, lay_out, leaf_names

_LEFT, _RIGHT, _UP, _DOWN = 1, 2, 4, 8
#: The character for each sum of the directions above.
_STROKES = np.array(list(" ───│┘└┴│┐┌┬│┤├┼"))


def text_tree(
    tree: Dendrogram,
    height: float | None = None,
    k: int | None = None,
    *,
    color_by: Any = None,
    width: int = 80,
    rows: int = 200,
) -> str:
    """The dendrogram in box-drawing characters, with the clusters of a cut numbered from 1.

    A tree with more than ``rows`` leaves is drawn down to that many clusters. ``color_by`` becomes a column.

    Examples
    --------
    >>> import threshlink as tl
    >>> five = tl.Distances([6, 8, 2, 7, 1, 5, 3, 10, 9, 4], names=["x1", "x2", "x3", "x4", "x5"])
    >>> print(text_tree(tl.linkage(five, "complete"), height=5, width=38))
    x2  2 ───┬───────────┊──────────────┐
    x3  2 ───┘           ┊              │
    x5  3 ───────────────┊─────┬────────┘
    x1  1 ──────┬────────┊─────┘
    x4  1 ──────┘        ┊
          0              5             10
    """
    if rows < 1:
        raise InputError(f"rows must be 1 or more, not {rows}")
    cut, positions = find_cut(tree, height, k), tree.runs_after(max(0, tree.n - rows))
    layout = lay_out(tree, positions, *([cut.level] if cut else []))
    others = np.diff(positions, append=tree.n) - 1
    names = leaf_names(tree, layout.leaves)
    columns = [[name + (f" and {more:,} more" if more else "") for name, more in zip(names, others, strict=True)]]
    if color_by is not None:
        values = np.array(Groups(color_by, tree.names, tree.n).values)[tree.order]
        columns.append(_shared(values, positions))
    if cut:
        columns.append(_shared(cut.labels[tree.order] + 1, positions))
    for column in columns:
        column[:] = ["".join(char if char.isprintable() else ascii(char)[1:-1] for char in cell) for cell in column]
        widest = max(map(cell_len, column))
        column[:] = [cell + " " * (widest - cell_len(cell)) for cell in column]
    labels = ["  ".join(cells) + " " for cells in zip(*columns, strict=True)]
    margin = cell_len(labels[0])
    last = max(20, width - margin - 2)

    def place(level: object) -> Array:
        return np.rint((np.asarray(level) - layout.base) / (layout.top - layout.base) * last).astype(np.intp)

    grid = _STROKES[_directions(layout, place(layout.level), last, len(tree.levels) < tree.n - 1)]
    marks = [layout.base if not layout.base else float(np.min(tree.levels, initial=layout.top)), layout.top]
    if cut and np.isfinite(cut.level):
        line = grid[:, place(cut.level)]
        line[np.isin(line, [" ", "─"])] = "┊"
        marks.insert(0, cut.level)
    axis = [" "] * (last + 1)
    for level in marks:
        text = f"{tree.scale.flip(level):.6g}"
        start = min(int(place(level)), last + 1 - len(text))
        if set(axis[max(0, start - 1) : start + len(text) + 1]) == {" "}:
            axis[start : start + len(text)] = text
    lines = zip([*labels, " " * margin], [*grid, axis], strict=True)
    return "\n".join((label + "".join(row)).rstrip() for label, row in lines)


def _shared(values: Array, positions: Array) -> list[str]:
    """The value of each run of leaves, if they all have the same."""
    changes = np.append(0, np.cumsum(values[1:] != values[:-1]))
    mixed = changes[np.append(positions[1:], len(values)) - 1] > changes[positions]
    return ["(several)" if several else str(value) for value, several in zip(values[positions], mixed, strict=True)]


def _directions(layout: Layout, column: Array, last: int, forest: bool) -> Array:
    """Which ways the line in each cell runs. A node lies on the row of its first leaf."""
    count = len(layout.leaves)
    grid = np.zeros((count, last + 2), np.uint8)
    grid[:, 0] = _LEFT

    def run_on(node: int, end: int) -> None:
        grid[layout.first[node], column[node] : end] |= _RIGHT
        grid[layout.first[node], column[node] + 1 : end + 1] |= _LEFT

    for link, (upper, lower) in enumerate(layout.children.tolist(), count):
        run_on(upper, column[link])
        run_on(lower, column[link])
        grid[layout.first[upper] : layout.first[lower], column[link]] |= _DOWN
        grid[layout.first[upper] + 1 : layout.first[lower] + 1, column[link]] |= _UP
    for root in layout.roots if forest else ():
        run_on(root, last + 1)
    return grid
