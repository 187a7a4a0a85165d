"""Dividing a study into development and validation patients."""

import numpy as np
import pandas as pd
import pytest

from survutil.data.study import load_study
from survutil.errors import InputError


@pytest.fixture
def study(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "t": rng.exponential(5, 200).round(2),
            "e": rng.integers(2, size=200),
            "x": rng.normal(size=200).round(2),
            "centre": np.repeat(["A", "B", "C", "D"], [80, 60, 40, 20]),
            "seen": pd.date_range("2020-01-01", periods=200),
            "patient": np.arange(200) // 3,
        }
    )
    frame.to_csv(tmp_path / "all.csv", index=False)
    columns = {"time": "t", "event": "e", "event_value": None, "predictors": ["x"]}
    return lambda reading=(), **design: load_study(
        tmp_path / "all.csv", [], [], columns, {"id": "none", **dict(reading)}, **design
    )


@pytest.mark.parametrize(
    ("design", "held_out"),
    [
        ({"validate_by": "centre"}, 60),
        ({"validate_by": "centre", "validate_on": ["a"]}, 80),
        ({"validate_by": "seen"}, 79),  # From the first of May, the month of the third quartile.
        ({"validate_by": "seen", "validate_on": ["2020-07-01"]}, 18),
    ],
)
def test_rows_are_held_out_by_centre_or_date(study, design, held_out):
    development, validation, _ = study(**design)
    assert (development.n, validation.n) == (200 - held_out, held_out)
    assert development.exclusions[-1].removed == held_out


def test_a_level_of_the_held_out_rows_alone_does_not_reach_the_model(study):
    development, validation, _ = study(strata=["centre"], validate_by="centre", validate_on=["a"])
    assert list(development.X["centre"].cat.categories) == ["B", "C", "D"]
    assert validation.X["centre"].isna().all()
    assert "counts as missing" in validation.notes[-1]


def test_a_level_that_holding_out_makes_rare_is_pooled(study):
    # Two of D's twenty patients were seen before that day.
    held_out = {"validate_by": "seen", "validate_on": ["2020-07-01"]}
    development, validation, _ = study(strata=["centre"], **held_out)
    assert development.X["centre"].value_counts().to_dict() == {"A": 82, "B": 60, "C": 40}
    assert set(validation.X["centre"]) == {"A"}


def test_a_stratum_in_which_hardly_anyone_differs_is_left_out(study):
    held_out = {"validate_by": "seen", "validate_on": ["2020-03-23"]}
    development, validation, strata = study(strata=["centre"], **held_out)
    assert (development.predictors, validation.predictors, strata) == (["x"], ["x"], [])
    assert 'differ from the rest in "centre"' in development.notes[-1]


def test_a_patient_is_never_on_both_sides(study):
    development, validation, _ = study(
        {"id": "patient", "repeated": "clustered"}, validate_by="centre"
    )
    assert not set(development.groups) & set(validation.groups)


def test_strata_join_the_predictors_and_a_file_has_no_default_validation(study):
    development, validation, strata = study(strata=["Centre"])
    assert (development.categorical, strata, validation) == (["Centre"], ["Centre"], None)


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"validate_on": ["A"]}, "needs `validate_by`"),
        ({"validate_by": "centre", "validate_on": ["Z"]}, "no level 'Z'"),
        ({"validate_by": "seen", "validate_on": ["01/02/2020"]}, "YYYY-MM-DD"),
        ({"validate_by": "seen", "validate_on": ["2030-01-01"]}, "no patients"),
        ({"score": "centre"}, "must hold a number"),
    ],
)
def test_a_design_that_cannot_work_is_refused(study, design, cause):
    with pytest.raises(InputError, match=cause):
        study(**design)
