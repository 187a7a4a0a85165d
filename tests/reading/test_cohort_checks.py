"""The outcome, the predictors and what may be published of them."""

import numpy as np
import pandas as pd
import pytest
from cohortfiles import PREDICTORS, assert_holds, read, save, simulated, with_cell

from survutil.data.reading.levels import POOL
from survutil.errors import InputError

FRAME = simulated()


def cycled(*values):
    return np.resize(np.array(values, dtype=object), len(FRAME))


def test_a_status_that_is_not_0_or_1_is_never_guessed(tmp_path):
    path = save(tmp_path, FRAME.assign(event=FRAME["event"] + 1))
    with pytest.raises(InputError, match=r'"1" \(30\) and "2" \(30\). Set `event_value`'):
        read(path)
    for typed in (2, "2", ["2"], 2.0, "[2]"):
        assert_holds(read(path, event_value=typed), FRAME)
    with pytest.raises(InputError, match='`event_value` has "3"'):
        read(path, event_value=3)


@pytest.mark.parametrize(
    ("word", "typed"), [("Dead", " DEAD"), ("Yes", True), ("Dead, of cancer", "dead, of cancer")]
)
def test_a_status_in_words(tmp_path, word, typed):
    frame = FRAME.assign(event=FRAME["event"].map({0: "No", 1: word}))
    assert_holds(read(save(tmp_path, frame), event_value=typed), FRAME)


def test_a_third_value_must_be_explained(tmp_path):
    path = save(tmp_path, FRAME.assign(event=cycled(0, 1, 2)))
    for reading in ({}, {"censored": [0]}):
        with pytest.raises(InputError, match=r'what "2" should mean.*`competing`, `censored`'):
            read(path, event_value=1, **reading)
    counts = {
        option: (cohort.n, cohort.events, cohort.y["competing"].sum())
        for option in ("competing", "censored", "missing")
        for cohort in [read(path, event_value=1, **{option: [2]})]
    }
    assert counts == {"competing": (60, 20, 20), "censored": (60, 20, 0), "missing": (40, 20, 0)}
    with pytest.raises(InputError, match="more than one of"):
        read(path, event_value=1, competing=[1])


@pytest.mark.parametrize("blank", ["", "NA"])
def test_one_value_and_blanks(tmp_path, blank):
    path = save(tmp_path, FRAME.assign(event=FRAME["event"].map({0: blank, 1: "1"})))
    with pytest.raises(InputError, match="`blank_event`"):
        read(path)
    assert_holds(read(path, blank_event="censored"), FRAME)
    assert read(path, blank_event="missing").n == 30


def test_a_question_mark_beside_blanks_is_not_taken_as_censored(tmp_path):
    path = save(tmp_path, FRAME.assign(event=cycled("1", "", "?")))
    with pytest.raises(InputError, match=r'"\?" on line 4'):
        read(path, blank_event="censored")
    assert read(path, blank_event="censored", missing=["?"]).n == 40


def test_a_competing_column_yields_to_the_event(tmp_path):
    path = save(tmp_path, FRAME.assign(event=cycled(1, 0, 0), died=cycled("Yes", "1", "")))
    cohort = read(path, competing=["Died"])
    assert (cohort.events, cohort.y["competing"].sum()) == (20, 20)
    assert "marked in 20 rows" in cohort.notes[0]
    with pytest.raises(InputError, match="neither yes nor no"):
        read(path, competing=["id"])
    with pytest.raises(InputError, match="no column has that name"):
        read(path, competing=["dead"])


def test_a_missing_outcome_is_excluded_and_counted(tmp_path):
    frame = with_cell(with_cell(FRAME, "time", 0, "NA"), "event", 1, "")
    cohort = read(save(tmp_path, frame))
    assert (cohort.source.rows, cohort.n) == (60, 58)
    assert [step.removed for step in cohort.exclusions] == [2]


def test_times_of_zero_are_kept_and_a_small_count_is_hidden(tmp_path):
    path = save(tmp_path, with_cell(FRAME, "time", [0, 1], 0))
    assert (read(path).y["time"] == 0).sum() == 2
    assert "0 in fewer than 5 rows" in read(path).notes[0]
    assert "0 in 2 rows" in read(path, min_cell=1).notes[0]


def test_a_yes_or_no_outcome(tmp_path):
    cohort = read(save(tmp_path, FRAME.drop(columns="time")), time=None, binary=True)
    assert cohort.events == 30
    assert np.isnan(cohort.y["time"]).all()


