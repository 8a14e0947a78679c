"""Seeded inputs that several benchmarks share."""

import numpy as np


def points(kind, n, dimensions, seed=0):
    """``uniform``, ``gaussian``, ``clustered`` (30 blobs) or ``uneven`` (10 blobs whose widths differ 1000-fold)."""
    random = np.random.default_rng(seed)
    if kind == "uniform":
        return random.random((n, dimensions))
    noise = random.standard_normal((n, dimensions))
    if kind == "gaussian":
        return noise
    widths = np.ones(30) if kind == "clustered" else np.geomspace(1e-3, 1, 10)
    blob = random.integers(len(widths), size=n)
    return random.uniform(-10, 10, (len(widths), dimensions))[blob] + noise * widths[blob, None]
