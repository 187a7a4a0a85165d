import json
import re
import subprocess
import sys
from zipfile import ZipFile

import pytest
from toybook import CHECKOUT, contents

from survutil.pipeline.results_file import fault


def listings(page, language):
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def test_a_paper_is_added_as_the_manual_says(toy, survutil, monkeypatch):
    survutil("init", "my-book")
    monkeypatch.chdir("my-book")
    claims, entry = listings("adding-a-paper.md", "yaml")
    toy.write("my-book/book/claims/leukaemia.yml", claims)
    toy.write("my-book/notebooks/leukaemia.py", *listings("adding-a-paper.md", "python"))
    toc = toy.read("my-book/_toc.yml")
    toy.write("my-book/_toc.yml", re.sub(r"( *)- file: notebooks/lung\n", rf"\g<0>\1{entry}", toc))

    survutil("run", "leukaemia", "--out", "out")
    results = toy.results("my-book/out", "leukaemia")
    # In R: coef(coxph(Surv(time, cens) ~ treat, MASS::gehan))
    assert results["values"]["log_hr"] == pytest.approx(1.572125, abs=1e-4)
    assert results["claims"][0]["verdict"] == "reproduced"
    assert results["conclusions"][0]["grade"] == "supported"
    assert "on placebo is higher than that on 6-MP" in toy.read("my-book/out/html/index.html")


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
