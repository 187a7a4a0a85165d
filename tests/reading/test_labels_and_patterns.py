"""The user's own words for columns and codes, and patterns that name many predictors."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from cohortfiles import read, save, simulated, with_cell

from survutil.data.load import load_cohort, load_validation, read_cohort
from survutil.data.new_patients import read_predictors
from survutil.datasets.embedded import NCCTG
from survutil.errors import InputError

FRAME = simulated().assign(trt=np.resize([1, 2, 3], 60))
LEVELS = {"TRT": {2: "Placebo", 1: "Drug"}}


def genes(count):
    values = np.random.default_rng(0).normal(size=(60, count)).round(3)
    return pd.DataFrame(values, columns=[f"ENSG{at}" for at in range(count)])


def test_codes_columns_and_the_event_take_the_users_words(tmp_path):
    path = save(tmp_path, FRAME)
    words = {"levels": LEVELS, "labels": {"Trt": "Treatment"}, "event_name": "death"}
    words["competing_name"] = "transplant"
    cohort = read(path, predictors="trt,age", **words)
    assert list(cohort.X["trt"].cat.categories) == ["Placebo", "Drug", "3"]
    assert set(FRAME["trt"][cohort.X.index[cohort.X["trt"] == "Drug"]]) == {1}
    assert (cohort.label("trt=Drug"), cohort.event_name) == ("Treatment: Drug", "death")
    assert cohort.competing_name == "transplant"
    assert read(path, predictors="age", **words, where={"trt": ["Drug"]}).n == 20
    external = load_validation(path, [], cohort, time="time", event="event", reading=words)
    assert external.X.equals(cohort.X)
    new = read_predictors(path, {"trt": ["Placebo", "Drug", "3"]}, words)
    assert new.X["trt"][:3].tolist() == ["Drug", "Placebo", "3"]
    with pytest.raises(InputError, match='no column "agee"'):
        read(path, labels={"agee": "Age"})


def test_a_files_own_labels_are_taken_unless_they_clash(tmp_path):
    path, frame = tmp_path / "cohort.sav", FRAME.drop(columns="weight, kg")
    titles = {"age": "Age at entry", "trt": "Arm", "sex": "Other", "stage": "Other"}
    pyreadstat.write_sav(frame, str(path), column_labels=titles)
    cohort = read(path, predictors="AGE,trt,sex,stage", labels={"trt": "Treatment"})
    assert cohort.labels == {"AGE": "Age at entry", "trt": "Treatment"}


def test_the_users_words_lie_over_a_datasets():
    reading = {"labels": {"age": "Alter"}, "event_name": "Tod", "show_time_in": "years"}
    cohort = load_cohort("auto", [NCCTG], reading=reading)
    assert (cohort.label("age"), cohort.event_name, cohort.time_unit) == ("Alter", "Tod", "years")
    assert cohort.y["time"].max() == 1022 / 365.25


def test_a_pattern_never_takes_the_outcome_or_an_identifier():
    frame = FRAME[["time", "event", "age"]].join(genes(3))
    frame = frame.assign(chart=range(60), patient_id=range(60), died=frame["age"] % 2, entry=0)
    options = {"id": "chart", "competing": "died", "entry": "entry", "landmark": 0}
    cohort = read_cohort(frame, time="time", event="event", predictors=["*", "age"], **options)
    assert cohort.predictors == ["ENSG0", "ENSG1", "ENSG2", "age"]


def test_patterns_in_a_file_and_its_validation(tmp_path):
    frame = FRAME.join(genes(12)).assign(ENSG1=0, **{"HLA-B*27": FRAME["trt"], "HLA-B57": 1})
    path, names = save(tmp_path, frame), ["ensg1*", "HLA-B*27"]
    cohort = read(path, predictors=names)
    assert cohort.predictors == ["ENSG10", "ENSG11", "HLA-B*27"]
    assert "do not vary were left out: 1" in cohort.notes[0]
    external = load_validation(path, [], cohort, time="time", event="event", predictors=names)
    assert external.X.equals(cohort.X)
    with pytest.raises(InputError, match=r'fits "miR\*"'):
        read(path, predictors=["age", "miR*"])


def test_thousands_of_genes_are_for_an_analysis_that_can_take_them(tmp_path):
    table = genes(1200)
    table.iloc[3, 5] = table.iloc[4, 6] = np.nan
    path = save(tmp_path, FRAME.join(with_cell(table, "ENSG6", 4, 999)))
    asked = {"time": "time", "event": "event", "predictors": "ENSG*", "reading": {"missing": 999}}
    assert load_cohort(path, [], **asked, wide=True).X.sort_index().equals(table)
    with pytest.raises(InputError, match="1,200 model terms"):
        load_cohort(path, [], **asked)
