"""Writes a file or a folder whole, or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a temporary path of the same name, at which the caller makes a file or a folder.

    That takes the place of `path` when the block ends. After an error or Ctrl-C, `path` is as it was before.
    """
    target = Path(os.path.realpath(path))  # write through a symbolic link
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise ValueError(f"{path} is neither a file nor a folder, so it is not replaced")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        # Beside the target, because a rename is atomic only within one file system.
        with TemporaryDirectory(prefix=".unfinished-", dir=target.parent) as scratch:
            draft = Path(scratch, "new", target.name)
            draft.parent.mkdir()
            yield draft
            _flush_to_disk(draft)
            _replace(target, draft, backup=Path(scratch, "old"))
    except OSError as error:
        if error.errno and (error.filename is None or ".unfinished-" in str(error.filename)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error  # the name that the user knows
        raise


def _flush_to_disk(draft: Path) -> None:
    """Without this, a power cut soon after the rename can leave an empty file."""
    for part in (draft, *draft.rglob("*")):
        if part.is_file():
            with part.open("rb+") as file:
                os.fsync(file.fileno())


def _replace(target: Path, draft: Path, backup: Path) -> None:
    if target.exists():
        shutil.copymode(target, draft)
    try:
        if target.is_dir() and draft.is_dir():  # a rename cannot replace a folder that holds anything
            target.rename(backup)
        draft.replace(target)
    finally:
        if backup.exists() and not target.exists():
            backup.rename(target)
