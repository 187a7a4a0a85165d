import math

import numpy as np
import pytest
import yaml

from survutil.data.load import load_cohort
from survutil.datasets.embedded import ROSSI
from survutil.errors import InputError
from survutil.evaluation.intervals import Estimate
from survutil.report import results as results_module
from survutil.report.channel import MEDIA_TYPE
from survutil.report.claims import Claim, Measured, false_alarms, grade
from survutil.report.conclusions import Conclusion, judged

NORMAL = np.random.default_rng(0).normal(0.5, 0.01, 1000)


def claim(printed, rule, **more):
    return Claim("id", "What", "Table 1", printed, rule, "label", **more)


@pytest.mark.parametrize(
    ("printed", "rule", "value", "verdict"),
    [
        ("-0.13", "exact", -0.1251, "reproduced"),
        ("-0.13", "exact", -0.1249, "differs"),
        ("0.50", "exact", 0.51, "differs"),
        ("0.5", "exact", 0.51, "reproduced"),
        ("4.17e-05", "exact", 4.18e-5, "differs"),
        ("0.55", "curve", 0.521, "reproduced"),
        ("0.55", "curve", 0.519, "differs"),
        ("0.55", "exact", math.nan, "untested"),
    ],
)
def test_a_fixed_number_is_held_to_its_printed_precision(printed, rule, value, verdict):
    assert grade(claim(printed, rule), Measured(value), "")["verdict"] == verdict


def test_a_range_stops_at_what_is_possible():
    ours = Measured(3, (np.tile([1.0, 3, 9, 12], 5),), bounds=(1, 25))
    low, high = grade(claim("9", "chance"), ours, "")["range"]
    assert low == 1 and 12 < high < 25


@pytest.mark.parametrize(("bounds", "verdict"), [((1, 12), "untested"), ((1, 25), "consistent")])
def test_a_range_that_covers_every_possible_value_gives_no_verdict(bounds, verdict):
    ours = Measured(3, (np.tile([1.0, 3, 9, 12], 5),), bounds=bounds)
    entry = grade(claim("9", "chance"), ours, "")
    assert entry["verdict"] == verdict
    assert ("every possible value" in entry["reason"]) == (verdict == "untested")


def test_a_figure_that_differs_says_by_how_much():
    gaps = [
        grade(claim(printed, rule), Measured(0.5, (np.linspace(0.48, 0.52, 199),)), "")["shown"]
        for printed, rule in [("0.56", "chance"), ("0.45", "exact"), ("0.51", "chance")]
    ]
    assert [each["gap"] for each in gaps] == [
        "the paper's is 0.060 higher, and 0.040 outside our range",
        "the paper's is 0.050 lower",
        "",
    ]


@pytest.mark.parametrize(
    ("printed", "rule", "without", "shown"),
    [
        ("0.50", "exact", 0.503, False),
        ("0.50", "exact", 0.52, True),
        ("0.70", "exact", 0.52, False),
        ("0.52", "exact", 0.52, True),
        ("0.50", "exact", math.nan, True),
        ("0.520", "chance", 0.48, False),
        ("0.520", "chance", 0.535, False),
        ("0.520", "chance", 0.60, True),
        ("0.600", "chance", 0.60, True),
    ],
)
def test_a_condition_is_shown_only_where_it_changes_the_verdict(printed, rule, without, shown):
    entry = grade(claim(printed, rule, condition="if so"), Measured(0.5, (NORMAL,), without), "")
    assert (entry["assumes"], bool(entry["condition"])) == ("if so", shown)


def test_arithmetic_shows_its_working():
    given = {"formula": "a / 4", "given": {"a": "1.0"}}
    entry = grade(claim("0.25", "arithmetic", **given), Measured(), "")
    assert entry.items() >= (given | {"allowance": 0.005}).items()
    assert entry["range"] == pytest.approx((0.2375, 0.2625))
    shown = grade(claim("3", "arithmetic", formula="4 * a", given={"a": "0.8"}), Measured(), "")
    assert shown["shown"]["range"] == "2.5 to 3.9"


def test_a_bound_is_a_bound():
    below = claim("0.1", "curve", relation="below")
    assert [grade(below, Measured(v), "")["verdict"] for v in (0.01, 0.19)] == [
        "reproduced",
        "differs",
    ]


