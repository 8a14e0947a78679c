"""Draw a finished tree and save it, beside SciPy's dendrogram in a figure of the same size."""

import copy

import generate
import numpy as np
from harness import Race, Workload


def against_scipy(n, extension="png", layout=None, **options):
    """With ``layout="constrained"``, SciPy's figure also makes room for its names, as ours always does."""

    def prepare(folder):
        from matplotlib.figure import Figure
        from scipy.cluster.hierarchy import dendrogram

        import threshlink as tl

        names = [f"sample_{number}" for number in range(n)]
        tree = tl.linkage(tl.Points(generate.points("clustered", n, 2), names=names), "complete")
        matrix, height, path = np.asarray(tree), tree.heights[-10], folder / f"tree.{extension}"
        size = tree.plot(height, path=path).figure.get_size_inches()

        def peer():
            figure = Figure(figsize=size, layout=layout)
            dendrogram(matrix, ax=figure.add_subplot(), labels=names, color_threshold=height, **options)
            figure.savefig(path, dpi=150)

        # A copy has to work out its leaf order again.
        return Race(lambda: copy.copy(tree).plot(height, path=path), peer, None)

    return prepare


# Of 900 leaves both draw every link, but only SciPy writes the names, which are too small to read.
WORKLOADS = [
    Workload("plot, 900 leaves, PNG", "SciPy dendrogram", 3, against_scipy(900)),
    Workload("plot, 900 leaves, PDF", "SciPy dendrogram", 3, against_scipy(900, "pdf")),
    Workload("plot, 150 named leaves, PNG", "SciPy dendrogram", 1, against_scipy(150, layout="constrained")),
    Workload("plot, 1M leaves, PNG", "SciPy, top 900 only", 1, against_scipy(10**6, truncate_mode="lastp", p=900)),
]
