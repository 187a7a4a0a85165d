"""`survutil predict` on model files that need no fitting."""

import json
from codecs import BOM_UTF8
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.cli import main
from survutil.data.cohort import Cohort, Source
from survutil.data.model_cohort import load_for_model
from survutil.errors import InputError
from survutil.report.model_file import risks
from survutil.report.model_input import load_model
from survutil.report.predict import predict_file
from survutil.report.published import Published
from survutil.report.ranges import accepted_range, fitted_range

EXAMPLE = Path(__file__).with_name("example-model.json")
RELEASED = Path(__file__).with_name("released_model")
HEADER = "age,marker,stage,smoker,site\n"


@pytest.fixture
def predict(tmp_path, capsys):
    """The command on the released model, with any changes: its table, and what it printed."""

    def call(text, *more, status=0, **changes):
        model, new, out = (tmp_path / name for name in ("model.json", "new.csv", "risks.csv"))
        model.write_text(json.dumps(released() | changes))
        new.write_text(text, encoding="utf-8")
        assert main(list(map(str, ["predict", model, new, "--out", out, *more]))) == status
        return pd.read_csv(out).fillna({"outside_range": "", "filled": ""}), capsys.readouterr().out

    return call


def released():
    return json.loads((RELEASED / "model.json").read_bytes())


def test_a_landmark_is_saved_and_told_to_whoever_uses_the_model(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"t": rng.exponential(9, 200), "e": 1, "age": rng.normal(60, 9, 200)})
    frame.to_csv(new := tmp_path / "new.csv", index=False)

    def read(**reading):
        columns = {"time": "t", "event": "e", "predictors": ["age"]}
        return su.read_cohort(frame, **columns, time_unit="years", **reading)

    for landmark in (None, 2):
        cohort = read(landmark=landmark)
        saved = su.export_model(su.Cox().fit(cohort.X, cohort.y), cohort, [5])
        (file := tmp_path / "model.json").write_text(json.dumps(saved))
        said = predict_file(file, new, tmp_path / "risks.csv", {})
        assert ("still at risk at a landmark of 2 years" in said) == bool(landmark)
        assert ("from_landmark" in pd.read_csv(tmp_path / "risks.csv")) == bool(landmark)
    with pytest.raises(InputError, match="Set `landmark` to 2, or to 0"):
        Published(load_model(file), read())
    assert Published(load_model(file), read(landmark=0)).cohort.landmark == 2


def coded_model(folder, names):
    """Simulated patients with the codes 1, 2 and, in two of them, 3; and their saved model."""
    rng, kind = np.random.default_rng(0), np.repeat([1, 2, 3], [120, 78, 2])
    frame = pd.DataFrame({"t": rng.exponential(9 / kind), "e": 1, "kind": kind})
    frame.to_csv(folder / "all.csv", index=False)
    frame[kind < 3].to_csv(folder / "common.csv", index=False)
    columns = {"time": "t", "event": "e", "predictors": ["kind"], "levels": {"kind": names}}
    cohort = su.read_cohort(folder / "all.csv", **columns)
    saved = su.export_model(su.Cox().fit(cohort.X, cohort.y), cohort, [5])
    (folder / "model.json").write_text(json.dumps(saved))
    return load_model(folder / "model.json")


def test_a_model_takes_the_codes_of_its_own_file_but_keeps_no_rare_one(tmp_path):
    saved = coded_model(tmp_path, {"1": "mild", "2": "severe", "3": "rare"})
    assert saved["predictors"][0]["codes"] == {"1": "mild", "2": "severe"}
    (new := tmp_path / "new.csv").write_text("kind\n1\nmild\n2.0\nSevere\n3\n")
    predict_file(tmp_path / "model.json", new, tmp_path / "risks.csv", {})
    mild, severe = risks(saved, pd.DataFrame({"kind": ["mild", "severe"]}))[:, 0]
    found = pd.read_csv(tmp_path / "risks.csv")["risk_5"]
    np.testing.assert_allclose(found, [mild, mild, severe, severe, np.nan])

    def counts(**reading):
        outcome = {"time": "t", "event": "e", "event_value": None}
        cohort = load_for_model(saved, tmp_path / "common.csv", [], outcome, reading)
        return cohort.X["kind"].value_counts().to_dict()

    assert counts() == {"mild": 120, "severe": 78}
    assert counts(levels={"kind": {"1": "severe", "2": "mild"}}) == {"mild": 78, "severe": 120}
    with pytest.raises(InputError, match='does not know "grave"'):
        counts(levels={"kind": {"1": "grave"}})


