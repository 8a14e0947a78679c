"""``threshlink steps``."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from ..explain.steps import Step
from ..explain.steps import steps as all_steps
from ..explain.words import check_method, number
from ..formats.request import counted
from ..view.canvas import figure_format
from ..view.panels import plot_steps
from .options import LINKING, READING, File, Linking, Reading
from .viewing import Output, check_output, show


def steps(
    file: File,
    /,
    *,
    to_end: Annotated[bool, Parameter(name="--all", show_default=False)] = False,
    ranks: Annotated[bool, Parameter(show_default=False)] = False,
    output: Output = None,
    linking: Linking = LINKING,
    reading: Reading = READING,
) -> None:
    """Show the threshold graphs level by level: the edges that enter, the merges, and why nothing merges.

    Parameters
    ----------
    to_end
        Go on past the level at which the outcome is decided, to the complete graph.
    ranks
        Show each level as its rank among the distinct values.
    output
        Draw the graphs as panels instead, in a .png, .svg or .pdf file. Without --method it shows both methods.
    """
    if output is not None:
        figure_format(output)
        check_output(output, file, reading)
        options = asdict(linking) | {"method": linking.method or "both"}
        plot_steps(reading.read(file, linking), ranks=ranks, to_end=to_end, path=output, **options)
        return
    check_method(linking.need_method(), "steps")
    for text in _story(all_steps(reading.read(file, linking), **asdict(linking)), to_end, ranks, linking.max_height):
        show(text)


def _story(walk: Iterator[Step], to_end: bool, ranks: bool, max_height: float | None) -> Iterator[str]:
    """Every step until the outcome is decided, and then only the last merge."""
    for step in walk:
        yield step.text(ranks)
        if step.decided and not to_end:
            break
    if step.count == 2 and (last := next((later for later in walk if later.count == 1), None)):
        if skipped := last.rank - step.rank - 1:
            yield f"... {counted(skipped, 'level')} with no merge; --all shows every level"
        yield last.text(ranks)
    elif step.count > 1:
        fate = "never link" if max_height is None else f"are left at {number(max_height)}"
        yield f"No more merges: {step.count:,} clusters {fate}."
