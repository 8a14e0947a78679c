"""Make any input a plain file that can be read more than once, and tell from its first bytes what holds the data."""

import gzip
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .. import archive
from ..atomic import StrPath
from ..errors import InputError
from .request import listed

#: What `zipfile` raises for a damaged or encrypted file.
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
Container = Literal["text", "npy", "parquet", "workbook", "tree"]


class Source(NamedTuple):
    path: Path
    container: Container
    #: A folder for temporary files, which goes away with the source.
    scratch: Path


def label(path: StrPath) -> str:
    """The name of a file in messages."""
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def blamed_on(path: StrPath) -> Iterator[None]:
    """Give a file's name to an error that lacks one, as that of a full disk does."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or os.fspath(path)
        raise


@contextmanager
def opened(path: StrPath) -> Iterator[Source]:
    """Yield the file, or a temporary copy if it is a pipe or gzipped. Errors in its content get its name."""
    with ExitStack() as stack:
        # On Windows, a copy that is mapped into memory cannot be removed.
        scratch = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="threshlink-", ignore_cleanup_errors=True))
        )
        try:
            local = Path(path)
            if path == "-":
                local = _copy(sys.stdin.buffer, scratch / "piped")
            elif not local.is_file():
                local = _copy(stack.enter_context(open(path, "rb")), scratch / "piped")
            if _start(local).startswith(b"\x1f\x8b"):
                local = _unzipped(local, scratch / "unzipped")
            yield Source(local, _container(local), scratch)
        except InputError as error:
            error.args = (f"{label(path)}: {error}",)
            raise


def _copy(stream: Any, target: Path) -> Path:
    with blamed_on(target), target.open("wb") as file:
        shutil.copyfileobj(stream, file, 2**20)
    return target


def _unzipped(path: Path, target: Path) -> Path:
    try:
        with gzip.open(path) as stream:
            return _copy(stream, target)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"the gzip data is damaged or cut short: {error.args[0]}") from error


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _container(path: Path) -> Container:
    start = _start(path)
    if start.startswith(b"\x93NUMPY"):
        return "npy"
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").isprintable() and start[4:5] not in b"\t\r\n":
        return "parquet"
    if start.startswith(b"PK\x03\x04"):
        # The header is a saved tree's first member, which shows even if the end of the file is lost.
        return "tree" if archive.HEADER.encode() in start else _zip_container(path)
    return "workbook" if start.startswith(b"\xd0\xcf\x11\xe0") else "text"


def _zip_container(path: Path) -> Container:
    try:
        with zipfile.ZipFile(path) as bundle:
            members = bundle.namelist()
    except (*ZIP_DAMAGE, ValueError) as error:
        raise InputError(f"the zip data is damaged or cut short: {error}") from error
    if archive.HEADER in members:
        return "tree"
    if {"[Content_Types].xml", "content.xml"}.isdisjoint(members):
        raise InputError(f"this is a zip archive of {listed(members)}; unpack it, and give one file")
    return "workbook"
