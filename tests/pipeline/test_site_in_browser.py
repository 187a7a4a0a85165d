"""The site as a reader opens it from disk: the one that SURVUTIL_SITE names, or else a toy."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright
from toybook import Toy

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE = {"width": 375, "height": 740}
WIDE_TABLE = "\n" + "\n".join(f"|{cell}" * 20 + "|" for cell in ["Heading", "---", "0.123"])
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if named := os.environ.get("SURVUTIL_SITE"):
        return Path(named).resolve()
    toy = Toy(tmp_path_factory.mktemp("site"))
    toy.edit("notebooks/alpha.py", '"plain"', r'"<img src=x onerror=a()> $5_$10^ \\frac{ %"')
    toy.write("book/glossary.md", toy.read("book/glossary.md") + WIDE_TABLE)
    process = toy.start("build")
    said = process.communicate()[0]
    assert process.returncode == 0, said
    return toy.root / "_build/html"


@pytest.fixture(scope="module")
def pages(site):
    found = [path for path in sorted(site.rglob("*.html")) if "_static" not in path.parts]
    assert site / "index.html" in found
    return {path: BeautifulSoup(path.read_text(), "html.parser") for path in found}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    """An offline tab. A script error, a failed request or an outside request fails the test."""
    context, faults = browser.new_context(offline=True), []
    tab = context.new_page()

    def requested(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            faults.append(f"{tab.url} asked for {request.url}")

    def failed(request):
        if "ERR_ABORTED" not in request.failure:  # Leaving a page aborts what it still loads.
            faults.append(f"{tab.url} lacks {request.url}")

    tab.on("request", requested)
    tab.on("requestfailed", failed)
    tab.on("pageerror", lambda error: faults.append(f"{tab.url}: {error}"))
    yield tab
    context.close()
    assert not faults


def test_no_link_is_dead(pages):
    ids = {path: {each["id"] for each in page.select("[id]")} for path, page in pages.items()}
    dead = []
    for path, page in pages.items():
        for link in page.select("a[href]"):
            url = urlsplit(link["href"])
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            found = (
                unquote(url.fragment) in ids.get(target, ()) if url.fragment else target.exists()
            )
            if not (url.scheme or found):
                dead.append((path.name, link["href"]))
    assert not dead


def test_every_figure_has_a_caption_and_alt_text_and_no_template_is_left(pages):
    for path, page in pages.items():
        for figure in page.select(".result-figure, .result-table, figure:has(img)"):
            assert figure.figcaption and figure.figcaption.text.strip(), path
        for image in page.select("article img"):
            assert image.get("alt", "").strip(), path
            assert not image["alt"].endswith((".png", ".svg")), path
        assert "&#x00" not in page.text, path


def test_every_page_loads_typesets_its_mathematics_and_fits_a_phone(pages, tab):
    tab.set_viewport_size(PHONE)
    formulas = 0
    for path, page in pages.items():
        tab.goto(path.as_uri())
        if expected := len(page.select("article .math")):
            expect(tab.locator("article .math mjx-container")).to_have_count(
                expected, timeout=30_000
            )
            faulty = tab.locator("mjx-merror, mjx-mtext[style*='red']")
            assert not faulty.all_text_contents(), path
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        formulas += expected
    assert formulas


def test_search_leads_to_the_words_marked(site, tab):
    tab.goto((site / "index.html").as_uri())
    tab.locator(".search-button__button:visible").first.click()
    tab.keyboard.type("hazard")
    tab.keyboard.press("Enter")
    tab.locator("#search-results li a:not([href*='#'])").last.click()
    mark = tab.locator("article .highlighted").first
    expect(mark).to_have_text(re.compile("hazard", re.I), timeout=30_000)
    tab.wait_for_function(
        """[...document.querySelectorAll("article .highlighted")]
        .map((mark) => mark.getBoundingClientRect())
        .some((box) => box.height && box.top >= 0 && box.bottom <= innerHeight)"""
    )


def test_the_phone_menu_opens_and_leads_on(site, tab):
    tab.set_viewport_size(PHONE)
    tab.goto((site / "index.html").as_uri())
    link = tab.locator(".bd-links a[href='glossary.html']")
    expect(link).not_to_be_in_viewport()
    tab.locator(".primary-toggle:visible").click()
    link.click()
    expect(tab).to_have_url(re.compile("glossary.html$"))


def test_code_is_folded_until_one_button_opens_it_all(pages, tab):
    tab.goto(next(path for path, page in pages.items() if page.select(".cell_input")).as_uri())
    shown = tab.locator(".cell_input:visible")
    expect(shown).to_have_count(0)
    tab.get_by_role("button", name="Show all code").click()
    expect(shown).to_have_count(tab.locator(".cell_input").count())
    tab.get_by_role("button", name="Hide all code").click()
    expect(shown).to_have_count(0)


@pytest.fixture
def chapter(pages):
    """The address of a page that has downloads, contents and a record."""
    return next(path for path, page in pages.items() if page.select("#record details")).as_uri()


def test_downloads_are_saved_whole_from_disk(site, chapter, tab):
    tab.goto(chapter)
    links = tab.locator(".page-tools a[download]").all()
    assert len(links) >= 3
    for link in links:
        with tab.expect_download() as started:
            link.click()
        offered = site / link.get_attribute("href")
        assert started.value.suggested_filename == offered.name
        assert started.value.path().read_bytes() == offered.read_bytes()


def test_the_contents_drawer_closes_on_a_choice(chapter, tab):
    tab.set_viewport_size(PHONE)
    tab.goto(chapter)
    tab.locator(".secondary-toggle:visible").click()
    tab.locator("dialog[open] a[href='#record']").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    expect(tab.locator("#record h2")).to_be_in_viewport()


def test_dropdowns_are_open_in_print_and_closed_after(chapter, tab):
    tab.goto(chapter)
    table = tab.locator("#record details table")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(table).to_be_visible()
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(table).to_be_hidden()


def test_a_wide_table_keeps_its_row_names_on_a_phone(pages, tab):
    tab.set_viewport_size(PHONE)
    widest = {
        path: max((len(row.select("td, th")) for row in page.select("tbody tr")), default=0)
        for path, page in pages.items()
    }
    tab.goto(max(widest, key=widest.get).as_uri())
    shifts = tab.locator(".scroll, .pst-scrollable-table-container").evaluate_all(
        """(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 5).map((box) => {
            box.scrollLeft = box.scrollWidth;
            const name = box.querySelector("tbody tr > :first-child");
            return name.getBoundingClientRect().left - box.getBoundingClientRect().left;
        })"""
    )
    assert shifts
    assert min(shifts) > -1
