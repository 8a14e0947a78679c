"""A NumPy array on disk, which is mapped into memory and not loaded."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..inputs import Distances, Points
from .condensing import meaning_of
from .features import as_points
from .kinds import like_a_matrix
from .meaning import Evidence
from .objects import names_for
from .request import FOR_PAIRS, Found, Request, ambiguous, counted

_SAMPLE = 256


def read_npy(path: Path, request: Request) -> Found:
    try:
        values = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # the header is Python text, and parsing it fails in many ways
        raise InputError(f"cannot read it as a NumPy array: {error}") from error
    if values.ndim not in (1, 2) or values.dtype.kind not in "biuf":
        raise InputError(f"it must hold numbers in one or two dimensions, not {values.dtype} of shape {values.shape}")
    format = request.format or _format_of(values, request)
    if format == "matrix":
        return _matrix(values, request)
    if format not in ("features", "profiles"):
        raise InputError(f"an array is read as a matrix, features or profiles, not as {format}")
    values = values[:, None] if values.ndim == 1 else values
    names = names_for(request, None, len(values))
    if format == "profiles":
        request.allow("an array of profiles", "objects")
        return Found(Points(values, "alleles", names), "allele profiles", [counted(values.shape[1], "locus", "loci")])
    request.allow("an array of features", "metric", "p", "standardize", "objects")
    return as_points(values, names, request.metric, request, [])


def _sample(square: np.ndarray) -> np.ndarray:
    step = max(1, len(square) // _SAMPLE)
    return np.array(square[::step, ::step], np.float64)


def _format_of(values: np.ndarray, request: Request) -> str:
    if values.ndim == 1:
        return "matrix"
    if values.shape[0] != values.shape[1]:
        return "features"
    if like_a_matrix(_sample(values)) or request.given(*FOR_PAIRS):
        return "matrix"
    if request.given("metric", "p", "standardize"):
        return "features"
    raise ambiguous("matrix", "features")


def _matrix(values: np.ndarray, request: Request) -> Found:
    request.allow("a matrix", *FOR_PAIRS, "objects")
    if values.ndim == 2:
        meaning, n = meaning_of(_sample(values), request), len(values)
    else:
        evidence = Evidence()
        evidence.add(np.empty(0), np.array(values[: _SAMPLE**2], np.float64))
        meaning, n = evidence.meaning(request.similarity), int(np.sqrt(2 * len(values))) + 1
    data = Distances(values, names_for(request, None, n), meaning.similarity, request.symmetrize)
    return Found(data, "a square matrix" if values.ndim == 2 else "a condensed matrix", [meaning.note])