def test_codes_that_could_be_taken_for_names_are_not_saved(tmp_path):
    assert "codes" not in coded_model(tmp_path, {"1": "0", "2": "1", "3": "2"})["predictors"][0]


def test_a_stored_model_gives_the_risks_that_its_format_describes(tmp_path):
    (tmp_path / "new.csv").write_text("dose,arm,site\n1,B,north\n,a,South\n")
    predict_file(EXAMPLE, tmp_path / "new.csv", tmp_path / "risks.csv", {})
    # The hazards of the two causes keep one ratio, so the incidence has a closed form.
    first, second = np.array([2 * 0.2, 2**0.5 * 0.4]), np.array([0.1, 0.1])
    expected = first / (first + second) * (1 - np.exp(-first - second))
    assert list(pd.read_csv(tmp_path / "risks.csv")["risk_2"]) == pytest.approx(expected)


def test_a_later_format_is_refused(tmp_path):
    later = tmp_path / "later.json"
    later.write_text(json.dumps(json.loads(EXAMPLE.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="format 1"):
        predict_file(later, later, tmp_path / "risks.csv", {})


def test_a_released_model_gives_its_released_risks(predict):
    table, _ = predict((RELEASED / "risks.csv").read_text())
    expected = pd.read_csv(RELEASED / "risks.csv").filter(like="risk_")
    np.testing.assert_allclose(table.filter(like="risk_"), expected, atol=1e-9, equal_nan=False)
    assert list(table["filled"]) == ["", "", "", "", "age; marker; stage; site", ""]
    assert list(table["outside_range"]) == [""] * 5 + ["age; marker"]


def test_only_the_name_of_the_pool_is_scored_as_the_pool(predict):
    stages = ["IIl", "IV", "other (pooled)", "iii"]
    table, said = predict(HEADER + "".join(f"60,2,{stage},0,north\n" for stage in stages))
    assert list(table["risk_5"].isna()) == [True, True, False, False]
    assert list(table["outside_range"]) == ["stage", "stage", "", ""]
    assert set(table["filled"]) == {""}
    assert 'does not know "IIl" and "IV"' in said
    assert 'write "Other (pooled)"' in said


def test_a_file_with_no_row_to_score_fails_and_still_gets_its_reasons(predict):
    table, _ = predict(HEADER + "60,0,I,0,north\n60,2,I,0,moon\n", status=2)
    assert list(table["outside_range"]) == ["marker", "site"]
    assert table["risk_5"].isna().all()


def test_a_two_valued_number_takes_the_calculators_words_and_no_third_value(predict):
    predictors = released()["predictors"]
    predictors[3]["choices"] = [["no", 0], ["yes", 1]]
    cells = ["0", "No", "FALSE", "", "1", "yes", "1.0", "true", "yse", "2", "0.5"]
    text = HEADER + "".join(f"60,2,I,{cell},north\n" for cell in cells)
    table, _ = predict(text, predictors=predictors)
    no, yes = table["risk_5"][[0, 4]]
    assert no < yes
    np.testing.assert_array_equal(table["risk_5"], [no] * 4 + [yes] * 4 + [np.nan] * 3)
    assert list(table["outside_range"]) == [""] * 8 + ["smoker"] * 3


def test_a_risk_that_rests_on_the_penalty_is_marked(predict):
    text = HEADER + "60,2,I,1,north\n60,2,III,0,north\n60,2,I,0,north\n"
    table, said = predict(text, penalised={"smoker": [1], "stage": ["III"]})
    assert list(table["penalised"].fillna("")) == ["smoker", "stage", ""]
    assert "Firth's penalty: 2" in said


def test_no_risk_is_given_past_the_follow_up_of_a_stratum(predict):
    table, said = predict(HEADER + "60,2,I,0,north\n60,2,I,0,south\n", follow_up=[2, 5])
    assert table.filter(like="risk_").isna().to_numpy().tolist() == [[False, True], [False, False]]
    assert "follow-up of patients like them: 1" in said


def test_only_the_command_line_skips_lines_of_the_new_file(predict, tmp_path):
    (training := tmp_path / "training.yml").write_text("time: years\nskip_lines: [2]\n")
    text = HEADER + "60,2,I,0,north\n" * 2
    assert list(predict(text, "-f", training)[0]["line"]) == [2, 3]
    assert list(predict(text, "-f", training, "-p", "skip_lines", "3")[0]["line"]) == [2]


def test_the_file_is_marked_as_utf8_and_is_replaced_whole_or_not_at_all(
    predict, tmp_path, monkeypatch
):
    text, out = f"name,{HEADER}张三,60,2,I,0,north\n", tmp_path / "risks.csv"
    predict(text)
    out.chmod(0o600)
    predict(text, "-p", "id", "name")
    before, files = out.read_bytes(), sorted(tmp_path.iterdir())
    assert before.startswith(BOM_UTF8)
    assert "张三".encode() in before
    assert out.stat().st_mode & 0o777 == 0o600

    def fill_the_disk(_, path, **__):
        path.write_text("line,")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        predict_file(tmp_path / "model.json", tmp_path / "new.csv", out, {})
    assert (out.read_bytes(), sorted(tmp_path.iterdir())) == (before, files)


def test_csv_is_not_written_under_a_workbooks_name(tmp_path):
    with pytest.raises(InputError, match=r"Name it risks\.csv"):
        predict_file(EXAMPLE, EXAMPLE, tmp_path / "risks.xlsx", {})


def span(values, min_cell=5, groups=None):
    X, source = pd.DataFrame({"x": values}, dtype=float), Source("simulated", "user", "", 0)
    return fitted_range(Cohort(X, np.empty(len(X)), source, groups=groups, min_cell=min_cell), "x")


def test_the_fitted_range_is_rounded_inward():
    assert span(range(18, 94)) == [20, 90]
    assert span(range(18, 94), min_cell=1) == span([*range(18, 94)] * 5) == [18, 93]
    assert span([*range(18, 94), 999999, np.nan]) == [20, 90]
    assert span([*range(18, 94)] * 5, groups=np.tile(np.arange(76), 5)) == [20, 90]


@pytest.mark.parametrize("scale", [1e-9, 1, -1, 1e9])
def test_the_fitted_range_hides_the_extremes_and_holds_nearly_everyone(scale):
    rng = np.random.default_rng(0)
    for _ in range(25):
        values = scale * rng.lognormal(0, rng.uniform(0.01, 3), rng.integers(10, 500))
        low, high = span(values)
        assert 1 <= (values < low).sum() < 5
        assert 1 <= (values > high).sum() < 5


def test_a_saved_model_gives_the_fitted_risks_only_as_far_as_each_stratum_was_followed():
    rng, ends = np.random.default_rng(0), np.repeat([5, 3, 1], 100)
    x = rng.normal(size=300)
    time = rng.exponential(6 * np.exp(-x / 2))
    simulated = pd.DataFrame({"t": np.minimum(time, ends), "e": time < ends, "x": x})
    simulated["centre"] = np.repeat(["A", "B", "C"], 100)
    cohort = su.read_cohort(simulated, time="t", event="e", predictors=["x", "centre"])
    model = su.Cox(strata=["centre"]).fit(cohort.X, cohort.y)
    saved = json.loads(json.dumps(su.export_model(model, cohort, [2, 5])))
    assert saved["follow_up"] == [5, 2, 0]
    expected = model.predict_incidence(cohort.X, [2, 5])
    expected[ends[cohort.X.index, None] < [2, 5]] = np.nan
    np.testing.assert_allclose(risks(saved, cohort.X), expected, atol=1e-12)


def accepted(X):
    cohort = Cohort(X, np.empty(len(X)), Source("", "user", "", len(X)), min_cell=5)
    return np.array([accepted_range(cohort, name, X.shape[1]) for name in X]).T


@pytest.mark.parametrize(("shape", "most"), [("normal", 0.02), ("lognormal", 0.1)])
def test_many_predictors_turn_few_ordinary_patients_away(shape, most):
    draw = getattr(np.random.default_rng(0), shape)
    X, new = pd.DataFrame(draw(size=(200, 13))).add_prefix("g"), draw(size=(5000, 13))
    low, high = accepted(X)
    assert ((new < low) | (new > high)).any(axis=1).mean() < most
    assert (high < X.mean() + 25 * X.std()).all()
    moved = X.mask(X.rank() > 197, X + 1000)
    assert not np.isin(accepted(moved), moved).any()
    assert (accepted(moved)[1] < 100).all()


def test_predict_marks_only_what_the_model_does_not_accept(predict):
    predictors = released()["predictors"]
    predictors[0] |= {"range": [40, 80], "accepts": [30, 90]}
    table, _ = predict(HEADER + "85,2,I,0,north\n95,2,I,0,north\n", predictors=predictors)
    assert list(table["outside_range"]) == ["", "age"]
