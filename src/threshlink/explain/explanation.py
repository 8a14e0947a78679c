"""The answer to "why?", as facts and in words."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..formats.request import counted
from ..scale import Scale
from .words import Cluster, Name, braces, number

_MOST_LINKS_SHOWN = 30


class Link(NamedTuple):
    """Two objects and the value between them: ``inf`` (``-inf`` for similarities) if they are never linked."""

    a: Name
    b: Name
    value: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why two objects are, or are not, in one cluster. Print it to read it.

    Attributes
    ----------
    direct : Link
        The two objects and their own value.
    height : float or None
        The cut that was asked about.
    level : float or None
        Where the two join; None if they do not in this tree.
    together : bool
        Whether they share a cluster at ``height``, or at any level if no height was given.
    clusters : (tuple, tuple)
        If they are together, their clusters just before they join. Otherwise, their clusters at the cut.
    pair : Link
        The pair between those clusters that decides: the closest under single linkage, the farthest under complete.
    chain : tuple of Link
        Under single linkage, pairs that lead from one object to the other. The longest is at ``level``.
    tie : bool or None
        Whether another order of ties would change ``together``, or ``level`` if no height was given.
        None if that could be neither shown nor ruled out.
    """

    method: str
    direct: Link
    height: float | None
    level: float | None
    together: bool
    clusters: tuple[Cluster, Cluster]
    pair: Link
    chain: tuple[Link, ...]
    tie: bool | None
    scale: Scale
    max_height: float | None

    def __repr__(self) -> str:
        reasons = self._single() if self.method == "single" else self._complete()
        return "\n".join([self._verdict(), f"Their own pair is {self._link(self.direct)}.", *reasons])

    def _number(self, value: float) -> str:
        return number(value, self.scale.precision)

    def _link(self, link: Link) -> str:
        value = "never linked" if math.isinf(link.value) else f"at {self._number(link.value)}"
        return value if link is self.direct else f"{link.a} and {link.b}, {value}"

    def _verdict(self) -> str:
        if self.level is not None:
            joining = f"join at {self._number(self.level)}"
        else:
            joining = "never join" if self.max_height is None else f"have not joined by {number(self.max_height)}"
        both = f"Under {self.method} linkage, {self.direct.a} and {self.direct.b}"
        if self.height is None:
            return f"{both} {joining}."
        return f"{both} are {'together' if self.together else 'apart'} at {number(self.height)}: they {joining}."

    def _sides(self) -> str:
        when = "Just before they join, their" if self.together else "Their"
        return f"{when} clusters are {braces(self.clusters[0])} and {braces(self.clusters[1])}."

    def _single(self) -> list[str]:
        lines = []
        if not self.together:
            gap = f"The gap between these is their closest pair: {self._link(self.pair)}."
            lines = [self._sides(), "No pair between these is linked." if math.isinf(self.pair.value) else gap]
        if self.chain:
            weakest = "weakest" if self.scale.similarity else "longest"
            lines.append(
                f"A chain of {counted(len(self.chain), 'pair')} links them{'' if self.together else ' later'}:"
            )
            marked = [link.value for link in self.chain].index(self.level)  # type: ignore[arg-type]
            shown = -1
            for place, link in enumerate(self.chain):
                if place == marked or min(place, len(self.chain) - 1 - place) < _MOST_LINKS_SHOWN // 2:
                    lines += [f"  ... {counted(place - shown - 1, 'pair')} ..."] * (place > shown + 1)
                    lines.append(f"  {self._link(link)}" + (f"  <- the {weakest} link" if place == marked else ""))
                    shown = place
        return lines

    def _complete(self) -> list[str]:
        role = "sets the height" if self.together else "keeps them apart"
        outcome = "where they join" if self.height is None else "whether they are together"
        tie = {
            False: f"No tie played a part in {outcome}.",
            True: f"A tie played a part: another order of the tied pairs changes {outcome}.",
            None: f"There are ties; none was found to change {outcome}, but that is not ruled out.",
        }
        return [self._sides(), f"The farthest pair between these {role}: {self._link(self.pair)}.", tie[self.tie]]
