import pandas as pd
import pytest

from survutil.data.load import load_cohort
from survutil.datasets import store
from survutil.datasets.tcga import STAGE_GROUPS, tcga_datasets, tcga_table
from survutil.errors import InputError


def load(data, endpoint="OS", cancer_types=None, leave_out=("SKCM",), extra=()):
    datasets = tcga_datasets(endpoint, cancer_types, list(leave_out))
    return load_cohort(data, datasets, extra=extra)


def test_the_workbook_gives_the_known_counts(original_data):
    cohort = load("auto")
    assert (cohort.source.kind, cohort.source.sha256) == ("paper", store.WORKBOOK_SHA256)
    assert (cohort.source.rows, cohort.n, cohort.events) == (11160, 6021, 1609)
    assert load("cdr", leave_out=[]).n == 6423
    assert tcga_table("cdr")["stage"].value_counts()[STAGE_GROUPS].min() > 0


def test_the_packaged_tables_agree_with_the_workbook(original_data):
    columns = ["cancer_type", "stage", "sex", "age", "OS", "OS.time", "PFI.time"]
    workbook, packaged = (
        tcga_table(origin).query("stage in ['I', 'II', 'III', 'IV']")[columns].dropna()
        for origin in ("cdr", "packaged")
    )
    shared = packaged.merge(workbook.drop_duplicates(), on=columns)
    assert len(shared) == len(packaged) > 5000


def test_the_stand_in_has_tumour_status_for_overall_survival_only(empty_store):
    cohort = load("auto", extra=["PFI", "PFI.time"])
    assert cohort.source.kind == "stand-in"
    assert cohort.predictors == ["cancer_type", "stage", "tumor_status", "sex", "age"]
    assert list(cohort.X["stage"].cat.categories) == ["I", "II", "III", "IV"]
    assert list(cohort.X["tumor_status"].cat.categories) == ["Tumour free", "With tumour"]
    assert ((cohort.X["tumor_status"] == "With tumour") == (cohort.extra["PFI"] == 1)).all()
    assert cohort.source.rows - sum(step.removed for step in cohort.exclusions) == cohort.n
    for endpoint in ("PFI", "DSS", "DFI"):
        assert "tumor_status" not in load("packaged", endpoint).predictors


def test_a_type_that_is_asked_for_is_not_left_out():
    cohort = load("packaged", cancer_types=["skcm", "BRCA", "GBM"])
    assert list(cohort.X["cancer_type"].cat.categories) == ["BRCA", "SKCM"]
    assert "No patient with GBM meets the criteria." in cohort.notes


@pytest.mark.parametrize(
    ("only", "constant"), [("LUAD", {"cancer_type"}), ("TGCT", {"cancer_type", "sex"})]
)
def test_one_type_needs_no_constant_predictor(only, constant):
    predictors = load("packaged", cancer_types=[only]).predictors
    assert {"cancer_type", "stage", "tumor_status", "sex", "age"} - set(predictors) == constant


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cancer_types": ["LUNG"]}, "LUNG.*LUAD, LUSC"),
        ({"leave_out": ["SKIN"]}, "SKIN.*SKCM"),
        ({"cancer_types": ["GBM"]}, "No patients are left.*stage"),
        ({"endpoint": "PFS"}, "OS, PFI, DSS, DFI"),
    ],
)
def test_impossible_choices_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        load("packaged", **options)


def test_a_workbook_with_another_hash_is_refused(empty_store):
    empty_store.mkdir()
    pd.DataFrame({"type": ["ACC"]}).to_excel(store.workbook_file(), sheet_name="TCGA-CDR")
    with pytest.raises(InputError, match="SHA-256"):
        load("auto")
