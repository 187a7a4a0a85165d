"""Every chapter on a user's file: true words, no leaks, and the right numbers."""

import os
import re
from pathlib import Path

import pandas as pd
import pytest
from lifelines import CoxPHFitter

LEFTOVERS = (
    r"lung|ECOG|Karnofsky|\bsex\b|Rossi|arrest|prison|TCGA|tumou?r|cancer|melanoma|prostat|SEER|PSA"
    r"|Gleason|dialysis|kidney|creatinine|NHANES|Rotterdam|GBSG|breast|\bdeath|\bmen\b|women|\bnan\b"
)
SALFORD = Path(os.environ.get("SURVUTIL_DATA", "")).resolve() / "salford-ckd.csv"


@pytest.mark.parametrize(
    "chapter", ["cox", "lung", "tcga", "prostate", "esrd", "compare", "cohort"]
)
def test_a_chapter_speaks_only_of_the_cohort_it_was_given(run, pumps, chapter):
    short = {"lung": {"hunt_trees": 30}, "compare": {"group": "site"}}.get(chapter, {})
    done = run(chapter, **pumps.parameters, **short)
    assert (done.values["n"], done.values["events"]) == (400, pumps.frame["failed"].sum())
    assert done.results["data"][0]["kind"] == "user"
    text = done.text.replace(f"{chapter}.model.json", "")
    assert re.findall(LEFTOVERS, text, re.I) == []
    for claim in done.results["claims"]:
        assert claim["verdict"] == "untested" or claim["rule"] == "arithmetic"
    assert all(each["grade"] == "untested" for each in done.results["conclusions"])

    for name in ["<b>Acme</b>", "$5_$10^", "_under", "{{ 7*7 }}", "深度"]:
        assert name in done.page.get_text()
    assert not done.page.find("b", string="Acme")
    for file in filter(Path.is_file, done.out.rglob("*")):
        found = re.findall(rb"SECRET-|UNASKED|RAREMAKER|private-folder", file.read_bytes())
        assert found == [], file


def test_the_complete_cases_beside_the_cox_table_are_the_stock_fit(run, pumps):
    predictors = ["load, kN", "深度", "site"]
    asked = {"predictors": predictors, "models": ["cox"], "reference": {"site": "west"}}
    values = run("cohort", **pumps.parameters | asked).values
    rows = pumps.frame[["service months", "failed", *predictors]].dropna()
    rows = pd.get_dummies(rows, prefix_sep="=", dtype=float).drop(columns="site=west")
    stock = CoxPHFitter().fit(rows, "service months", "failed")
    assert (values["cox.n"], values["complete.n"]) == (400, len(rows))
    assert values["complete.concordance"] == pytest.approx(stock.concordance_index_, abs=1e-4)
    for term, row in stock.summary.iterrows():
        ours = values[f"complete.coef.{term}"], values[f"complete.se.{term}"]
        assert ours == pytest.approx((row["coef"], row["se(coef)"]), abs=1e-4)
    assert values["timing.confirmed"] is False


def test_an_impossible_horizon_is_explained(command, pumps):
    named = ["-p", "data", pumps.path, "-p", "time", "service months", "-p", "event", "failed"]
    said = command(
        "run", "cohort", *named, "-p", "predictors", "site", "-p", "horizons", 500, code=2
    )
    assert "followed to 500" in said
    assert "Traceback" not in said


@pytest.mark.skipif(not SALFORD.exists(), reason="SURVUTIL_DATA does not hold the Salford cohort")
def test_salford_as_it_is_saved(run):
    predictors = [
        "Age",
        "SEX",
        "eGFR-EPI",
        "uPCR",
        "Renal disease (DM=1, HTN=2, GN=3, ADPKD=4, Other=5)",
    ]
    outcome = {
        "time": "Follow-up YEARS",
        "event": "ESRD",
        "blank_event": "censored",
        "competing": "RIP",
    }
    asked = {"predictors": predictors, "categorical": predictors[-1:], "models": ["cox", "forest"]}
    values = run("cohort", data=SALFORD, **outcome, **asked, horizons=[5]).values
    assert (values["n"], values["events"]) == (743, 431)
    assert values["risk.observed.5"] == pytest.approx(0.553, abs=5e-4)
    assert values["risk.kaplan_meier.5"] == pytest.approx(0.666, abs=5e-4)
    assert values["risk.predicted.5"] == pytest.approx(0.553, abs=0.02)
    assert values["cv.rank_only"] == []
