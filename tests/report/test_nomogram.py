"""A nomogram's marks give the saved model's risk, as a chart of risks does where it stands in."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.report.model_file import risks
from survutil.report.nomogram import Nomogram, RiskChart
from survutil.report.views import exhibits


def saved_model(competing=0.0, extra=0, strata=()):
    """Simulated patients, with a U-shaped effect, a logarithm, a category and a flag."""
    rng, n = np.random.default_rng(0), 600
    X = pd.DataFrame(rng.normal(size=(n, extra))).add_prefix("x")
    X["weight"], X["marker"] = rng.uniform(40, 120, n).round(), rng.lognormal(2, 1.2, n)
    X["stage"], X["site"] = rng.choice(["I", "II", "III"], n), rng.choice(["east", "west"], n)
    X["smoker"] = rng.integers(2, size=n)
    score = ((X["weight"] - 75) / 35) ** 2 + 0.3 * np.log(X["marker"]) + (X["stage"] == "III")
    time, other = (
        rng.exponential(30 * np.exp(-score - 0.4 * X["smoker"])),
        rng.random(n) < competing,
    )
    frame = X.assign(
        time=np.minimum(time, 12), event=(time < 12) & ~other, other=(time < 12) & other
    )
    reading = {"competing": ["other"]} if competing else {}
    cohort = su.read_cohort(frame, time="time", event="event", predictors=list(X), **reading)
    model = su.Cox(strata=strata, encoder=su.Encoder({"marker": 0.0}, ["weight"]))
    return su.export_model(model.fit(cohort.X, cohort.y), cohort, [2, 5])


@pytest.mark.parametrize("design", [{}, {"strata": ["site"]}, {"competing": 0.01}])
def test_points_read_off_the_rulers_give_the_calculators_risk(design):
    saved = saved_model(**design)
    found, rng = su.nomogram(saved), np.random.default_rng(0)
    assert [ruler.key for ruler in found.predictors].count("weight") > 1
    marks = {}
    for ruler in found.predictors:
        marks.setdefault(ruler.key, []).extend(ruler.marks)
    chosen = {
        name: [own[at] for at in rng.integers(len(own), size=200)] for name, own in marks.items()
    }
    X = pd.DataFrame({name: [mark.value for mark in own] for name, own in chosen.items()})
    totals = np.sum([[mark.points for mark in own] for own in chosen.values()], axis=0)
    assert len(found.risks) == 2 * len(saved["causes"][0]["baseline"])
    for ruler in found.risks:
        stratum, horizon = ruler.key
        patients = X.assign(site=["east", "west"][stratum]) if saved["strata"] else X
        expected = risks(saved, patients)[:, saved["horizons"].index(horizon)]
        points, chances = np.transpose(sorted(mark[:2] for mark in ruler.marks))
        # Between two marks, points are linear in log(-log(1 - risk)).
        read = -np.expm1(-np.exp(np.interp(totals, points, np.log(-np.log1p(-chances)))))
        on_ruler = (totals >= points[0]) & (totals <= points[-1])
        assert on_ruler.sum() > 100
        close = 1e-3 if "competing" in design else 1e-5
        assert read[on_ruler] == pytest.approx(expected[on_ruler], abs=close)


def test_each_stretch_of_a_ruler_runs_one_way_and_is_labelled_at_both_ends():
    found = su.nomogram(saved_model())
    (picture,) = exhibits(found, "")
    texts = {each.get_text() for each in picture.panels[0].texts}
    for ruler in found.predictors:
        assert {mark.text for mark in ruler.marks[:2]} <= texts
        if ruler.key == "weight":
            points = [mark.points for mark in sorted(ruler.marks, key=lambda mark: mark.value)]
            assert points in (sorted(points), sorted(points, reverse=True))


@pytest.mark.parametrize(
    ("design", "reason"), [({"competing": 0.3}, "competing"), ({"extra": 10}, "too many terms")]
)
def test_a_chart_of_risks_stands_in(design, reason):
    saved = saved_model(**design)
    chart = su.nomogram(saved)
    assert isinstance(chart, RiskChart)
    assert reason in su.in_words(chart)
    table = list(chart.tables.values())[-1]
    assert {table.index.name, table.columns.name} == {"weight", "marker"}
    patient = {each["name"]: each["fill"] for each in saved["predictors"]}
    patient |= {
        table.index.name: float(table.index[1]),
        table.columns.name: float(table.columns[0]),
    }
    assert table.iloc[1, 0] == pytest.approx(risks(saved, pd.DataFrame([patient]))[0, -1])


def test_a_penalised_level_earns_no_place_in_the_chart_and_is_marked_in_it():
    saved = json.loads((Path(__file__).parent / "example-model.json").read_bytes())
    saved["causes"][0]["coefficients"][1] = -9
    saved["causes"][1]["coefficients"][0] = 0.1
    chart = su.nomogram(saved | {"penalised": {"arm": ["B"]}})
    (picture,) = exhibits(chart, "")
    table = next(iter(chart.tables.values()))
    assert table.columns.name == saved["predictors"][1]["label"]
    marked = [text.get_text().endswith("†") for text in picture.panels[0].texts]
    assert marked == [False, True] * len(table)
    assert "Firth" in picture.caption


@pytest.mark.parametrize("file", ["example-model.json", "released_model/model.json"])
def test_earlier_model_files_can_be_drawn(file):
    found = su.nomogram(json.loads((Path(__file__).parent / file).read_bytes()))
    assert isinstance(found, Nomogram | RiskChart)
    assert "<img" in next(iter(exhibits(found, "")))._repr_html_()


@pytest.mark.parametrize("design", [{}, {"competing": 0.01}])
def test_every_total_from_zero_can_be_read_as_a_risk(design):
    found, most = su.nomogram(saved_model(**design)), {}
    for ruler in found.predictors:
        most[ruler.key] = max(most.get(ruler.key, 0), *(mark.points for mark in ruler.marks))
    (picture,) = exhibits(found, "")
    texts = [each.get_text() for each in picture.panels[0].texts]
    assert texts[texts.index("Total points") + 1] == "0"
    for ruler in found.risks:
        first, *_, last = sorted(ruler.marks)
        assert first.points == 0 and first.text in texts
        assert last.value >= 0.99 or last.points >= sum(most.values()) - 1e-6
