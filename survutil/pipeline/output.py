"""Output folders: replaced whole or not at all, and never over a person's own work."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from survutil.errors import InputError
from survutil.pipeline.fingerprints import file_digest

MARKER = ".survutil"
_SYSTEM_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints"}


def new_run_folder(name: str) -> Path:
    """A name that no other run takes, even one started in the same second."""
    return Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}")


def check_replaceable(out: Path) -> None:
    """Refuse a folder whose replacement would lose something, or that cannot be written."""
    real = out.resolve()
    if Path.cwd().is_relative_to(real):
        raise InputError(f"{out} holds the current folder, so it cannot be replaced. Name another.")
    parent = next(folder for folder in real.parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"Cannot write {out}: {parent} is not a folder that you can write in.")
    if real.is_file():
        raise InputError(f"{out} is a file. Name a folder with --out.")
    if real.exists() and not os.access(real, os.W_OK):
        raise InputError(f"You have no permission to write in {out}.")
    if not real.exists() or all(_is_litter(path.name) for path in real.iterdir()):
        return
    if not (real / MARKER).is_file():
        raise InputError(f"{out} was not made by survutil, so it is left alone. Name a new folder.")
    if theirs := _users_files(real):
        raise InputError(
            f"Replacing {out} would delete what survutil did not write: {', '.join(theirs[:5])}. "
            "Move that away, or name another folder with --out."
        )


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """An empty folder to fill. It takes the place of `out` only if the block succeeds."""
    real = out.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{real.name}-", dir=real.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        if real.exists():
            _copy_permissions(real, new)
        yield new
        lines = [f"{name}\t{file_digest(new / name)}" for name in _listing(new)]
        write_files(new, {MARKER: "\n".join(lines)})
        check_replaceable(out)
        try:
            if real.exists():
                real.rename(old)
            new.rename(real)
        finally:
            if old.exists() and not real.exists():
                old.rename(real)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def _copy_permissions(source: Path, target: Path) -> None:
    """The group, the mode and any access list, which the files to come then inherit."""
    if os.name == "posix":
        with suppress(PermissionError):  # We are not in that group.
            os.chown(target, -1, source.stat().st_gid)
    shutil.copystat(source, target)


def _users_files(folder: Path) -> list[str]:
    """The files that were added to an output folder, or edited in it."""
    marker = folder / MARKER
    lines = marker.read_text(encoding="utf-8", errors="replace").splitlines()
    hashes = {name: digest for name, _, digest in (line.partition("\t") for line in lines)}

    def edited(name: str) -> bool:
        if hashes[name]:
            return not (folder / name).is_file() or file_digest(folder / name) != hashes[name]
        # Version 0.1 recorded no hashes, and wrote the marker last.
        return (folder / name).stat().st_mtime > marker.stat().st_mtime

    return [
        f"{name} (edited)" if name in hashes else name
        for name in _listing(folder)
        if name not in hashes or edited(name)
    ]


def _listing(folder: Path) -> list[str]:
    files = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    inner = [path.relative_to(folder) for path in files if path != folder / MARKER]
    return sorted(path.as_posix() for path in inner if not any(map(_is_litter, path.parts)))


def _is_litter(name: str) -> bool:
    return name in _SYSTEM_LITTER or name.startswith("._")
