"""``threshlink plot``."""

import re
import shutil
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from ..errors import InputError
from ..view.canvas import figure_format
from ..view.heatmap import heatmap as draw_heatmap
from ..view.text import text_tree
from .options import LINKING, READING, File, Linking, Reading
from .viewing import COLOURING, Colouring, Height, Output, check_output, show


def _inches(size: str) -> tuple[float, float]:
    if not (match := re.fullmatch(r"\s*(\d+\.?\d*)\s*[xX,]\s*(\d+\.?\d*)\s*", size)):
        raise InputError(f"--size takes a width and a height in inches, such as 8x5, not {size!r}")
    return float(match[1]), float(match[2])


def plot(
    file: File,
    /,
    *,
    output: Output = None,
    at: Height = None,
    k: Annotated[int | None, Parameter(name="-k")] = None,
    orientation: Literal["top", "bottom", "left", "right"] | None = None,
    size: str | None = None,
    heatmap: Annotated[bool, Parameter(show_default=False)] = False,
    colouring: Colouring = COLOURING,
    linking: Linking = LINKING,
    reading: Reading = READING,
) -> None:
    """Draw the tree, in a file or as text in the terminal. FILE may be a saved tree.

    Parameters
    ----------
    output
        A .png, .svg or .pdf file. Without it the tree is printed as text.
    at
        Draw a cut at this height, and colour its clusters.
    k
        Draw a cut into so many clusters.
    orientation
        The side of the root: top, unless you choose another.
    size
        In inches, such as 8x5. Names are drawn if they fit, and by default the figure grows to fit 300.
    heatmap
        Draw the matrix in leaf order under the tree.
    """
    if at is not None and k is not None:
        raise InputError("give either --at or -k")
    if heatmap and orientation:
        raise InputError("a heat map has its tree on top, so leave out --orientation")
    if output is not None:
        figure_format(output)
        check_output(output, file, reading, colouring)
    elif heatmap or orientation or size:
        raise InputError("--heatmap, --orientation and --size are for a figure: give a file with -o, such as tree.png")
    figure: dict[str, Any] = {"size": size and _inches(size), "path": output}
    data = reading.read(file, linking) if heatmap else reading.read_or_load(file, linking)
    column = colouring.column(data)
    tree = linking.link(data)
    if output is None:
        show(text_tree(tree, at, k, color_by=column, width=shutil.get_terminal_size().columns))
    elif heatmap:
        draw_heatmap(data, tree, at, k, color_by=column, **figure)
    else:
        tree.plot(at, k, orientation=orientation or "top", color_by=column, **figure)
