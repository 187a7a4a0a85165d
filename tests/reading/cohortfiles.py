"""Simulated cohorts for the reader's tests, and the ways to read and compare them."""

import numpy as np
import pandas as pd

from survutil.data.load import load_cohort

PREDICTORS = ["age", "weight, kg", "sex", "stage"]


def simulated(n=60, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"P{number:04}" for number in range(n)],
            "time": random.uniform(1, 3000, n).round(1),
            "event": random.permutation(np.arange(n) % 2),
            "age": random.integers(30, 90, n),
            "weight, kg": random.normal(75, 10, n).round(2),
            "sex": random.permutation(np.resize(["Female", "Male"], n)),
            "stage": random.permutation(np.resize(["T1", "T2", "T10"], n)),
        }
    )
    frame.loc[[3, 7], "weight, kg"] = np.nan
    return frame


def save(folder, content, name="cohort.csv"):
    path = folder / name
    text = content if isinstance(content, str) else content.to_csv(index=False)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def read(path, time="time", event="event", event_value=None, predictors=PREDICTORS, **options):
    extra, binary = options.pop("extra", ()), options.pop("binary", False)
    outcome = {"time": time, "event": event, "event_value": event_value, "binary": binary}
    return load_cohort(path, [], **outcome, predictors=predictors, reading=options, extra=extra)


def with_cell(frame, column, row, value):
    changed = frame.astype({column: object})
    changed.loc[row, column] = value
    return changed


def assert_holds(cohort, frame, rows=None):
    """The cohort has exactly the patients of a frame made by `simulated`."""
    expected = frame.sort_values(["time", "event", *PREDICTORS], ignore_index=True)
    assert cohort.source.rows == (rows or len(frame))
    assert cohort.y["time"].tolist() == expected["time"].tolist()
    assert cohort.y["event"].tolist() == (expected["event"] == 1).tolist()
    expected = expected[PREDICTORS].astype({"age": float})
    expected["sex"] = pd.Categorical(expected["sex"], ["Female", "Male"])
    expected["stage"] = pd.Categorical(expected["stage"], ["T1", "T2", "T10"])
    pd.testing.assert_frame_equal(cohort.X.reset_index(drop=True), expected, check_exact=True)
