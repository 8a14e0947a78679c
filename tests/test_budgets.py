"""The least budget that a job accepts gives the same tree, and holds the job."""

import re
import tracemalloc

import dask.array as da
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import threshlink as tl
from threshlink.errors import MemoryBudgetError


def as_input(kind):
    n = 1000 if "graph" in kind else 2500
    X = np.random.default_rng(0).integers(10, size=(n, 8))
    if kind == "points":
        return tl.Points(X, "hamming")
    values = pdist(X, "cityblock")
    if kind == "graph":
        return tl.Graph(*np.triu_indices(n, 1), values)
    if kind == "graph of similarities":
        return tl.Graph(*np.triu_indices(n, 1), -values.astype(np.float32), similarity=True)
    if kind == "chunks":
        return tl.Distances(da.from_array(squareform(values), 1250, name=False))
    return tl.Distances(values)


@pytest.mark.parametrize(("method", "ties"), [("single", "name"), ("complete", "name"), ("complete", "scipy")])
@pytest.mark.parametrize("kind", ["matrix", "points", "chunks", "graph", "graph of similarities"])
def test_the_budget_that_a_refusal_names(kind, method, ties):
    data = as_input(kind)
    expected = tl.linkage(data, method, ties=ties)
    with pytest.raises(MemoryBudgetError) as refusal:
        tl.linkage(data, method, ties=ties, memory="1MB")
    budget = float(re.search(r"memory=([\d.]+)MB", str(refusal.value))[1]) * 1e6
    tracemalloc.start()
    try:
        tree = tl.linkage(data, method, ties=ties, memory=budget)
        assert tracemalloc.get_traced_memory()[1] <= budget
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(tree, expected)
