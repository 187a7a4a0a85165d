"""Plant small counts in a file, run `cohort`, and try to get them back from the output folder."""

import base64
import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

N, MIN_CELL, RARE_CODE = 613, 5, 7351
SMALL = np.arange(1, MIN_CELL)


@pytest.fixture(scope="module")
def patients():
    """A simulated cohort. Its last three rows have no outcome, which leaves N."""
    rng, rows = np.random.default_rng(0), N + 3
    age = rng.normal(60, 9, rows).round()
    ends, leaves = rng.exponential(30 * np.exp((60 - age) / 15)), rng.uniform(10, 90, rows)
    frame = pd.DataFrame(
        {
            "t": np.minimum(ends, leaves).round(2),
            "e": (ends < leaves).astype(float),
            "sex": rng.choice(["F", "M"], rows, p=[0.4, 0.6]),
            "stage": rng.choice(["early", "late", "middle"], rows),
            "tx": rng.choice([0, 1, 2], rows),
            "age": age,
            "hiv": 0,
            "site": rng.choice(["east", "west"], rows),
            "rating": age + rng.normal(0, 9, rows),
        }
    )
    frame.loc[N:, "e"] = np.nan
    frame.loc[0:1, "sex"] = None
    frame.loc[2:3, "stage"] = "RARESTAGE"
    frame.loc[4, "tx"] = RARE_CODE
    frame.loc[5:7, "hiv"] = 1
    frame.loc[8, ["site", "t", "e"]] = "RARESITE", 7.0, 1
    frame.loc[9:11, "rating"] = np.nan
    frame.loc[12:23, ["site", "t", "e"]] = "north", 80.0, 0
    frame.loc[12:14, ["t", "e"]] = [[3.0, 1], [9.0, 1], [15.0, 1]]
    return frame


def published(folder):
    """What a reader can take from the results, the model, the notebook and the page."""
    files = [each for each in folder.rglob("*") if each.suffix in (".json", ".ipynb", ".html")]
    records = [json.loads(each.read_bytes()) for each in files if each.parent.name == "results"]
    markup = [(folder / "html/index.html").read_text("utf-8")]
    for notebook in (json.loads(each.read_bytes()) for each in files if each.suffix == ".ipynb"):
        for output in (each for cell in notebook["cells"] for each in cell.get("outputs", [])):
            markup += ["".join(text) for text in output.get("data", {}).values()]
    pages = [BeautifulSoup(f"<div>{each}</div>", "html.parser") for each in markup]
    pages = [page.article or page for page in pages]
    sources = [image["src"] for page in pages for image in page("img")]
    pictures = [base64.b64decode(each.split(",")[1]).decode() for each in sources]
    drawn = [text for each in pictures for text in re.findall(r"<text[^>]*>([^<]*)", each)]
    text = " ".join([*(page.get_text(" ") for page in pages), *drawn])
    written = re.findall(r"(?<![\w.])\d+(?![\w%]|\.\d)", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return SimpleNamespace(
        text=text + json.dumps(records),
        numbers=np.array([*map(float, written), *numbers_in(records)]),
        model=next(each for each in records if "causes" in each),
        curve=pictures[0],
    )


def numbers_in(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(each)
    elif isinstance(value, int | float):
        yield float(value)


def recovered(folder, patients):
    """Each attack, and whether it succeeds."""
    found, kept = published(folder), patients[:N]
    model = found.model

    def stated(*counts):
        return np.isin(counts, found.numbers).any()

    def implied(*sums):
        return np.isclose(found.numbers[:, None] * N, sums, rtol=0, atol=1e-6).any()

    sexes = kept["sex"].value_counts()
    rises = [np.count_nonzero(np.diff(each) > 1e-12) for each in model["causes"][0]["baseline"]]
    line = max(re.findall(r'<path d="([^"]*)"[^>]*fill: none', found.curve), key=len)
    heights = set(re.findall(r"[ML] \S+ (\S+)", line))
    return {
        "the source's rows less n": stated(*N + SMALL),
        "n less a part of it": stated(*N - SMALL),
        "n less the levels of a column": all(map(stated, sexes)),
        "a share times n": implied(*SMALL, *N - SMALL),
        "a mean times n": implied(kept["tx"].sum()),
        "a rare level": "RARESTAGE" in found.text or "RARESITE" in found.text,
        "a rare code": stated(RARE_CODE),
        "the effect of a rare flag": "hiv" in model["terms"],
        "the steps of a baseline": np.isin(rises, SMALL).any(),
        "the steps of a curve": len(heights) > 1 + kept["e"].sum() / MIN_CELL,
    }


@pytest.fixture(scope="module")
def attack(run, patients, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "patients.csv"
    patients.to_csv(path, index=False)
    predictors = ["sex", "stage", "tx", "age", "hiv"]
    design = {"predictors": predictors, "strata": ["site"], "score": "rating", "models": ["cox"]}

    def call(**reading):
        return recovered(
            run("cohort", data=path, time="t", event="e", **design, **reading).out, patients
        )

    return call


def test_no_planted_count_comes_back(attack):
    assert [name for name, succeeds in attack().items() if succeeds] == []


def test_each_comes_back_when_min_cell_is_one(attack):
    assert [name for name, succeeds in attack(min_cell=1).items() if not succeeds] == []
