"""Newick text."""

import re
from collections.abc import Sequence

import numpy as np

from .engine.arrays import Array

# An unquoted underscore would be read as a blank.
_BARE = re.compile(r"[A-Za-z0-9.\-]+")


def _label(name: str) -> str:
    return name if _BARE.fullmatch(name) else "'" + name.replace("'", "''") + "'"


def newick(children: Array, starts: Array, sizes: Array, depths: Array, names: Sequence[str] | None) -> str:
    """Write the tree whose merges lie ``depths`` above the leaves; further rows of ``children`` close a forest.

    Each node gives one piece of text, which stands after its last leaf and after those of the nodes below it.
    """
    n, merges = len(children) + 1, len(depths)
    depth, lengths = np.append(np.zeros(n), depths), np.zeros(n + merges)
    lengths[children[:merges]] = depths[:, None] - depth[children[:merges]]
    closes = np.full(n + merges, 2)
    closes[children[:merges]] = 0, 1
    opens = np.bincount(starts[n : n + merges], minlength=n)[starts[:n]].tolist()
    pieces = [
        f":{length!r}{',)'[side]}" if side < 2 else ","
        for length, side in zip(lengths.tolist(), closes.tolist(), strict=True)
    ]
    labels = map(str, range(n)) if names is None else map(_label, names)
    pieces[:n] = ["(" * count + label + rest for count, label, rest in zip(opens, labels, pieces, strict=False)]
    ends = starts[: n + merges] + np.append(np.ones(n, np.int32), sizes[:merges])
    text = "".join(np.array(pieces, object)[np.argsort(ends, kind="stable")].tolist())[:-1]
    return f"({text});" if merges < n - 1 else f"{text};"
