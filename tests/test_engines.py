"""The one property suite: every engine against the naive oracle, on inputs full of ties."""

from functools import partial

import numpy as np
import pytest
from oracle import assert_matches_oracle
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import threshlink as tl
from threshlink import crossovers, routes, sources
from threshlink.engine import chain, complete, contract, kruskal, maxima, panels, products, sample, whole
from threshlink.engine.numbering import merge_order
from threshlink.engine.runtime import spans
from threshlink.engine.source import Source
from threshlink.engine.stored import Stored
from threshlink.inputs import distances

METHODS = ["single", "complete"]


def tied_matrix(random, n):
    """A condensed matrix of one of several awkward kinds."""
    size, kind = n * (n - 1) // 2, random.integers(8)
    if kind == 0:
        return random.integers(0, random.choice([1, 2, 5, 40, 1000, 30_000]), size).astype(float)
    if kind == 1:
        return pdist(random.integers(0, random.choice([4, 12, 60]), (n, 2)), "cityblock")
    if kind == 2:  # outbreaks: clones with a few mutations
        genomes = random.random((8, 60))[random.integers(8, size=n)] < 0.3
        return pdist(genomes ^ (random.random((n, 60)) < 0.02), "cityblock")
    if kind == 3:  # a forest
        values = np.round(pdist(random.random((n, 2))) * 100)
        return np.where((values > 20) | (random.random(size) < 0.1), np.inf, values)
    if kind == 4:  # each object joins all the earlier ones
        steps = random.permutation(n) // 2
        return squareform(np.maximum.outer(steps, steps), checks=False).astype(float)
    if kind == 5:
        return np.round(pdist(random.standard_normal((n, 3)) * 10.0 ** random.integers(1, 4, (n, 1)))) - 300
    if kind == 6:
        return np.round(pdist(random.standard_normal((n, 30))) * 200)
    return random.random(size)


