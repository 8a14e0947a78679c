"""From a file to a table of labels: whole commands beside the scripts that they replace."""

import io
import os
import shutil
import sys
from unittest import mock

import generate
import numpy as np
from bench_graphs import edges
from harness import Race, Workload, command

CLUSTER = (sys.executable, "-m", "threshlink", "cluster")

MATRIX_SCRIPT = """
import sys
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

table = pd.read_csv(sys.argv[1], sep="\\t", index_col=0)
tree = linkage(squareform(table.to_numpy()), sys.argv[2])
pd.Series(fcluster(tree, float(sys.argv[3]), "distance"), table.index).to_csv(sys.stdout, sep="\\t")
"""
PROFILE_SCRIPT = """
import sys
import fastcluster
import pandas as pd
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import pdist

table = pd.read_csv(sys.argv[1], sep="\\t", index_col=0)
tree = fastcluster.linkage(pdist(table.to_numpy(), "hamming"), sys.argv[2], preserve_input=False)
height = (float(sys.argv[3]) + 0.5) / table.shape[1]
pd.Series(fcluster(tree, height, "distance"), table.index).to_csv(sys.stdout, sep="\\t")
"""


def same_partition(*tables):
    import polars as pl

    ours, theirs = (pl.read_csv(io.BytesIO(table), separator="\t").to_series(1) for table in tables)
    return ours.n_unique() == theirs.n_unique() == len(set(zip(ours, theirs, strict=True)))


def race(path, script, method, height):
    return Race(
        lambda: command(*CLUSTER, path, "--method", method, "--at", height),
        lambda: command(sys.executable, "-c", script, path, method, height),
        same_partition,
    )


def write_rows(path, header, names, blocks):
    import polars as pl

    with path.open("w") as file:
        print(*header, sep="\t", file=file)
        rows = (row for block in blocks for row in pl.Series(block).cast(pl.List(pl.String)).list.join("\t"))
        file.writelines(f"{name}\t{row}\n" for name, row in zip(names, rows, strict=True))
    return path


def write_matrix(path, n, whole):
    from scipy.spatial.distance import cdist

    X, names = generate.points("clustered", n, 5), [f"s{at}" for at in range(n)]
    blocks = (cdist(X[start : start + 500], X) for start in range(0, n, 500))
    return write_rows(path, ["", *names], names, ((40 * b).astype(int) if whole else b.round(6) for b in blocks))


def matrix(whole):
    # Among whole numbers, complete linkage has ties that SciPy settles otherwise.
    method, height = ("single", 60) if whole else ("complete", 6)
    return lambda folder: race(write_matrix(folder / "matrix.tsv", 10_000, whole), MATRIX_SCRIPT, method, height)


def first_run(folder):
    both = race(write_matrix(folder / "matrix.tsv", 151, whole=True), MATRIX_SCRIPT, "single", 60)

    def with_no_kernels():
        shutil.rmtree(folder / "cache", ignore_errors=True)
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "cache")):
            return both.ours()

    return Race(with_no_kernels, both.peer, both.agree)


def profiles(n):
    def prepare(folder):
        """Each isolate is an earlier one with some new alleles: a few within an outbreak, or many for a new lineage."""
        random, loci = np.random.default_rng(0), 3000
        alleles, newest = np.ones((n, loci), np.int32), np.ones(loci, np.int32)
        for row in range(1, n):
            changed = random.integers(loci, size=random.choice([3, 30, 1500], p=[0.8, 0.19, 0.01]))
            alleles[row] = alleles[random.integers(row)]
            newest[changed] += 1
            alleles[row, changed] = newest[changed]
        header, names = ["FILE", *(f"locus{at}" for at in range(loci))], [f"s{at}" for at in range(n)]
        path = write_rows(folder / "profiles.tsv", header, names, np.array_split(alleles, 20))
        return race(path, PROFILE_SCRIPT, "single", 10)

    return prepare


def pair_file(kind, method):
    def prepare(folder):
        import polars as pl

        n, path = 1_000_000, folder / "pairs.tsv"
        u, v, weight = edges(kind, n)
        names = pl.Series([f"genome_{at:07d}" for at in range(n)])
        table = pl.DataFrame({"a": names.gather(u), "b": names.gather(v), "distance": weight / weight.max()})
        table.write_csv(path, separator="\t", float_precision=6)
        # The cut lets every pair through, so that none is dropped while it is read.
        ours = (*CLUSTER, path, "--method", method, "--at", 1, "-o", folder / "labels.tsv")
        return Race(lambda: command(*ours), lambda: pl.read_csv(path, separator="\t").height, None)

    return prepare


SCRIPT, PDIST = "pandas + SciPy", "pdist + fastcluster"
WORKLOADS = [
    Workload("command, first run, 151 x 151 TSV", SCRIPT, 1, first_run),
    Workload("command, 10,000 x 10,000 TSV of decimals, complete", SCRIPT, 5, matrix(whole=False)),
    Workload("command, 10,000 x 10,000 TSV of counts, single", SCRIPT, 5, matrix(whole=True)),
    Workload("command, 5,000 profiles x 3,000 loci, single", PDIST, 10, profiles(5_000)),
    Workload("command, 20,000 profiles x 3,000 loci, single", PDIST, 10, profiles(20_000), heavy=True),
    *(
        Workload(f"command, 10M {kind} pairs, {method}", "polars.read_csv alone", 1 / 6, pair_file(kind, method))
        for kind in ("geometric", "heavy-tailed")
        for method in ("single", "complete")
    ),
]
