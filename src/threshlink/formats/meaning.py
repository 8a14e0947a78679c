"""Whether the values in a file are distances or similarities."""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..engine.arrays import Array
from ..errors import InputError
from .sheet import simplified

_DISTANCE = re.compile(r"dist(?!inct)|dissim|diverg|diff|mismatch|\b(snps?|snvs?|km|cost|d)\b")
_SIMILARITY = re.compile(r"simil|ident(ity)?\b|correl|containment|\b([gtw]?ani[bm]?|aai|sim|corr|match (prob|weight))")
_UNCLEAR = re.compile(r"score|jaccard|cosine|tanimoto|overlap|affinity|prob")
_ANY_VALUE = re.compile(r"^(weight|value|length)$")


def names_a_value(heading: str) -> bool:
    """Whether a heading is one that the values between pairs often have."""
    return any(words.search(simplified(heading)) for words in (_DISTANCE, _SIMILARITY, _UNCLEAR, _ANY_VALUE))


class Meaning(NamedTuple):
    similarity: bool
    #: Why, if the user did not say so and might doubt it.
    reason: str = ""

    @property
    def note(self) -> str:
        return ("similarities" if self.similarity else "distances") + (f" ({self.reason})" if self.reason else "")


@dataclass
class _Range:
    low: float = math.inf
    high: float = -math.inf

    def add(self, values: Array) -> None:
        finite = np.isfinite(values)
        values = values if finite.all() else values[finite]
        if values.size:
            self.low, self.high = min(self.low, float(values.min())), max(self.high, float(values.max()))

    def __bool__(self) -> bool:
        return self.low <= self.high


@dataclass
class Evidence:
    """The heading of the values, the range of those between an object and itself, and the range of the others."""

    heading: str = ""
    selves: _Range = field(default_factory=_Range)
    others: _Range = field(default_factory=_Range)
    fractions: bool = False

    def add(self, selves: Array, others: Array) -> None:
        self.selves.add(selves)
        self.others.add(others)
        self.fractions = self.fractions or bool((np.floor(others) < others).any())

    def meaning(self, similarity: bool | None) -> Meaning:
        """What the user said, or else what the evidence shows. Evidence that only hints at similarities is an error."""
        if similarity is not None:
            return Meaning(bool(similarity))
        by_heading, by_selves = self._by_heading(), self._by_selves()
        if by_heading and by_selves and by_heading.similarity != by_selves.similarity:
            raise _unclear(f"the column is {self.heading!r}, yet an object has {self.selves.high:g} with itself")
        if found := by_selves or by_heading:
            return found
        low, high = self.others.low, self.others.high
        if self.selves and self.others and self.selves.high > high / 2 + low / 2:
            raise _unclear(f"an object has {self.selves.high:g} with itself, and {low:g} with another")
        if _UNCLEAR.search(simplified(self.heading)):
            raise _unclear(f"the column is {self.heading!r}")
        percents, shares = (20 if self.fractions else 70) <= low and 70 < high <= 100, 0.7 <= low < high <= 1
        if percents or shares:
            raise _unclear(f"all values lie between {low:g} and {high:g}")
        return Meaning(False, "assumed; set similarity=True if larger is closer")

    def _by_heading(self) -> Meaning | None:
        if _DISTANCE.search(heading := simplified(self.heading)):
            return Meaning(False)
        return Meaning(True, f"the column is {self.heading!r}") if _SIMILARITY.search(heading) else None

    def _by_selves(self) -> Meaning | None:
        if not self.selves:
            return None
        if max(-self.selves.low, self.selves.high) <= 1e-6:
            return Meaning(False)
        for top in 1, 100:
            if self.selves.low >= 0.999 * top and max(self.selves.high, self.others.high) <= 1.001 * top:
                return Meaning(True, f"each object has {top} with itself")
        return None


def _unclear(hint: str) -> InputError:
    return InputError(f"{hint}, so these may be similarities; set similarity=True if so, or else similarity=False")
