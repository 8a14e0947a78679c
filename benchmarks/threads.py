"""Print a Markdown table of our own time against the number of threads."""

import os
from functools import partial

from bench_graphs import edges
from bench_matrices import condensed
from generate import points
from harness import measure
from run import duration

import threshlink as tl

INPUTS = {
    "matrix, 20,000, clustered 10-D": lambda: condensed("clustered 10-D", 20_000),
    "matrix, 20,000, random": lambda: condensed("random", 20_000),
    "points, 1,000,000 x 2": lambda: tl.Points(points("clustered", 1_000_000, 2)),
    "points, 30,000 x 384": lambda: tl.Points(points("clustered", 30_000, 384)),
    "graph, 1M, geometric": lambda: tl.Graph(*edges("geometric", 1_000_000)),
}


def main():
    counts = [count for count in (1, 2, 4, 8, 16, 32, 64) if count <= len(os.sched_getaffinity(0))]
    print("| Workload | Method |", " | ".join(map(str, counts)), "|\n" + "|---" * (len(counts) + 2) + "|")
    for name, make in INPUTS.items():
        data = make()
        for method in "single", "complete":
            runs = [measure(partial(tl.linkage, data, method, threads=count), 0.5) for count in counts]
            assert all((tree.pairs == runs[0][0].pairs).all() for tree, _, _ in runs)
            print(f"| {name} | {method} |", " | ".join(duration(time) for _, time, _ in runs), "|", flush=True)


if __name__ == "__main__":
    main()