@pytest.mark.parametrize(
    ("printed", "readings", "verdict"),
    [
        ("0.520", [NORMAL], "consistent"),
        ("0.540", [NORMAL], "differs"),
        ("0.540", [NORMAL, NORMAL + 0.03], "consistent"),
        ("0.500", [NORMAL[:19]], "untested"),
    ],
)
def test_a_chance_number_is_set_among_our_repeats(printed, readings, verdict):
    assert grade(claim(printed, "chance"), Measured(0.5, tuple(readings)), "")["verdict"] == verdict


def test_arithmetic_allows_for_rounded_inputs_and_needs_no_data():
    given = {"formula": "exp(b)", "given": {"b": "0.5759"}}
    assert (
        grade(claim("1.7788", "arithmetic", **given), Measured(), "no data")["verdict"]
        == "reproduced"
    )
    assert grade(claim("1.7790", "arithmetic", **given), Measured(), "")["verdict"] == "differs"


@pytest.mark.parametrize("size", [20, 30, 200])
def test_our_own_repeats_seldom_differ(size):
    rng = np.random.default_rng(size)
    rates = [
        false_alarms(claim("0.0000", "chance"), rng.normal(size=size)).mean() for _ in range(60)
    ]
    assert 0.002 < np.mean(rates) < 0.02


def conclusion(*estimates, **fields):
    return judged(Conclusion("id", "It is so", "A test", "label", **fields), estimates, "")


def test_conclusions_follow_their_intervals():
    above, across, below = Estimate(2, 1, 3), Estimate(1, -1, 3), Estimate(-2, -3, -1)
    cases = [(above,), (above, across), (above, below), (Estimate(*[math.nan] * 3),), ()]
    assert [conclusion(*each)["grade"] for each in cases] == [
        "supported",
        "inconclusive",
        "contradicted",
        "inconclusive",
        "untested",
    ]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "supported"),
        ({"scale": "ratio"}, "contradicted"),
        ({"scale": "ratio", "below": 1}, "supported"),
        ({"above": 0.5}, "inconclusive"),
        ({"below": 0}, "contradicted"),
    ],
)
def test_the_bar_follows_the_scale_and_the_side(fields, expected):
    assert conclusion(Estimate(0.6, 0.4, 0.8), **fields)["grade"] == expected


def test_estimates_are_named_and_show_their_side_of_the_bar():
    estimates = Estimate(1.5, 1.002, 2.2), Estimate(1.5, 1.1, 2.2)
    assert conclusion(*estimates, scale="ratio", parts=["A", "B"])["shown"]["estimates"] == [
        "A: 1.500 (1.002 to 2.200)",
        "B: 1.50 (1.10 to 2.20)",
    ]
    with pytest.raises(InputError, match="names 1 part, and the chapter gave it 2"):
        conclusion(*estimates, parts=["A"])


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Run a one-claim paper with the given settings, and return what it publishes."""
    entry = {"id": "c", "what": "C", "printed": "0.50"}
    needs = {"data": ["paper"], "share": 0.6}
    group = {"where": "T", "evidence": "x", "rule": "chance", "needs": needs, "claims": [entry]}
    (tmp_path / "book/claims").mkdir(parents=True)
    (tmp_path / "book/claims/toy.yml").write_text(yaml.safe_dump({"groups": [group]}))
    monkeypatch.setenv("SURVUTIL_BOOK", str(tmp_path))
    shown = []
    monkeypatch.setattr(results_module, "display", lambda bundle, raw: shown.append(bundle))

    def run(measure=True, **settings):
        results = results_module.Results("toy", {"share": 0.6} | settings)
        results.use(load_cohort("auto", [ROSSI]))
        results["a"] = {"b": Estimate(1.0, math.nan, np.float64(2)), 5.0: np.int64(3)}
        if measure:
            results.claim("c", 0.5, NORMAL)
        results.publish()
        return shown[-1][MEDIA_TYPE]

    return run


def test_values_are_flat_and_strict(publish):
    values = publish()["values"]
    assert [values[key] for key in ("a.b", "a.b.low", "a.b.high", "a.5", "n")] == [
        1,
        None,
        2,
        3,
        432,
    ]


def test_other_settings_and_quick_runs_leave_a_claim_untested(publish):
    assert publish()["claims"][0]["verdict"] == "consistent"
    for settings, reason in [({"share": 0.8}, "share"), ({"quick": True}, "quick")]:
        [entry] = publish(**settings)["claims"]
        assert (entry["verdict"], entry["value"]) == ("untested", 0.5)
        assert reason in entry["reason"]


def test_a_claim_cannot_be_forgotten(publish):
    with pytest.raises(LookupError, match="no value for the claim c"):
        publish(measure=False)
