"""``threshlink explore``."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..errors import InputError
from ..view.explorer import MOST_DRAWN
from ..view.explorer import explore as make_page
from .messages import remark
from .options import LINKING, READING, File, Linking, Reading
from .viewing import COLOURING, Colouring, Height, check_output


def explore(
    file: File,
    /,
    *,
    output: Annotated[str, Parameter(name=["--output", "-o"])],
    at: Height = None,
    colouring: Colouring = COLOURING,
    linking: Linking = LINKING,
    reading: Reading = READING,
) -> None:
    """Write a page on which a slider moves the threshold. It shows both methods, and opens with --method.

    Parameters
    ----------
    output
        The .html file. It holds the names and the values, and works offline.
    at
        The level at which the page opens.
    """
    if Path(output).suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"cannot save a page as {output!r}: the name must end in .html")
    check_output(output, file, reading, colouring)
    data = reading.read(file, linking)
    options = asdict(linking) | {"method": linking.method or "single"}
    title = "Threshold graphs" if file == "-" else Path(file).name
    make_page(data, at, color_by=colouring.column(data), title=title, path=output, **options)
    if data.n > MOST_DRAWN:
        remark(f"the page draws {MOST_DRAWN:,} of the {data.n:,} objects; its counts, search and download cover all")