@pytest.mark.parametrize(
    ("frame", "asked", "message"),
    [
        (with_cell(FRAME, "time", 4, -2), {}, 'negative times: "-2" on line 6'),
        (with_cell(FRAME, "time", 4, "Inf"), {}, '"time".*"Inf" on line 6'),
        (FRAME.assign(time="2020-01-31"), {}, "`start` and `end`"),
        (FRAME.assign(time=FRAME["time"].where(FRAME["event"] == 1)), {}, "last seen"),
        (FRAME.assign(time=""), {}, "No patient has a complete outcome"),
        (FRAME.assign(event=0), {}, "no events"),
        (FRAME.assign(event=1), {"binary": True}, "Every patient"),
        (FRAME, {"time": None}, "Set `time`"),
        (FRAME, {"event": None}, "Set `event`"),
        (FRAME, {"start": "a", "end": "b"}, "only one"),
        (FRAME, {"predictors": None}, "Set `predictors`"),
        (FRAME, {"predictors": ["age", "AGE"]}, "twice"),
        (FRAME, {"predictors": ["Time"]}, "part of the outcome"),
        (FRAME, {"extra": ["event"]}, "part of the outcome"),
        (FRAME, {"predictors": ["id"]}, "identifier"),
        (FRAME, {"extra": ["id"]}, "identifier"),
        (FRAME.assign(id=range(60)), {"predictors": ["id"], "id": "id"}, "the `id`"),
        (FRAME.assign(age=cycled("2020-01-01", "2021-01-01")), {}, "holds dates"),
        (with_cell(FRAME, "age", 4, "old"), {}, '"age".*"old" on line 6'),
        (with_cell(FRAME, "sex", 4, "#REF!"), {}, "formula errors"),
        (FRAME.assign(age=50), {}, '"age" has the same value'),
        (FRAME.assign(sex="Male"), {}, '"sex" has the same value'),
        (FRAME.assign(sex=""), {"categorical": ["sex"]}, '"sex" has no values'),
        (
            FRAME.assign(age=FRAME["weight, kg"] * 2.2 + 1),
            {},
            '"weight, kg" is collinear with "age"',
        ),
        (FRAME.assign(age=FRAME["stage"].eq("T1") * 1), {}, '"stage" is collinear with "age":?'),
        (
            FRAME.assign(age=FRAME["weight, kg"].isna() * 1),
            {"min_cell": 1},
            '"age" has only one value among',
        ),
        (FRAME, {"reference": {"sex": "Other"}}, 'choices are "Female" and "Male"'),
        (with_cell(FRAME, "sex", 0, "X"), {"reference": {"sex": "x"}}, "fewer than 5"),
        (FRAME, {"categorical": ["grade"]}, 'no column "grade"'),
        (FRAME, {"min_cell": 31}, "Every level"),
        (FRAME, {"shet": "1"}, "Did you mean `sheet`"),
        (FRAME, {"encoding": "klingon"}, "not an encoding"),
    ],
)
def test_refusals(tmp_path, frame, asked, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path, frame), **asked)


def test_a_category_may_have_100_levels(tmp_path):
    frame = simulated(1010)
    centres = [f"c{row % 101}" for row in range(1010)]
    with pytest.raises(InputError, match="101 levels, and the limit for a category is 100"):
        read(save(tmp_path, frame.assign(stage=centres)))
    path = save(tmp_path, frame.assign(stage=centres).query("stage != 'c0'"))
    assert read(path).X["stage"].nunique() == 100


def test_a_level_seen_only_late_in_a_long_file_is_not_collinear(tmp_path):
    frame = simulated(21_000)
    frame.loc[frame["time"] > 2990, "stage"] = "T4"
    assert read(save(tmp_path, frame)).X["stage"].nunique() == 4


@pytest.mark.parametrize(
    ("values", "reading", "levels"),
    [
        ((">50", "20-50", "<=20"), {}, ["<=20", "20-50", ">50"]),
        (("None", "Mild", "NA"), {}, ["Mild", "None"]),
        (("+", "-"), {}, ["+", "-"]),
        (("a", "b", "-"), {}, ["a", "b"]),
        (("Male", "male ", "Male", "Ｆ", "F", "F"), {}, ["F", "Male"]),
        (("10", "2.0", "02", "1"), {"categorical": "X"}, ["1", "2", "10"]),
        ((1, 2, 3), {"reference": {"x": 3}}, ["3", "1", "2"]),
        (("maybe", "no", "yes"), {"reference": {"x": False}}, ["no", "maybe", "yes"]),
        (("1期", "2期", "<b>$x$"), {}, ["1期", "2期", "<b>$x$"]),
    ],
)
def test_levels(tmp_path, values, reading, levels):
    cohort = read(save(tmp_path, FRAME.assign(x=cycled(*values))), predictors="x", **reading)
    assert list(cohort.X["x"].cat.categories) == levels


