"""The dendrogram, drawn with Matplotlib."""

from typing import Any

import numpy as np
lazy from matplotlib.collections import LineCollection, PolyCollection
lazy from matplotlib.patches import Patch

from ..atomic import StrPath
from ..dendrogram import Dendrogram
from ..engine.arrays import Array
from ..errors import choose
from ..formats.request import counted
from .canvas import ACCENT, FAINT, INK, MUTED, as_typed, new_figure, quiet_axes, save_figure
from .colours import NO_COLOUR, Groups, cluster_colours
from .layout import Cut, Layout, find_cut, lay_out, leaf_names, shortened, telling_positions

ORIENTATIONS = ("top", "bottom", "left", "right")
#: A figure grows to fit so many names, at so many inches each.
MOST_NAMES, NAME_INCHES = 300, 0.115
_LEAVES_PER_INCH = 400
_SMALLEST_FONT, _LONGEST_NAME = 4.0, 80


def plot_tree(
    tree: Dendrogram,
    height: float | None = None,
    k: int | None = None,
    *,
    orientation: str = "top",
    color_by: Any = None,
    ax: Any = None,
    size: tuple[float, float] | None = None,
    path: StrPath | None = None,
) -> Any:
    """See `Dendrogram.plot`."""
    choose("orientation", orientation, ORIENTATIONS)
    cut = find_cut(tree, height, k)
    groups = None if color_by is None else Groups(color_by, tree.names, tree.n)
    upright = orientation in ("top", "bottom")
    if ax is None:
        along = max(6 if upright else 4, 1.5 + NAME_INCHES * tree.n) if tree.n <= MOST_NAMES else 11
        across = (4 if upright else 6) + (along > 8) + name_inches(tree)
        ax = new_figure(size or ((along, across) if upright else (across, along)), path).add_subplot()
        ax.set_title(title(tree, height, cut), loc="left", color=INK, fontsize=11)
    layout = draw_tree(ax, tree, cut, groups, orientation)
    name_leaves(ax.xaxis if upright else ax.yaxis, tree, layout.leaves, groups)
    if groups:
        add_legend(ax, groups)
    save_figure(ax.figure.figure, path)
    return ax


def title(tree: Dendrogram, height: float | None, cut: Cut | None) -> str:
    parts = [f"{tree.method.capitalize()} linkage"]
    if cut:
        parts.append(counted(tree.n - cut.kept, "cluster") + ("" if height is None else f" at {height:.7g}"))
    if (roots := tree.n - len(tree.levels)) > 1:
        fate = "that never link" if tree.max_height is None else f"left at {tree.max_height:.7g}"
        parts.append(f"{roots:,} trees {fate}")
    return "  ·  ".join(parts)


def name_inches(tree: Dendrogram) -> float:
    """About the length of the longest name, if names are drawn by default."""
    return 0.075 * min(_LONGEST_NAME, max(map(len, tree.names))) if tree.names and tree.n <= MOST_NAMES else 0.0


def _inches(axis: Any) -> float:
    box = axis.axes.get_window_extent()
    return float((box.width if axis.axis_name == "x" else box.height) / axis.axes.figure.dpi)


