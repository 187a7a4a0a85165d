import numpy as np
import pandas as pd
import pytest

from survutil.data.load import load_cohort
from survutil.datasets import clinic, nhanes, store
from survutil.datasets.analytes import TO_SI
from survutil.datasets.esrd import esrd_datasets
from survutil.errors import InputError
from survutil.folders import cache_folder


def load(data="auto", seed=1):
    return load_cohort(data, esrd_datasets(seed), binary=True)


@pytest.fixture
def dropped_in(empty_store, made_up_nhanes):
    (empty_store / "nhanes").mkdir(parents=True)
    for path in store.nhanes_files():
        path.write_bytes(made_up_nhanes[path.name])


def test_made_up_files_give_the_cohort_worked_by_hand(dropped_in):
    table = nhanes.kidney_table()
    assert [step.removed for step in table.exclusions] == [9 * 96, 9, 9]
    assert table.frame["dialysis"].tolist() == [1, 0] * 9
    # 72 * 80 / (72 * 2) for the man, and 0.85 * 72 * 80 / 72 for the woman.
    assert table.frame["clearance"].tolist() == pytest.approx([40, 68] * 9)
    assert (table.frame["bilirubin"] == 0).all()


def test_the_cache_is_used_and_cannot_go_stale(dropped_in, empty_store, monkeypatch):
    first = nhanes.kidney_table().frame
    assert len([path for path in empty_store.rglob("*") if path.is_file()]) == 45
    with monkeypatch.context() as patch:
        patch.delattr(nhanes, "read_part")
        pd.testing.assert_frame_equal(nhanes.kidney_table().frame, first)
    (cached,) = cache_folder().rglob("*.parquet")
    cached.write_bytes(b"damaged")
    pd.testing.assert_frame_equal(nhanes.kidney_table().frame, first)

    path = store.nhanes_file("CBC", "J")
    path.write_bytes(path.read_bytes()[:-800])
    with pytest.raises(InputError, match=r"CBC_J\.xpt.*cut short"):
        nhanes.kidney_table()


def test_without_nhanes_the_clinic_is_simulated(empty_store):
    cohort = load()
    assert (cohort.source.kind, cohort.X.shape) == ("simulated", (1338, 25))
    assert cohort.events / cohort.n == pytest.approx(0.38, abs=0.04)
    assert cohort.label("cystatin_c") == "Cystatin C (mg/L)"
    assert set(cohort.predictors) <= set(TO_SI)
    assert load().source == cohort.source != load(seed=2).source
    with pytest.raises(InputError, match="fetch"):
        load("nhanes")


def assert_matches_summary(logs, dialysis, tolerance):
    by_group = logs["creatinine"].groupby(dialysis).agg(["mean", "std"])
    assert by_group.to_numpy() == pytest.approx(clinic.LOG_CREATININE, abs=tolerance)
    for name, (centre, spread, correlation) in clinic.NHANES_SUMMARY.items():
        assert logs[name].mean() == pytest.approx(np.log(centre), abs=tolerance), name
        assert logs[name].std() == pytest.approx(spread, abs=tolerance), name
        assert logs[name].corr(logs["creatinine"]) == pytest.approx(correlation, abs=tolerance)


def test_at_nhanes_share_of_dialysis_the_clinic_has_its_summary():
    table = clinic.simulate_clinic(0, patients=100_000)
    on, off = table[table["dialysis"] == 1], table[table["dialysis"] == 0]
    table = pd.concat([off, on.head(len(off) * 128 // 1275)])
    assert_matches_summary(np.log(table[clinic.FEATURES]), table["dialysis"], tolerance=0.03)


def test_the_real_cohort_and_the_summary_taken_from_it(original_data):
    cohort = load()
    assert (cohort.source.kind, cohort.X.shape, cohort.events) == ("stand-in", (1403, 25), 128)
    assert cohort.source.rows - sum(step.removed for step in cohort.exclusions) == 1403
    assert_matches_summary(np.log(cohort.X), cohort.y["event"], tolerance=0.006)
    assert load().source == cohort.source
