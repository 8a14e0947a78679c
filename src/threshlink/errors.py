"""The errors that threshlink raises on purpose."""

import importlib
from collections.abc import Collection
from types import ModuleType


class InputError(ValueError):
    """The data or an option cannot be used. The message names the place."""


class MemoryBudgetError(InputError):
    """The job cannot run within ``memory=``. The message gives the figure that it needs."""


def choose(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse ``value`` unless it is one of ``choices``."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise InputError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'this needs {error.name}; in the threshlink source folder, run: pip install ".[{extra}]"', name=error.name
        ) from error
