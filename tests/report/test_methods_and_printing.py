"""The Methods say what was done and no more, and printing leaves a figure as it was."""

import re
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.pipeline.manuscript.methods import HEADINGS
from survutil.report import fonts
from survutil.report.channel import Topic
from survutil.report.methods import methods
from survutil.report.printing import printed

CHECKOUT = Path(__file__).parents[2]


def simulated(*, gaps=False, **reading):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"days": rng.exponential(9, 200), "size": rng.lognormal(2, 0.4, 200)})
    fate = rng.integers(0, 3, 200)
    frame["died"], frame["moved"], frame["age"] = fate == 1, fate == 2, rng.normal(60, 9, 200)
    if gaps:
        frame.loc[:19, "age"] = np.nan
    return su.read_cohort(frame, time="days", event="died", predictors=["age", "size"], **reading)


def said(value):
    return " ".join(each["text"] for each in methods(value))


def test_the_cox_sentences_follow_the_fit():
    cohort = simulated()
    plain = said(su.hazard_ratios(su.Cox().fit(cohort.X, cohort.y), cohort))
    assert "Efron's" in plain
    assert not re.search("imputed|spline|Cause-specific|Firth|stratified|clustered", plain)

    cohort = simulated(gaps=True, competing="moved")
    model = su.Cox("breslow", encoder=su.Encoder(splines=["size"]), imputations=3)
    text = said(su.hazard_ratios(model.fit(cohort.X, cohort.y), cohort))
    for words in ("Cause-specific", "Breslow's", "size as a restricted cubic", "imputed 3 times"):
        assert words in text


def test_the_validation_sentences_follow_the_scheme():
    cohort, models = simulated(), {"cox": su.Cox(), "lasso": su.Lasso(penalties=4, folds=3)}
    scores = su.cross_validate(models, cohort, [5], folds=3, repeats=2)
    text = said(su.discrimination(scores))
    assert "3-fold cross-validation, repeated 2 times" in text
    assert "inner 3-fold" in text
    assert "LASSO" not in said(su.discrimination(scores.only(["cox"])))

    training, test = su.split(cohort, 0.6)
    tested = su.validate(su.fit_all({"cox": su.Cox()}, training), training, test, [5])
    assert "cross-validation" not in said(su.calibration(tested))
    assert "200 bootstrap samples" in said(su.calibration(tested))


def test_every_topic_has_a_paragraph_and_every_citation_an_entry():
    placed = [topic for paragraphs in HEADINGS.values() for each in paragraphs for topic in each]
    assert sorted([*placed, "title"]) == sorted(get_args(Topic))
    code = "".join(
        path.read_text("utf-8") for path in CHECKOUT.glob("survutil/report/methods/*.py")
    )
    cited = set(re.findall(r'"([a-z]+\d{4})"', code))
    entries = re.findall(
        r"^@\w+\{(\w+),", (CHECKOUT / "book/references.bib").read_text("utf-8"), re.M
    )
    assert cited
    assert cited <= set(entries)


def test_printing_leaves_the_panels_as_they_were():
    panels = [su.panel(title=title, size=(2.25, 2)).figure for title in ("One", "Two")]
    assert printed(panels)["inches"][0] == 7.09
    assert [each.get_suptitle() for each in panels] == ["One", "Two"]
    assert panels[0].get_size_inches().tolist() == [2.25, 2]


def test_chinese_is_drawn_by_an_installed_font(monkeypatch):
    if fonts.fallbacks("年龄")[1]:
        pytest.skip("no Chinese font is installed")
    age, sex = (printed([su.panel(text).figure]) for text in ("年龄", "性别"))
    assert age["undrawn"] == ""
    assert age["png"] != sex["png"]  # Empty boxes would look alike.
    monkeypatch.setattr(fonts, "_installed", list)
    assert printed([su.panel("Age 年龄").figure])["undrawn"] == "年龄"
