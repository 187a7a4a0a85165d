"""What a chapter can rely on: plain Markdown, a lifted summary, and cells left out by tag."""

import jupytext
import nbformat
import pytest
from bs4 import BeautifulSoup
from IPython.core.interactiveshell import InteractiveShell

from survutil.errors import InputError
from survutil.pipeline.parameters.settings import chapter_settings
from survutil.pipeline.running.job import make_job
from survutil.pipeline.sources import Book

CLAIMS = """
groups:
  - {where: Table 1, evidence: alpha-data, rule: exact, claims: [
      {id: size, what: "People <b>", printed: "1432"}]}
conclusions:
  - {id: more, statement: There are more, test: The gain, evidence: alpha-more, needs: {}}
"""
CHAPTER = """# %% [markdown]
# # A paper
#
# The question.

# %% tags=["parameters"]
further: bool = False

# %%
from survutil.data.load import load_cohort
from survutil.datasets.embedded import ROSSI
from survutil.report.results import Results

results, ran = Results("alpha", globals()), []
results.use(load_cohort("auto", [ROSSI]))
results["timing"] = {"confirmed": False, "unconfirmed": ["age"]}
if not further:
    results.leave_out("more")

# %% [markdown]
# (alpha-data)=
# ## Data

# %%
results.claim("size", 432)
print("first")

# %% tags=["own-data"]
ran.append("own")

# %% [markdown] tags=["more"]
# (alpha-more)=
# ## More

# %% tags=["more"]
ran.append("more")

# %%
results["ran"] = ran
print("second")

# %% [markdown] tags=["summary"]
# ## Verdict

# %% tags=["summary"]
print("The paper has", results.as_printed("size"))

# %%
results.publish()
"""


@pytest.fixture
def paper(toy):
    toy.write("notebooks/alpha.py", CHAPTER)
    toy.write("book/claims/alpha.yml", CLAIMS)
    entry = "@article{collins2024, author={Collins, G.}, year={2024}, journal={BMJ}, title={T}}"
    toy.write("book/references.bib", entry)
    return toy


def job_with(toy, text):
    toy.edit("notebooks/alpha.py", "Only for your file.", text)
    return make_job(Book(toy.root), chapter_settings(Book(toy.root), "alpha"))


@pytest.mark.parametrize(
    "text",
    [
        '{% include "opening.md" %}',
        "{%- if quick %}a{% endif %}",
        "It is {{ best }}.",
        'It is {{ci("a")}}.',
        r'$\beta_{{ num("b") }}$',
        "{{parameters.seed}}",
        "{# A note. #}",
    ],
)
def test_a_template_in_a_cell_is_refused(toy, text):
    with pytest.raises(InputError, match=r"upgrade steps in CHANGELOG\.md"):
        job_with(toy, text)


@pytest.mark.parametrize(
    "text", [r"$\frac{{a}}{b}$", r"$\frac{{ a }}{{ b }} x^{{2}}$", "[a]{#id}", r"$\text{5\%}$"]
)
def test_latex_and_ids_are_no_templates(toy, text):
    assert text in job_with(toy, text).script


def test_the_page_is_in_reading_order_and_the_notebook_in_running_order(paper, survutil):
    survutil("run", "alpha", "--out", "out")
    assert paper.results("out")["values"]["ran"] == []
    page = BeautifulSoup(paper.read("out/html/index.html"), "html.parser").article
    assert [each.text.rstrip("#") for each in page.select("h1, h2, h3")] == [
        "A paper",
        "Verdict",
        "The paper's conclusions",
        "The printed figures",
        "Data",
        "Reporting checklist",
        "When the predictors were recorded",
        "Record",
    ]
    assert "432 people, 114 events" in page.select_one(".admonition").text
    assert page.select_one("#alpha-verdict")
    assert [(link["href"], link.text) for link in page.select(".graded a")] == [
        ("#alpha-data", "People <b>")
    ]
    printed = [each.text.split() for each in page.select(".cell_output")]
    assert printed == [["The", "paper", "has", "1,432"], ["first", "second"]]
    assert len(page.select("details.hide")) == 3

    notebook = nbformat.read(paper.root / "out/notebooks/alpha.ipynb", 4)
    nbformat.validate(notebook)
    *_, summary, last = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert summary.metadata.tags == ["summary"]
    assert "1 differs" in last.outputs[0].data["text/html"]
    assert not any("more" in cell.metadata.get("tags", []) for cell in notebook.cells)


def test_any_kernel_skips_what_is_left_out_and_starts_afresh(paper, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(paper.folder))
    shell = InteractiveShell()
    monkeypatch.setattr("survutil.report.results.get_ipython", lambda: shell)
    cells = [cell for cell in jupytext.reads(CHAPTER, "py").cells if cell.cell_type == "code"]
    for more, ran in [(False, []), (True, ["more"]), (False, [])]:
        shell.user_ns["further"] = more
        for cell in cells[1:]:
            shell.run_cell(cell.source).raise_error()
        assert shell.user_ns["ran"] == ran


def test_patients_and_rows_are_counted_apart(paper, survutil):
    clustered = "replace(rossi := load_cohort('auto', [ROSSI]), groups=rossi.y['time'] // 26)"
    paper.edit("notebooks/alpha.py", 'load_cohort("auto", [ROSSI])', clustered)
    paper.edit(
        "notebooks/alpha.py", "results, ran", "from dataclasses import replace\nresults, ran"
    )
    survutil("run", "alpha", "--no-html", "--out", "out")
    assert "3 people in 432 rows" in paper.read("out/notebooks/alpha.ipynb")


def test_evidence_must_be_a_label_of_the_notebook(paper, survutil):
    paper.edit("book/claims/alpha.yml", "alpha-data", "alpha-date")
    assert "no label `(alpha-date)=`" in survutil("run", "alpha", "--no-html", code=1).err
