import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohortfiles import PREDICTORS, assert_holds, read, save, simulated, with_cell

from survutil.data.cohort import Exclusion, Source
from survutil.data.load import (
    Dataset,
    Table,
    build_cohort,
    fingerprint,
    load_cohort,
    load_validation,
)
from survutil.data.new_patients import read_predictors
from survutil.data.reading.levels import POOL
from survutil.datasets.embedded import BLOOD_STORAGE, GBSG, NCCTG, ROSSI, ROTTERDAM
from survutil.errors import InputError

FRAME = simulated()
OUTCOME = {"time": "time", "event": "event"}
TOY = Dataset("toy", "Toy", "simulated", lambda: FRAME, "time", "event", None, PREDICTORS)
FETCHED = replace(TOY, name="fetched", title="Fetched", available=lambda: False)
SALFORD = Path(os.environ.get("SURVUTIL_DATA", "")) / "salford-ckd.csv"


@pytest.mark.parametrize(
    ("dataset", "n", "events"),
    [(ROSSI, 432, 114), (NCCTG, 228, 165), (GBSG, 686, 299), (BLOOD_STORAGE, 315, 53)],
)
def test_embedded_cohorts(dataset, n, events):
    cohort = load_cohort("auto", [dataset])
    assert (cohort.n, cohort.events, cohort.min_cell) == (n, events, 0)
    assert set(cohort.predictors) <= set(cohort.labels)


def test_rotterdam_conventions_differ_by_the_43_deaths_that_r_documents():
    strict = load_cohort("rotterdam", [ROTTERDAM])
    every = load_cohort("rotterdam", [ROTTERDAM], time="time_all_deaths", event="event_all_deaths")
    assert every.events - strict.events == 43
    assert every.y["time"].sum() > strict.y["time"].sum()
    assert every.event_name == strict.event_name
    external = load_validation("gbsg", [ROTTERDAM, GBSG], strict)
    assert external.X.dtypes.equals(strict.X.dtypes)
    assert list(external.X["size"].cat.categories) == ["<=20", "20-50", ">50"]
    assert external.X["size"].notna().all()


def test_auto_takes_the_first_available_and_a_missing_one_is_an_error():
    assert load_cohort("auto", [FETCHED, TOY]).source.name == "Toy"
    with pytest.raises(InputError, match="survutil fetch"):
        load_cohort("fetched", [FETCHED, TOY])
    with pytest.raises(InputError, match="neither a file nor one of auto, fetched and toy"):
        load_cohort("toi", [FETCHED, TOY])


def test_no_default_of_a_dataset_applies_to_a_file(tmp_path):
    path = save(tmp_path, FRAME)
    with pytest.raises(InputError, match="Set `event`"):
        load_cohort(path, [NCCTG])
    cohort = load_cohort(path, [NCCTG], **OUTCOME, predictors=["age"])
    assert (cohort.labels, cohort.event_name, cohort.min_cell) == ({}, "the event", 5)


def test_a_table_carries_its_exclusions_into_the_flow():
    table = Table(with_cell(FRAME, "time", 0, None), [Exclusion("Too young", 40)], "abc", ["Note."])
    cohort = load_cohort("toy", [replace(TOY, table=lambda: table)])
    assert cohort.source == Source("Toy", "simulated", "abc", 100, "toy")
    assert [step.removed for step in cohort.exclusions] == [40, 1]
    assert cohort.notes == ("Note.",)


def test_options_lie_over_those_of_the_dataset():
    dataset = replace(TOY, reading={"reference": {"sex": "Male"}}, time_unit="days")
    reading = {"reference": {"stage": "T2"}, "time_unit": "weeks"}
    cohort = load_cohort("toy", [dataset], reading=reading)
    assert [cohort.X[name].cat.categories[0] for name in ("sex", "stage")] == ["Male", "T2"]
    assert cohort.y["time"].max() == FRAME["time"].max() / 7


def test_a_frame_gives_the_same_cohort_as_its_file():
    source = Source("Toy", "simulated", "", 60)
    assert_holds(build_cohort(FRAME, source, **OUTCOME, predictors=PREDICTORS), FRAME)


def test_the_fingerprint_follows_content_and_not_dtypes():
    retyped = FRAME.astype({"age": float, "event": bool, "sex": "category", "id": "string"})
    assert fingerprint(retyped) == fingerprint(FRAME)
    assert fingerprint(FRAME.assign(age=FRAME["age"].replace(FRAME["age"][0], 1))) != fingerprint(
        FRAME
    )
    assert fingerprint(FRAME.rename(columns={"age": "years"})) != fingerprint(FRAME)
    assert load_cohort("rossi", [ROSSI]).source.sha256.startswith("2e2680c9dcce8d44")


def test_validation_takes_the_development_levels(tmp_path):
    development = read(save(tmp_path, with_cell(FRAME, "stage", range(5), ["Tis", *"abcd"])))
    stages = ["t2"] * 50 + ["TIS"] * 2 + ["T4"] * 6 + ["Secret"] * 2
    path = save(tmp_path, simulated(seed=1).assign(stage=stages, age=50), "external.csv")
    external = load_validation(path, [], development.take(np.arange(30)), **OUTCOME)
    assert external.X["stage"].value_counts(sort=False).to_dict() == {
        "T1": 0,
        "T2": 50,
        "T10": 0,
        POOL: 2,
    }
    (note,) = external.notes
    assert '"T4"' in note
    assert "8" not in note  # Less the rows of T4, it would give the rare level's count.
    assert "Secret" not in note


def test_validation_refuses_another_coding_and_skips_no_lines(tmp_path):
    development = read(save(tmp_path, FRAME))
    path = save(tmp_path, FRAME.assign(sex=FRAME["sex"].str[0]), "external.csv")
    with pytest.raises(InputError, match=r'validation data: No value of "sex"'):
        load_validation(path, [], development, **OUTCOME)
    path = save(tmp_path, FRAME, "external.csv")
    assert load_validation(path, [], development, **OUTCOME, reading={"skip_lines": [2]}).n == 60


def test_new_patients_are_read_row_for_row(tmp_path):
    path = save(tmp_path, "ID;Age;Sex;Stage\n007;61,5;male;T9\n\n008;;?;t1\n009;70;other;T1\n")
    columns = {"age": None, "sex": ["Female", "Male"], "stage": ["T1", POOL]}
    new = read_predictors(path, columns, {"id": "id"})
    expected = {
        "age": [61.5, np.nan, 70],
        "sex": pd.Categorical(["Male", None, None], columns["sex"]),
        "stage": pd.Categorical([None, "T1", "T1"], columns["stage"]),
    }
    pd.testing.assert_frame_equal(new.X, pd.DataFrame(expected))
    assert np.argwhere(new.unknown).tolist() == [[0, 2], [2, 1]]
    assert (new.lines.tolist(), new.ids) == ([2, 4, 5], ["007", "008", "009"])


@pytest.mark.skipif(not SALFORD.is_file(), reason="needs the Salford Kidney Study's file")
def test_salford_as_it_is():
    disease = "Renal disease (DM=1, HTN=2, GN=3, ADPKD=4, Other=5)"
    asked = ("Follow-up YEARS", "ESRD", None, f"Age,SEX,ETHNICITY,{disease},eGFR-EPI")
    with pytest.raises(InputError, match="`blank_event`"):
        read(SALFORD, *asked)
    cohort = read(SALFORD, *asked, blank_event="censored", competing="RIP", categorical=disease)
    assert (cohort.n, cohort.events, cohort.y["competing"].sum()) == (743, 431, 220)
    assert cohort.categorical == ["SEX", "ETHNICITY", disease]
