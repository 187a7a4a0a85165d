"""A private store of finished work, by key. One that is damaged or cannot be written is a miss."""

import hashlib
import json
import os
import shutil
import sys
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from survutil.folders import PACKAGE, cache_folder, written_whole
from survutil.pipeline import fingerprints
from survutil.pipeline.sources import files_under

KEPT_DAYS = 30


def shelf(name: str) -> Path:
    """A folder of the cache that only its owner can read."""
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = cache_folder() / name
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def load(name: str, key: str) -> Any:
    """The stored value, or None."""
    path = cache_folder() / name / f"{key}.json"
    try:
        checksum, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    with suppress(OSError):
        path.touch()
    return json.loads(content) if checksum == _checksum(content) else None


def store(name: str, key: str, value: Any) -> None:
    content = json.dumps(value).encode()
    try:
        folder = shelf(name)
        prune(folder)
        with written_whole(folder / f"{key}.json") as draft:
            draft.write_bytes(_checksum(content) + b"\n" + content)
    except OSError as error:
        _warn_once(f"The cache in {cache_folder()} cannot be written ({error.strerror}).")


@contextmanager
def numba_folder(scratch: Path) -> Iterator[str]:
    """A `NUMBA_CACHE_DIR`: a copy of ours, so that numba never meets a full or damaged one."""
    folder, key = scratch / "numba", fingerprints.digest([str(PACKAGE), fingerprints.installed()])
    before = load("numba", key) or {}
    for file, content in before.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(b64decode(content))
    yield os.environ.get("NUMBA_CACHE_DIR") or str(folder)
    after = {
        path.relative_to(folder).as_posix(): b64encode(path.read_bytes()).decode()
        for path in files_under(folder)
    }
    # Another chapter may have stored its own since. A function's index and code stay together.
    if compiled := {_function(file) for file in after if after[file] != before.get(file)}:
        ours = {file: after[file] for file in after if _function(file) in compiled}
        store("numba", key, (load("numba", key) or {}) | ours)


def _function(file: str) -> str:
    """numba's files are named for a module and function, a hyphen, and then other things."""
    return file.rpartition("-")[0]


def prune(folder: Path) -> None:
    """Remove what has not been used for `KEPT_DAYS`."""
    for path in folder.iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


@cache
def _warn_once(problem: str) -> None:
    print(f"survutil: {problem} Going on without it.", file=sys.stderr)