def tied_points(random, n):
    dimensions, kind = random.choice([1, 3, 9, 20, 70, 110]), random.integers(6)
    noise = random.standard_normal((n, dimensions))
    if kind == 0:
        return random.integers(0, random.choice([2, 4, 50]), (n, dimensions))
    if kind == 1:
        return np.round(noise, 1) + 1e9
    if kind == 2:  # near-duplicates and copies
        return noise[random.integers(n // 8 + 1, size=n)] + 1e-7 * noise * (random.random((n, 1)) < 0.7)
    if kind == 3:
        return np.vstack([noise[1:], noise[:1] * 1e25])
    if kind == 4:  # tight groups, far apart
        return np.round(noise, 2) + 10.0 ** random.integers(3, 10) * random.integers(2, size=(n, 1))
    return noise.astype(np.float32)


def run_in_little_room(run, source, rule, rank, most, room, runtime):
    return run(source, rule, rank, most if room is None else min(most, 16), 1, runtime)


@pytest.fixture(params=["walk", "dense", "square", "stages", "unstored", "few rows"])
def engine(request, monkeypatch):
    """Lower the sizes at which each engine takes over, so that small inputs reach all of it."""
    name = request.param
    monkeypatch.setitem(tl.linkage.__globals__, "stay_plain", lambda steps: name == "walk")
    if name == "square":
        monkeypatch.setattr(crossovers, "_SQUARE_AXES", 0)
        monkeypatch.setattr(crossovers, "_SQUARE_WORK", 0)
        monkeypatch.setattr(products, "_BAND", 40)
        monkeypatch.setattr(whole, "_FEWEST_AXES", 0)
        monkeypatch.setattr(whole, "_LEAST_WORK", 0)
    if name in ("stages", "unstored", "few rows"):
        monkeypatch.setattr(crossovers, "_PRIM_OBJECTS", 0)
        monkeypatch.setattr(crossovers, "_CHAIN_OBJECTS", 0)
        monkeypatch.setattr(crossovers, "TINY", 0)
        monkeypatch.setattr(contract, "_ONE_BLOCK", 0)
        monkeypatch.setattr(sources, "_ESTIMATES_PAY", 0)
        monkeypatch.setattr(complete, "DENSE_CLUSTERS", 10)
        monkeypatch.setattr(complete, "_EXACT_CLUSTERS", 10)
        monkeypatch.setattr(complete, "_DEGREES", (10, 10))
        monkeypatch.setattr(maxima, "STRIP", 50)
        monkeypatch.setattr(contract, "_PAIRS", 100)
        monkeypatch.setattr(Stored, "JOB_VALUES", 2000)
        for shape, size in ("height", 24), ("width", 40), ("tiles_per_job", 2):
            monkeypatch.setattr(Source, shape, property(lambda _, size=size: size, lambda *_: None))
        monkeypatch.setattr(sample, "_LARGE", 64)
        monkeypatch.setattr(sample, "_is_sorted", lambda source: name == "stages")
    if name == "unstored":
        monkeypatch.setattr(contract.Contracted, "stored_bytes", np.inf)
        monkeypatch.setattr(contract.Contracted, "bands", lambda self, room: spans(self.n, self.n // 3 + 1))
    if name == "few rows":
        monkeypatch.setattr(routes, "_STORED_OBJECTS", 0)
        monkeypatch.setattr(panels, "_MOST_AXES", 0)
        monkeypatch.setattr(routes, "every_forest", lambda *_: None)
        monkeypatch.setattr(complete, "_STALLED", 0.4)
        monkeypatch.setattr(chain, "_run", partial(run_in_little_room, chain._run))
    return name


def some_options(random, n, levels):
    finite = levels[np.isfinite(levels)]
    limit = np.quantile(finite, random.random() ** 3, method="lower") if len(finite) and random.random() < 0.3 else None
    return limit, random.permutation(n) if random.random() < 0.6 else None, int(random.integers(1, 4))


@pytest.mark.parametrize("method", METHODS)
def test_matrices(engine, method):
    random = np.random.default_rng(1)
    for _ in range(40):
        n = int(random.choice([2, 3, 17, 70, 150]))
        values = tied_matrix(random, n)
        limit, names, threads = some_options(random, n, values)
        sign = random.choice([1, -1])
        matrix = sign * (values if random.random() < 0.5 else squareform(values))
        data = tl.Distances(matrix, names, similarity=sign < 0)
        tree = tl.linkage(data, method, max_height=None if limit is None else sign * limit, threads=threads)
        assert_matches_oracle(tree, squareform(values), np.inf if limit is None else limit)


@pytest.mark.parametrize("method", METHODS)
def test_triangles_that_differ(engine, method, monkeypatch):
    monkeypatch.setattr(distances, "_CHECK_AT_ONCE", 0)
    random = np.random.default_rng(6)
    for trial in range(24):
        n, rule = int(random.choice([17, 70, 150])), [None, None, None, "min", "max", "mean"][trial % 6]
        dtype, sign = random.choice([np.float32, np.float64]), int(random.choice([1, -1]))
        error = random.integers(4, size=(n, n)) * (0.25 if rule else np.finfo(dtype).eps)
        levels = (squareform(tied_matrix(random, n)) * (1 + error)).astype(dtype)
        both = np.stack([levels, levels.T])
        expected = (
            (both / 2).sum(0)
            if rule == "mean"
            else both.min(0)
            if rule == ("min" if sign > 0 else "max")
            else both.max(0)
        )
        tree = tl.linkage(tl.Distances(sign * levels, random.permutation(n), sign < 0, rule), method)
        assert_matches_oracle(tree, expected.astype(float), np.inf)


@pytest.mark.parametrize("method", METHODS)
def test_points(engine, method):
    random = np.random.default_rng(2)
    for _ in range(40):
        n = int(random.choice([2, 17, 90, 160]))
        X = tied_points(random, n)
        metric = random.choice(["euclidean", "euclidean", "sqeuclidean", "cityblock", "hamming", "canberra"])
        values = pdist(X.astype(float), metric)
        limit, names, threads = some_options(random, n, values)
        tree = tl.linkage(tl.Points(X, str(metric), names), method, max_height=limit, threads=threads)
        assert_matches_oracle(tree, squareform(values), np.inf if limit is None else limit)


@pytest.mark.parametrize("method", METHODS)
def test_estimates_that_cannot_order_the_pairs(method, monkeypatch):
    """On a shaken grid, nearly every choice is left to the sums in float64, and no tie ends the attempt."""
    monkeypatch.setattr(crossovers, "_SQUARE_WORK", 0)
    monkeypatch.setattr(routes, "_dense", None)
    monkeypatch.setitem(tl.linkage.__globals__, "stay_plain", lambda steps: False)
    random = np.random.default_rng(7)
    for _ in range(10):
        X = random.integers(0, 5, (120, 70)) + 1e-6 * random.standard_normal((120, 70))
        tree = tl.linkage(tl.Points(X, names=random.permutation(120)), method)
        assert_matches_oracle(tree, squareform(pdist(X)), np.inf)


@pytest.mark.parametrize("top", [2, 400, 500, 3_000, 4_000_000, 10**9])
@pytest.mark.parametrize("method", ["complete", "average", "ward"])
def test_whole_numbers_on_both_sides_of_what_a_product_holds_exactly(method, top):
    X = top - np.random.default_rng(8).integers(3, size=(250, 100))
    np.testing.assert_array_equal(tl.linkage(X, method, ties="scipy"), hierarchy.linkage(X.astype(float), method))


@pytest.mark.parametrize("method", METHODS)
def test_graphs(method, monkeypatch):
    monkeypatch.setitem(tl.linkage.__globals__, "stay_plain", lambda steps: steps < 100)
    monkeypatch.setattr(kruskal, "_JOB_EDGES", 700)
    random = np.random.default_rng(3)
    for _ in range(40):
        n = int(random.choice([2, 9, 17, 70, 150, 300]))
        values = tied_matrix(random, n)
        u, v = np.triu_indices(n, 1)
        values[(random.random(len(u)) > random.choice([0.05, 0.9, 1])) & (u > 2)] = np.inf
        limit, names, threads = some_options(random, n, values)
        pairs = random.permutation(np.flatnonzero(np.isfinite(values)))
        graph = tl.Graph(v[pairs], u[pairs], values[pairs], n, names)
        tree = tl.linkage(graph, method, max_height=limit, threads=threads)
        assert_matches_oracle(tree, squareform(values), np.inf if limit is None else limit)


@pytest.mark.parametrize("size", [1, 150, 3000])
@pytest.mark.parametrize("kinds", [1, 3, 40, 5000])
def test_merges_are_ordered_by_level_and_then_by_ranks(size, kinds):
    random = np.random.default_rng(size)
    rank, (a, b) = random.permutation(90).astype(np.int32), np.array(np.triu_indices(90, 1), np.int32)
    a, b = random.permuted(np.array([a, b])[:, random.permutation(len(a))[:size]], axis=0)
    steps = random.integers(kinds, size=size)
    for level in steps - 2.0, 1 + steps * 2.0**-52, np.sort(steps) * random.choice([0.0, -0.0], size), steps * -1e-320:
        expected = np.lexsort([np.maximum(rank[a], rank[b]), np.minimum(rank[a], rank[b]), level])
        np.testing.assert_array_equal(merge_order(a, b, level, rank), expected)


@pytest.mark.parametrize("method", [*METHODS, "average", "weighted", "ward"])
def test_scipys_order(engine, method):
    random = np.random.default_rng(4)
    for trial in range(24):
        n = int(random.choice([2, 17, 90, 160]))
        if trial % 3:
            data = values = np.abs(np.minimum(tied_matrix(random, n), 5000))
        else:
            data = tl.Points(X := tied_points(random, n))
            values = pdist(X.astype(float))
        if trial % 6 == 1:
            data = tl.Graph(*np.triu_indices(n, 1), values)
        np.testing.assert_array_equal(tl.linkage(data, method, ties="scipy"), hierarchy.linkage(values, method))


def test_threshold_graph(engine):
    random = np.random.default_rng(5)
    for trial in range(20):
        X = tied_points(random, 120)
        values = pdist(X.astype(float))
        level = np.quantile(values, random.random(), method="lower")
        graph = tl.threshold_graph(tl.Points(X) if trial % 2 else values, level)
        found = np.full((120, 120), np.inf)
        found[graph.u, graph.v] = graph.weight
        np.testing.assert_array_equal(found[np.triu_indices(120, 1)], np.where(values <= level, values, np.inf))
