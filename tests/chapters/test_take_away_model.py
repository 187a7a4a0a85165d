"""The chapter, `survutil predict` and the calculator give the same risks."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
RISKS = ["risk_12", "risk_30"]


@pytest.fixture(scope="module")
def done(run, pumps):
    """A run that uses every option which the saved model has to carry."""
    return run(
        "cohort",
        **pumps.parameters,
        competing="scrapped",
        transform={"load, kN": "log", "深度": "spline"},
        per={"深度": 10},
        strata="site",
        reference={"maker": "_under"},
        score="rating",
        horizons=[12, 30],
        models=["cox", "forest", "deepsurv"],
        known_at_baseline=True,
    )


@pytest.fixture
def predict(command, done, tmp_path):
    def call(frame, *more):
        frame.to_csv(tmp_path / "new.csv", index=False)
        command("predict", done.out, tmp_path / "new.csv", "--out", tmp_path / "risks.csv", *more)
        return pd.read_csv(tmp_path / "risks.csv").fillna({"outside_range": "", "filled": ""})

    return call


def test_predict_gives_the_chapters_risks_row_for_row(done, pumps, predict):
    commonest = pumps.frame["maker"].value_counts().idxmax()
    risks = predict(pumps.frame.replace("RAREMAKER", commonest), "-p", "id", "serial")
    assert list(risks["id"]) == list(pumps.frame["serial"])
    expected = [done.values["risk.predicted.12"], done.values["risk.predicted.30"]]
    assert list(risks[RISKS].mean()) == pytest.approx(expected, abs=1e-9)
    assert list(risks["filled"] == "深度") == list(pumps.frame["深度"].isna())
    assert done.values["risk.predicted.30"] == pytest.approx(
        done.values["risk.observed.30"], abs=0.02
    )
    assert done.values["risk.kaplan_meier.30"] > done.values["risk.observed.30"]
    assert done.values["cv.score.harrell_c"] > 0.5
    assert done.values["timing.confirmed"] is True


def test_predict_marks_what_the_model_never_saw(predict):
    new = {
        "load, kN": [20, 9000, -1, 20],
        "深度": 50,
        "maker": "_under",
        "site": ["east"] * 3 + ["moon"],
    }
    risks = predict(pd.DataFrame(new).assign(code="=1+1"), "-p", "id", "code")
    assert list(risks["outside_range"]) == ["", "load, kN", "load, kN", "site"]
    assert list(risks["risk_30"].isna()) == [False, False, True, True]
    assert set(risks["id"]) == {"'=1+1"}


def test_predict_overwrites_no_file_of_the_users(command, done, pumps):
    before = pumps.path.read_bytes()
    assert "did not write it" in command(
        "predict", done.out, pumps.path, "--out", pumps.path, code=2
    )
    assert pumps.path.read_bytes() == before


@pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
def test_the_calculator_matches_predict_offline_and_by_keyboard(done, predict):
    profiles = pd.DataFrame(
        {
            "load, kN": [12.5, 44],
            "深度": [35, 68],
            "maker": ["_under", "$5_$10^"],
            "site": ["west", "north"],
        }
    )
    expected = predict(profiles)[RISKS]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        page.goto((done.out / "html/index.html").as_uri())
        for row, profile in profiles.iterrows():
            page.locator(".calculator input").first.focus()
            for value in profile:
                page.keyboard.press("Control+A")
                page.keyboard.type(str(value))
                page.keyboard.press("Tab")
            shown = [
                float(each.get_attribute("data-risk")) for each in page.locator("[data-risk]").all()
            ]
            assert shown == pytest.approx(list(expected.loc[row]), abs=1e-9)
        assert page.locator(".calculator polyline").count() == 1
        page.locator(".calculator input").nth(1).press("ArrowUp")
        assert page.locator(".calculator input").nth(1).input_value() == "78"
        page.locator(".calculator input").first.fill("9000")
        assert "outside the range" in page.locator(".calculator [role=status]").inner_text()
        assert page.locator("[data-risk]").count() == 0
