"""The plot for choosing a cut."""

from typing import Any

import numpy as np

from ..atomic import StrPath
from ..decisions.cuts import number_text
from ..decisions.levels import level_table
from ..dendrogram import Dendrogram
from ..errors import InputError
from .canvas import FAINT, INK, MUTED, new_figure, quiet_axes, save_figure
from .colours import colour

_CURVES = {"clusters": "Clusters", "singletons": "Singletons", "largest": "Size of the largest"}
#: More steps than a page can show, on each of the two axes.
_MOST_STEPS = 3000


def _visible_rows(heights: Any, clusters: Any) -> Any:
    """The rows on either side of each fine step of the height or of the count. All three curves are monotonic."""
    steps = [np.round((values - values[0]) / (np.ptp(values) or 1) * _MOST_STEPS) for values in (heights, clusters)]
    moved = np.flatnonzero((np.diff(steps) != 0).any(axis=0))
    return np.unique(np.concatenate([[0, len(heights) - 1], moved, moved + 1]))


def plot_levels(tree: Dendrogram, path: StrPath | None = None, *, stable: int = 3, ax: Any = None) -> Any:
    """Draw `level_table`: the clusters, the singletons and the largest cluster against the height.

    Parameters
    ----------
    tree : Dendrogram
    path : path, optional
        Save the figure as PNG, SVG or PDF.
    stable : int
        How many of the widest ranges without a merge to shade.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = level_table(tree, stable)
    if table.is_empty():
        raise InputError("the tree has no merges, so there are no levels to plot")
    ax = new_figure((8, 4.5), path).add_subplot() if ax is None else ax
    shown = table[_visible_rows(table["height"].to_numpy(), np.log(table["clusters"].to_numpy()))]
    first, last = table["height"][0], table["height"][-1]
    margin = tree.scale.sign * 0.04 * (abs(last - first) or 1)
    end = last + margin if table["until"][-1] is None else table["until"][-1]
    heights = [first - margin, *shown["height"], end]
    for index, ((column, label), alone) in enumerate(zip(_CURVES.items(), (tree.n, tree.n, 1), strict=True)):
        counts = [alone, *shown[column], shown[column][-1]]
        ax.step(heights, counts, where="post", label=label, color=colour(index), linewidth=1.8, zorder=5 - index)
    for row in table.drop_nulls("stable").sort("stable").iter_rows(named=True):
        ends = " to ".join(number_text(float(f"{row[side]:.4g}")) for side in ("height", "until"))
        label = f"{row['stable']}:  {ends}, {row['clusters']:,} cluster{'s' * (row['clusters'] > 1)}"
        ax.axvspan(row["height"], row["until"], facecolor=FAINT, edgecolor="white", alpha=0.45, label=label, zorder=0)
        middle = (row["height"] + row["until"]) / 2
        ax.text(middle, 1.01, row["stable"], transform=ax.get_xaxis_transform(), ha="center", va="bottom", color=MUTED)
    if tree.n > 50:
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
    else:
        ax.yaxis.get_major_locator().set_params(integer=True)
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.set(xlim=(heights[0], end), ylim=(-0.1, None))
    ax.set_xlabel("Similarity of the cut" if tree.similarity else "Height of the cut", color=INK)
    ax.set_title(f"{tree.method.capitalize()} linkage of {tree.n:,} objects", loc="left", color=INK, pad=18)
    ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9, labelcolor=INK)
    quiet_axes(ax, "left", "bottom")
    save_figure(ax.figure.figure, path)
    return ax
