"""Outcomes as registries and trials keep them: no event is lost or turned round."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from cohortfiles import assert_holds, read, save, simulated, with_cell
from scipy.stats import hypergeom

from survutil.data.load import read_cohort
from survutil.data.reading.lost_events import _tail
from survutil.errors import InputError

FRAME = simulated()
DIED = FRAME["event"] == 1
CLOSE = pd.Timestamp("2021-06-30")


def test_deaths_in_a_second_column_are_asked_for_and_never_placed_at_a_visit(tmp_path):
    visit = (FRAME["time"] / 2).where(FRAME.index % 2 == 0)
    frame = FRAME.assign(death=FRAME["time"].where(DIED), time=FRAME["time"].mask(DIED, visit))
    path = save(tmp_path, frame)
    with pytest.raises(InputError, match=r"`event_time`.*`closing_date`.*`missing_time`"):
        read(path)
    assert_holds(read(path, event_time="death"), FRAME)
    accepted = read(path, missing_time="exclude")
    assert accepted.events == visit[DIED].count()
    assert "understate" in accepted.notes[0]
    undated = with_cell(frame, "death", visit[DIED].first_valid_index(), None)
    assert read(save(tmp_path, undated), event_time="death").events == 29


def test_a_competing_death_takes_the_second_column_too(tmp_path):
    status = np.resize([0, 1, 2], 60)
    ended = {"death": FRAME["time"].where(status > 0), "time": FRAME["time"].mask(status > 0, -1)}
    path = save(tmp_path, FRAME.assign(event=status, **ended))
    cohort = read(path, event_value=1, competing=2, event_time="death")
    assert cohort.y["time"].tolist() == sorted(FRAME["time"])


def test_dates_of_death_and_a_closing_date(tmp_path):
    frame = FRAME.assign(time=FRAME["time"].round())
    dated = frame.assign(
        start=CLOSE - pd.to_timedelta(frame["time"], "D"),
        died_on=pd.Series(CLOSE, frame.index).where(DIED),
        seen=pd.Series(CLOSE, frame.index).mask(DIED),
    ).drop(columns="time")
    path, asked = save(tmp_path, dated), {"time": None, "start": "start"}
    for end in ("seen", "died_on"):
        with pytest.raises(InputError, match=r"`event_time`.*`closing_date`"):
            read(path, **asked, end=end)
    assert_holds(read(path, **asked, end="seen", event_time="died_on"), frame)
    for option in ("end", "event_time"):
        assert_holds(read(path, **asked, **{option: "died_on"}, closing_date="2021-06-30"), frame)
    with pytest.raises(InputError, match="with the event"):
        read(path, **asked, end="seen", closing_date="2021-06-30")
    with pytest.raises(InputError, match='"closing_date" is before "start"'):
        read(path, **asked, end="died_on", closing_date="2015-06-30")
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        read(path, **asked, end="died_on", closing_date="30/06/2021")


def test_times_that_are_missing_at_random_raise_no_question():
    random = np.random.default_rng(0)
    for _ in range(40):
        frame = FRAME.assign(time=FRAME["time"].mask(random.random(60) < 0.25))
        cohort = read_cohort(frame, time="time", event="event", predictors="age", id="none")
        assert cohort.n == frame["time"].count()


@pytest.mark.parametrize("counts", [(24, 53, 24, 80), (5, 40, 9, 100), (0, 3, 2, 9)])
def test_the_chance_of_lopsided_gaps_is_fishers(counts):
    missed, size, lost, total = counts
    assert _tail(*counts) == pytest.approx(hypergeom.sf(missed - 1, total, size, lost))


@pytest.mark.parametrize("name", ["CNSR", "censored", "os_cens", "isAlive", "Survived"])
def test_a_flag_for_censoring_is_not_taken_for_the_event(tmp_path, name):
    path = save(tmp_path, FRAME.assign(**{name: 1 - FRAME["event"]}))
    with pytest.raises(InputError, match=r"censoring or of being alive.*`event_value`"):
        read(path, event=name)
    assert_holds(read(path, event=name, event_value=0), FRAME)


def test_a_label_may_speak_of_censoring_and_hold_the_unit(tmp_path):
    path, labels = tmp_path / "trial.xpt", {"event": "Censor", "time": "Analysis value (weeks)"}
    pyreadstat.write_xport(FRAME[["time", "event", "age"]], str(path), column_labels=labels)
    with pytest.raises(InputError, match="`event_value`"):
        read(path, predictors="age")
    assert read(path, predictors="age", event_value=0).time_unit == "weeks"


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *[("months", "months"), ("OS_MONTHS", "months"), ("days_to_death", "days")],
        *[("Follow-up YEARS", "years"), ("fuWeeks", "weeks"), ("生存时间(月)", "months")],
        *[("os_5_years", "time units"), ("days_to_5yr", "days"), ("since_birthday", "time units")],
    ],
)
def test_the_unit_in_a_name(name, unit):
    frame = FRAME.rename(columns={"time": name})
    asked = {"time": name, "event": "event", "predictors": "age"}
    assert read_cohort(frame, **asked).time_unit == unit
    assert read_cohort(frame, **asked, time_unit="weeks").time_unit == "weeks"


def test_two_time_columns_in_different_units_are_refused():
    frame = FRAME.assign(days=FRAME["time"], months=FRAME["time"] / 30)
    with pytest.raises(InputError, match="days and months"):
        read_cohort(frame, time="days", event_time="months", event="event", predictors="age")


@pytest.mark.parametrize(
    ("marker", "missing"),
    [
        *((marker, None) for marker in ("'--", "Blank(s)", "[Not Available]", "Not Reported")),
        *(("[Not Done]", typed) for typed in ("[Not Done]", [["Not Done"]], "[x],[Not Done]")),
    ],
)
def test_markers_of_missing_values(tmp_path, marker, missing):
    frame = with_cell(with_cell(FRAME, "stage", range(9), marker), "age", range(9), marker)
    X = read(save(tmp_path, frame), missing=missing).X
    assert X[["age", "stage"]].isna().sum().tolist() == [9, 9]


@pytest.mark.parametrize(
    ("form", "top", "number"), [("{} years", "90+ years", 90), ("{}", ">89", 90), ("{}", "≥90", 90)]
)
def test_a_top_coded_age(tmp_path, form, top, number):
    frame = with_cell(FRAME.assign(age=FRAME["age"].map(form.format)), "age", [0, 1], top)
    cohort = read(save(tmp_path, frame))
    assert cohort.X["age"].sort_index().tolist() == [number, number, *FRAME["age"][2:]]
    assert top in cohort.notes[0]


@pytest.mark.parametrize(
    ("column", "cell"), [("age", "40+ years"), ("age", "7 months"), ("time", ">5000")]
)
def test_only_the_odd_cell_is_blamed(tmp_path, column, cell):
    frame = with_cell(FRAME.assign(age=FRAME["age"].map("{} years".format)), column, 2, cell)
    with pytest.raises(InputError) as raised:
        read(save(tmp_path, frame))
    assert f': "{cell}" on line 4.' in str(raised.value)
