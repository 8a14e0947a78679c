"""Real and awkward inputs, beside fastcluster."""

from functools import partial

import numpy as np
from bench_matrices import run
from harness import Race, Workload

import threshlink as tl


def make(kind, n):
    from scipy.spatial.distance import pdist, squareform
    from sklearn import datasets

    random, objects = np.random.default_rng(1), np.arange(n)
    if kind == "digits":
        return datasets.load_digits().data[:n]
    if kind == "heavy tails, 30-D":
        return random.standard_cauchy((n, 30))
    if kind == "float32 in Fortran order, 50-D":
        return np.asfortranarray(random.random((n, 50), np.float32))
    if kind == "star matrix":
        spokes = 1 + random.random(n)
        return squareform(np.add.outer(spokes, spokes), checks=False)
    if kind == "sorted ultrametric matrix":
        return squareform(np.ceil(np.log2(1 + (objects[:, None] ^ objects))), checks=False)
    return pdist(np.log1p(objects)[:, None])  # shrinking gaps, so that one chain runs through all the objects


def against_fastcluster(kind, n, method, folder):
    import fastcluster

    def agree(ours, theirs):
        unique = ours[0][:, 2] < ours[1]
        return np.allclose(ours[0][unique, 2], theirs[unique, 2], rtol=1e-12, atol=0)

    values = make(kind, n)
    return Race(partial(run, values, method), partial(fastcluster.linkage, values, method), agree)


def rounded_square(method, folder):
    """A matrix product leaves the two triangles differing in their last bits."""
    import fastcluster
    from generate import points
    from scipy.spatial.distance import squareform
    from sklearn.metrics import pairwise_distances

    square = pairwise_distances(points("clustered", 15_000, 10))
    return Race(
        lambda: tl.linkage(tl.Distances(square), method).heights,
        lambda: fastcluster.linkage(squareform(square, checks=False), method, preserve_input=False)[:, 2],
        np.allclose,
    )


CASES = [
    ("digits", 100),
    ("digits", 1797),
    ("heavy tails, 30-D", 8000),
    ("float32 in Fortran order, 50-D", 8000),
    ("star matrix", 8000),
    ("sorted ultrametric matrix", 8000),
    ("shrinking line matrix", 2000),
]
WORKLOADS = [
    *(
        Workload(f"odd, {method}, {n:,}, {kind}", "fastcluster", 1, partial(against_fastcluster, kind, n, method))
        for kind, n in CASES
        for method in ("complete", "single")
    ),
    *(
        Workload(f"odd, {method}, 15,000, nearly symmetric", "fastcluster", 1, partial(rounded_square, method))
        for method in ("complete", "single")
    ),
]
