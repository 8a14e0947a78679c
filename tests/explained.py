"""Inputs that the tests of steps, why and the views share."""

from pathlib import Path

import numpy as np
from oracle import FIVE, FIVE_NAMES
from scipy.spatial.distance import pdist, squareform

import threshlink as tl

FIVE_FILE = str(Path(__file__).parents[1] / "examples" / "five.csv")
AWKWARD = ["</script><b>x", "$a_b$", "样本一", "Zoë", '_a\t"q"']
KINDS = ["distances", "similarities", "float32", "points", "graph", "negative"]


def five(names=FIVE_NAMES):
    return tl.Distances(FIVE, names=names)


def tied(kind, n, seed, top=6):
    """An input full of ties, with shuffled names, and its square matrix of levels."""
    random = np.random.default_rng(seed)
    names = [f"o{number}" for number in random.permutation(n)]
    values = random.integers(0, top, n * (n - 1) // 2).astype(float)
    if kind == "points":
        rows = random.integers(0, top, (n, 2))
        return tl.Points(rows, "cityblock", names=names), squareform(pdist(rows, "cityblock"))
    if kind == "graph":
        values[random.random(len(values)) < 0.7] = np.inf
        u, v = np.array(np.triu_indices(n, 1))[:, np.isfinite(values)]
        return tl.Graph(u, v, values[np.isfinite(values)], names=names), squareform(values)
    values = {"float32": (values / 10).astype(np.float32), "negative": values - 3}.get(kind, values)
    data = tl.Distances(values, names=names, similarity=kind == "similarities")
    return data, squareform(-values if data.similarity else values).astype(float)
