"""Write a file completely or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces ``path`` once the block has ended without an error."""
    # A pipe, a device or an open stream must be written, not replaced: /dev/stdout may lead to the user's log file.
    if os.fspath(path).startswith(("/dev/std", "/dev/fd/")) or (Path(path).exists() and not Path(path).is_file()):
        with open(path, "ab") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:60]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
