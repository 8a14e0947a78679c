"""The user's units against the engine's levels, in which smaller always means closer."""

import math
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError


class Scale(NamedTuple):
    """How values are to be read. A similarity becomes a level by negation, which is exact.

    Attributes
    ----------
    similarity : bool
        Whether larger values mean closer.
    precision : str
        The floating-point type that the user's values were rounded to.
    """

    similarity: bool = False
    precision: str = "float64"

    @property
    def sign(self) -> float:
        return -1.0 if self.similarity else 1.0

    def flip(self, values: Any) -> Any:
        """Turn the user's values into levels, or levels into the user's values."""
        return 0.0 - values if self.similarity else values

    def level(self, threshold: float | None) -> float:
        """The highest level within an inclusive threshold, or ``inf`` for none.

        A float32 0.1 is a little over 0.1, yet within a cut at 0.1: the threshold is rounded as the values were.

        >>> bool(Scale(precision="float32").level(0.1) >= np.float32(0.1).item())
        True
        """
        if threshold is None:
            return math.inf
        try:
            # Through text, a float32 threshold of 0.7 means 0.7 as well as its own binary value.
            meanings = [float(threshold), float(str(threshold))]
        except TypeError, ValueError:
            meanings = [math.nan]
        if math.isnan(meanings[0]):
            raise InputError(f"a height must be a number, not {threshold!r}")
        if abs(meanings[0]) <= float(np.finfo(self.precision).max):
            meanings.append(np.array(meanings[0], self.precision).item())
        return max(map(self.flip, meanings))
