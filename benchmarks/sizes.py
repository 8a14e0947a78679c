"""Time every public function and command at four sizes, beside a peer if it has one, and print a Markdown table."""

import argparse
import multiprocessing
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import fastcluster
import numpy as np
import pandas as pd
import quitefastmst
from bench_embeddings import through_sklearn
from bench_files import CLUSTER, MATRIX_SCRIPT
from bench_graphs import edges
from bench_large import warm_workers
from generate import points
from harness import command, side_by_side
from run import duration
from scipy.cluster import hierarchy as scipy
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster

import threshlink as tl
from threshlink import hierarchy
from threshlink.sklearn import AgglomerativeClustering

#: The sizes for a job that is linear in the objects, for one that sees every pair, and for one that writes them out.
LINEAR, PAIRS, WRITTEN = (10, 1000, 100_000, 1_000_000), (10, 1000, 2000, 20_000), (10, 100, 1000, 10_000)


class Inputs:
    """One data set of ``n`` objects in each form, made when it is first asked for."""

    def __init__(self, n, folder):
        self.n, self.folder, self.k = n, folder, max(2, n // 100)
        self.X, self.names = points("uneven", n, 3, seed=1), [f"sample_{at}" for at in range(n)]

    @cached_property
    def data(self):
        return tl.Points(self.X, names=self.names)

    @cached_property
    def values(self):
        return pdist(self.X)

    @cached_property
    def embeddings(self):
        """Topics that overlap, in float32, with most of their spread along a few axes."""
        X = points("clustered", self.n, 768, seed=1) + 5 * points("gaussian", self.n, 768, seed=2)
        return (X / np.sqrt(np.arange(1, 769))).astype(np.float32)

    @cached_property
    def built(self):
        return tl.linkage(self.data, "complete")

    @property
    def tree(self):
        """The tree without what it has worked out since it was built."""
        for cached in "_layout", "order", "levels":
            vars(self.built).pop(cached, None)
        return self.built

    @cached_property
    def Z(self):
        return np.asarray(self.built)

    @cached_property
    def frame(self):
        return pd.DataFrame(self.X, columns=["x", "y", "z"]).assign(name=self.names)[["name", "x", "y", "z"]]

    @property
    def pairs(self):
        (u, v, weight), names = edges("geometric", self.n, seed=1), np.array(self.names)
        return pd.DataFrame({"a": names[u], "b": names[v], "distance": weight})

    @cached_property
    def features_file(self):
        self.frame.to_csv(path := self.folder / "features.csv", index=False)
        return path

    @cached_property
    def matrix_file(self):
        square = pd.DataFrame(squareform((1000 * self.values).astype(int)), self.names, self.names)
        square.to_csv(path := self.folder / "matrix.tsv", sep="\t")
        return path


def of_matrix(method, d):
    return partial(tl.linkage, d.values, method), partial(fastcluster.linkage, d.values, method)


def of_points(method, d):
    peer = quitefastmst.mst_euclid if method == "single" else partial(fastcluster.linkage, method=method)
    return partial(tl.linkage, d.X, method), partial(peer, d.X)


def of_embeddings(method, d):
    peer = through_sklearn(d.embeddings, method, "cosine")
    return lambda: tl.linkage(tl.Points(d.embeddings, "cosine"), method), peer


def of_graph(method, d):
    u, v, weight = edges("geometric", d.n, seed=1)

    def peer():
        return csgraph.minimum_spanning_tree(coo_array((weight, (u.astype(np.int32), v.astype(np.int32))), (d.n, d.n)))

    return lambda: tl.linkage(tl.Graph(u, v, weight, d.n), method), peer if method == "single" else None


def of_frame(d):
    frame = d.frame.set_index("name")
    return partial(tl.linkage, frame, "single"), lambda: quitefastmst.mst_euclid(frame.to_numpy())


def of_named_pairs(d):
    def peer():
        ends, names = pd.concat([pairs["a"], pairs["b"]]).factorize()
        ends = tuple(ends.reshape(2, -1).astype(np.int32))
        return csgraph.minimum_spanning_tree(coo_array((pairs["distance"], ends), (len(names), len(names))))

    pairs = d.pairs
    return lambda: tl.linkage(tl.Graph(pairs["a"], pairs["b"], pairs["distance"]), "single"), peer


def on_workers(d):
    return warm_workers(2, d.embeddings, "single"), partial(tl.linkage, d.embeddings, "single")


def close_pairs(d):
    X, level = points("uniform", d.n, 3, seed=1), d.n ** (-1 / 3)
    return partial(tl.threshold_graph, X, level), lambda: KDTree(X).query_pairs(level, output_type="ndarray")


def dropped_in(name, arguments, d):
    return [partial(getattr(module, name), *arguments(d)) for module in (hierarchy, scipy)]


def layout(d):
    return [partial(module.dendrogram, d.Z, no_plot=True) for module in (hierarchy, scipy)]


def estimator(method, d):
    kinds = AgglomerativeClustering, cluster.AgglomerativeClustering
    return [partial(kind(d.k, linkage=method).fit_predict, d.X) for kind in kinds]


def correlation(d):
    matrix = tl.Distances(d.values, d.names)
    return lambda: tl.cophenetic_correlation(matrix, d.tree), partial(scipy.cophenet, d.Z, d.values)


def newick(d):
    def text(node, top):
        inside = d.names[node.id] if node.is_leaf() else f"({text(node.left, node.dist)},{text(node.right, node.dist)})"
        return f"{inside}:{top - node.dist}"

    return lambda: d.tree.newick(), lambda: text(scipy.to_tree(d.Z), d.Z[-1, 2])


def save_and_load(d):
    def ours():
        d.tree.save(d.folder / "tree")
        return tl.load(d.folder / "tree")

    def peer():
        np.savez(d.folder / "tree.npz", Z=d.Z, names=d.names)
        with np.load(d.folder / "tree.npz") as saved:
            return saved["Z"], saved["names"].tolist()

    return ours, peer


def table(d):
    def peer():
        return pd.DataFrame({"name": d.names, "cluster": scipy.fcluster(d.Z, d.k, "maxclust")})

    return lambda: tl.cluster_table(d.tree, k=d.k), peer


def changes(d):
    old = tl.cluster_table(tl.linkage(d.data, "single"), k=d.k)
    return [partial(tl.cluster_changes, old, tl.cluster_table(d.tree, k=d.k, previous=old))]


def metadata(d):
    frame = d.frame.sample(frac=1, random_state=0)
    return partial(tl.match_metadata, d.names, frame), lambda: frame.set_index("name").reindex(d.names)


def pair_file(d):
    d.pairs.to_csv(path := d.folder / "pairs.csv", index=False)

    def peer():
        pairs = pd.read_csv(path)
        return pd.concat([pairs["a"], pairs["b"]]).factorize()

    return partial(tl.read, path), peer


def plot(d):
    from matplotlib.figure import Figure

    size = d.tree.plot(k=d.k).figure.get_size_inches()

    def peer():
        figure = Figure(figsize=size, layout="constrained")
        scipy.dendrogram(d.Z, ax=figure.add_subplot(), labels=d.names, truncate_mode="lastp", p=900)
        figure.savefig(d.folder / "peer.png", dpi=150)

    return lambda: d.tree.plot(k=d.k, path=d.folder / "tree.png"), peer


def heatmap(d):
    import seaborn
    from matplotlib import pyplot

    def peer():
        square = pd.DataFrame(squareform(d.values), d.names, d.names)
        seaborn.clustermap(square, row_linkage=d.Z, col_linkage=d.Z).savefig(d.folder / "peer.png", dpi=150)
        pyplot.close()

    return lambda: tl.heatmap(d.data, d.tree, k=d.k, path=d.folder / "map.png"), peer if d.n <= 2000 else None


def cluster_command(d):
    peer = sys.executable, "-c", MATRIX_SCRIPT, d.matrix_file, "single", 100
    return partial(command, *CLUSTER, d.matrix_file, "--method", "single", "--at", 100), partial(command, *peer)


def other_command(name, options, d):
    options = [word.replace("out.", f"{d.folder}/out.") for word in options.split()]
    return [partial(command, *CLUSTER[:-1], name, d.features_file, "--method", "complete", *options)]


def alone(job):
    return lambda d: [partial(job, d)]


PARSING = "pandas, parsing alone"
#: The job, its sizes, its peer, and a function from the inputs to our call and the peer's.
JOBS = [
    *(
        row
        for method in ("single", "complete")
        for row in [
            (f"`linkage`, {method}, matrix", PAIRS, "fastcluster", partial(of_matrix, method)),
            (f"`linkage`, {method}, embeddings", PAIRS, "scikit-learn, fastcluster", partial(of_embeddings, method)),
        ]
    ),
    ("`linkage`, single, points", LINEAR, "quitefastmst", partial(of_points, "single")),
    ("`linkage`, complete, points", PAIRS, "fastcluster", partial(of_points, "complete")),
    ("`linkage`, single, graph", LINEAR, "SciPy's spanning tree", partial(of_graph, "single")),
    ("`linkage`, complete, graph", LINEAR, "", partial(of_graph, "complete")),
    ("`linkage`, single, pandas points", LINEAR, "quitefastmst", of_frame),
    ("`linkage`, single, pandas pairs", LINEAR, "pandas, SciPy's spanning tree", of_named_pairs),
    ("`linkage`, single, two Dask workers", PAIRS, "our two threads", on_workers),
    ("`threshold_graph`", LINEAR, "SciPy's KDTree", close_pairs),
    *(
        (f"`hierarchy.{name}`{detail}", PAIRS, "SciPy", partial(dropped_in, name, arguments))
        for name, detail, arguments in [
            ("linkage", ", complete, matrix", lambda d: (d.values, "complete")),
            ("linkage", ", average, points", lambda d: (d.X, "average")),
            ("fclusterdata", "", lambda d: (d.X, 0.1, "distance")),
            ("cut_tree", "", lambda d: (d.Z, d.k)),
        ]
    ),
    ("`hierarchy.dendrogram`", PAIRS, "SciPy", layout),
    *((f"estimator, {method}", PAIRS, "scikit-learn", partial(estimator, method)) for method in ("single", "ward")),
    ("`cut`", LINEAR, "SciPy", lambda d: (lambda: d.tree.cut(k=d.k), partial(scipy.fcluster, d.Z, d.k, "maxclust"))),
    ("`order`", LINEAR, "SciPy", lambda d: (lambda: d.tree.order, partial(scipy.leaves_list, d.Z))),
    ("`cophenetic`", PAIRS, "SciPy", lambda d: (lambda: d.tree.cophenetic(), partial(scipy.cophenet, d.Z))),
    ("`cophenetic_correlation`", PAIRS, "SciPy", correlation),
    ("`newick`", LINEAR, "SciPy's `to_tree`", newick),
    ("`save` and `load`", LINEAR, "NumPy", save_and_load),
    ("`cluster_table`", LINEAR, "SciPy, pandas", table),
    ("`match_metadata`", LINEAR, "pandas", metadata),
    ("`cluster_changes`", LINEAR, "", changes),
    ("`cluster_summary`", LINEAR, "", alone(lambda d: tl.cluster_summary(d.data, d.tree, k=d.k))),
    ("`merge_table`", LINEAR, "", alone(lambda d: tl.merge_table(d.tree))),
    ("`level_table`", LINEAR, "", alone(lambda d: tl.level_table(d.tree))),
    ("`steps`, the first 20", LINEAR, "", alone(lambda d: list(islice(tl.steps(d.data, "complete"), 20)))),
    ("`why`", LINEAR, "", alone(lambda d: str(tl.why(d.data, d.tree, *d.names[:2])))),
    ("`text_tree`", LINEAR, "", alone(lambda d: tl.text_tree(d.tree, k=d.k))),
    ("`plot`", LINEAR, "SciPy, top 900", plot),
    ("`heatmap`", PAIRS, "seaborn", heatmap),
    ("`plot_levels`", LINEAR, "", alone(lambda d: tl.plot_levels(d.tree, d.folder / "levels.png"))),
    ("`plot_steps`", (5, 10, 20, 200), "", alone(lambda d: tl.plot_steps(d.data, path=d.folder / "steps.png"))),
    ("`explore`", LINEAR, "", alone(lambda d: tl.explore(d.data, path=d.folder / "page.html"))),
    ("`read`, features", LINEAR, PARSING, lambda d: [partial(f, d.features_file) for f in (tl.read, pd.read_csv)]),
    ("`read`, matrix", WRITTEN, PARSING, lambda d: [partial(f, d.matrix_file) for f in (tl.read, pd.read_table)]),
    ("`read`, pairs", LINEAR, PARSING, pair_file),
    ("`threshlink cluster`, matrix", WRITTEN, "pandas, SciPy", cluster_command),
    *(
        (f"`threshlink {name}`, features", LINEAR, "", partial(other_command, name, options))
        for name, options in [
            ("cluster", "-k 2 -o out.tsv"),
            ("plot", "-o out.png"),
            ("why", "sample_0 sample_1"),
            ("explore", "-o out.html"),
            ("steps", "--max-height 0.00001"),
        ]
    ),
]


def cell(job, n):
    with tempfile.TemporaryDirectory() as folder:
        calls = [call for call in JOBS[job][3](Inputs(n, Path(folder))) if call]
        ours, *peer = (time for _, time, _ in side_by_side(*calls))
    return duration(ours) + "".join(f", {time / ours:.3g}x" for time in peer)


def row(job):
    name, sizes, peer, _ = JOBS[job]
    return [name, ", ".join(f"{n:,}".replace(",000,000", "M").replace(",000", "k") for n in sizes), peer] + [
        cell(job, n) for n in sizes
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the jobs' names")
    pattern = parser.parse_args().pattern
    print("| Job | Objects | Peer | Smallest | Small | Usual | Ten times that |\n" + "|---" * 7 + "|")
    for job, (name, *_) in enumerate(JOBS):
        if re.search(pattern, name):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                print("|", " | ".join(fresh.submit(row, job).result()), "|", flush=True)


if __name__ == "__main__":
    main()
