"""What a page offers, and which chapters depend on the fetched data."""

import re

from toybook import CHECKOUT

from survutil.datasets import store
from survutil.pipeline.parameters.settings import chapter_settings
from survutil.pipeline.running.job import make_job
from survutil.pipeline.running.runner import run_chapters
from survutil.pipeline.site.downloads import evidence_files
from survutil.pipeline.site.pages import make_page
from survutil.pipeline.sources import Book


def job(root, chapter, *pairs):
    return make_job(Book(root), chapter_settings(Book(root), chapter, pairs))


def test_the_script_and_the_command_have_the_runs_parameters_and_source(toy):
    toy.edit("notebooks/alpha.py", 'Literal["auto", "toy"]', 'Literal["auto", "full", "toy"]')
    toy.edit("notebooks/alpha.py", '"kind": kind,', '"kind": kind, "dataset": "toy",')
    run = job(toy.root, "alpha", ("seed", "7"))
    page = make_page(run, run_chapters([run])["alpha"])
    assert "survutil run alpha -p data toy -p seed 7\\n" in page.notebook
    expected = toy.read("notebooks/alpha.py").replace('Path = "auto"', "Path = 'toy'")
    assert page.downloads["alpha.py"] == expected.replace("ge=0)] = 0", "ge=0)] = 7")


def test_the_claims_and_rs_answers_are_offered_and_no_other_data(toy):
    toy.edit("notebooks/alpha.py", "Field = dict", 'READ = "r_fit.json", "rows.json"\nField = dict')
    files = {"r_fit.json": "", "fit.R": "r_fit.json", "r_other.json": "", "other.R": ""}
    for name, text in (files | {"rows.json": ""}).items():
        toy.write(f"book/data/{name}", text)
    assert list(evidence_files(job(toy.root, "alpha"))) == ["alpha.yml", "r_fit.json", "fit.R"]


def test_fetching_changes_the_keys_of_only_the_chapters_that_read_the_downloads(toy):
    jobs = [job(CHECKOUT, chapter) for chapter in Book(CHECKOUT).chapters]
    before = [each.key() for each in jobs]
    toy.write(f"../fetched/{store.WORKBOOK}", "")
    again = [each.chapter for each, key in zip(jobs, before, strict=True) if each.key() != key]
    assert again == ["tcga", "esrd"]


def test_every_module_that_reaches_the_downloads_is_a_known_reader():
    names = "|".join(store.READERS)
    reaching = re.compile(rf"^ *from survutil\.(?:datasets|folders)\b.*\b(?:{names})\b", re.M)
    for path in (CHECKOUT / "survutil").rglob("*.py"):
        if (
            "pipeline" not in path.parts
            and path.stem != "cli"
            and reaching.search(path.read_text())
        ):
            assert path.stem in store.READERS, path
