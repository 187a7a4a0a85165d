"""Where the outcome, the unit or the patient could be read in two ways, the reader asks."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from cohortfiles import PREDICTORS, assert_holds, read, save, simulated, with_cell

from survutil.data.check import check_file
from survutil.data.load import read_cohort
from survutil.errors import InputError

FRAME = simulated()
DIED = FRAME["event"] == 1
ASKED = {"time": "time", "event": "event", "predictors": PREDICTORS}
VITAL = "Vital status recode (study cutoff used)"


def checked(folder, frame, **reading):
    return json.loads(check_file(save(folder, frame), reading=reading, as_json=True))


def test_a_coded_vital_status_is_never_guessed(tmp_path):
    months = (FRAME["time"] // 30).mask(FRAME.index < 3, 9999)
    frame = pd.DataFrame(
        {"Survival months": months, VITAL: 1 - FRAME["event"], "age": FRAME["age"]}
    )
    report = checked(tmp_path, frame)
    assert "events" not in report
    assert "`event_value`" in report["notes"][0]
    with pytest.raises(InputError, match="code the living as 1"):
        read_cohort(frame, time="Survival months", event=VITAL, predictors="age")
    cohort = read_cohort(**report["parameters"] | {"event_value": 0}, predictors="age")
    assert (cohort.n, cohort.events) == (57, DIED[3:].sum())


def test_a_time_made_of_nines():
    frame = with_cell(FRAME, "time", 4, 99999)
    with pytest.raises(InputError, match=r'made of nines.*"99999" on row 5'):
        read_cohort(frame, **ASKED)
    assert read_cohort(frame, **ASKED, missing="time=99999").n == 59
    assert read_cohort(with_cell(FRAME, "time", 4, 99999.001), **ASKED).n == 60
    assert read_cohort(with_cell(FRAME, "time", 4, 999), **ASKED).n == 60


def trial(**columns):
    """Overall survival, and then a second endpoint. A pair gives each its own value."""
    table = FRAME[["id", "time", "sex"]].set_axis(["USUBJID", "AVAL", "SEX"], axis=1)
    both = pd.concat([table.assign(CNSR=1 - FRAME["event"])] * 2)
    pairs = {"PARAMCD": ("OS", "PFS"), **columns}
    return both.assign(**{name: np.repeat(pair, 60) for name, pair in pairs.items()})


@pytest.mark.parametrize(
    ("columns", "where", "unit"),
    [
        ({"AVALU": ("MONTHS", "DAYS")}, {}, "months"),
        ({"AVALU": ("MONTHS", "DAYS")}, {"paramcd": "PFS"}, "days"),
        ({"PARAM": ("Overall Survival (months)", "PFS (days)")}, {}, "months"),
        ({"PARAM": ("Overall Survival", "PFS (days)")}, {}, None),
        ({"AVALU": ("DAYS", "WEEKS"), "PARAMCD": ("OS", "OS")}, {}, None),
    ],
)
def test_a_trials_unit_is_that_of_the_chosen_endpoint(tmp_path, columns, where, unit):
    report = checked(tmp_path, trial(**columns), where=where)
    assert report["parameters"].get("time_unit") == unit
    assert any("Set `time_unit`" in note for note in report["notes"]) == (unit is None)


def test_conditions_and_missing_values_are_added_to_those_proposed(tmp_path):
    frame = trial().astype({"AVAL": object}).reset_index(drop=True)
    frame.loc[frame.index[frame["SEX"] == "Male"][:2], "AVAL"] = ["Unknown", "lost"]
    report = checked(tmp_path, frame, where={"SEX": "Male"}, missing="lost")
    assert report["parameters"]["where"] == {"PARAMCD": ["OS"], "SEX": ["Male"]}
    assert report["n"] == 28


@pytest.mark.parametrize("form", ["frame", "parquet", "csv", "xlsx"])
def test_a_duration_keeps_its_own_unit(tmp_path, form):
    days = FRAME["time"].round() + 1
    data = FRAME.assign(time=pd.to_timedelta(days, "D"))
    path = tmp_path / f"a.{form}"
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in [list(data), *data.fillna({"weight, kg": 70}).to_numpy().tolist()]:
            book.active.append(row)
        book.save(path)
    elif form != "frame":
        getattr(data, f"to_{form}")(path, index=False)
    data = data if form == "frame" else path
    assert read_cohort(data, **ASKED).time_unit == "days"
    with pytest.raises(InputError, match=r"holds days.*`show_time_in`"):
        read_cohort(data, **ASKED, time_unit="years")
    years = read_cohort(data, **ASKED, show_time_in="years").y["time"]
    assert years == pytest.approx(np.sort(days) / 365.25)


def test_a_duration_named_for_another_unit():
    frame = FRAME.assign(months=pd.to_timedelta(FRAME["time"], "D"))
    with pytest.raises(InputError, match="holds days"):
        read_cohort(frame, **ASKED | {"time": "months"})
    assert read_cohort(frame, **ASKED | {"time": "months"}, time_unit="days").time_unit == "days"


def test_samples_of_one_tcga_patient(tmp_path):
    tumours = FRAME.assign(id=[f"TCGA-AB-{1000 + at}-01A" for at in range(60)])
    normal = tumours.head(15).replace("-01A", "-11", regex=True)
    frame = pd.concat([tumours, normal]).rename(columns={"id": "sample"})
    with pytest.raises(InputError, match=r'"sample".*60 values in 75 rows'):
        read_cohort(frame, **ASKED)
    report = checked(tmp_path, frame.rename(columns={"time": "OS.time", "event": "OS"}))
    assert (report["patients"], report["events"]) == (60, 30)


@pytest.mark.parametrize(
    ("levels", "message"),
    [(["BB", "Bb", "bb"], '"BB", "Bb" and "bb"'), (["EU", "NA", "SA"], '"NA", which usually')],
)
def test_a_category_never_loses_a_level_silently(levels, message):
    frame = FRAME.assign(stage=pd.Categorical(levels * 20))
    with pytest.raises(InputError, match=message):
        read_cohort(frame, **ASKED)
    assert read_cohort(frame, **ASKED | {"predictors": "age"}).n == 60


def test_a_level_may_be_declared_missing():
    frame = FRAME.assign(stage=pd.Categorical(["EU", "NA", "SA"] * 20))
    assert read_cohort(frame, **ASKED, missing="stage=NA").X["stage"].count() == 40


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_visits_keep_first_predictors_and_the_closing_outcome(seed, dated):
    truth = simulated(seed=seed).round({"time": 0})
    later = truth.assign(age=truth["age"] + 1, **{"weight, kg": 70})
    after_death = later[later["event"] == 1].eval("time = time + 9")
    follow_up = pd.concat([later, later.assign(time=truth["time"] // 2, event=0), after_death])
    frame = pd.concat([truth.assign(time=0, event=0), follow_up.sample(frac=1, random_state=seed)])
    asked = ASKED | {"id": "id"}
    if dated:
        start = pd.Timestamp("2010-01-01")
        frame["end"] = start + pd.to_timedelta(frame.pop("time"), "D")
        frame["start"] = np.where(np.arange(len(frame)) < 60, "2010-01-01", "")
        asked |= {"time": None, "start": "start", "end": "end"}
    with pytest.raises(InputError, match=r"lose the events of 30 patients.*visits"):
        read_cohort(frame, **asked, repeated="first")
    assert_holds(read_cohort(frame, **asked, repeated="visits"), truth, rows=len(frame))


def test_events_on_a_second_unit_are_counted_in_a_note():
    other = simulated(seed=1)
    cohort = read_cohort(pd.concat([FRAME, other]), **ASKED, id="id", repeated="first")
    assert_holds(cohort, FRAME, rows=120)
    assert f"For {(other['event'][~DIED]).sum()} patients with no event" in cohort.notes[0]


def test_deaths_are_not_placed_at_a_last_visit_when_their_times_are_there(tmp_path):
    others = pd.DataFrame(0, FRAME.index, [f"x{at}" for at in range(30)])
    frame = others.join(FRAME).assign(
        days_to_last_follow_up=FRAME["time"].mask(DIED, FRAME["time"] / 2),
        days_to_death=FRAME["time"].where(DIED),
    )
    asked = {"time": "days_to_last_follow_up", "id": "id"}
    with pytest.raises(InputError, match=r'30 events.*"days_to_death".*`event_time`'):
        read(save(tmp_path, frame), **asked)
    assert_holds(read(save(tmp_path, frame), **asked, event_time="days_to_death"), FRAME)
    assert_holds(
        read(save(tmp_path, frame.assign(**{asked["time"]: FRAME["time"]})), **asked), FRAME
    )


def test_a_later_death_does_not_move_a_relapse():
    frame = FRAME.rename(columns={"time": "relapse_or_last_visit"})
    frame["days_to_death"] = (FRAME["time"] + 50).where(DIED)
    assert_holds(read_cohort(frame, **ASKED | {"time": "relapse_or_last_visit"}), FRAME)


def test_an_index_can_identify_patients():
    twice = pd.concat([FRAME, FRAME]).set_index("id")
    with pytest.raises(InputError, match='"patient_id" is named like'):
        read_cohort(twice.rename_axis("patient_id"), **ASKED)
    cohort = read_cohort(twice.rename_axis("chart"), **ASKED, id="chart")
    assert_holds(cohort, FRAME, rows=120)
    assert (cohort.X.index.name, "chart" in twice) == ("chart", False)


def test_further_header_lines_are_named_together(tmp_path):
    header, *rows = FRAME.to_csv(index=False).splitlines()
    path = save(tmp_path, "\n".join([header, "a,b,c,d,e,f,g", "CDE:1," * 6 + "CDE:2", *rows]))
    with pytest.raises(InputError, match="add 2 and 3 to `skip_lines`"):
        read(path)
    with pytest.raises(InputError, match="add 3 to `skip_lines`"):
        read(path, skip_lines=2)
    assert_holds(read(path, skip_lines=[2, 3]), FRAME)


@pytest.mark.parametrize(
    ("marker", "message"), [("redcap_event_name", '"studyno".*Set `id`'), ("form", "set `id`")]
)
def test_baseline_rows_under_an_identifier_of_any_name(marker, message):
    frame = pd.concat([FRAME[["id", *PREDICTORS]], FRAME[["id", "time", "event"]]])
    frame = frame.rename(columns={"id": "studyno"}).assign(**{marker: "arm_1"})
    with pytest.raises(InputError, match=message):
        read_cohort(frame, **ASKED)
    assert_holds(read_cohort(frame, **ASKED, id="studyno"), FRAME, rows=120)


@pytest.mark.parametrize("size", [60, 150])
def test_check_neither_lists_nor_offers_a_repeating_identifier(tmp_path, size):
    frame = simulated(size).rename(columns={"id": "_PATIENT", "time": "OS.time", "event": "OS"})
    frame = frame.assign(case_submitter_id=frame["_PATIENT"], mrn=range(size))
    text = check_file(save(tmp_path, pd.concat([frame, frame])))
    assert "!" not in text
    assert "P00" not in text
    uncommented = text.replace("# predictors:", "predictors:").replace("#   - ", "  - ")
    assert yaml.safe_load(uncommented)["predictors"] == PREDICTORS


def test_naming_a_unit_does_not_settle_rows_in_two(tmp_path):
    frame = trial(AVALU=("DAYS", "WEEKS"), PARAMCD=("OS", "OS"))
    notes = checked(tmp_path, frame, time_unit="days")["notes"]
    assert any("is in days and weeks" in note for note in notes)
