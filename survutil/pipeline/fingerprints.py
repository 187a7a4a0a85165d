"""Hashes of code and data, and the versions that a run used."""

import hashlib
import json
import platform
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from survutil.folders import PACKAGE, WHEEL_BOOK
from survutil.pipeline.sources import files_under


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """SHA-256 of a file. One command reads a file again only if it has been touched."""
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_ctime_ns, status.st_mtime_ns)


def files_digest(paths: Iterable[Path], root: Path) -> str:
    return digest([(path.relative_to(root).as_posix(), file_digest(path)) for path in paths])


def package_digest() -> str:
    files = [path for path in files_under(PACKAGE) if WHEEL_BOOK not in path.parents]
    return files_digest(files, PACKAGE)


@cache
def installed() -> list[str]:
    """Python's version and every installed distribution, named with its version."""
    found = {path.name for folder in sys.path[1:] for path in Path(folder).glob("*.*-info")}
    return [sys.version, platform.machine(), *sorted(found)]


@cache
def versions() -> dict[str, Any]:
    """Python, the system, and the libraries that survutil requires."""
    required = [line for line in metadata.requires("survutil") or [] if "extra ==" not in line]
    names = ["survutil", *(re.split(r"[^\w.-]", line)[0] for line in required)]
    return {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "packages": {name: metadata.version(name) for name in names},
    }


@cache
def _file_digest(path: Path, *_status: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
