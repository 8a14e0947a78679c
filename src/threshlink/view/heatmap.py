"""The matrix in leaf order."""

from typing import Any

import numpy as np
lazy from matplotlib import colormaps
lazy from matplotlib.patches import Rectangle

from ..atomic import StrPath
from ..dendrogram import Dendrogram
from ..explain.why import data_of
from .canvas import INK, MUTED, new_figure, quiet_axes, save_figure
from .colours import Groups
from .layout import even_positions, find_cut
from .tree import NAME_INCHES, add_legend, draw_tree, name_inches, name_leaves, title

_MOST_CELLS = 1000
_MOST_NAMES, _MOST_NUMBERED = 160, 12


def heatmap(
    data: Any,
    tree: Dendrogram,
    height: float | None = None,
    k: int | None = None,
    *,
    color_by: Any = None,
    cmap: Any = "YlGnBu_r",
    ax: Any = None,
    size: tuple[float, float] | None = None,
    path: StrPath | None = None,
) -> Any:
    """Draw the values in leaf order under the dendrogram, with a frame round each cluster of a cut.

    It takes the options of `Dendrogram.plot`, and ``cmap`` runs from close to far. Into a given ``ax`` it draws the
    matrix alone. Of more than 1,000 objects, 1,000 evenly spaced ones are drawn. It returns the axes of the matrix.
    """
    data, cut, n = data_of(tree, data), find_cut(tree, height, k), tree.n
    groups = None if color_by is None else Groups(color_by, tree.names, n)
    leaves = tree.order[even_positions(n, _MOST_CELLS)]
    levels = data.between(leaves, leaves)
    np.fill_diagonal(levels, np.inf)
    closest = levels.min()
    np.fill_diagonal(levels, closest if tree.similarity else min(0, closest))
    if ax is None:
        side = max(4.5, NAME_INCHES * n) + name_inches(tree) if n <= _MOST_NAMES else 7
        figure = new_figure(size or (side + 1.6, side + 2), path)
        above, ax = figure.subplots(2, height_ratios=(1.6, side))
        above.set_title(title(tree, height, cut), loc="left", color=INK, fontsize=11)
        draw_tree(above, tree, cut, groups, "top")
        above.set_xlim(-0.5, n - 0.5)
        if groups:
            add_legend(above, groups)

    shades = colormaps.get_cmap(cmap).with_extremes(bad="#eef0f3")
    values, extent = np.ma.masked_invalid(tree.scale.flip(levels)), (-0.5, n - 0.5, n - 0.5, -0.5)
    image = ax.imshow(
        values, shades.reversed() if tree.similarity else shades, aspect="auto", extent=extent, interpolation="nearest"
    )
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0, 0.025, min(1, 60 / min(n, _MOST_NAMES)))))
    absent = " (grey: never linked)" if np.ma.is_masked(values) else ""
    bar.set_label(("similarity" if tree.similarity else "distance") + absent, color=MUTED)
    for axes in ax, bar.ax:
        quiet_axes(axes)
    if cut:
        runs = tree.runs_after(cut.kept)
        for start, length in zip(runs - 0.5, np.diff(runs, append=n), strict=True):
            if length > max(1, n / 400):
                ax.add_patch(Rectangle((start, start), length, length, fill=False, color="#ff5a3c", linewidth=2))
    if n <= _MOST_NUMBERED:
        for row, column in np.argwhere(np.isfinite(levels) & ~np.eye(n, dtype=np.bool_)):
            dark = sum(image.to_rgba(values[row, column])[:3]) < 1.6
            style = {"ha": "center", "va": "center", "fontsize": 9, "color": "white" if dark else INK}
            ax.text(column, row, f"{values[row, column]:.4g}", **style)
    for axis in ax.xaxis, ax.yaxis:
        name_leaves(axis, tree, leaves, groups)
    save_figure(ax.figure.figure, path)
    return ax
