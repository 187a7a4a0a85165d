"""A caller's DataFrame, and the index by which results join back to it."""

import numpy as np
import pandas as pd
import pytest
from cohortfiles import PREDICTORS, assert_holds, save, simulated

from survutil.data.load import read_cohort
from survutil.errors import InputError
from survutil.models.encoding import Encoder

FRAME = simulated()
ASKED = {"time": "time", "event": "event", "predictors": PREDICTORS}


def test_a_frame_and_its_file_give_one_cohort(tmp_path):
    assert_holds(read_cohort(FRAME, **ASKED), FRAME)
    assert read_cohort(save(tmp_path, FRAME), **ASKED).X.equals(read_cohort(FRAME, **ASKED).X)


def test_typed_columns_are_used_as_they_are():
    random = np.random.default_rng(0)
    start = pd.Series(pd.date_range("2020-01-02", periods=60, tz="Europe/Lisbon"))
    frame = pd.DataFrame(
        {
            "start": start,
            "end": start + pd.Timedelta(days=1),
            "event": pd.array([True, False] * 30, "boolean"),
            "double": [1.234, *random.normal(size=59)],
            "single": random.normal(size=60).astype("float32"),
            "count": pd.array([None, *random.integers(0, 9, 59)], "Int64"),
            "flag": random.random(60) < 0.5,
            "grade": pd.Categorical(random.integers(1, 4, 60), [3, 1, 2]),
            "band": pd.cut(random.random(60), [0, 0.5, 1]),
            "sex": FRAME["sex"].astype("string"),
        }
    )
    asked = {"start": "start", "end": "end", "event": "event", "decimal": "comma"}
    cohort = read_cohort(frame, **asked, predictors=frame.columns[3:])
    X, numbers = cohort.X.sort_index(), ["double", "single", "count", "flag"]
    assert X[numbers].equals(frame[numbers].astype(float))
    assert list(X["grade"].cat.categories) == ["3", "1", "2"]
    assert cohort.categorical == ["grade", "band", "sex"]
    assert (cohort.events, set(cohort.y["time"])) == (30, {1})


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(FRAME["id"]),
        pd.Index([7, 3] * 30),
        pd.MultiIndex.from_frame(FRAME[["sex", "id"]]),
    ],
)
def test_the_index_follows_its_patient(index):
    frame = FRAME.assign(row=range(60), time=FRAME["time"].mask(FRAME.index == 4)).set_axis(index)
    cohort = read_cohort(frame, time="time", event="event", predictors=["row", "weight, kg"])
    cohort = cohort.exclude(cohort.X["row"] < 2, "First").take([5, 5, 0, 9]).complete_cases()
    rows = cohort.X["row"].to_numpy(int)
    assert cohort.X.index.equals(index[rows])
    assert cohort.frame().index.equals(index[rows])
    assert cohort.y["time"].tolist() == frame["time"].iloc[rows].tolist()


def test_a_file_is_indexed_as_pandas_reads_it(tmp_path):
    header, *rows = FRAME.to_csv(index=False).splitlines()
    lines = [header, *rows[:5], "", ",,,,,,", *rows[5:9], header, *rows[9:]]
    path = save(tmp_path, "\n".join(lines))
    cohort = read_cohort(path, **ASKED)
    times = pd.read_csv(path).loc[cohort.X.index, "time"]
    assert times.astype(float).tolist() == cohort.y["time"].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": -FRAME["time"]}, "negative times"),
        ({"event": FRAME["event"] + 1}, "`event_value`"),
        ({"age": np.inf}, "not finite"),
        ({"age": FRAME["weight, kg"] * 2}, "collinear"),
        ({"age": pd.Timestamp("2020-01-01")}, "holds dates"),
    ],
)
def test_a_frame_gets_the_checks_of_a_file(change, message):
    with pytest.raises(InputError, match=message):
        read_cohort(FRAME.assign(**change), **ASKED)


def test_the_frame_for_lifelines_has_the_terms_of_our_models():
    cohort = read_cohort(FRAME, **ASKED)
    encoder, frame = Encoder().fit(cohort.X), cohort.frame()
    assert list(frame) == [*encoder.terms_, "time", "event"]
    assert (frame[encoder.terms_] == encoder.transform(cohort.complete_cases().X)).all(axis=None)
    assert (len(frame), len(cohort.frame(["sex"]))) == (58, 60)
    clashing = cohort.with_column("time", 1.0).frame(["time"])
    assert list(clashing) == ["time (predictor)", "time", "event"]
    assert clashing["time"].tolist() == cohort.y["time"].tolist()
