"""The tables that compare groups: what they hide, and how a group is read."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.data.comparison import load_comparison
from survutil.data.new_patients import read_predictors
from survutil.datasets.trials import HEART, PBC
from survutil.report.entries import entries
from survutil.report.views import exhibits


@pytest.fixture(scope="module")
def frame():
    """Simulated. Arm 3 has two events, and three of arm 1 are smokers."""
    rng, arm = np.random.default_rng(0), np.repeat([1, 2, 3], [120, 100, 80])
    made = pd.DataFrame({"arm": arm, "t": rng.exponential(10, 300), "age": rng.normal(60, 9, 300)})
    made["e"] = np.where(arm == 3, made.index >= 298, rng.random(300) < 0.6).astype(int)
    made["smoker"] = np.where(arm == 1, made.index < 3, rng.random(300) < 0.5).astype(int)
    made["rare"] = (made.index < 2).astype(int)
    made.loc[298:, "t"] = [1.0, 2.0]
    return made


def load(frame, folder, group="arm", subgroups=(), **reading):
    frame.to_csv(path := folder / "patients.csv", index=False)
    columns = {"time": "t", "event": "e", "event_value": None, "predictors": ["age", "smoker"]}
    return load_comparison(path, PBC, columns, reading, group, subgroups=subgroups).cohort


def table_of(value):
    return next(iter(exhibits(value, ""))).frame


@pytest.mark.parametrize("min_cell", [5, 1])
def test_a_small_count_is_hidden_in_every_table_and_entry(frame, tmp_path, min_cell):
    cohort, hides = load(frame, tmp_path, min_cell=min_cell), min_cell > 1
    arms, cox = su.levels(cohort, "arm"), su.Cox().fit(cohort.X, cohort.y)
    medians, means = su.medians(cohort, arms, [5]), su.restricted_means(cohort, 5, arms)
    balance, second = su.balance(cohort, "arm"), table_of(su.ratio_table(cox, cohort))
    within = table_of(su.subgroup_effects(cox, cohort, "arm", ["smoker"]))
    cells = [
        *second.loc[["arm: 2", "arm: 3"], "Events"],  # Else the total would give the small one.
        *table_of(medians).loc[["2", "3"], "Events"],
        table_of(medians).loc["3"].iloc[-1],
        *table_of(means).loc["3"].iloc[:2],
        table_of(balance).loc["smoker: 0", "Standardised difference"],
        *within.loc["smoker: 1"].iloc[:-1],
    ]
    assert [cell == "hidden" for cell in cells] == [hides] * len(cells)
    kept = entries("km", medians) | entries("rmst", means) | entries("balance", balance)
    keys = ["km.risk.5.3", "rmst.3", "rmst.difference.3", "balance.smd.smoker"]
    assert [kept[key] is None for key in keys] == [hides] * len(keys)
    assert kept["rmst.2"] and kept["balance.smd.age"] and second.loc["arm: 3", "Patients"] == "80"


def test_a_group_is_a_category_and_is_never_imputed(frame, tmp_path):
    cohort = load(frame.assign(arm=frame["arm"].mask(frame.index < 10)), tmp_path)
    assert list(cohort.X["arm"].cat.categories) == ["1", "2", "3"]
    assert (cohort.n, cohort.exclusions[-1].reason) == (290, "arm is missing")


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"group": "age"}, "at most 12 groups"),
        ({"group": "rare"}, "nothing to compare"),
        ({"group": None, "subgroups": ["age"]}, "needs `group`"),
        ({"subgroups": ["ARM"]}, "is the `group`"),
    ],
)
def test_an_impossible_comparison_is_explained(frame, tmp_path, asked, said):
    with pytest.raises(su.InputError, match=said):
        load(frame, tmp_path, **asked)


def test_clustered_rows_get_no_interval_that_ignores_it(frame, tmp_path):
    cohort = replace(load(frame, tmp_path), groups=np.arange(300) // 2)
    for value in (su.medians(cohort, horizons=[5]), su.restricted_means(cohort, 5)):
        assert value.filter(like=".low").isna().all(axis=None)
        assert " to " not in table_of(value).iloc[0, -1]
        assert "(" not in su.in_words(value)


def test_the_numbers_at_risk_allow_for_entry():
    heart = su.load_cohort("auto", [HEART], intervals=True)
    [axes] = su.survival_curves(heart, su.levels(heart, "transplant"))
    assert [text.get_text() for text in axes.texts if text.xy == (0, 0)][:2] == ["103", "0"]


def test_a_users_labelled_codes_are_not_read_as_no_and_yes(frame, tmp_path):
    cohort = load(frame, tmp_path, labels={"smoker": "Sex"})
    assert list(su.levels(cohort, "smoker").categories) == ["0", "1"]


def test_new_patients_codes_take_the_names_in_levels(tmp_path):
    (path := tmp_path / "new.csv").write_text("arm,age\n2,50\n1,60\nDrug,70\n")
    names = {"levels": {"arm": {1: "Drug", 2: "Placebo"}}}
    new = read_predictors(path, {"arm": ["Drug", "Placebo"]}, names)
    assert list(new.X["arm"]) == ["Placebo", "Drug", "Drug"]


def test_a_number_with_gaps_has_a_row_for_them(frame, tmp_path):
    cohort = load(frame.assign(age=frame["age"].mask(frame.index % 10 == 0)), tmp_path)
    table = table_of(su.ratio_table(su.Cox(imputations=2).fit(cohort.X, cohort.y), cohort))
    ages = table.filter(like="age", axis="index")
    assert list(ages["Patients"]) == ["270", "30"]
    assert ages["Events"].astype(int).sum() == cohort.events


def test_a_ratio_with_no_estimate_gets_its_own_reason(frame, tmp_path):
    cohort = load(frame.assign(e=frame["e"].mask(frame["arm"] == 3, 0)), tmp_path)
    cohort = cohort.with_column("twice", 2 * cohort.X["age"])
    words = su.in_words(su.fine_gray(su.Cox().fit(cohort.X, cohort.y), cohort))
    assert "arm (3 against 1), because the “3” group had no events" in words
    assert "twice, because the other predictors determined it" in words


def test_the_figures_of_groups_count_them_and_hide_what_the_tables_do(frame, tmp_path, capsys):
    cohort = load(frame, tmp_path)
    su.show_flow(cohort, su.levels(cohort, "arm"))
    assert "3. Patients: 80. Events: hidden" in capsys.readouterr().out
    cohort = load(frame.query("arm < 3"), tmp_path)
    cox = su.Cox().fit(cohort.X, cohort.y)
    _, picture = exhibits(su.subgroup_effects(cox, cohort, "arm", ["smoker"]), "")
    drawn = [text.get_text() for text in picture.panels[0].texts]
    events = frame.groupby("arm")["e"].sum()
    assert table_of(su.ratio_table(cox, cohort)).loc["arm: 2", "Adjusted ratio"] in drawn
    assert drawn[-5:] == [
        "Events/patients",
        f"{events[2]}/100 vs {events[1]}/120",
        "",
        *["hidden"] * 2,
    ]
