"""SciPy's `dendrogram` without recursion: where each leaf and link goes, and its colour."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster import hierarchy as scipy

from ..engine.arrays import Array
from .cutting import checked_children
from .drawing import LEAF_WIDTH, draw

_DEFAULT_PALETTE = tuple(f"C{index}" for index in range(1, 10))
_palette: Sequence[str] = _DEFAULT_PALETTE


def set_link_color_palette(palette: list[str] | tuple[str, ...] | None) -> None:
    """Set the colours that `dendrogram`, ours and SciPy's, gives to clusters. None restores the default."""
    global _palette
    scipy.set_link_color_palette(palette)
    _palette = _DEFAULT_PALETTE if palette is None else palette


class _Outline(NamedTuple):
    """The nodes that are shown."""

    #: From left to right. One of them may stand for a whole cluster.
    leaves: list[int]
    #: The link between each two leaves.
    between: list[int]
    #: The links, each after all those beneath it.
    upwards: list[int]


def _sorted_children(Z: Array, children: Array, count_sort: object, distance_sort: object) -> list[list[int]]:
    """The left and right node of each merge."""
    for direction, column, of_leaf in (count_sort, 3, 1.0), (distance_sort, 2, 0.0):
        if direction is True or direction in ("ascending", "descending"):
            first, second = np.append(np.full(len(Z) + 1, of_leaf), Z[:, column])[children.T]
            swapped = (first > second) != (direction == "descending")
            children[swapped] = children[swapped, ::-1]
            break
    return children.tolist()


def _outline(children: list[list[int]], first_link: int, deepest: float) -> _Outline:
    """Walk down from the root through the nodes from ``first_link`` up, to a depth of ``deepest``."""
    n, outline = len(children) + 1, _Outline([], [], [])
    stack: list[tuple[int, int, list[int] | None]] = [(2 * n - 2, 0, None)]
    while stack:
        node, depth, destination = stack.pop()
        if destination is not None:
            destination.append(node)
        elif node < first_link or (depth > deepest and node > n):  # SciPy shows the first merge at any depth
            outline.leaves.append(node)
        else:
            left, right = children[node - n]
            stack += (node, 0, outline.upwards), (right, depth + 1, None)
            stack += (node, 0, outline.between), (left, depth + 1, None)
    return outline


def _truncation(n: int, p: float, mode: str | None) -> tuple[int, float]:
    """The first node that is shown as a link, and the greatest depth of one."""
    if not isinstance(p, int | float | np.integer):
        raise TypeError("The second argument must be a number")
    if mode not in ("lastp", "mtica", "level", "none", None):
        raise ValueError("Invalid truncation mode.")
    p = int(p)
    return max(n, 2 * n - p) if mode == "lastp" and p else n, p if mode in ("level", "mtica") and p > 0 else np.inf


def _cluster_colors(links: list[int], heights: list[float], threshold: float, above: str) -> dict[int, str]:
    """Going from left to right, each run of links below the threshold takes the next colour."""
    colors, runs, in_run = {}, 0, False
    for link in links:
        is_below = heights[link] < threshold
        runs += in_run and not is_below
        in_run = is_below
        colors[link] = _palette[runs % len(_palette)] if is_below else above
    return colors


def _coordinates(outline: _Outline, children: list[list[int]], heights: list[float]) -> tuple[list[Any], list[Any]]:
    """The four corners of each link: along the leaves, and in height."""
    n, along, up = len(children) + 1, [], []
    top = {leaf: ((index + 0.5) * LEAF_WIDTH, 0.0) for index, leaf in enumerate(outline.leaves)}
    for link in outline.upwards:
        (left, right), height = children[link - n], heights[link]
        (left_x, left_y), (right_x, right_y) = top.pop(left), top.pop(right)
        top[link] = (left_x + right_x) / 2, height
        along.append([left_x, left_x, right_x, right_x])
        up.append([left_y, height, height, right_y])
    return along, up


