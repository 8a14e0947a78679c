"""``threshlink why``."""

from typing import Annotated

from cyclopts import Parameter

from ..explain.why import why as explain
from ..explain.words import check_method
from .options import LINKING, READING, File, Linking, Reading
from .viewing import Height, show


def why(
    file: File,
    a: Annotated[str, Parameter(help="The name of one object, or its position from 0 if there are no names.")],
    b: Annotated[str, Parameter(help="The other object.")],
    /,
    *,
    at: Height = None,
    linking: Linking = LINKING,
    reading: Reading = READING,
) -> None:
    """Show where two objects join, and the chain that links them or the pair that keeps them apart.

    Parameters
    ----------
    at
        The height at which to ask whether they are together.
    """
    check_method(linking.need_method(), "why")
    data = reading.read(file, linking)
    first, second = data.position(a), data.position(b)
    show(str(explain(data, linking.link(data), first, second, at)))
