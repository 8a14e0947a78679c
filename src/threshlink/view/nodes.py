"""Where the nodes of a threshold graph go. They stay there at every level."""

import numpy as np

from ..engine.arrays import Array
from ..inputs import Data, Points

_PLANE_METRICS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev")
_NEIGHBOURS, _ROUNDS = 6, 100


def place_nodes(data: Data, leaves: Array, levels: Array, aspect: float = 1.0, most_on_a_circle: int = 12) -> Array:
    """Points in the unit square for objects in leaf order, given the levels between them.

    Points of a plane or a map keep their places. Of others, a few go on a circle, and more fill an oval that is about
    ``aspect`` times as wide as it is high.
    """
    count = len(leaves)
    angles = np.pi / 2 - 2 * np.pi * np.arange(count) / count
    places = np.c_[np.cos(angles), np.sin(angles)]
    if isinstance(data, Points) and isinstance(data.rows, np.ndarray):
        if data.metric == "haversine":
            return _fit(_as_map(data.rows[leaves]))
        if data.metric in _PLANE_METRICS and data.rows.shape[1] == 2:
            return _fit(data.rows[leaves].astype(float))
    return _fit(places if count <= most_on_a_circle else _relax(places, levels, aspect))


def _as_map(unit_vectors: Array) -> Array:
    """Longitude and latitude, centred on the places so that the date line does not cut through them."""
    east, latitude = unit_vectors[:, 0] + 1j * unit_vectors[:, 1], np.arcsin(unit_vectors[:, 2])
    return np.c_[np.angle(east * (east.mean().conjugate() or 1)) * np.cos(latitude.mean()), latitude]


def _fit(places: Array) -> Array:
    low, high = places.min(axis=0), places.max(axis=0)
    return (places - (low + high) / 2) / ((high - low).max() or 1) + 0.5


def _relax(circle: Array, levels: Array, aspect: float) -> Array:
    """All nodes repel, and each pulls on its nearest few, the harder the lower that edge ranks among all such edges."""
    count = len(levels)
    others = np.where(np.eye(count, dtype=np.bool_), np.inf, levels)
    u, v = np.repeat(np.arange(count), _NEIGHBOURS), others.argpartition(_NEIGHBOURS)[:, :_NEIGHBOURS].ravel()
    lengths = others[u, v]
    closeness = np.where(np.isfinite(lengths), 1.2 - np.sort(lengths).searchsorted(lengths) / len(u), 0)
    stiffness = 0.3 * count**0.3 * closeness**2  # a crowd pushes harder, so it takes stiffer springs
    places = (circle + np.random.default_rng(0).normal(0, 0.05, circle.shape)) * np.sqrt(count) * 0.7
    ones, gravity = np.ones(count), np.array([1 / aspect, 1])
    for reach in np.geomspace(0.15 * np.sqrt(count), 0.05, _ROUNDS):
        squares = (places**2).sum(axis=1) + 0.02
        push = np.c_[-2 * places, squares, ones].astype(np.float32) @ np.c_[places, ones, squares].astype(np.float32).T
        sums = np.reciprocal(push, out=push) @ np.c_[places, ones].astype(np.float32)
        force = places * sums[:, 2:] - sums[:, :2] - gravity * places
        gaps = places[v] - places[u]
        pull = gaps * (stiffness / np.sqrt(1 + np.hypot(*gaps.T)))[:, None]
        for axis in 0, 1:
            force[:, axis] += np.bincount(u, pull[:, axis], count) - np.bincount(v, pull[:, axis], count)
        places += force * np.minimum(0.1, reach / (np.hypot(*force.T) + 1e-9))[:, None]
    return places
