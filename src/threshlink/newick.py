"""Newick text."""

import re
from collections.abc import Sequence

from .engine.arrays import Array

# An unquoted underscore would be read as a blank.
_BARE = re.compile(r"[A-Za-z0-9.\-]+")


def _label(name: str) -> str:
    return name if _BARE.fullmatch(name) else "'" + name.replace("'", "''") + "'"


def newick(children: Array, depths: Array, names: Sequence[str] | None) -> str:
    """Write the tree whose merges lie ``depths`` above the leaves; further rows of ``children`` close a forest."""
    n = len(children) + 1
    nodes, depth = children.tolist(), [0.0] * n + depths.tolist()
    is_forest = len(depths) < n - 1
    stack: list[int | str] = [");" if is_forest else ";", 2 * n - 2]
    text = ["("] if is_forest else []
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            text.append(node)
        elif node < n:
            text.append(str(node) if names is None else _label(names[node]))
        else:
            left, right = nodes[node - n]
            if node < len(depth):
                text.append("(")
                stack += f":{depth[node] - depth[right]!r})", right, f":{depth[node] - depth[left]!r},", left
            else:
                stack += right, ",", left
    return "".join(text)
