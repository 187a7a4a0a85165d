"""The `validate` chapter on users' files: the manual's recipe, and a model that `cohort` saved."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from survutil.folders import find_book

MANUAL = (find_book() / "docs/validating-a-model.md").read_text(encoding="utf-8")
BASELINE = {2: 0.9832, 5: 0.9365}


def kidney_patients(n=3000):
    """Simulated: kidney failure follows the equation exactly, and death competes with it."""
    rng = np.random.default_rng(0)
    age, male = rng.normal(70, 10, n).round(), rng.random(n) < 0.56
    egfr, acr = rng.uniform(10, 59, n).round(), rng.lognormal(5.1, 1.4, n).round(1)
    score = -0.2201 * (age / 10 - 7.036) + 0.2467 * (male - 0.5642)
    score += -0.5567 * (egfr / 5 - 7.222) + 0.4510 * (np.log(acr) - 5.137)
    two, five = -np.log(list(BASELINE.values()))
    spent = rng.exponential(np.exp(-score))
    fails = np.where(spent < two, 2 * spent / two, 2 + 3 * (spent - two) / (five - two))
    ends = [fails, rng.exponential(8 * np.exp((70 - age) / 15)), rng.uniform(2, 10, n)]
    first = np.argmin(ends, axis=0)
    columns = {"Age": age, "SEX": np.where(male, "Male", "Female"), "eGFR-EPI": egfr, "acr": acr}
    outcome = {"years": np.min(ends, axis=0), "failed": first == 0, "died": first == 1}
    return pd.DataFrame(columns | outcome), 1 - BASELINE[5] ** np.exp(score)


def test_the_manuals_recipe(command, tmp_path):
    (model,), (recipe,) = (re.findall(f"```{k}\n(.*?)```", MANUAL, re.S) for k in ("yaml", "bash"))
    (folder := tmp_path / "private-folder").mkdir()
    frame, risk = kidney_patients()
    frame.to_csv(folder / "mine.csv", index=False)
    (folder / "kfre.yml").write_text(model)
    for line in recipe.splitlines():
        words = shlex.split(line)[1:]
        command(*(folder / word if "." in word or word == "kidney" else word for word in words))

    results = json.loads((folder / "kidney/results/validate.json").read_bytes())
    values = results["values"]
    assert results["parameters"]["model"] == "kfre.yml"
    for file in (path for path in (folder / "kidney").rglob("*") if path.is_file()):
        assert b"private-folder" not in file.read_bytes(), file
    assert (values["n"], values["events"]) == (len(frame), frame["failed"].sum())
    assert values["risk.predicted.5"] == pytest.approx(risk.mean())
    assert min(values["published.harrell_c"], values["published.auc.2"]) > 0.8
    # The equation is true of the hazard, so ignoring deaths is its only fault.
    assert values["published.score_slope.low"] < 1 < values["published.score_slope.high"]
    assert values["published.observed_over_expected.5.high"] < 1
    assert values["published.slope.5"] > 0
    ratio = "ignoring.observed_over_expected.5"
    assert values[f"{ratio}.low"] < 1 < values[f"{ratio}.high"]
    assert values["size.enough"] and not values["units.far"]

    before, after = (pd.read_csv(folder / f"{name}.csv") for name in ("published", "updated"))
    assert before["risk_5"].to_numpy() == pytest.approx(risk)
    observed = values["risk.observed.5.low"], values["risk.observed.5.high"]
    assert observed[0] < after["risk_5"].mean() < observed[1]


def test_a_saved_model_gets_the_scores_of_cohorts_own_validation(run, pumps, tmp_path):
    frame = pumps.frame[pumps.frame["maker"] != "RAREMAKER"]
    for name, part in {"first": frame[:220], "second": frame[220:]}.items():
        part.to_csv(tmp_path / f"{name}.csv", index=False)
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    built = run("cohort", **pumps.parameters | {"data": first}, validation=second, models=["cox"])
    outcome = {name: pumps.parameters[name] for name in ("time", "event")}
    model = built.out / "results/cohort.model.json"
    tested = run("validate", model=model, data=second, **outcome, update="refit")

    same = re.compile(r"published\.(harrell_c|uno_c|auc|brier\.|slope|observed_over|predicted).*")
    ours = {key: value for key, value in tested.values.items() if same.fullmatch(key)}
    assert len(ours) >= 19
    theirs = {key: built.values[key.replace("published", "validation.cox")] for key in ours}
    assert ours == pytest.approx(theirs, abs=1e-6)
    assert "<b>Acme</b>" in tested.text
    assert "SECRET" not in tested.text and "UNASKED" not in tested.text
