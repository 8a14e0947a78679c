"""Draw the result of `dendrogram` so that it looks like SciPy's."""

from bisect import bisect_left
from typing import Any

import numpy as np
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.patches import Ellipse

from ..errors import require

LEAF_WIDTH = 10.0

_LEAF_SIDE = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}


def draw(
    ax: Any,
    layout: dict[str, Any],
    marks: list[Any],
    tallest: float,
    orientation: str,
    label_style: tuple[Any, Any] | None,
    above_color: str,
) -> None:
    """Draw the links, a mark for each hidden merge, and the labels in their ``(size, rotation)`` if that is given."""
    pyplot = require("matplotlib.pyplot", "plot") if ax is None else None
    ax = pyplot.gca() if pyplot else ax
    upright = orientation in ("top", "bottom")
    turn: Any = slice(None, None, 1 if upright else -1)  # takes (along the leaves, height) to (x, y)
    reach = tallest + 0.05 * tallest
    height_limits = (0, reach) if orientation in ("top", "right") else (reach, 0)
    xlim, ylim = ((0, LEAF_WIDTH * len(layout["ivl"])), height_limits)[turn]
    ax.set(xlim=xlim, ylim=ylim)
    _label_leaves(ax.xaxis if upright else ax.yaxis, _LEAF_SIDE[orientation], layout["ivl"], label_style)

    # One collection for each colour, so that a legend can tell the clusters apart.
    links = np.stack((layout["icoord"], layout["dcoord"])[turn], axis=-1)
    by_color: dict[str, list[int]] = {}
    for link, color in enumerate(layout["color_list"]):
        by_color.setdefault(color, []).append(link)
    for color in sorted(by_color, key=lambda color: color == above_color):
        ax.add_collection(LineCollection(list(links[by_color[color]]), colors=[color]))
    width, height = (1.0, reach / 100) if upright else (reach / 100, 1.0)
    for mark in marks:
        ax.add_artist(Ellipse(mark[turn], width, height, facecolor="k", alpha=0.5, clip_box=ax.bbox))
    if pyplot:
        pyplot.draw_if_interactive()


def _label_leaves(axis: Any, side: str, labels: list[Any], style: tuple[Any, Any] | None) -> None:
    if style is None:
        axis.set_ticks([], [])
        return
    size, rotation = style
    if size is None:
        size = (12, 10, 8, 6, 5)[bisect_left((20, 30, 50, 85), len(labels))]
    if rotation is None and side in ("top", "bottom"):
        rotation = (0, 45, 90)[bisect_left((20, 40), len(labels))]
    axis.set_ticks_position(side)
    axis.set_ticks((np.arange(len(labels)) + 0.5) * LEAF_WIDTH, labels, size=size, rotation=rotation)
    for line in axis.get_ticklines():
        line.set_visible(False)
