"""Lasting numbers against reading and writing their table, and summaries against the clustering that they describe."""

from functools import partial

import generate
import numpy as np
from harness import Race, Workload

import threshlink as tl


def carrying(folder, shuffled):
    """A week in which 1% of a million objects go and 1% come."""
    import polars as pl

    n, random = 1_000_000, np.random.default_rng(0)
    X, names = generate.points("uniform", n + n // 100, 2), np.char.add("isolate_", np.arange(n + n // 100).astype(str))
    now = np.flatnonzero(random.random(len(X)) > 0.01)
    now = random.permutation(now) if shuffled else now
    old, new = (tl.linkage(tl.Points(X[rows], names=names[rows].tolist()), "single") for rows in (np.arange(n), now))
    path, heights = folder / "clusters.tsv", [0.0005, 0.0008, 0.001]
    tl.cluster_table(old, heights).write_csv(path, separator="\t")
    previous, fresh = pl.read_csv(path, separator="\t"), tl.cluster_table(new, heights)
    labels = {cut: fresh[cut].to_numpy() - 1 for cut in fresh.columns[1:]}

    from threshlink.decisions.carry import Numbered, carry_over

    return Race(
        lambda: carry_over(Numbered.of(previous), fresh["name"], labels),
        lambda: pl.read_csv(path, separator="\t").write_csv(folder / "copy.tsv", separator="\t"),
        None,
    )


def matrix(kind, dimensions):
    from scipy.spatial.distance import pdist

    return tl.Distances(pdist(generate.points(kind, 20_000, dimensions)))


def graph():
    """A million nodes, and about 10 million shuffled edges."""
    from scipy.spatial import cKDTree

    X = generate.points("uniform", 1_000_000, 2)
    u, v = np.random.default_rng(0).permutation(cKDTree(X).query_pairs(0.00252, output_type="ndarray")).T
    return tl.Graph(u, v, np.linalg.norm(X[u] - X[v], axis=1), len(X))


def points(kind, n, dimensions, metric="euclidean"):
    return tl.Points(generate.points(kind, n, dimensions), metric)


def summarizing(folder, make, method, many):
    """The cut leaves a tenth as many clusters as objects, or else as near to 10 as it can."""
    data = make()
    tree = tl.linkage(data, method)
    k = max(data.n // 10 if many else 10, data.n - len(tree.heights))
    return Race(lambda: tl.cluster_summary(data, tree, k=k), lambda: tl.linkage(data, method), None)


def correlating(folder):
    from scipy.cluster.hierarchy import cophenet
    from scipy.spatial.distance import pdist

    values = pdist(generate.points("clustered", 8_000, 5))
    tree = tl.linkage(values, "complete")
    return Race(lambda: tl.cophenetic_correlation(values, tree), lambda: cophenet(tree, values)[0], np.isclose)


INPUTS = {
    "matrix 20,000 clustered": partial(matrix, "clustered", 5),
    "graph 1M": graph,
    "points 1M x 2": partial(points, "clustered", 1_000_000, 2),
    "points 20,000 x 128 cosine": partial(points, "gaussian", 20_000, 128, "cosine"),
}

WORKLOADS = [
    *(
        Workload(f"carry numbers, 1M, 3 cuts, {order}", "Polars reads and writes", 0.5, partial(carrying, shuffled=bit))
        for bit, order in enumerate(["same order", "shuffled"])
    ),
    *(
        Workload(
            f"summary, {name}, {method}, {clusters} clusters",
            "our own clustering",
            0.5,
            partial(summarizing, make=make, method=method, many=many),
        )
        for name, make in INPUTS.items()
        for method in ("single", "complete")
        for many, clusters in enumerate(["few", "many"])
    ),
    Workload("cophenetic correlation, 8,000", "SciPy cophenet", 2, correlating),
]
