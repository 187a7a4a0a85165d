import json
import os

import nbformat
import pytest
from toybook import CHECKOUT, Toy, contents

from survutil.pipeline.output import replacing
from survutil.pipeline.parameters.settings import chapter_settings
from survutil.pipeline.running.job import make_job
from survutil.pipeline.sources import Book

RUN = ("run", "alpha", "--no-html", "--out", "out")


def test_a_book_is_built_rebuilt_and_kept_through_a_warning(tmp_path, monkeypatch, survutil):
    toy = Toy(tmp_path, ("alpha", "beta")).enter(monkeypatch)
    assert "Data: toy.txt (simulated)" in survutil("build").out
    first = contents(toy.root / "_build")
    assert b"Chapter beta</span></a>: 2.00" in first["html/index.html"]
    assert b"It is 2.000 in 3 rows." in first["html/alpha.html"]
    assert b"Not a {{ template }}" in first["html/docs/parameters.html"]
    assert b"Seeds everything." in first["html/docs/parameters.html"]
    assert first["html/downloads/alpha.py"].decode() == toy.read("notebooks/alpha.py")
    assert json.loads(first["results/beta.model.json"]) == {"mean": 2}

    survutil("build")
    assert contents(toy.root / "_build") == first
    (cached,) = toy.folder.glob("cache/sites/*/html/beta.html")
    cached.write_text("damaged")
    survutil("build")
    assert contents(toy.root / "_build") == first

    toy.edit("notebooks/alpha.py", "The mean is", "The average is")
    survutil("build")
    assert "The average is" in toy.read("_build/html/alpha.html")
    assert first["html/beta.html"].decode() == toy.read("_build/html/beta.html")
    assert len(toy.kernel_runs) == 2

    good = contents(toy.root / "_build")
    toy.edit("book/glossary.md", "hazard", "peril")
    for _ in range(2):  # The second build, with nothing changed, must not forget the warning.
        assert "term not in glossary: 'hazard'" in survutil("build", code=1).err
    assert contents(toy.root / "_build") == good


def test_a_users_file_is_published_by_name_alone(toy, survutil):
    mine = toy.write("../secret-ward/mine.csv", "5 6")
    survutil("run", "alpha", "-p", "data", mine, "-p", "min_cell", "3", "--quick")
    (out,) = (toy.root / "runs").iterdir()
    page = (out / "html/index.html").read_text()
    assert "It is 5.500 in 2 rows." in page
    assert "This is a quick run" in page
    assert "<h1>Your own alpha" in page
    assert "Only for your file." in page
    assert "Only for the paper." not in page
    assert "Read mine.csv" in page
    for content in (contents(out) | contents(toy.folder / "cache")).values():
        assert b"secret-ward" not in content
        assert str(toy.folder).encode() not in content
    assert (toy.folder / "cache/chapters").stat().st_mode & 0o077 == 0

    notebook = nbformat.read(out / "notebooks/alpha.ipynb", 4)
    nbformat.validate(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.get("name") for output in outputs] == ["stdout", None]
    (parameters,) = [cell.source for cell in notebook.cells if "# Seeds" in cell.source]
    assert "Path = 'mine.csv'" in parameters
    results = toy.results(out)
    assert results["parameters"]["data"] == "mine.csv"
    assert results["values"]["reading"] == ["min_cell"]
    assert results["values"]["threads"] == "1"


@pytest.mark.parametrize(
    ("file", "misses"),
    [
        ("mine.txt.gz", True),
        ("mine.dic", True),
        ("book/claims/alpha.yml", True),
        ("book/data/deep/new.txt", True),
        ("../fetched/TCGA-CDR-SupplementalTableS1.xlsx", True),
        ("book/claims/other.yml", False),
        ("book/glossary.md", False),
    ],
)
def test_the_cache_key_follows_the_inputs(toy, file, misses):
    def key():
        book = Book(toy.root)
        return make_job(book, chapter_settings(book, "alpha", [("data", "mine.txt.gz")])).key()

    toy.write("mine.txt.gz", "1")
    toy.write("mine.dic", "1")
    before = key()
    toy.write(file, "22")
    assert (key() != before) == misses


def test_code_and_parameters_miss_the_cache_and_a_damaged_entry_is_made_again(toy, survutil):
    survutil(*RUN)
    assert "from the cache" in survutil(*RUN, "-p", "seed", "0").out
    survutil(*RUN, "-p", "seed", "1")
    toy.edit("notebooks/alpha.py", "+ seed", "+ 10")
    survutil(*RUN)
    assert toy.results("out")["values"]["mean"] == 12
    for entry in (toy.folder / "cache/chapters").iterdir():
        entry.write_text(entry.read_text().replace('"mean": 12.0', '"mean": 13.0'))
    survutil(*RUN)
    assert toy.results("out")["values"]["mean"] == 12
    assert len(toy.kernel_runs) == 4


@pytest.mark.parametrize(
    ("fail", "code", "words"),
    [
        ("cell", 1, "Chapter alpha failed in code cell 3 (notebooks/alpha.py, line "),
        ("input", 2, "survutil: Row 3 holds Ada.\n"),
        ("kernel", 1, "Chapter alpha lost its kernel"),
    ],
)
def test_a_failure_is_named_and_leaves_the_last_good_folder(toy, survutil, fail, code, words):
    with replacing(toy.root / "out") as folder:
        (folder / "good").write_text("good")
    message = survutil(*RUN, "-p", "fail", fail, code=code).err
    assert words in message
    assert ("ZeroDivisionError" in message) == ("Traceback" in message) == (fail == "cell")
    assert toy.read("out/good") == "good"


def test_results_of_the_wrong_form_fail_the_chapter(toy, survutil):
    toy.edit("notebooks/alpha.py", '"label": label', '"label": {"nested": 1}')
    assert "values > label" in survutil(*RUN, code=1).err


def test_a_kernel_of_the_same_name_elsewhere_is_not_used(toy, survutil, monkeypatch):
    toy.write("../jupyter/kernels/python3/kernel.json", '{"argv": ["false"]}')
    monkeypatch.setenv("JUPYTER_PATH", str(toy.folder / "jupyter"))
    survutil(*RUN)
    assert toy.results("out")["values"]["n"] == 3


def test_the_kernel_keeps_the_books_root_on_pythonpath(toy, survutil, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(toy.root), str(CHECKOUT)]))
    toy.write("beside.py", "")
    toy.edit("notebooks/alpha.py", "import hashlib", "import beside, hashlib")
    survutil(*RUN)
    assert toy.results("out")["values"]["n"] == 3


def test_a_missing_page_is_refused_before_any_chapter_runs(toy, survutil):
    (toy.root / "book/glossary.md").unlink()
    assert "there is no book/glossary.md" in survutil("build", code=2).err
    assert not toy.kernel_runs
