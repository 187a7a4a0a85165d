"""Where the book's sources, its downloads and the cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
WHEEL_BOOK = PACKAGE / "_book"


def find_book() -> Path:
    """The book's root: `SURVUTIL_BOOK`, else this folder or its parent, else the packaged copy."""
    if named := os.environ.get("SURVUTIL_BOOK"):
        return Path(named).resolve()
    for folder in (Path.cwd(), Path.cwd().parent):
        if (folder / "book" / "claims").is_dir():
            return folder
    return packaged_book()


def packaged_book() -> Path:
    """The copy inside a wheel or, with an editable install, the checkout."""
    return WHEEL_BOOK if WHEEL_BOOK.is_dir() else PACKAGE.parent


def data_folder() -> Path:
    """The folder of downloads: `SURVUTIL_DATA`, or else one in the user's cache folder."""
    return _folder("SURVUTIL_DATA", user_cache_path("survutil") / "data")


def cache_folder() -> Path:
    """The folder of what can be made again: `SURVUTIL_CACHE`, or else the user's cache folder."""
    return _folder("SURVUTIL_CACHE", user_cache_path("survutil"))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
