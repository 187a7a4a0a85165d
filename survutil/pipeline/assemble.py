"""`build` and `run`: execute, make the pages, render, and put the output folder in place."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from survutil.pipeline.output import check_replaceable, replacing, write_files
from survutil.pipeline.parameters.settings import Settings, chapter_settings
from survutil.pipeline.running.job import make_job
from survutil.pipeline.running.runner import run_chapters, tell
from survutil.pipeline.site import render, staging
from survutil.pipeline.site.downloads import write_downloads
from survutil.pipeline.site.pages import Page, make_page
from survutil.pipeline.sources import Book


def build_book(book: Book, out: Path, *, quick: bool) -> None:
    staging.check_contents(book)
    check_replaceable(out)
    pages = _pages(book, [chapter_settings(book, name, quick=quick) for name in book.chapters])
    sources = staging.book_sources(book, pages)
    tell("Rendering the site")
    with replacing(out) as folder:
        render.render_again(sources, folder / "html", book.root)
        _write_pages(pages, folder, html=True)
    tell(f"Wrote {out / 'html' / 'index.html'}")


def run_chapter(book: Book, settings: Settings, out: Path, *, html: bool, manuscript: bool) -> None:
    check_replaceable(out)
    job = replace(make_job(book, settings), manuscript=manuscript)
    with render.builder() if html else nullcontext() as build:
        # Printed figures depend on the installed fonts, of which the cache knows nothing.
        outcome = run_chapters([job], cached=not manuscript)[job.chapter]
        page = make_page(job, outcome)
        with replacing(out) as folder:
            if manuscript:
                from survutil.pipeline.manuscript.draft import write_manuscript

                write_manuscript(folder / "manuscript", job, outcome, page)
            if build:
                tell("Rendering the page")
                render.render_once(staging.chapter_sources(book, page), folder / "html", build)
            _write_pages([page], folder, html=html)
    tell(f"Wrote {out / ('html/index.html' if html else f'results/{page.chapter}.json')}")
    if manuscript:
        tell(f"Wrote {out / 'manuscript' / 'report.docx'}")


def _pages(book: Book, settings: list[Settings]) -> list[Page]:
    jobs = [make_job(book, each) for each in settings]
    outcomes = run_chapters(jobs)
    return [make_page(job, outcomes[job.chapter]) for job in jobs]


def _write_pages(pages: list[Page], folder: Path, *, html: bool) -> None:
    for page in pages:
        write_files(folder / "notebooks", {f"{page.chapter}.ipynb": page.notebook})
        write_files(folder / "results", page.results)
        if html:
            write_downloads(folder / "html", page.downloads)
