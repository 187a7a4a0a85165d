"""A chapter's script and its .ipynb twin, kept in step by jupytext."""

import os
import shutil

import nbformat
import pytest
from jupytext.cli import jupytext
from toybook import CHECKOUT

from survutil.pipeline.sources import Book


@pytest.fixture(params=["checkout", "init"])
def notebooks(request, tmp_path, survutil, monkeypatch):
    root = tmp_path / "book"
    if request.param == "init":
        survutil("init", root)
    else:
        shutil.copytree(
            CHECKOUT / "notebooks", root / "notebooks", ignore=shutil.ignore_patterns("*.ipynb")
        )
        shutil.copy(CHECKOUT / "pyproject.toml", root)
    monkeypatch.chdir(root)
    return root / "notebooks"


def sync(edited, *, older):
    os.utime(older, (1000, 1000))
    assert jupytext(["--sync", f"notebooks/{edited.name}"]) == 0


@pytest.mark.parametrize("chapter", Book(CHECKOUT).chapters)
def test_an_edit_on_either_side_reaches_the_other_and_changes_nothing_else(notebooks, chapter):
    script, twin = notebooks / f"{chapter}.py", notebooks / f"{chapter}.ipynb"
    original = script.read_text(encoding="utf-8")
    assert jupytext(["--sync", f"notebooks/{script.name}"]) == 0

    notebook = nbformat.read(twin, 4)
    notebook.cells[-1].source += "  # from the twin"
    nbformat.write(notebook, twin)
    sync(twin, older=script)
    assert script.read_text(encoding="utf-8") == original.rstrip() + "  # from the twin\n"

    script.write_text(original.rstrip() + "  # from the script\n", encoding="utf-8")
    sync(script, older=twin)
    assert nbformat.read(twin, 4).cells[-1].source.endswith(")  # from the script")