def _leaf_colors(count: int, along: list[Any], up: list[Any], colors: list[str]) -> list[str | None]:
    """Each leaf takes the colour of the last link that has a foot on its spot."""
    on_spot = {
        xs[foot]: color for xs, ys, color in zip(along, up, colors, strict=True) for foot in (0, 3) if not ys[foot]
    }
    return [on_spot.get((index + 0.5) * LEAF_WIDTH) for index in range(count)]


def _hidden_merges(leaves: list[int], children: list[list[int]], heights: list[float]) -> list[tuple[float, float]]:
    """The place and height of each merge inside a cluster that is shown as a leaf."""
    n, marks = len(children) + 1, []
    for index, leaf in enumerate(leaves):
        inside = [leaf] if leaf >= n else []
        for node in inside:
            inside += [child for child in children[node - n] if child >= n]
        marks += [((index + 0.5) * LEAF_WIDTH, heights[node]) for node in inside[1:]]
    return marks


def _leaf_labels(Z: Array, leaves: list[int], labels: Any, show_counts: bool) -> list[Any]:
    n = len(Z) + 1
    name = str if labels is None else list(labels).__getitem__
    return [name(leaf) if leaf < n else f"({Z[leaf - n, 3]:.0f})" if show_counts else "" for leaf in leaves]


def dendrogram(
    Z: Any,
    p: float = 30,
    truncate_mode: str | None = None,
    color_threshold: Any = None,
    get_leaves: bool = True,
    orientation: str = "top",
    labels: Any = None,
    count_sort: bool | str = False,
    distance_sort: bool | str = False,
    show_leaf_counts: bool = True,
    no_plot: bool = False,
    no_labels: bool = False,
    leaf_font_size: Any = None,
    leaf_rotation: Any = None,
    leaf_label_func: Callable[[int], Any] | None = None,
    show_contracted: bool = False,
    link_color_func: Callable[[int], str] | None = None,
    ax: Any = None,
    above_threshold_color: str = "C0",
) -> dict[str, Any]:
    """Plot a linkage matrix of any depth. The arguments and result are those of `scipy.cluster.hierarchy.dendrogram`.

    Examples
    --------
    >>> dendrogram([[0, 1, 1.0, 2], [2, 3, 4.0, 3]], labels=["a", "b", "c"], no_plot=True)["ivl"]
    ['c', 'a', 'b']
    """
    Z = np.asarray(Z)
    if orientation not in ("top", "left", "bottom", "right"):
        raise ValueError("orientation must be one of 'top', 'left', 'bottom', or 'right'")
    if labels is not None and len(labels) != len(Z) + 1:
        raise ValueError("Dimensions of Z and labels must be consistent.")
    children = _sorted_children(Z, checked_children(Z), count_sort, distance_sort)
    n, tallest = len(Z) + 1, Z[:, 2].max()
    heights = [0.0] * n + Z[:, 2].tolist()
    outline = _outline(children, *_truncation(n, p, truncate_mode))
    along, up = _coordinates(outline, children, heights)

    if link_color_func is None:
        threshold = 0.7 * tallest if color_threshold in (None, "default") else color_threshold
        link_color_func = _cluster_colors(outline.between, heights, threshold, above_threshold_color).__getitem__
    colors = list(map(link_color_func, outline.upwards))
    if not all(isinstance(color, str) for color in colors):
        raise TypeError("link_color_func must return a matplotlib color string!")

    leaves = outline.leaves
    texts = list(map(leaf_label_func, leaves)) if leaf_label_func else _leaf_labels(Z, leaves, labels, show_leaf_counts)
    result = {
        "icoord": along,
        "dcoord": up,
        "ivl": texts,
        "leaves": leaves if get_leaves else None,
        "color_list": colors,
        "leaves_color_list": _leaf_colors(len(leaves), along, up, colors),
    }
    if not no_plot:
        marks = _hidden_merges(leaves, children, heights) if show_contracted else []
        style = None if no_labels else (leaf_font_size, leaf_rotation)
        draw(ax, result, marks, tallest, orientation, style, above_threshold_color)
    return result
