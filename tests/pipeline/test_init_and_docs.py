import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from toybook import CHECKOUT, contents

from survutil.pipeline.results_file import fault
from survutil.pipeline.sources import Book


def listings(page, language):
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


STUB = """# %% [markdown]
# # A stub
# %% tags=["parameters"]
seed: int = 0
# %%
display({"application/vnd.survutil.results+json": {}}, raw=True)
"""


def follow(commands, survutil, monkeypatch):
    for program, *arguments in map(shlex.split, commands.splitlines()):
        {"survutil": survutil, "cd": monkeypatch.chdir}[program](*arguments)


def add_paper(notebook):
    """Add the manual's paper to the book here, in place of the others. Most pages become stubs."""
    claims, line = listings("adding-a-paper.md", "yaml")
    toc = Path("_toc.yml").read_text()
    toc = re.sub(r"( *)- file: notebooks/lung\n", rf"\g<0>\1{line}", toc)
    for entry in Book(Path.cwd()).entries:
        if Path(f"book/claims/{Path(entry).name}.yml").exists():
            toc = re.sub(rf" *- file: {entry}\n", "", toc)
        elif entry.startswith("notebooks/"):
            Path(f"{entry}.py").write_text(STUB)
        elif entry not in ("book/index", "book/glossary", "book/references"):
            Path(f"{entry}.md").write_text("# A stub\n")
    Path("_toc.yml").write_text(toc)
    Path("book/claims/leukaemia.yml").write_text(claims)
    Path("notebooks/leukaemia.py").write_text(notebook)


def check_the_trial(file):
    results = json.loads(Path(file).read_bytes())
    # In R: coef(coxph(Surv(time, cens) ~ treat, MASS::gehan))
    assert results["values"]["log_hr"] == pytest.approx(1.572125, abs=1e-4)
    assert results["claims"][0]["verdict"] == "reproduced"
    assert results["conclusions"][0]["grade"] == "supported"


def test_a_paper_is_added_as_the_manual_says(toy, survutil, monkeypatch):
    start, finish = listings("adding-a-paper.md", "bash")
    follow(start, survutil, monkeypatch)
    add_paper(*listings("adding-a-paper.md", "python"))
    follow(finish, survutil, monkeypatch)

    (paired,) = Path("runs").glob("*/html/index.html")
    assert "It respects the pairs" in paired.read_text()
    check_the_trial("book/expected/leukaemia-paper.json")
    assert (
        "on placebo is higher than that on 6-MP" in Path("_build/html/leukaemia.html").read_text()
    )
    assert 'href="leukaemia.html#leukaemia-verdict"' in Path("_build/html/index.html").read_text()


def test_the_released_recipe_needs_only_its_templates_taken_out(toy, survutil, monkeypatch):
    released = Path(__file__).with_name("released-recipe.txt").read_text()
    survutil("init", "my-book")
    monkeypatch.chdir("my-book")
    add_paper(released)
    claims = Path(__file__).with_name("released-claims.yml").read_text()
    Path("book/claims/leukaemia.yml").write_text(claims)
    assert "CHANGELOG.md" in survutil("run", "leukaemia", code=2).err
    Path("notebooks/leukaemia.py").write_text(re.sub(r"(?m)^# .*\{[{%].*\n", "", released))
    survutil("run", "leukaemia", "--no-html", "--out", "out")
    check_the_trial("out/results/leukaemia.json")


def test_init_leaves_a_folder_with_files_alone(toy, survutil):
    before = contents(toy.root)
    assert "left alone" in survutil("init", ".", code=2).err
    assert contents(toy.root) == before


def test_the_documented_results_file_is_valid():
    (listing,) = listings("results-format.md", "json")
    assert fault(json.loads(listing)) is None


def test_the_wheel_holds_what_init_copies_and_no_executed_notebook(toy, survutil):
    source = toy.folder / "source"
    survutil("init", source)
    copied = set(contents(source)) - {".gitignore"}
    (source / ".gitignore").unlink()
    for name in ("pyproject.toml", "README.md", "LICENSE", "survutil"):
        (source / name).symlink_to(CHECKOUT / name)
    (source / "notebooks/lung.ipynb").write_text("{}")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    names = ZipFile(next(source.glob("dist/*.whl"))).namelist()
    packed = {name.removeprefix("survutil/_book/") for name in names if "/_book/" in name}
    assert packed == copied
    assert "survutil/pipeline/sweeps/page.md" in names
