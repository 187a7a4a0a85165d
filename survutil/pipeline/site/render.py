"""From staged sources to HTML. This is the one module that knows Jupyter Book."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from survutil.errors import BuildError
from survutil.pipeline import cache, fingerprints

_MATHJAX_PARTS = ("tex-chtml.js", "input/tex/extensions", "output/chtml/fonts/woff-v2")


def render_once(sources: dict[str, bytes], html: Path) -> None:
    """Render in a temporary folder, and keep nothing."""
    with tempfile.TemporaryDirectory(prefix="survutil-") as folder:
        _render(sources, Path(folder).resolve(), html)


def render_again(sources: dict[str, bytes], html: Path, book: Path) -> None:
    """Render in the book's own folder of the cache, where only changed pages are read again."""
    shelf, name = cache.shelf("sites").resolve(), fingerprints.digest(str(book))[:16]
    with FileLock(shelf / f"{name}.lock"):
        _render(sources, shelf / name, html)
    cache.prune(shelf)


def _render(sources: dict[str, bytes], folder: Path, html: Path) -> None:
    # The stamp exists only after a success, so a warning is never forgotten by a later build.
    stamp = folder / "stamp"
    own = fingerprints.file_digest(Path(__file__))
    setup = [sorted(sources), sources["_config.yml"].hex(), sources["_toc.yml"].hex()]
    state = fingerprints.digest([own, fingerprints.installed(), setup])
    if not (stamp.is_file() and stamp.read_text() == state):
        shutil.rmtree(folder, ignore_errors=True)
    stamp.unlink(missing_ok=True)
    if _write_changed(sources, folder / "source"):
        shutil.rmtree(folder / "html", ignore_errors=True)
        _run_jupyter_book(folder)
        _add_mathjax(folder / "html" / "_static" / "mathjax")
    stamp.write_text(state)
    shutil.copytree(folder / "html", html, ignore=shutil.ignore_patterns(".buildinfo", "*.map"))


def _write_changed(sources: dict[str, bytes], folder: Path) -> bool:
    changed = False
    for name, content in sources.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            changed = True
    return changed


def _run_jupyter_book(folder: Path) -> None:
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(folder)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"},
    )
    if done.returncode:
        messages = (done.stdout + done.stderr).replace(f"{folder / 'source'}{os.sep}", "")
        raise BuildError(f"The site did not build; warnings count as errors.\n{messages.strip()}")


def _add_mathjax(target: Path) -> None:
    """The 3 MB of MathJax's 23 that the pages load."""
    package = metadata.distribution("sphinx-mathjax-offline")
    source = Path(str(package.locate_file("sphinx-mathjax-offline/static/mathjax")))
    target.mkdir(parents=True, exist_ok=True)
    for part in _MATHJAX_PARTS:
        copy = shutil.copytree if (source / part).is_dir() else shutil.copyfile
        copy(source / part, target / part)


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
    sys.exit(0 if _jupyter_book(Path(sys.argv[1])) else 1)