def draw_tree(ax: Any, tree: Dendrogram, cut: Cut | None, groups: Groups | None, orientation: str) -> Layout:
    """Draw the links, the cut and the bands of colour, with as many leaves as the axes can tell apart."""
    upright = orientation in ("top", "bottom")
    leaf_axis, level_axis = (ax.xaxis, ax.yaxis) if upright else (ax.yaxis, ax.xaxis)
    inches = _inches(leaf_axis)
    positions = telling_positions(tree, max(MOST_NAMES, int(inches * _LEAVES_PER_INCH)))
    layout = lay_out(tree, positions, *([cut.level] if cut else []))
    span = layout.top - layout.base
    ceiling = layout.top + 0.04 * span

    def points(x: Array, level: Array) -> Array:
        pair = np.broadcast_arrays(x, tree.scale.flip(level))
        return np.stack(pair if upright else pair[::-1], axis=-1)

    def draw(x: Array, level: Array, name: str, **style: Any) -> None:
        ax.add_collection(LineCollection(list(points(x, level)), gid=name, **style), autolim=False)

    count, width = len(positions), float(np.clip(inches * 72 / tree.n * 0.3, 0.6, 1.6))
    colours = np.array(cluster_colours(cut.labels, layout.leaves) if cut else [INK] * count)
    inside = layout.merges < (cut.kept if cut else 0)
    links, (left, right) = np.arange(count, len(layout.x)), layout.children.T
    x, level = layout.x[np.c_[left, left, right, right]], layout.level[np.c_[left, links, links, right]]
    draw(x, level, "links", colors=np.where(inside, colours[layout.first[links]], INK).tolist(), linewidths=width)
    # A stem above each tree of a forest shows that it stays open, unless the stems would form a wall.
    has_stems = len(layout.roots) < 25 * inches
    stems = np.full(len(layout.x), ceiling) if has_stems else layout.level.copy()
    if has_stems and len(tree.levels) < tree.n - 1:
        reach = np.c_[layout.level, stems][layout.roots]
        draw(layout.x[layout.roots, None], reach, "roots", colors=FAINT, linewidths=width, zorder=1)
    if cut:
        # Each cluster's colour runs on from its root up to the line, which gives a lone object its colour too.
        stems[left[~inside]] = stems[right[~inside]] = layout.level[links[~inside]]
        tops = np.setdiff1d(np.r_[np.arange(count), links[inside]], layout.children[inside])
        reach = np.c_[layout.level, np.clip(cut.level, layout.level, stems)][tops]
        draw(layout.x[tops, None], reach, "stems", colors=colours[layout.first[tops]].tolist(), linewidths=width)
        if np.isfinite(cut.level):
            line = ax.axhline if upright else ax.axvline
            line(tree.scale.flip(cut.level), color=ACCENT, linewidth=1, linestyle=(0, (4, 3)), gid="cut")

    floor = layout.base - 0.012 * span
    bands = [("clusters", cut.labels[layout.leaves], colours)] if cut else []
    if groups:
        shades = np.array(groups.colours(layout.leaves))
        bands.append(("groups", shades, shades))
    for name, values, shades in bands:
        _band(ax, name, points, positions, values, shades, (floor, floor - 0.025 * span))
        if cut and groups and upright:
            label = "cluster" if name == "clusters" else groups.title
            place = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points", "va": "center"}
            middle = (1, tree.scale.flip(floor - 0.0125 * span))
            ax.annotate(label, middle, (4, 0), color=MUTED, fontsize=7, **place, **as_typed([label]))
        floor -= 0.033 * span

    ends = tree.scale.flip(np.array([floor, ceiling]))
    (ax.set_ylim if upright else ax.set_xlim)(*(ends if orientation in ("top", "right") else ends[::-1]))
    margin = max(0.5, 0.004 * tree.n)
    if upright:
        ax.set_xlim(-margin, tree.n - 1 + margin)
    else:
        ax.set_ylim(tree.n - 1 + margin, -margin)
    leaf_side = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}[orientation]
    leaf_axis.set(ticks_position=leaf_side, label_position=leaf_side, ticks=[])
    quiet_axes(ax, "left" if upright else "bottom")
    level_axis.set_label_text("similarity" if tree.similarity else "distance", color=MUTED)
    return layout


def _band(ax: Any, name: str, points: Any, positions: Array, values: Array, colours: Array, levels: Any) -> None:
    """A block of colour under each run of leaves with one value."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    edges = np.append(positions[starts], positions[-1] + 1) - 0.5
    near, far = edges[:-1] + 0.08, edges[1:] - 0.08
    corners = points(np.c_[near, far, far, near], np.repeat(levels, 2))
    shades = [FAINT if colour == NO_COLOUR else colour for colour in colours[starts].tolist()]
    ax.add_collection(PolyCollection(list(corners), facecolors=shades, linewidths=0, gid=name), autolim=False)


def name_leaves(axis: Any, tree: Dendrogram, leaves: Array, groups: Groups | None = None) -> None:
    """Write the names along an axis, or their number if they would be too small to read."""
    room = _inches(axis) * 72 / tree.n
    axis.set_tick_params(length=0)
    if room < _SMALLEST_FONT or len(leaves) < tree.n:
        axis.set_ticks([])
        drawn = "too many to name" if len(leaves) == tree.n else f"{len(leaves):,} of them drawn"
        axis.set_label_text(f"{tree.n:,} objects, {drawn}", color=MUTED)
        return
    names = shortened(leaf_names(tree, leaves), _LONGEST_NAME)
    font = min(10.0, room)
    turned = axis.axis_name == "x" and max(map(len, names)) * font * 0.8 > room
    axis.set_ticks(range(tree.n), names, fontsize=font, rotation=90 * turned, **as_typed(names))
    axis.set_label_coords(0, 0)  # placing the empty label would measure every name again on each pass
    if groups:
        for label, colour in zip(axis.get_ticklabels(), groups.colours(leaves), strict=True):
            label.set_color(MUTED if colour == NO_COLOUR else colour)


def add_legend(ax: Any, groups: Groups) -> None:
    labels, colours = zip(*groups.legend, strict=True)
    style = as_typed([groups.title, *labels])
    keys = [Patch(facecolor=FAINT if colour == NO_COLOUR else colour) for colour in colours]
    # Matplotlib would hide or typeset some labels, so they are set afterwards.
    options = {"title": groups.title, "frameon": False, "fontsize": 9, "handlelength": 1, "alignment": "left"}
    if ax.yaxis.get_label_position() == "right" and ax.figure.get_constrained_layout():
        legend = ax.figure.legend(keys, ["-"] * len(keys), loc="outside right upper", **options)
    else:
        legend = ax.legend(keys, ["-"] * len(keys), loc="upper left", bbox_to_anchor=(1, 1), **options)
    legend.get_title().set(color=MUTED, **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, color=INK, **style)
