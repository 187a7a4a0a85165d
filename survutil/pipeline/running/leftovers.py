"""Leaving no process and no temporary file behind, even if the command is killed."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "survutil-"
# Written once the lock is held, so a folder with this file and a free lock has lost its owner.
_CLAIMED = ".claimed"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder, which a later command removes if this one cannot."""
    remove_abandoned_folders()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        with FileLock(folder / ".lock"):
            (folder / _CLAIMED).touch()
            yield folder


def remove_abandoned_folders() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or it is another user's.
            if (folder / _CLAIMED).is_file() and not folder.is_symlink():
                with FileLock(folder / ".lock", timeout=0):
                    pass
                shutil.rmtree(folder)


@contextmanager
def ending_group(leader: int) -> Iterator[None]:
    """End a process and its workers when the block ends, or when this process dies.

    A shell waits on a pipe from us, which the system closes however we end. Windows has no
    process groups, and there a kernel ends itself when its parent has gone.
    """
    if os.name != "posix":
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -s TERM -- -{leader}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield
