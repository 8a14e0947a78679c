"""What every figure needs: a page to draw on, quiet axes, fonts for the user's text, and a safe way to save."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

lazy from matplotlib import font_manager, rcParams

from ..atomic import StrPath, atomic_write
from ..errors import InputError, require

INK, MUTED, FAINT, ACCENT = "#2b3440", "#6b7480", "#c9ced6", "#d1342f"
FORMATS = ("png", "svg", "pdf")
_DOTS_PER_INCH = 150
_MOST_INCHES = 200


def figure_format(path: StrPath) -> str:
    """The format that a file's extension asks for. Call it early, so that a mistake shows before the work."""
    require("matplotlib", "plot")
    extension = Path(path).suffix.lower().lstrip(".")
    if extension not in FORMATS:
        raise InputError(f"cannot save a figure as {str(path)!r}: the name must end in .png, .svg or .pdf")
    return extension


def new_figure(size: tuple[float, float], path: StrPath | None = None) -> Any:
    """A figure of so many inches. One that is bound for a ``path`` stays out of pyplot, so no window opens."""
    if not all(1 <= side <= _MOST_INCHES for side in size):
        raise InputError(f"each side of a figure must be from 1 to {_MOST_INCHES} inches, not {tuple(size)}")
    layout = require("matplotlib.layout_engine", "plot").ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.07)
    if path is None:
        return require("matplotlib.pyplot", "plot").figure(figsize=size, layout=layout)
    figure_format(path)
    return require("matplotlib.figure", "plot").Figure(figsize=size, layout=layout)


def save_figure(figure: Any, path: StrPath | None) -> None:
    """Write the whole figure or nothing, in the format of the extension. With no path there is nothing to do."""
    if path is not None:
        with atomic_write(path) as file:
            figure.savefig(file, format=figure_format(path), dpi=_DOTS_PER_INCH)


def quiet_axes(ax: Any, *sides: str) -> None:
    """Keep the frame only on the given sides, in grey."""
    for side, spine in ax.spines.items():
        spine.set(visible=side in sides, color=MUTED)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize=9)


def as_typed(texts: Iterable[str]) -> dict[str, Any]:
    """Text properties under which the user's texts show as typed: no ``$`` markup, and a font for every character."""

    def lacking(path: str, codes: set[int]) -> set[int]:
        font = font_manager.get_font(path)
        return {code for code in codes if not font.get_char_index(code)}

    families = list(rcParams["font.family"])
    wanted = {ord(character) for character in set("".join(texts)) if character.isprintable()}
    wanted = lacking(font_manager.findfont(font_manager.FontProperties()), wanted)
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400)
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name)):
        if not wanted:
            break
        # Matplotlib's last resort claims every character, and draws a box for it.
        if "Last Resort" not in font.name and Path(font.fname).exists():
            if (rest := lacking(font.fname, wanted)) != wanted:
                families.append(font.name)
                wanted = rest
    return {"fontfamily": families, "parse_math": False, "usetex": False}
