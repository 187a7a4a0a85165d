"""Each link to evidence lands in a section that states its test, its number and its grade.

The site is the one that SURVUTIL_SITE names, from `build` or from `run`, or else a toy.
"""

import json
import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from toybook import Toy

from survutil.report.tallies import verdict_word

CLAIMS = """
groups:
  - {where: Table 3, evidence: alpha-data, rule: exact, claims: [
      {id: size, what: People, printed: "1432"},
      {id: half, what: Half, printed: "716", rule: arithmetic, formula: n / 2, given: {n: "1432"},
       evidence: alpha-sums}]}
conclusions:
  - {id: more, statement: There are more, test: The gain, evidence: alpha-sums, needs: {}}
  - {id: ours, own: true, statement: "Twice?", test: The ratio, scale: ratio, evidence: alpha-last}
"""
CHAPTER = """# %% [markdown]
# # A paper

# %% tags=["parameters"]
seed: int = 0

# %%
from survutil.data.load import load_cohort
from survutil.datasets.embedded import ROSSI
from survutil.evaluation.intervals import Estimate
from survutil.report.results import Results

results = Results("alpha", globals())
results.use(load_cohort("auto", [ROSSI]))
results["mean"], results["size"] = 2.0, 432
results["timing"] = {"confirmed": True, "unconfirmed": []}
results["cv.best"] = "cox"

# %% [markdown]
# (alpha-data)=
# ## Data
#
# ```bash
# # A comment, and no heading.
# ```
#
# (alpha-gaps)=
# (alpha-sums)=
# ### Sums

# %%
results.claim("size", 432)
results.conclude("more", Estimate(0.2, 0.1, 0.3))
results.conclude("ours", Estimate(0.5, 0.4, 0.6))

# %% [markdown]
# (alpha-last)=
# ## Last

# %%
results.publish()
"""
FRONT = """# Front
{% for each in book.alpha.conclusions %}
- [{{ each.statement }}](#{{ each.evidence | safe }})
{% endfor %}
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if named := os.environ.get("SURVUTIL_SITE"):
        return Path(named).resolve()
    toy = Toy(tmp_path_factory.mktemp("site"))
    toy.write("notebooks/alpha.py", CHAPTER)
    toy.write("book/claims/alpha.yml", CLAIMS)
    toy.write("book/index.md", FRONT)
    entry = "@article{collins2024, author={Collins, G.}, year={2024}, journal={BMJ}, title={T}}"
    toy.write("book/references.bib", entry)
    process = toy.start("build")
    said = process.communicate()[0]
    assert process.returncode == 0, said
    return toy.root / "_build/html"


@pytest.fixture(scope="module")
def pages(site):
    texts = {path.name: path.read_text(encoding="utf-8") for path in site.glob("*.html")}
    return {name: BeautifulSoup(text, "html.parser") for name, text in texts.items()}


@pytest.fixture(scope="module")
def chapters(site):
    files = [path for path in (site.parent / "results").glob("*.json") if "." not in path.stem]
    return [json.loads(path.read_bytes()) for path in files]


def words(text):
    return " ".join(text.replace("’", "'").split())


def name_of(entry):
    return entry.get("what") or entry["statement"]


def stated(entry):
    """What must stand in an entry's row."""
    shown = entry["shown"]
    if "grade" in entry:
        return [name_of(entry), entry["test"], *shown["estimates"], verdict_word(entry)]
    numbers = [shown[part] for part in ("printed", "value", "range", "gap")]
    return [name_of(entry), *numbers, entry.get("formula", ""), verdict_word(entry)]


def section_at(pages, page, link):
    address = urlsplit(link["href"])
    target = pages[address.path or page].find(id=address.fragment)
    return target if target.name == "section" else target.find_parent("section")


def test_each_link_lands_where_its_number_and_grade_are_stated(pages, chapters):
    entries = [entry for each in chapters for entry in each["claims"] + each["conclusions"]]
    assert entries
    for entry in entries:
        sections = [
            section_at(pages, name, link)
            for name, page in pages.items()
            for link in page.select(f'article a[href$="#{entry["evidence"]}"]')
            if words(link.text) == name_of(entry)
        ]
        assert sections, f"Nothing links to the evidence for {entry['id']}."
        for section in sections:
            rows = [words(row.text) for row in section.select(":scope > .section-grades tr")]
            assert any(all(part in row for part in stated(entry)) for row in rows), entry["id"]


def test_no_name_stands_for_two_numbers(chapters):
    for results in chapters:
        for claim in results["claims"]:
            if claim["value"] is not None and claim["id"] in results["values"]:
                recorded = results["values"][claim["id"]]
                assert recorded == pytest.approx(claim["value"], rel=1e-4), claim["id"]


def test_the_checklist_links_to_its_topics_and_puts_no_words_in_the_users_mouth(pages):
    followed = 0
    for name, page in pages.items():
        for row in page.select("#reporting-checklist tr"):
            if "held-out information" in row.text:
                assert "by you" not in row.text
            for link in row.select("a"):
                if link.text.startswith("Every predictor is known"):
                    assert "known_at_baseline" in section_at(pages, name, link).text
                    followed += 1
    assert followed
