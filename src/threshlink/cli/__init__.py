"""The command line: one module for each command, and one place where mistakes become messages."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from ..errors import InputError
from .messages import remark, with_flags

#: Each is the function of that name in the module of that name, which is imported only when it is needed.
COMMANDS = {
    "cluster": "Write the cluster of each object, or the table of merges.",
    "steps": "Show the threshold graphs level by level.",
    "why": "Show what links two objects, or what keeps them apart.",
    "plot": "Draw the tree.",
    "explore": "Write a page on which to move the threshold.",
}


def _app() -> App:
    app = App(
        name="threshlink",
        help="Exact single-linkage and complete-linkage clustering, built on threshold graphs.\n\n"
        "For example: threshlink cluster snps.csv --method single --at 5,12",
        default_parameter=Parameter(negative=()),
        result_action="return_none",
        print_error=False,
        exit_on_error=False,
    )
    for place, (command, summary) in enumerate(COMMANDS.items()):
        app.command(f"{__name__}.{command}:{command}", name=command, help=summary, sort_key=place)
    return app


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename or repr('')}: {error.strerror}"
    if isinstance(error, UnusedCliTokensError):
        extra = " ".join(error.unused_tokens or ())
        return f"{extra!r} belongs to no flag; join the items of a list with commas, as in --at 5,12"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    return with_flags(str(error)) if isinstance(error, InputError) else str(error)


def _drop_unwritable_output() -> None:
    """Python flushes once more as it exits, and would report the same failure in its own words."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _prepare_process() -> None:
    # A short run would spend a tenth of its time in looking for cycles.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # An exception, unlike the default action, removes drafts and temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in "stdin", "stdout", "stderr":
        if getattr(sys, stream) is None:  # the caller has closed it
            setattr(sys, stream, open(os.devnull, "r+"))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. The exit status is 1 after a mistake, 2 after wrong usage, and 130 after Ctrl-C."""
    if arguments is None:
        _prepare_process()
    try:
        _app()(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        _drop_unwritable_output()
        sys.exit(141)  # as if ended by SIGPIPE, like other programs in front of `head`
    except (CycloptsError, InputError, OSError, MemoryError, ModuleNotFoundError) as error:
        _drop_unwritable_output()
        remark(f"error: {_message(error)}")
        sys.exit(2 if isinstance(error, CycloptsError) else 1)
