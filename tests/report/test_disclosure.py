"""What tables and figures give away of a user's patients."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import survutil as su
from survutil.data.cohort import Cohort, Source
from survutil.evaluation.incidence import cumulative_incidence
from survutil.report import display, plots, privacy
from survutil.report.exhibits import Table
from survutil.report.model_file import risks


def simulate(n=100, competing=0, **columns):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(60, 9, n), **columns})
    event, other = rng.random(n) < 0.7, np.arange(n) < competing
    y = su.outcome(rng.exponential(10, n), event & ~other, other)
    return Cohort(X, y, Source("mine.csv", "user", "", n), min_cell=5)


def category(**sizes):
    return pd.Categorical(np.repeat(list(sizes), list(sizes.values())), list(sizes))


@pytest.fixture
def cohort():
    return simulate(stage=category(a=70, b=27, c=3), code=np.repeat([1.0, 2, 17], [70, 27, 3]))


@pytest.fixture
def shown(monkeypatch):
    found = []
    monkeypatch.setattr(display, "display", found.append)
    monkeypatch.setattr(display.PAGE, "simulated", False)
    return found


@pytest.fixture
def rows(shown):
    """The rows of the last table shown, by heading."""

    def read():
        body = BeautifulSoup(shown[-1]._repr_html_(), "html.parser").tbody
        return {row.th.text: [cell.text for cell in row("td")] for row in body("tr")}

    return read


def test_a_total_gives_neither_a_hidden_count_nor_a_small_sum():
    for counts in map(np.array, product([0, 1, 2, 4, 5, 40], repeat=4)):
        gone = privacy.hidden(counts, 5)
        assert gone[(counts > 0) & (counts < 5)].all()
        assert gone.any() == ((counts > 0) & (counts < 5)).any()
        assert not gone.any() or gone.all() or (gone.sum() > 1 and counts[gone].sum() >= 5)
        assert not privacy.hidden(counts, 1).any()


def test_a_small_count_is_hidden_with_the_one_that_would_reveal_it(cohort, rows):
    su.show_baseline(cohort)
    assert [rows()[f"stage: {each}"] for each in "abc"] == [["70 (70%)"], ["hidden"], ["hidden"]]
    assert privacy.hidden_levels(cohort, "stage") == ["b", "c"]
    su.show_baseline(replace(cohort, min_cell=1))
    assert rows()["stage: c"] == rows()["code: 17"] == ["3 (3%)"]


@pytest.mark.parametrize(
    ("rare", "expected"),
    [
        (17, {"1": 70, "2 or more": 30}),
        (1.5, {"1 to under 2": 73, "2": 27}),
        (0, {"up to 1": 73, "2": 27}),
    ],
)
def test_a_rare_code_joins_its_neighbour(cohort, rare, expected):
    cohort = cohort.with_column("code", cohort.X["code"].replace(17, rare))
    assert su.levels(cohort, "code").value_counts().to_dict() == expected


def test_parts_side_by_side_do_not_give_each_other_away(rows):
    cohort = simulate(stage=category(a=60, b=28, c=12))
    second = (np.arange(100) % 2 == 0) & (np.arange(100) < 92)
    parts = {"All": cohort, "First": cohort.take(~second), "Second": cohort.take(second)}
    su.show_baseline(cohort, parts)
    assert rows()["stage: a"] == ["60 (60%)", "30 (56%)", "30 (65%)"]
    assert rows()["stage: b"] == ["28 (28%)", "hidden", "hidden"]
    assert rows()["stage: c"] == ["12 (12%)", "hidden", "hidden"]


def test_a_value_found_only_in_the_second_cohort_is_listed(cohort, rows):
    theirs = replace(cohort.with_column("code", np.zeros(100)), source=Source("b", "user", "", 100))
    su.show_baseline(cohort, {"Ours": cohort, "Theirs": theirs})
    assert rows()["code: 0"] == ["0 (0%)", "100 (100%)"]


def test_patients_and_rows_are_counted_apart(shown, rows):
    cohort = replace(simulate(stage=category(a=60, b=32, c=8)), groups=np.arange(100) // 4)
    su.show_flow(cohort)
    assert "100 rows of 25 patients analysed" in repr(shown[-1])
    su.show_baseline(cohort)
    assert shown[-1].frame.columns[0].split() == ["All", "(25", "patients,", "100", "rows)"]
    assert rows()["stage: c"] == ["hidden"]


def test_the_flow_does_not_add_up_to_a_small_step(cohort, shown):
    cohort = cohort.exclude(np.arange(100) < 10, "Many").exclude(np.arange(90) < 2, "Few")
    su.show_flow(cohort)
    assert [number for number, _, _ in shown[-1].steps] == ["Over 98", "10", "<5", "88"]
    su.show_flow(replace(cohort, min_cell=1))
    assert [number for number, _, _ in shown[-1].steps] == ["100", "10", "2", "88"]


@pytest.mark.parametrize(
    ("first", "second", "size"),
    [([], range(20), 80), ([], [0], None), ([0], range(20), None), (range(5, 22), range(20), None)],
)
def test_the_complete_cases_give_away_no_few_gaps(cohort, first, second, size):
    X = cohort.X.copy()
    X.loc[list(first), "age"], X.loc[list(second), "code"] = np.nan, np.nan
    complete = replace(cohort, X=X).complete_cases()
    ratios = su.hazard_ratios(su.Cox().fit(complete.X[["age"]], complete.y), complete)
    results = su.Results("example", {})
    results["cox"] = ratios
    assert results.values["cox.n"] == size


def test_no_fall_in_the_numbers_at_risk_is_small():
    counts = np.array([[50, 48, 41, 20, 3], [60, 50, 40, 30, 20], [70, 60, 50, 40, 30]])
    assert privacy.hidden_at_risk(counts, 5).sum(axis=0).tolist() == [0, 2, 0, 0, 2]


def test_each_step_of_a_curve_gathers_several_events(cohort):
    everyone = replace(cohort, y=su.outcome(cohort.y["time"], np.ones(100, bool)))
    line = su.survival_curves(everyone)[0].lines[0]
    events = -100 * np.diff(pd.Series(line.get_ydata()).dropna())
    assert line.get_drawstyle() == "steps-post"
    assert events[:-1].min() > 4.99
    assert events.sum() > 90


@pytest.mark.parametrize(("n", "competing"), [(25, 0), (60, 15), (150, 0), (400, 40)])
def test_a_gathered_curve_is_near_the_estimate_or_boxes_it_in(n, competing, shown):
    cohort = simulate(n, competing)
    [axes] = su.survival_curves(cohort)
    corners, heights = axes.lines[0].get_xydata().T
    times = np.linspace(0, corners[-1], 2000)[1:-1]
    risk = cumulative_incidence(cohort.y).at(times).risk
    exact, drawn = risk if competing else 1 - risk, heights[np.searchsorted(corners, times) - 1]
    boxed = np.zeros(len(times), bool)
    for box in axes.collections[:-1]:
        (start, low), (stop, high) = box.get_paths()[0].get_extents().get_points()
        assert ((cohort.y["time"] > start) & (cohort.y["time"] <= stop)).sum() >= 5
        boxed |= (times > start) & (times <= stop) & (exact > low - 1e-9) & (exact < high + 1e-9)
    assert (boxed | (abs(drawn - exact) <= 0.05)).all()
    su.show(axes, caption="Survival.")
    assert "within 5 percentage points" in shown[-1].caption


def test_a_tall_step_of_tied_events_is_exact_and_needs_no_box(cohort):
    yearly = replace(cohort, y=su.outcome(np.arange(100) // 20 + 1.0, np.ones(100, bool)))
    line = su.survival_curves(yearly)[0].lines[0]
    assert line.get_ydata() == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0, 0])


def test_no_line_of_a_private_figure_has_a_point_at_a_patients_time(cohort):
    residuals = pd.Series(cohort.X["age"].to_numpy(), cohort.y["time"])
    for axes in (su.survival_curves(cohort)[0], plots.trend(residuals, "", "", "", 5)):
        drawn = np.concatenate([np.asarray(line.get_xdata(), float) for line in axes.lines])
        assert not np.isin(cohort.y["time"], drawn).any()


@pytest.mark.parametrize("min_cell", [0, 1])
def test_curves_are_otherwise_exact(cohort, min_cell):
    line = su.survival_curves(replace(cohort, min_cell=min_cell))[0].lines[0]
    exact = cumulative_incidence(cohort.y)
    np.testing.assert_array_equal(line.get_xydata()[1:].T, [exact.times, 1 - exact.risk])


def test_a_group_with_a_few_events_has_no_curve(cohort):
    few = pd.Categorical(np.where(cohort.y["event"].cumsum() <= 3, "few", "many"))
    few[~cohort.y["event"]] = "few"
    legend = su.survival_curves(cohort, few)[0].get_legend()
    assert [each.get_text() for each in legend.texts] == ["few (too few events)", "many"]


@pytest.mark.parametrize("competing", [0, 20])
def test_the_model_file_keeps_its_risks(competing):
    cohort = simulate(competing=competing, flag=np.arange(100.0) % 2)
    model = su.Cox().fit(cohort.X, cohort.y)
    saved = su.export_model(model, cohort, [4, 12])
    assert saved["causes"][0]["centre"] == [each["fill"] for each in saved["predictors"]]
    expected = model.predict_incidence(cohort.X, [4, 12])
    np.testing.assert_allclose(risks(saved, cohort.X), expected, rtol=1e-12)


def test_a_baseline_does_not_count_a_few_competing_events():
    cohort = simulate(competing=3)
    model = su.Cox().fit(cohort.X, cohort.y)
    saved = su.export_model(model, cohort, [40])
    assert np.ptp(np.diff(saved["causes"][1]["baseline"][0])) < 1e-12


def test_a_stratum_of_a_few_patients_has_no_baseline():
    cohort = simulate(site=category(a=50, b=50), arm=category(x=48, y=52))
    model = su.Cox(strata=["site", "arm"]).fit(cohort.X, cohort.y)
    saved = su.export_model(model, cohort, [1])
    assert not np.any(saved["causes"][0]["baseline"][1])
    assert np.flatnonzero(np.isnan(risks(saved, cohort.X))).tolist() == [48, 49]


def test_every_caption_of_a_simulated_chapter_says_so(cohort, shown):
    cohort = replace(cohort, source=replace(cohort.source, kind="simulated"))
    su.Results("example", {}).use(cohort)
    su.show_flow(cohort)
    su.show(*su.survival_curves(cohort), caption="Simulated data, already marked.")
    su.show(su.hazard_ratios(su.Cox().fit(cohort.X, cohort.y)))
    su.show(cohort.X.head(), caption="Other, real patients.", simulated=False)
    assert [each.caption.count("Simulated data") for each in shown] == [1, 1, 1, 0]


def test_table_text_stays_text(shown, rows):
    shown.append(Table(pd.DataFrame({"<i>": ["<script>a()</script>"]}, ["<b>x</b>"]), "<u>"))
    assert rows() == {"<b>x</b>": ["<script>a()</script>"]}
