"""The calculator in a browser: whatever its user does, it gives the right risk or none."""

import json
import math
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from survutil.report.model_file import calculator_html

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
STATIC = Path(__file__).parents[2] / "book/_static"
RELEASED = Path(__file__).with_name("released_model")
LEVELS = [
    "I",
    "Adenocarcinoma with mixed subtypes, poorly differentiated, not otherwise specified",
    "低分化腺癌伴神经内分泌分化及多发淋巴结转移和远处转移（未另作说明）",
    "<b>x</b>",
]
DOSE = {"name": "dose", "label": "Dose", "type": "number", "fill": 1.234, "log_shift": 0}
MODEL = {
    "event": "a made-up event",
    "time_unit": "years",
    "horizons": [1, 2],
    "times": [0, 1, 2],
    "predictors": [DOSE | {"knots": [], "range": [0, 2000], "per": 1}],
    "strata": [
        {"name": "kind", "label": "Kind", "type": "category", "fill": "I", "levels": LEVELS}
    ],
    "follow_up": [2, 1, 0, 2],
    "causes": [{"coefficients": [0.5], "centre": [0], "baseline": [[0, 0.01, 0.02]] * 4}],
}
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


def by_hand(dose):
    return pytest.approx([1 - math.exp(-baseline * dose**0.5) for baseline in (0.01, 0.02)])


def shown(page):
    return page.locator("[data-risk]").evaluate_all("all => all.map((each) => +each.dataset.risk)")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page that holds only a calculator. An error in its script fails the test."""
    pages, errors = [], []

    def call(model=MODEL, **settings):
        (tmp_path / "index.html").write_text(
            f'<!doctype html><meta charset="utf-8"><script src="{STATIC.as_uri()}/calculator.js">'
            f'</script><link rel="stylesheet" href="{STATIC.as_uri()}/calculator.css">'
            f'{calculator_html(model)}<p style="height: 200vh"><a href="other.html">Away</a>'
        )
        (tmp_path / "other.html").write_text("Another page")
        pages.append(page := browser.new_page(offline=True, **settings))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "index.html").as_uri())
        return page

    yield call
    for page in pages:
        page.close()
    assert not errors


def test_a_released_model_gives_its_released_risks(visit):
    page = visit(json.loads((RELEASED / "model.json").read_bytes()))
    within_range = pd.read_csv(RELEASED / "risks.csv", dtype=str).head(4)
    for _, row in within_range.iterrows():
        for name in ("age", "marker"):
            page.fill(f"[name={name}]", row[name])
        for name in ("stage", "smoker", "site"):
            page.select_option(f"[name={name}]", label=row[name])
        assert shown(page) == pytest.approx([float(row.risk_2), float(row.risk_5)], abs=1e-9)


@pytest.mark.parametrize("locale", ["en-GB", "de-DE"])
def test_typed_text_gives_the_right_risk_or_none(visit, locale):
    page = visit(locale=locale)
    assert shown(page) == by_hand(1.234)
    right = {"12,5": 12.5, "12.5": 12.5, " １２．５": 12.5, "0,125": 0.125, "1,2340": 1.234}
    right |= {"1e3": 1000, "2000": 2000}
    none = ["<3", "1,234", "1,234.5", "1 2", "3 mg", "1-2", "0x10", "", "0", "-1", "2001", "1e999"]
    if locale == "de-DE":
        none.append("1.234")
    else:
        right["1.234"] = 1.234
    for text in [*right, *none]:
        page.fill("input", "7")
        page.press("input", "Control+A")
        page.keyboard.press("Delete")
        page.keyboard.type(text)
        assert shown(page) == (by_hand(right[text]) if text in right else []), text
        assert page.locator("polyline").count() == (text in right), text
        assert ("Dose: " in page.inner_text("[role=status]")) == (text in none), text


def test_back_and_reload_leave_the_risk_of_the_patient_in_the_fields(visit):
    page = visit()
    for come_back in (lambda: (page.click("a"), page.go_back()), page.reload):
        page.fill("input", "900")
        page.select_option("select", index=1)
        come_back()
        page.wait_for_timeout(200)  # A browser refills a form some time after it loads.
        assert (page.input_value("input"), page.input_value("select")) == ("1.234", "I")
        assert shown(page) == by_hand(1.234)


def test_the_wheel_scrolls_the_page_and_only_arrow_keys_move_a_number(visit):
    page = visit(locale="de-DE")
    page.fill("input", "0,125")
    page.hover("input")
    page.mouse.wheel(0, 120)
    page.wait_for_function("scrollY > 0")
    assert shown(page) == by_hand(0.125)
    page.press("input", "ArrowUp")
    assert shown(page) == by_hand(1.125)
    page.fill("input", "<3")
    page.press("input", "ArrowUp")
    assert (page.input_value("input"), shown(page)) == ("<3", [])


def test_no_risk_is_given_past_the_follow_up_of_a_stratum(visit):
    page = visit()
    for level, horizons in enumerate(MODEL["follow_up"]):
        page.select_option("select", index=level)
        assert len(shown(page)) == page.locator("circle").count() == horizons
        assert page.inner_text("[role=status]").count("No risk is given") == 2 - horizons


def test_no_risk_is_given_to_a_kind_of_patient_who_was_not_followed_so_long(visit):
    limits = [
        {"horizon": 2, "where": {"dose": {"above": 10}, "kind": {"levels": ["I"]}}},
        {"horizon": 1, "where": {"dose": {"above": 20, "at_most": 30}}},
    ]
    page = visit(MODEL | {"short_follow_up": limits})
    for dose, horizons in {10: 2, 11: 1, 30: 0, 31: 1}.items():
        page.fill("input", str(dose))
        assert len(shown(page)) == horizons
        assert page.inner_text("[role=status]").count("No risk is given") == 2 - horizons
    page.select_option("select", index=3)
    assert shown(page) == by_hand(31)


def test_a_menu_shows_the_whole_of_a_long_choice_on_a_phone(visit):
    page = visit(viewport={"width": 320, "height": 700})
    assert page.locator("option").all_text_contents() == LEVELS
    one_line = page.locator("select").bounding_box()["height"]
    for level in (1, 2):
        page.select_option("select", index=level)
        assert page.locator("select").bounding_box()["height"] > 1.4 * one_line
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_number_just_past_the_fitted_range_is_accepted(visit):
    page = visit(MODEL | {"predictors": [MODEL["predictors"][0] | {"accepts": [0, 2500]}]})
    for dose, risks in ((2400, by_hand(2400)), (2600, [])):
        page.locator(".calculator input").fill(str(dose))
        assert shown(page) == risks


def test_a_landmark_is_stated_beside_the_risks(visit):
    assert "landmark" not in visit().locator(".answer").text_content()
    answer = visit(MODEL | {"landmark": 0.5}).locator(".answer").text_content()
    assert "still at risk at a landmark of 0.5 years" in answer
    assert "by 2 years after the landmark" in answer
    assert "Time from the landmark (years)" in answer
