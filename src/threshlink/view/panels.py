"""The threshold graphs as a row of small panels, beside the dendrogram that they give."""

from collections.abc import Iterator
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import numpy as np
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.colors import to_rgb

from ..atomic import StrPath
from ..dendrogram import Dendrogram
from ..engine.arrays import Array, inverse
from ..errors import InputError
from ..explain.steps import Step, steps
from ..explain.words import check_method, dashed
from ..formats.request import counted
from ..inputs import Data, as_data
from ..linkage import linkage
from ..scale import Scale
from .canvas import ACCENT, FAINT, INK, MUTED, as_typed, new_figure, save_figure
from .colours import colour
from .layout import even_positions, leaf_names, shortened
from .nodes import place_nodes
from .tree import draw_tree, name_inches, name_leaves

_MOST_OBJECTS, _MOST_NAMED, _LONGEST_NAME = 200, 20, 24
_MOST_PANELS, _PANEL_INCHES = 18, 1.9


def plot_steps(
    data: Any,
    method: str = "both",
    *,
    ranks: bool = False,
    to_end: bool = False,
    path: StrPath | None = None,
    **options: Any,
) -> Any:
    """Draw G(0), G(1), ... with the new edges in red and the clusters shaded, and return the figure.

    Parameters
    ----------
    data : Points, Distances or Graph
        Of at most 200 objects. Past 18 panels, only levels with a merge are drawn, and at most 18 of those.
    method : {"both", "single", "complete"}
    ranks : bool
        Show each level as its rank among the distinct values.
    to_end : bool
        Go on past the level at which the outcome is decided, to the full graph.
    path : str or path, optional
        Save the figure there, as PNG, SVG or PDF.
    **options
        Those of `steps`, such as ``max_height`` and ``ties``.
    """
    data, methods = as_data(data), ("single", "complete") if method == "both" else (method,)
    check_method(methods[0], "steps")
    if data.n > _MOST_OBJECTS:
        raise InputError(f"panels can show {_MOST_OBJECTS} objects, not {data.n:,}; explore shows any number")
    shown = [_chosen_steps(steps(data, method, **options), to_end) for method in methods]
    trees = [linkage(data, method, **options) for method in methods]
    order = trees[-1].order
    levels = data.between(order, order)
    places = place_nodes(data, order, levels, most_on_a_circle=_MOST_NAMED)[inverse(order)]
    levels = levels[np.ix_(inverse(order), inverse(order))]

    marks, names = _marks_and_names(trees[-1])
    trees = [replace(tree, names=names) for tree in trees]

    most = max(map(len, shown))
    columns = min(most, 4 if most in (7, 8) else 6)
    rows = [-(-len(chosen) // columns) for chosen in shown]
    heights = [0.4 + (_PANEL_INCHES + 0.35) * count for count in rows]
    heights = [inches + max(0.0, name_inches(trees[0]) - 0.4) * (data.n <= 4 * _MOST_NAMED) for inches in heights]
    tree_inches = 3 if data.n <= _MOST_NAMED else 5
    figure = new_figure((columns * _PANEL_INCHES + tree_inches, sum(heights)), path)
    blocks = figure.subfigures(len(methods), squeeze=False, height_ratios=heights)[:, 0]
    for block, tree, chosen, count in zip(blocks, trees, shown, rows, strict=True):
        left_out = chosen[-1].rank + 1 - len(chosen)
        heading = f"{tree.method.capitalize()} linkage" + (f" ({counted(left_out, 'level')} left out)" * (left_out > 0))
        block.suptitle(heading, x=0.008, ha="left", color=INK, fontsize=12, fontweight="bold")
        grid = block.add_gridspec(count, columns + 1, width_ratios=[_PANEL_INCHES] * columns + [tree_inches - 0.6])
        for place, step in enumerate(chosen):
            ax = block.add_subplot(grid[divmod(place, columns)])
            _draw_graph(ax, tree, step, marks, places, levels)
            _caption(ax, data, step, marks, places, ranks)
        ax = block.add_subplot(grid[:, -1])
        layout = draw_tree(ax, _ranked(tree, levels) if ranks else tree, None, None, "top")
        name_leaves(ax.xaxis, tree, layout.leaves)
        if ranks:
            ax.set_ylabel("rank")
            ax.locator_params("y", integer=True)
    save_figure(figure, path)
    return figure


def _chosen_steps(walk: Iterator[Step], to_end: bool) -> list[Step]:
    found = []
    for step in walk:
        found.append(step)
        if step.decided and not to_end:
            break
    if len(found) > _MOST_PANELS:
        found = [found[0], *(step for step in found[1:-1] if step.count < found[step.rank - 1].count), found[-1]]
    return [found[place] for place in even_positions(len(found), _MOST_PANELS)]


def _marks_and_names(tree: Dendrogram) -> tuple[list[str], tuple[str, ...]]:
    """What stands in each node and under each leaf. A name too long for a node gets a letter, which its leaf shows."""
    names = shortened(leaf_names(tree, np.arange(tree.n)), _LONGEST_NAME)
    if tree.n > _MOST_NAMED or max(map(len, names)) <= 2:
        return names if tree.n <= _MOST_NAMED else [], tuple(names)
    letters = [ascii_uppercase[position] for position in inverse(tree.order)]
    return letters, tuple(map("{}  {}".format, names, letters, strict=True))


def _ranked(tree: Dendrogram, levels: Array) -> Dendrogram:
    distinct = np.unique(levels[np.triu_indices(tree.n, 1)])
    return replace(tree, heights=distinct.searchsorted(tree.levels) + 1.0, scale=Scale(), max_height=None)


def _draw_graph(ax: Any, tree: Dendrogram, step: Step, marks: list[str], places: Array, levels: Array) -> None:
    pairs = np.argwhere(np.triu(levels <= tree.scale.flip(step.level), 1))
    fresh = levels[pairs[:, 0], pairs[:, 1]] == tree.scale.flip(step.level)
    dot = min(16.0, (44 if marks else 25) / np.sqrt(tree.n))
    for label in np.flatnonzero(np.bincount(step.labels) > 1):
        inside = step.labels == label
        # By its lowest member, a cluster keeps its colour from panel to panel.
        tint = tuple(1 - 0.28 * (1 - np.array(to_rgb(colour(int(tree.rank[inside].min()))))))
        own = list(places[pairs[inside[pairs].all(axis=1)]])
        ax.add_collection(LineCollection(own, colors=[tint], linewidths=1.7 * dot, capstyle="round", gid="cluster"))
        if tree.method == "complete":
            around = np.argsort(np.arctan2(*(places[inside] - places[inside].mean(axis=0)).T))
            ax.fill(*places[inside][around].T, color=tint, linewidth=0)
    thin = min(1.0, max(0.15, 8 / np.sqrt(len(pairs) + 1)))
    ax.add_collection(LineCollection(list(places[pairs[~fresh]]), colors=MUTED, linewidths=1.1 * thin, gid="old"))
    ax.add_collection(LineCollection(list(places[pairs[fresh]]), colors=ACCENT, linewidths=2.2 * thin, gid="new"))
    ax.scatter(*places.T, (dot if marks else dot / 2.5) ** 2, "white" if marks else INK, ec=INK, lw=0.8, zorder=3)
    style = {"ha": "center", "va": "center_baseline", "in_layout": False, "color": INK, **as_typed(marks)}
    for mark, place in zip(marks, places, strict=False):
        ax.text(*place, mark, fontsize=min(7.5, 0.6 * dot), **style)
    ax.set(xlim=(-0.16, 1.16), ylim=(-0.16, 1.16), aspect="equal", xticks=[], yticks=[])
    for spine in ax.spines.values():
        spine.set(color=INK if step.decided else FAINT, linewidth=1.3 if step.decided else 0.6)


def _caption(ax: Any, data: Data, step: Step, marks: list[str], places: Array, ranks: bool) -> None:
    """The level above; and below, the number of clusters, or the pairs that a merge waits for, which are dotted in."""
    heading = step.title(ranks) if ranks or np.isinf(step.level) else f"G({step.level:.6g})"
    ax.set_title(heading + ("  decided" if step.decided else ""), color=INK, fontsize=10, loc="left", pad=4)
    caption = counted(step.count, "cluster")
    if step.waiting and not step.merges and marks:
        missing = [list(map(data.position, pair)) for pair in step.waiting[0].missing]
        for pair in missing:
            ax.plot(*places[pair].T, color=ACCENT, linewidth=0.9, linestyle=(0, (1, 2)))
        listed = ", ".join(dashed([marks[a], marks[b]]) for a, b in missing)
        caption = f"needs {listed if len(listed) <= 22 and not step.waiting[0].more else 'more edges'}"
    ax.set_xlabel(caption, color=MUTED, fontsize=8.5, labelpad=3, **as_typed([caption]))
