"""Helpers for the tests of the readers."""

import numpy as np
import pytest

import threshlink as tl
from threshlink.formats.reading import read_file
from threshlink.formats.request import Request


def written(folder, content, name="file"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def text_of(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def square_of(data):
    """All the levels, with a zero diagonal."""
    objects = np.arange(data.n)
    levels = data.between(objects, objects)
    np.fill_diagonal(levels, 0)
    return levels


def described(path, **options):
    """The line that says how a file was read."""
    return read_file(path, Request(**options))[1]


def refusal(folder, content, **options):
    """The message with which some content is refused."""
    with pytest.raises(tl.InputError) as caught:
        tl.read(written(folder, content), **options)
    return str(caught.value)
