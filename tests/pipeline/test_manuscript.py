"""`--manuscript` and the site's downloads, on a small chapter whose text is awkward."""

import csv
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import docx
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from toybook import Toy

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
CHAPTER = r"""# %% [markdown]
# # A study

# %% tags=["parameters"]
seed: int = 7

# %%
import pandas as pd

from survutil.report.asides import Advice, Aside, Passage
from survutil.report.display import present, say, show
from survutil.report.exhibits import Flow
from survutil.report.methods.forms import method, methods
from survutil.report.results import Results
from survutil.report.style import panel

results = Results("alpha", globals())
results.leave_out("unwanted")


class Mine(float):
    pass


@methods.register
def _(value: Mine):
    yield method("regression", "It was fitted by Cox's method.", "cox1972", "unknown2000")


results["first"] = results["second"] = Mine(1)

# %% [markdown] journal_title="Patients"
# (alpha-data)=
# ## Who took part?

# %% tags=["main-figure", "main-table"]
steps = [("90", "rows", False), ("<5", "left out: $5_$10^", True), ("87", "analysed", False)]
present(Flow(steps, "The flow."))
labels = ["=1+1", "Sex: female", "Sex: <w:br/>", "年龄\x07"]
show(pd.DataFrame({"@n": [-1.5, 2.0, 3.0, 4.0]}, labels), caption="A table. Its note.", digits=1)
say("They were", Passage(["**few**. That was all.", Aside("So it goes."), Advice("Find more.")]))

# %% [markdown]
# ## Nothing is shown here

# %% [markdown] tags=["supplement"]
# ## Checks

# %% tags=["main-table"]
show(pd.DataFrame({"n": [2]}), caption="Checked.")
say("It held.")

# %% [markdown]
# ## Curves

# %% tags=["main-figure"]
left, right = panel("Left axis", title="One"), panel("Right axis", title="Two")
left.plot([0, 1], [0, 1])
right.plot([0, 1], [1, 0])
show(panel("\U000e0100\U00013000\U0003134a"), caption="No font has this.")
show(left, right, caption="Two panels.", alt="Two lines.")

# %% tags=["unwanted"]
show(pd.DataFrame({"n": [1]}), caption="Left out.")

# %% tags=["summary"]
show(pd.DataFrame({"n": [87]}), caption="Lifted.")

# %%
results.publish()
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    toy = Toy(tmp_path_factory.mktemp("manuscript"))
    toy.write("notebooks/alpha.py", CHAPTER)
    process = toy.start("run", "alpha", "--manuscript", "--out", "out")
    said = process.communicate()[0]
    assert process.returncode == 0, said
    folder = toy.root / "out" / "manuscript"
    document = docx.Document(folder / "report.docx")
    lines = [each.text.replace("\xa0", " ") for each in document.paragraphs]
    return SimpleNamespace(toy=toy, folder=folder, said=said, document=document, lines=lines)


def test_marked_exhibits_are_in_the_main_text_and_the_rest_in_a_supplement(run):
    at = run.lines.index("Supplement")
    main, supplement = (
        [line for line in lines if line.startswith(("Table ", "Figure "))]
        for lines in (run.lines[:at], run.lines[at:])
    )
    assert main == ["Table 1. A table.", "Figure 1. The flow.", "Figure 2. Two panels."]
    assert [line.split(".")[0] for line in supplement] == ["Table S1", "Figure S1", "Table S2"]
    assert run.lines.index("It held (Table S2).") > at
    assert "The supplement reports on checks (Table S2)." in run.lines[:at]
    assert {"Its note.", "Patients", "Curves", "Main text: 1 table and 2 figures."} <= {*run.lines}
    assert "Nothing is shown here" not in run.lines
    names = sorted(path.name for path in (run.folder / "tables").iterdir())
    assert names == ["table-1.csv", "table-S1.csv", "table-S2.csv"]


def test_a_sentence_cites_its_exhibits_and_advice_is_left_to_the_author(run):
    cited = "They were **few** (Figure 1 and Table 1). That was all. [Author: Find more.]"
    assert cited in run.lines
    page = (run.folder.parent / "html/index.html").read_text(encoding="utf-8")
    assert "That was all. So it goes. Find more." in page


def test_text_stays_text_in_word_and_in_a_spreadsheet(run):
    rows = [[cell.text for cell in row.cells] for row in run.document.tables[0].rows]
    assert rows == [
        ["", "@n"],
        ["=1+1", "−1.5"],
        ["Sex", ""],
        ["female", "2.0"],
        ["<w:br/>", "3.0"],
        ["年龄 ", "4.0"],
    ]
    with (run.folder / "tables/table-1.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[:2] == [["", "'@n"], ["'=1+1", "−1.5"]]


@pytest.mark.parametrize(
    ("number", "millimetres", "words"),
    [(1, 89, ["<5 left out: $5_$10^", "87 analysed"]), (2, 180, ["Left axis", "Right axis"])],
)
def test_a_figure_is_one_file_of_vectors_at_a_journals_width(run, number, millimetres, words):
    (page,) = PdfReader(run.folder / f"figures/figure-{number}.pdf").pages
    assert page.mediabox.width / 72 * 25.4 == pytest.approx(millimetres, abs=0.2)
    assert not page.images
    assert all(each in page.extract_text() for each in words)
    with Image.open(run.folder / f"figures/figure-{number}.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert picture.width / 300 * 25.4 == pytest.approx(millimetres, abs=0.2)


def test_a_missing_font_is_named(run):
    assert "Figure S1: No installed font can draw" in run.said
    assert any(line.startswith("Figure S1.") and "Noto Sans CJK" in line for line in run.lines)


def test_a_new_kind_of_value_brings_its_own_method_once(run):
    assert "It was fitted by Cox's method [1,2]." in run.lines
    assert "1. Cox DR. Regression models and life-tables. JRSS B. 1972." in run.lines
    assert "2. [Author: book/references.bib has no entry unknown2000.]" in run.lines
    assert any(line.endswith("The random seed was 7.") for line in run.lines)


def test_nothing_of_the_manuscript_is_published(run):
    out = run.folder.parent
    for name in ("notebooks/alpha.ipynb", "html/downloads/alpha.ipynb", "html/index.html"):
        text = (out / name).read_text(encoding="utf-8")
        assert "survutil.manuscript" not in text
        assert "JVBER" not in text  # How a PDF begins, in base64.


@pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
def test_each_table_and_figure_downloads_from_disk(run):
    saved = {}
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        tab.goto((run.folder.parent / "html/index.html").as_uri())
        for button in tab.locator(".exhibit-download").all():
            with tab.expect_download() as started:
                button.click()
            saved[started.value.suggested_filename] = started.value.path().read_bytes()
    assert len(saved) == 6
    assert saved["table-2.csv"] == (run.folder / "tables/table-1.csv").read_bytes()
    assert b"87 analysed" in saved["figure-1.svg"]
    sheet = ElementTree.fromstring(saved["figure-3.svg"])
    assert [panel.get("x") for panel in sheet] == ["0", "252"]
    assert {"Left axis", "Right axis"} <= set(sheet.itertext())
    names = [each.get("id") for each in sheet.iter() if each.get("id")]
    assert len(names) == len(set(names))


def test_an_edited_draft_is_never_replaced(run):
    (run.folder / "report.docx").write_bytes(b"The author's own words")
    process = run.toy.start("run", "alpha", "--manuscript", "--out", "out")
    assert "manuscript/report.docx (edited)" in process.communicate()[0]
    assert process.returncode == 2
