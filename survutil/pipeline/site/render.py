"""From staged sources to HTML. This is the one module that knows Jupyter Book."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module, metadata
from pathlib import Path

from filelock import FileLock

from survutil.errors import BuildError
from survutil.pipeline import cache, fingerprints
from survutil.pipeline.running.leftovers import ending_group, scratch_folder
from survutil.pipeline.sources import files_under
from survutil.startup import hurry

Builder = Callable[[Path], None]
_SLOW_TO_LOAD = (
    "jupyter_book.sphinx",
    "myst_nb.sphinx_ext",
    "sphinx.builders.html",
    "sphinx_book_theme",
    "sphinxcontrib.bibtex",
)
_MATHJAX_PARTS = ("tex-chtml.js", "input/tex/extensions", "output/chtml/fonts/woff-v2")


@contextmanager
def builder() -> Iterator[Builder]:
    """Jupyter Book, for one use, in a process that starts now and loads while we do other work."""

    def build(folder: Path) -> None:
        messages = process.communicate(str(folder))[0].replace(f"{folder / 'source'}{os.sep}", "")
        if process.returncode:
            problem = "The site did not build; warnings count as errors."
            raise BuildError(f"{problem}\n{messages.strip()}")

    with (
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"},
            start_new_session=True,
        ) as process,
        ending_group(process.pid),
    ):
        yield build


def _build(folder: Path) -> None:
    with builder() as build:
        build(folder)


def render_once(sources: dict[str, bytes], html: Path, build: Builder = _build) -> None:
    """Render in a temporary folder, and keep nothing."""
    with scratch_folder() as folder:
        _render(sources, folder, html, build)


def render_again(sources: dict[str, bytes], html: Path, book: Path) -> None:
    """Render in the book's own folder of the cache, where only changed pages are read again."""
    try:
        shelf, name = cache.shelf("sites").resolve(), fingerprints.digest(str(book))[:16]
        with FileLock(shelf / f"{name}.lock"):
            # The stamp exists only after a success, so no later build forgets a warning.
            folder, stamp = shelf / name, shelf / f"{name}.stamp"
            if not (stamp.is_file() and stamp.read_bytes() == _state(sources, folder)):
                shutil.rmtree(folder, ignore_errors=True)
            stamp.unlink(missing_ok=True)
            _render(sources, folder, html, _build)
            stamp.write_bytes(_state(sources, folder))
            os.utime(folder)
        cache.prune(shelf)
    except (OSError, BuildError) as error:
        if isinstance(error, BuildError) and "[Errno " not in str(error):
            raise
        shutil.rmtree(html, ignore_errors=True)  # The cache is full or read-only.
        render_once(sources, html)


def _state(sources: dict[str, bytes], folder: Path) -> bytes:
    """A hash of all that must be unchanged for a folder to be built on, its own files included."""
    setup = [sorted(sources), sources["_config.yml"].hex(), sources["_toc.yml"].hex()]
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    hashes = [fingerprints.file_digest(Path(__file__)), fingerprints.files_digest(files, folder)]
    return fingerprints.digest([setup, hashes, fingerprints.installed()]).encode()


def _render(sources: dict[str, bytes], folder: Path, html: Path, build: Builder) -> None:
    if _write_changed(sources, folder / "source"):
        shutil.rmtree(folder / "html", ignore_errors=True)
        build(folder)
        _add_mathjax(folder / "html" / "_static" / "mathjax")
    _copy(folder / "html", html)


def _copy(source: Path, target: Path) -> None:
    """A file or a folder, without its permissions: those of a read-only install would stick."""
    for path in files_under(source) if source.is_dir() else [source]:
        if path.suffix != ".map":
            copy = target / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _write_changed(sources: dict[str, bytes], folder: Path) -> bool:
    changed = False
    for name, content in sources.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            changed = True
    return changed


def _add_mathjax(target: Path) -> None:
    """The 3 MB of MathJax's 23 that the pages load."""
    package = metadata.distribution("sphinx-mathjax-offline")
    source = Path(str(package.locate_file("sphinx-mathjax-offline/static/mathjax")))
    for part in _MATHJAX_PARTS:
        _copy(source / part, target / part)


def _jupyter_book(folder: Path) -> bool:
    """As `jupyter-book build -W -n --keep-going`. It changes global state, so it runs alone."""
    from jupyter_book.sphinx import build_sphinx
    from sphinx.util.console import nocolor

    nocolor()
    source = folder / "source"
    overrides = {"external_toc_path": str(source / "_toc.yml"), "latex_individualpages": False}
    return not build_sphinx(
        source,
        folder / "html",
        noconfig=True,
        path_config=source / "_config.yml",
        confoverrides=overrides | {"nitpicky": True},
        quiet=True,
        warningiserror=True,
        keep_going=True,
    )


if __name__ == "__main__":
    hurry()
    for module in _SLOW_TO_LOAD:
        import_module(module)
    if named := sys.stdin.read():
        sys.exit(0 if _jupyter_book(Path(named)) else 1)
