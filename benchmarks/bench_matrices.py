"""Distance matrices, against fastcluster and SciPy on the same condensed float64 values."""

from functools import partial

import numpy as np
from generate import points
from harness import Race, Workload

import threshlink as tl


def condensed(kind, n, seed=0):
    from scipy.spatial.distance import pdist, squareform

    random = np.random.default_rng(seed)
    if kind == "random":
        return random.random(n * (n - 1) // 2)
    if kind == "equal":
        return np.ones(n * (n - 1) // 2)
    if kind == "SNP counts":  # a genealogy: each isolate copies an earlier one, most often with no mutation
        genomes = np.zeros((n, 24))
        for isolate in range(1, n):
            genomes[isolate] = genomes[random.integers(isolate)]
            genomes[isolate, random.integers(24)] += random.poisson(0.5) + 200 * (random.random() < 0.005)
        return pdist(random.permutation(genomes), "cityblock")
    if kind == "chain":  # points on a line, with growing gaps
        return pdist(np.cumsum(np.sort(1 + random.random(n)))[:, None])
    if kind == "nested":  # each object is equally far from all before it, so only one merge is possible at a time
        return squareform(np.maximum.outer(*[np.arange(n, dtype=np.float32)] * 2), checks=False).astype(float)
    shape, dimensions = kind.split()
    return pdist(points(shape, n, int(dimensions[:-2]), seed))


def same_tree(ours, theirs):
    """Equal matrices; but tie rules differ, so with ties, equal heights as far as those are unique."""
    matrix, unique_below = ours
    unique = matrix[:, 2] < unique_below
    if unique.all() and len(np.unique(matrix[:, 2])) == len(matrix):
        return np.array_equal(matrix, theirs)
    return np.array_equal(matrix[unique, 2], theirs[unique, 2])


def run(data, method, **options):
    tree = tl.linkage(data, method, **options)
    return np.asarray(tree), tree.unique_below


def against_peer(kind, n, method, peer, folder):
    import fastcluster
    from scipy.cluster import hierarchy

    values = condensed(kind, n)
    theirs = {"fastcluster": fastcluster, "SciPy": hierarchy}[peer].linkage
    return Race(partial(run, values, method), partial(theirs, values, method), same_tree)


def square_against_condensed(method, folder):
    from scipy.spatial.distance import squareform

    values = condensed("clustered 5-D", 20_000)
    square = squareform(values)
    return Race(lambda: run(tl.Distances(square), method)[0], lambda: run(values, method)[0], np.array_equal)


HARD = ["random", "gaussian 128-D", "SNP counts", "uneven 3-D", "chain", "nested"]
CASES = [
    *((f"clustered {dimensions}-D", 20_000, "fastcluster", 20, 10) for dimensions in (2, 10)),
    *((kind, 20_000, "fastcluster", 8, 8) for kind in HARD),
    ("clustered 5-D", 2000, "fastcluster", 4, 3),
    *(("clustered 5-D", n, "SciPy", 1, 1) for n in (10, 100, 500)),
    *(("equal", n, "SciPy", 1, 1) for n in (100, 2000, 20_000)),
]
WORKLOADS = [
    Workload(f"matrix, {method}, {n:,}, {kind}", peer, target, partial(against_peer, kind, n, method, peer))
    for kind, n, peer, *targets in CASES
    for method, target in zip(("complete", "single"), targets, strict=True)
] + [
    Workload(f"matrix, {method}, 20,000, square", "ours, condensed", 0.5, partial(square_against_condensed, method))
    for method in ("complete", "single")
]
