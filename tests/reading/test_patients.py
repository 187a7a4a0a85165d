"""No patient is counted twice, and `where` keeps those who were asked for."""

import numpy as np
import pandas as pd
import pytest
from cohortfiles import PREDICTORS, assert_holds, read, save, simulated, with_cell

from survutil.data.load import read_cohort
from survutil.errors import InputError

FRAME = simulated()
EYES = pd.concat([FRAME, FRAME.assign(time=FRAME["time"] + 1)], ignore_index=True)


def cohort_of(frame, **options):
    return read_cohort(frame, time="time", event="event", predictors=PREDICTORS, **options)


def flow(cohort):
    return {step.reason: step.removed for step in cohort.exclusions}


def visits(frame):
    """A baseline row and a closing row for each patient, as REDCap exports them."""
    parts = [frame[["id", *PREDICTORS]], frame[["id", "time", "event"]]]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def test_rows_that_agree_become_one_whatever_their_spelling(tmp_path):
    again = FRAME.assign(sex=FRAME["sex"].str.upper(), time=FRAME["time"].map("{:.2f}".format))
    cohort = read(save(tmp_path, pd.concat([FRAME, again]).assign(other=range(120))), id="id")
    assert_holds(cohort, FRAME, rows=120)
    assert flow(cohort) == {"A further row of the same patient": 60}
    assert (cohort.groups, cohort.X.index.max()) == (None, 59)


def test_a_gathered_cell_is_blamed_on_its_own_line(tmp_path):
    with pytest.raises(InputError, match='"-3" on line 5'):
        read(save(tmp_path, with_cell(visits(FRAME), "time", 3, -3)), id="id")


def test_rows_that_disagree_need_repeated():
    with pytest.raises(InputError, match=r'"time" \(rows 1 and 61\).*first.*clustered.*`entry`'):
        cohort_of(EYES, id="id")
    assert_holds(cohort_of(EYES, id="id", repeated="first"), FRAME, rows=120)
    eyes = cohort_of(EYES, id="id", repeated="clustered")
    assert (eyes.n, eyes.patients) == (120, 60)
    with pytest.raises(InputError, match="needs `id`"):
        cohort_of(EYES, repeated="first")


def test_the_first_row_takes_nothing_from_one_that_contradicts_it():
    second_tumours = FRAME.assign(time=1, **{"weight, kg": 70})
    frame = pd.concat([visits(FRAME), second_tumours.assign(age=99)])
    assert_holds(cohort_of(frame, id="id", repeated="first"), FRAME, rows=180)


@pytest.mark.parametrize("name", ["id", "case_id", "PatientID", "_PATIENT", "USUBJID", "record_id"])
def test_a_repeating_identifier_is_asked_about_wherever_it_stands(tmp_path, name):
    others = pd.DataFrame(0, EYES.index, [f"x{at}" for at in range(30)])
    path = save(tmp_path, others.join(EYES.rename(columns={"id": name})))
    with pytest.raises(InputError, match=f'"{name}" is named like.*Set `id`'):
        read(path)
    assert read(path, id="none").n == 120


@pytest.mark.parametrize("copied", [1, 60])
def test_a_column_whose_repeats_share_an_outcome_is_asked_about(copied):
    frame = simulated(200).rename(columns={"id": "chart"})
    with pytest.raises(InputError, match='"chart" has one outcome wherever it repeats'):
        cohort_of(pd.concat([frame, frame.head(copied)]))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("end_of_trial", [3, 100])
def test_centres_families_and_other_times_raise_no_question(seed, end_of_trial):
    random = np.random.default_rng(seed)
    time = np.ceil(random.exponential(30, 400))
    frame = simulated(400, seed).assign(
        time=np.minimum(time, end_of_trial),
        event=time <= end_of_trial,
        centre_id=random.integers(30, size=400),
        family_id=np.arange(400) // 2,
        days_to_death=np.where(time <= end_of_trial, time * 30, np.nan),
        died_on=pd.Timestamp("2020-01-01") + pd.to_timedelta(time, "D"),
        case=random.integers(2, size=400),
    )
    assert cohort_of(frame).n == 400


def test_where_counts_patients_step_by_step():
    frame = visits(with_cell(FRAME, "age", 0, None))
    where = {"stage": ["t1", "T2"], "age": {"min": 50, "max": 80}}
    cohort = cohort_of(frame, id="id", where=where, min_cell=1)
    staged = FRAME["stage"] != "T10"
    kept = staged & FRAME["age"].between(50, 80) & (FRAME.index != 0)
    assert cohort.y["time"].tolist() == sorted(FRAME["time"][kept])
    assert flow(cohort) == {
        "A further row of the same patient": 60,
        "stage is not t1 or T2": 20,
        "age is not from 50 to 80": (staged & ~kept).sum(),
    }
    assert "T10" not in cohort.X["stage"].cat.categories


def test_where_chooses_among_a_patients_rows_first():
    frame = EYES.assign(endpoint=np.repeat(["OS", "PFS"], 60))
    assert_holds(cohort_of(frame, id="id", where={"endpoint": "OS"}), FRAME, rows=120)


def test_where_takes_whole_days():
    frame = FRAME.assign(seen=pd.date_range("2020-01-01 09:00", periods=60))
    assert cohort_of(frame, where={"seen": {"max": "2020-01-31"}}).n == 31


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"stage": ["T1", "T3"]}, '"T3", which no row'),
        ({"age": {"minimum": 18}}, "min or max"),
        ({"age": {"min": "old"}}, "must be a number"),
        ({"age": {"min": 200}}, "No patients are left"),
        ({"id": ["P0001"]}, "published"),
    ],
)
def test_a_condition_that_cannot_be_meant(where, message):
    with pytest.raises(InputError, match=message):
        cohort_of(FRAME, id="id", where=where)
