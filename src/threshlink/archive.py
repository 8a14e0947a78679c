"""The saved tree: a NumPy ``.npz`` archive of three arrays and a JSON header. docs/saved-trees.md is its definition."""

import json
from collections.abc import Callable
from typing import Any
lazy import zipfile

import numpy as np

from .atomic import StrPath, atomic_write
from .engine.arrays import Array
from .errors import InputError, choose
from .inputs.data import as_names
from .scale import Scale

VERSION = 1
#: The member of the archive that holds the header, by which a saved tree is recognised.
HEADER = "threshlink.json"
_ARRAYS = {"heights": "<f8", "pairs": "<i4", "rank": "<i4"}


def write(path: StrPath, parts: dict[str, Any]) -> None:
    header = {"version": VERSION, "method": parts["method"], **parts["scale"]._asdict(), "names": parts["names"]}
    # As text, because JSON has no infinity.
    header |= {key: None if parts[key] is None else repr(parts[key]) for key in ("max_height", "unique_below")}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as bundle:
        bundle.writestr(zipfile.ZipInfo(HEADER), json.dumps(header))
        for name, dtype in _ARRAYS.items():
            with bundle.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, parts[name].astype(dtype, copy=False))


def read[Tree](path: StrPath, build: Callable[..., Tree]) -> Tree:
    """Check everything in the file, since the kernels that lay the tree out trust their indices."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as bundle:
                header = json.loads(bundle.read(HEADER))
                if header["version"] == VERSION:
                    arrays = {
                        name: np.lib.format.read_array(bundle.open(f"{name}.npy")).astype(dtype, "C", "equiv")
                        for name, dtype in _ARRAYS.items()
                    }
                    return build(**_checked(header, **arrays), **arrays)
        except Exception as error:  # zipfile, json and NumPy each fail in many ways on foreign bytes
            raise InputError(f"{path} is not a saved tree, or is damaged: {error}") from error
    raise InputError(f"{path} has format version {header['version']}; this threshlink reads {VERSION}, so upgrade it")


def _checked(header: dict[str, Any], heights: Array, pairs: Array, rank: Array) -> dict[str, Any]:
    n, names = len(rank), as_names(header["names"], len(rank))
    choose("its precision", header["precision"], ("float64", "float32", "float16"))
    scale = Scale(bool(header["similarity"]), header["precision"])
    max_height = None if header["max_height"] is None else float(header["max_height"])
    if not (
        np.array_equal(np.sort(rank), np.arange(n))
        and heights.ndim == 1
        and len(heights) < n
        and pairs.shape == (len(heights), 2)
        and ((pairs >= 0) & (pairs < n)).all()
        and np.isfinite(heights).all()
        and (np.diff(scale.flip(heights)) >= 0).all()
        and (scale.flip(heights[-1:]) <= scale.level(max_height)).all()
    ):
        raise ValueError("its parts do not fit together")
    return {
        "method": str(header["method"]),
        "names": names,
        "scale": scale,
        "max_height": max_height,
        "unique_below": float(header["unique_below"]),
    }
