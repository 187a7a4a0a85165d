"""A private store of finished work, by key."""

import json
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from survutil.folders import cache_folder

KEPT_DAYS = 30


def shelf(name: str) -> Path:
    """A folder of the cache that only its owner can read."""
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = cache_folder() / name
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def load(name: str, key: str) -> Any:
    """The stored value, or None if it is absent or damaged."""
    path = shelf(name) / f"{key}.json"
    try:
        value = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    path.touch()
    return value


def store(name: str, key: str, value: Any) -> None:
    folder = shelf(name)
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
        file.write(json.dumps(value))
    Path(file.name).replace(folder / f"{key}.json")
    prune(folder)


def prune(folder: Path) -> None:
    """Remove what has not been used for `KEPT_DAYS`."""
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
