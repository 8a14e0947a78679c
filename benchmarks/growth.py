"""Plot time against the number of objects, beside the peers, into the file given."""

import sys
from functools import partial

import fastcluster
import quitefastmst
from bench_matrices import condensed
from generate import points
from harness import measure
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

import threshlink as tl

SIZES = [10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
#: Each panel's input and its largest size.
PANELS = {
    "Condensed matrix": (partial(condensed, "clustered 5-D"), 30_000),
    "Points in 2 dimensions": (lambda n: points("clustered", n, 2), 1_000_000),
    "Points in 128 dimensions": (lambda n: points("clustered", n, 128), 30_000),
}
#: Each program's colour, function and largest size.
PROGRAMS = {
    "threshlink": ("#c0392b", tl.linkage, 1_000_000),
    "fastcluster": ("#2b6cb0", fastcluster.linkage, 10_000),
    "SciPy": ("#7f8c8d", hierarchy.linkage, 10_000),
    "quitefastmst": ("#2f855a", lambda X, method: quitefastmst.mst_euclid(X), 1_000_000),
}
STYLES = {"complete": "-", "single": "--"}


def main(path):
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    axes = figure.subplots(1, len(PANELS), sharey=True)
    for ax, (title, (make, most)) in zip(axes, PANELS.items(), strict=True):
        inputs = {n: make(n) for n in SIZES if n <= most}
        for program, (colour, link, largest) in PROGRAMS.items():
            for method, style in STYLES.items():
                if program != "quitefastmst" or (method == "single" and most > 30_000):
                    sizes = [n for n in inputs if n <= largest]
                    times = [measure(partial(link, inputs[n], method), 0.1)[1] for n in sizes]
                    ax.loglog(sizes, times, style, color=colour, marker=".", label=f"{program}, {method}")
        ax.set(title=title, xlabel="objects")
        ax.grid(alpha=0.3)
    axes[0].set_ylabel("seconds")
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main(sys.argv[1])
