"""Where the book's sources, its downloads and the cache are, and how a file is put there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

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


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A draft to write, which replaces `path` in one step if nothing goes wrong."""
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
