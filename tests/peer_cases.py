"""Inputs on which the drop-ins must agree with their peers."""

import numpy as np


def points(kind, n, dimensions=3):
    random = np.random.default_rng([n, dimensions])
    X = random.standard_normal((n, dimensions))
    if kind == "grid":  # ties at every height, and duplicates
        return random.integers(1, 7, X.shape).astype(float)
    if kind == "rounded":  # ties, and near ties that the last bit decides
        return X.round(1) + 10
    if kind == "duplicates":
        X[random.integers(n, size=n // 5)] = X[random.integers(n, size=n // 5)]
    if kind == "one tie":  # two merges of one height, and a pair that leaves a third point out
        X[random.choice(n, 3, replace=False)] = 20 + np.arange(3)[:, None]
    return X


KINDS = ["untied", "grid", "rounded", "duplicates", "one tie"]
