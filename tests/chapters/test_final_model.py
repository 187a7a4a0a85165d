"""`cohort` describes and saves the model that `final` names, however many the predictors."""

import json

import numpy as np
import pandas as pd
import pytest


def saved_by(done):
    return json.loads((done.out / "results/cohort.model.json").read_bytes())


def test_many_genes_get_a_signature_that_predict_can_use(run, command, tmp_path):
    rng, n = np.random.default_rng(0), 150
    frame = pd.DataFrame(rng.normal(size=(n, 1100)).round(2)).add_prefix("ENSG")
    frame["age"], frame["site"] = rng.normal(60, 10, n).round(), rng.choice(["east", "west"], n)
    happens = rng.exponential(20 * np.exp(frame["ENSG7"] - frame["ENSG900"]))
    frame["months"], frame["died"] = np.minimum(happens, 40).round(1), happens < 40
    frame.loc[:9, "ENSG7"] = np.nan
    frame.to_csv(simulated := tmp_path / "simulated.csv", index=False)
    columns = {"time": "months", "event": "died", "predictors": ["ENSG*", "age"]}
    done = run("cohort", data=simulated, **columns, always=["age"], strata=["site"], horizons=[12])

    values, selected = done.values, done.values["final.selected"]
    assert values["final.model"] == "lasso"
    assert {"age", "ENSG7", "ENSG900"} <= set(selected)
    assert values["added.lasso.gain.low"] > 0
    assert values["final.c.apparent"] > values["final.c.cross_validated"] > 0.65
    assert "Cox model had" not in done.text
    assert [each["name"] for each in saved_by(done)["predictors"]] == selected

    frame[[*selected, "site"]].to_csv(new := tmp_path / "new.csv", index=False)
    command("predict", done.out, new, "--out", tmp_path / "risks.csv")
    risks = pd.read_csv(tmp_path / "risks.csv")["risk_12"]
    assert risks.mean() == pytest.approx(values["risk.predicted.12"])


def test_the_spline_model_is_the_one_tabled_and_saved(run, pumps):
    done = run("cohort", **pumps.parameters, final="cox_spline", models=["cox"])
    values, saved = done.values, saved_by(done)
    assert values["final.model"] == values["cv.reference"] == "cox_spline"
    assert "load, kN′" in saved["terms"]
    assert saved["causes"][0]["coefficients"] == [
        values[f"cox.coef.{term}"] for term in saved["terms"]
    ]
    assert values["final.c.apparent"] == values["cox.concordance"]
    assert values["nomogram.drawn"]
