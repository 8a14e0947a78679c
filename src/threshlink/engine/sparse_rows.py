"""Distances between sparse rows, from their products.

SciPy sums each product in column order, so a pair gets the same bits in every tile and in both directions.
"""

from typing import Any

import numpy as np

from .arrays import Array
from .runtime import spans

#: Below this share of the squared lengths, too many digits of a squared distance have cancelled.
_CANCELLED = 1e-2


def _squares(rows: Any) -> Array:
    return rows.power(2) @ np.ones(rows.shape[1])


def _products(left: Any, right: Any) -> Array:
    return (left @ right.T).toarray(order="C")


def cosine(left: Any, right: Any) -> Array:
    """Exactly 0 between equal rows, and exactly 1 between rows that share no column."""
    result = np.multiply.outer(_squares(left), _squares(right))
    np.divide(_products(left, right), np.sqrt(result, out=result), out=result)
    return np.clip(np.subtract(1, result, out=result), 0, 2, out=result)


def euclidean(left: Any, right: Any) -> Array:
    lengths = np.add.outer(_squares(left), _squares(right))
    result = lengths - 2 * _products(left, right)
    rows, columns = np.nonzero(result < _CANCELLED * lengths)
    for part in spans(len(rows), 10_000):
        result[rows[part], columns[part]] = _squares(left[rows[part]] - right[columns[part]])
    return np.sqrt(result, out=result)
