"""The files of one run: checked before the work, and replaced only once all of them are written."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from ..atomic import atomic_write
from ..errors import InputError
from ..formats.source import blamed_on

Fill = Callable[[BinaryIO], object]


def same_file(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other) and os.path.isfile(one)
    return os.path.realpath(one) == os.path.realpath(other)


def check_targets(targets: Iterable[tuple[str, str]], sources: Mapping[str, str | None]) -> None:
    """Refuse a file that cannot be written, or that the run also reads or writes. Each comes with its flag."""
    taken = [(flag, path) for flag, path in sources.items() if path not in (None, "-")]
    for flag, path in targets:
        if not path:
            raise InputError(f"{flag} needs the name of a file")
        if os.path.isdir(path) or not os.path.isdir(Path(path).resolve().parent):
            code = errno.EISDIR if os.path.isdir(path) else errno.ENOENT
            raise OSError(code, os.strerror(code), path)
        if not os.path.exists(path) and not os.access(Path(path).resolve().parent, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
        for other_flag, other in taken:
            if same_file(path, str(other)):
                raise InputError(f"{flag} would overwrite {path!r}, which is also given as {other_flag}")
        taken.append((flag, path))


def saved_by(save: Callable[[Path], object], target: str) -> Fill:
    """Adapt a function that only writes to a path, in the format of its extension."""

    def fill(file: BinaryIO) -> None:
        with tempfile.TemporaryDirectory() as folder:
            save(draft := Path(folder, "draft" + Path(target).suffix))
            with open(draft, "rb") as saved:
                shutil.copyfileobj(saved, file)

    return fill


def write_all(files: Mapping[str, Fill]) -> None:
    """If one of the files fails, all stay as they were."""
    with ExitStack() as drafts:
        for path, fill in files.items():
            drafts.enter_context(blamed_on(path))
            fill(file := drafts.enter_context(atomic_write(path)))
            file.flush()
