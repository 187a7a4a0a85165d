"""`init`: a copy of the book's sources to edit."""

import shutil
from pathlib import Path

from survutil.errors import InputError
from survutil.folders import packaged_book
from survutil.pipeline.output import write_files
from survutil.pipeline.sources import files_under

_IGNORED = "_build/\nruns/\n*.ipynb\n.ipynb_checkpoints/\n"


def copy_sources(target: Path) -> None:
    if target.is_file() or (target.is_dir() and any(target.iterdir())):
        raise InputError(f"{target} is not a new or empty folder, so it is left alone.")
    root = packaged_book()
    files = [path for name in ("book", "docs", "notebooks") for path in files_under(root / name)]
    for path in [root / "_config.yml", root / "_toc.yml", *files]:
        if path.suffix != ".ipynb":
            copy = target / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    write_files(target, {".gitignore": _IGNORED})
