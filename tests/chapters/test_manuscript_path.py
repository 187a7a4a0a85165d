"""The manual's path from a file to a manuscript, whose numbers must be the page's."""

import csv
import json
import re
import shlex
from pathlib import Path

import docx
from bs4 import BeautifulSoup

from survutil.cli import main

MANUAL = Path(__file__).parents[2] / "docs" / "manuscript.md"


def listing(language):
    return re.search(rf"^```{language}\n(.*?)^```", MANUAL.read_text("utf-8"), re.M | re.S)[1]


def cells(rows):
    """What each column holds, without the labels and blanks, which Word arranges otherwise."""
    columns = list(zip(*rows, strict=True))[1:]
    return [[" ".join(text.split()) for text in column if text] for column in columns]


def test_the_word_file_holds_the_pages_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SURVUTIL_CACHE", str(tmp_path / "cache"))
    exec(listing("python"))
    Path("trial.yml").write_text(listing("yaml"))
    for line in listing("bash").splitlines():
        assert main(shlex.split(line)[1:]) == 0

    page = BeautifulSoup(Path("trial/html/index.html").read_bytes(), "html.parser")
    document = docx.Document("trial/manuscript/report.docx")
    lines = [each.text.replace("\xa0", " ") for each in document.paragraphs]
    captions = dict(re.findall(r"^((?:Table|Figure) S?\d+)\. (.*)", "\n".join(lines), re.M))
    names = [name for name in captions if name.startswith("Table")]
    tables = page.select(".result-table")
    assert len(tables) == len(names) >= 4
    for table in tables:
        (name,) = (each for each in names if table.figcaption.text.startswith(captions[each]))
        shown = [[cell.get_text() for cell in row(["th", "td"])] for row in table("tr")]
        rows = document.tables[names.index(name)].rows
        assert cells([[cell.text for cell in row.cells] for row in rows]) == cells(shown)
        saved = Path(f"trial/manuscript/tables/table-{name.split()[1]}.csv").read_text("utf-8-sig")
        assert list(csv.reader(saved.splitlines())) == shown

    ratios = next(each for each in document.tables if "Adjusted p" in each._tbl.xml)
    treatment, placebo = ([cell.text for cell in row.cells] for row in ratios.rows[1:3])
    assert (treatment[0], placebo[0], placebo[-1]) == ("Treatment", "placebo", "")
    assert treatment[-1].startswith("0.")

    figures = [each.figcaption.get_text() for each in page.select(".result-figure")]
    assert len(document.inline_shapes) == len(figures) >= 3
    assert sorted(figures) == sorted(captions[name] for name in captions if name not in names)
    assert 5 <= sum("S" not in name for name in captions) <= 6

    results = " ".join(lines[lines.index("Results") : lines.index("Discussion")])
    assert not re.search(r"\b(is|are|has|have|does)\b", results)
    for series in ("Table ", "Table S", "Figure ", "Figure S"):
        numbers = [name for name in captions if re.fullmatch(rf"{series}\d+", name)]
        assert re.findall(rf"{series}\d+", results) == numbers

    text = " ".join(lines)
    values = json.loads(Path("trial/results/compare.json").read_bytes())["values"]
    # In R: the 312 randomised patients of survival::pbc, of whom 125 died.
    assert "included 312 patients, with 125 events" in text
    assert f"log-rank test, p = {values['log_rank.p']:.3f}" in text
    for done in (
        "Kaplan-Meier method",
        "by the log-rank test",
        "as its logarithm",
        "up to 10 years",
        "(STROBE) statement",
    ):
        assert done in text
    assert not re.search(r"imputed|Gray|Aalen|has no entry", text)
    checklist = {
        row.td.text: row("td")[-1].text for row in page.select("#reporting-checklist tbody tr")
    }
    assert checklist["Unadjusted and adjusted estimates, with intervals"] == "reported"
    assert checklist["Subgroups and interactions"] == "not reported"
    assert str(tmp_path) not in document.element.xml