def test_rare_levels_are_pooled_and_never_named(tmp_path):
    frame = with_cell(with_cell(FRAME, "stage", [0, 1, 2], "A rare one"), "stage", [3, 4], "Rarer")
    cohort = read(save(tmp_path, frame), extra=["Stage"])
    for values in (cohort.X["stage"], cohort.extra["Stage"]):
        assert list(values.cat.categories) == ["T1", "T2", "T10", POOL]
        assert (values == POOL).sum() == 5
    assert POOL in cohort.notes[0]
    assert "rare" not in " ".join(cohort.notes).lower()


def test_a_pool_that_is_too_small_joins_the_commonest_level(tmp_path):
    stages = ["T1"] * 20 + ["T2"] * 36 + ["A rare one"] * 3 + ["Rarer"]
    cohort = read(save(tmp_path, FRAME.assign(stage=stages)))
    assert cohort.X["stage"].value_counts().to_dict() == {"T1": 20, "T2": 40}
    assert 'counted as "T2"' in cohort.notes[0]


@pytest.mark.parametrize(("usual", "rare"), [(0, 1), (0.5, -3), ("no", "yes")])
def test_no_effect_rests_on_a_few_patients(tmp_path, usual, rare):
    def predictors(carriers, **asked):
        path = save(tmp_path, FRAME.assign(flag=[rare] * carriers + [usual] * (60 - carriers)))
        return read(path, **{"predictors": ["age", "flag"]} | asked).predictors

    assert predictors(4) == ["age"]
    assert predictors(5) == predictors(1, min_cell=1) == ["age", "flag"]
    with pytest.raises(InputError, match='Fewer than 5 patients differ from the rest in "flag"'):
        predictors(4, predictors="flag")


def test_repeated_ids_make_groups_and_count_as_one_patient(tmp_path):
    frame = with_cell(FRAME, "id", list(range(6)), "Twice")
    frame = with_cell(with_cell(frame, "stage", list(range(6)), "His own"), "id", [8, 9], "")
    cohort = read(save(tmp_path, frame), id="ID", repeated="clustered")
    assert sorted(np.bincount(cohort.groups)) == [1] * 54 + [6]
    assert list(cohort.X["stage"].cat.categories) == ["T1", "T2", "T10"]
    assert "repeated for fewer than 5 patients" in cohort.notes[0]
    assert read(save(tmp_path, FRAME), id="id").groups is None


def test_columns_take_the_names_that_were_asked_for(tmp_path):
    frame = FRAME.assign(**{"ph.ecog": cycled(True, False, False), "年龄": FRAME["age"] ** 2})
    cohort = read(save(tmp_path, frame), predictors=[" AGE ", "Weight,kg", "ph.ecog", "年龄"])
    assert cohort.predictors == ["AGE", "Weight,kg", "ph.ecog", "年龄"]
    assert cohort.X["ph.ecog"].sum() == 20
    assert read(save(tmp_path, frame), predictors="age, sex").predictors == ["age", "sex"]


def test_extra_columns_are_typed_and_stay_with_their_rows(tmp_path):
    seen = pd.Timestamp("2020-01-01") + pd.to_timedelta(FRAME["age"], "D")
    frame = FRAME.assign(score=FRAME["time"] * 2, seen=seen.dt.strftime("%d/%m/%Y"))
    cohort = read(save(tmp_path, frame), extra=["score", "seen", "sex"])
    assert cohort.predictors == PREDICTORS
    assert cohort.extra["score"].tolist() == (cohort.y["time"] * 2).tolist()
    assert (cohort.extra["seen"].dt.dayofyear - 1).tolist() == cohort.X["age"].tolist()
    assert cohort.extra["sex"].equals(cohort.X["sex"])


def test_a_likely_code_for_missing_is_pointed_out(tmp_path):
    path = save(tmp_path, with_cell(FRAME, "age", 0, 999))
    assert "`missing`" in read(path).notes[0]
    assert read(path, missing=["age=999"]).notes == ()
