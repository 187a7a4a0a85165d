"""Models from a file, saved or typed: their risks, their scores, and what is refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import survutil as su
from survutil.data.model_cohort import load_for_model
from survutil.datasets.embedded import from_r
from survutil.evaluation import published as checks
from survutil.folders import find_book
from survutil.report.model_file import risks
from survutil.report.model_input import load_model
from survutil.report.predict import predict_file
from survutil.report.published import Published
from survutil.report.views.published import gaps_filled

DATA = find_book() / "book/data"
R = json.loads((DATA / "r_validate.json").read_bytes())
TYPED = """time_unit: years
terms:
  - {column: age, divide_by: 10, centre: 6, hazard_ratio: 1.5}
  - {column: sex, level: Male, centre: 0.5, coefficient: −0.3}
  - {column: marker, log: true, divide_by: 2, centre: 1, coefficient: 0.6}
baseline_survival: {2: 0.9, 5: 0.7}
"""


def true_score(frame):
    male, marker = frame["sex"] == "Male", np.log(frame["marker"] / 2)
    return np.log(1.5) * (frame["age"] / 10 - 6) - 0.3 * (male - 0.5) + 0.6 * (marker - 1)


def simulated(n=400, seed=0, hazard=0.07):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.normal(60, 10, n), "marker": rng.lognormal(1.7, 1, n)})
    frame["sex"] = rng.choice(["Female", "Male"], n)
    ends = rng.exponential(np.exp(-true_score(frame)) / hazard), rng.uniform(1, 12, n)
    return frame.assign(years=np.minimum(*ends), died=(ends[0] < ends[1]).astype(int))


@pytest.fixture
def written(tmp_path):
    def write(content, name="model.yml"):
        is_table = isinstance(content, pd.DataFrame)
        path = tmp_path / ("patients.csv" if is_table else name)
        path.write_text(content.to_csv(index=False) if is_table else content, encoding="utf-8")
        return path

    return write


@pytest.fixture
def applied(written):
    def apply(frame, model=TYPED, time="years", **reading):
        saved = load_model(model if isinstance(model, Path) else written(model))
        outcome = {"time": time, "event": "died"}
        return Published(saved, load_for_model(saved, written(frame), [], outcome, reading))

    return apply


@pytest.fixture
def mayo(applied):
    frame = from_r("survival", "pbc").query("trt.isna() and protime.notna()")
    frame = frame.eval("years = time / 365.25\ndied = status == 2\ngrafted = status == 1")
    baseline = dict(zip(R["times"], R["baseline"], strict=True))
    text = (DATA / "mayo.yml").read_text()
    text += f"time_unit: years\nbaseline_survival: {baseline}\nmean_score: {R['mean_score']}\n"
    return lambda **reading: applied(frame, text, **reading)


def standard_error(estimate):
    return (estimate.high - estimate.low) / (2 * 1.96)


@pytest.mark.parametrize(("case", "competing"), [("censored", []), ("competing", ["grafted"])])
def test_scores_are_those_of_risk_regression(mayo, case, competing):
    model, theirs = mayo(competing=competing), R[case]
    scores = checks.judge_fixed(model.prediction(R["times"]), model.cohort, R["times"])
    for at, horizon in enumerate(R["times"]):
        for metric in ("auc", "brier"):
            ours = scores.estimate("published", metric, horizon)
            assert ours.value == pytest.approx(theirs[metric][at], abs=1e-6)
            # 200 bootstrap draws give a standard error to about 5%.
            assert standard_error(ours) == pytest.approx(theirs[f"{metric}_se"][at], rel=0.2)
        null = scores.estimate("null", "brier", horizon).value
        assert null == pytest.approx(theirs["null_brier"][at], abs=1e-6)
        ratio = scores.observed_over_expected("published", horizon).value
        assert ratio == pytest.approx(theirs["observed"][at] / R["predicted"][at])
    ignoring = checks.overstatement(scores)["kaplan_meier"]
    assert ignoring.tolist() == pytest.approx(R["censored"]["observed"])


def test_the_slope_and_the_updates_are_those_of_coxph(mayo):
    model = mayo()
    cohort, slope = model.cohort, checks.score_slope(model.cohort, model.score)
    assert su.harrell_c(cohort.y, model.score) == pytest.approx(R["concordance"])
    assert [slope.value, standard_error(slope)] == pytest.approx([R["slope"], R["slope_se"]], 1e-4)
    for name, theirs in R["mean_risk"].items():
        fitted = su.fit_all({name: model.updates()[name]}, cohort)[name]
        saved = su.export_model(fitted, cohort, R["times"])
        assert risks(saved, cohort.X).mean(axis=0) == pytest.approx(theirs, abs=1e-6)


def test_a_fixed_score_has_a_test_sets_interval_even_among_folds(mayo):
    model = mayo()
    cohort, fixed = model.cohort, {"score": model.score}
    scores = su.cross_validate({"cox": su.Cox()}, cohort, R["times"], fixed=fixed)
    ours = scores.within(np.ones(cohort.n, bool)).estimate("score", "harrell_c")
    assert ours.value == pytest.approx(R["concordance"])
    assert standard_error(ours) == pytest.approx(R["concordance_se"], rel=0.2)
    assert scores.estimate("score", "auc").value == pytest.approx(R["censored"]["auc"][-1])


@pytest.mark.parametrize("competing", [False, True])
def test_a_saved_model_scores_a_second_file_as_the_fit_does(written, applied, competing):
    first, second = (simulated(seed=seed) for seed in (1, 2))
    for frame in (first, second):
        frame["left"] = ((frame["died"] == 0) & (frame.index % 3 == 0) & competing).astype(int)
        frame.loc[::9, "age"] = np.nan
    reading = {"competing": ["left"]} if competing else {}
    columns = {"time": "years", "event": "died", "predictors": ["age", "sex", "marker"]}
    development = su.read_cohort(first, **columns, **reading)
    cox = su.Cox(encoder=su.Encoder({"marker": 0}, ["age"])).fit(development.X, development.y)
    file = written(json.dumps(su.export_model(cox, development, [2, 5])), "model.json")
    model = applied(second, file, **reading)
    ours = checks.judge_fixed(model.prediction([2, 5]), model.cohort, [2, 5])
    theirs = su.validate({"cox": cox}, development, model.cohort, [2, 5])
    for metric in ("auc", "brier", *([] if competing else ["harrell_c", "uno_c"])):
        assert ours.estimate("published", metric) == pytest.approx(theirs.estimate("cox", metric))
    for name, update in su.fit_all(model.updates(), model.cohort).items():
        expected = update.predict_incidence(model.cohort.X, [2, 5])
        saved = su.export_model(update, model.cohort, [2, 5])
        assert risks(saved, model.cohort.X) == pytest.approx(expected), name
        assert saved["predictors"][0]["knots"] == model.saved["predictors"][0]["knots"]


def test_a_released_model_file_loses_nothing_in_loading():
    folder = Path(__file__).with_name("released_model")
    saved = load_model(folder / "model.json")
    original = json.loads((folder / "model.json").read_bytes())
    X = pd.DataFrame([{e["name"]: e["fill"] for e in [*saved["predictors"], *saved["strata"]]}])
    assert np.isfinite(risks(saved, X)).all()
    assert risks(saved, X).tolist() == risks(original, X).tolist()


def test_a_saved_models_limits_of_follow_up_hold(written, applied):
    cohort = applied(simulated()).cohort
    saved = su.export_model(su.Cox().fit(cohort.X, cohort.y), cohort, [2, 5])
    saved["short_follow_up"] = [{"horizon": 5, "where": {"age": {"above": 70}}}]
    file = written(json.dumps(saved), "model.json")
    assert set(saved) - set(load_model(file)) == {"format", "terms"}
    model = applied(simulated(seed=1), file)
    prediction, young = model.prediction([2, 5]), model.cohort.X["age"] <= 70
    scores = checks.judge_fixed(prediction, model.cohort, [2, 5])
    assert scores.follow_up(2).judged.all()
    assert scores.follow_up(5).judged.tolist() == young.tolist()
    gains = checks.compare_updates(model.updates(), prediction, model.cohort, [2, 5], repeats=1)
    assert gains.scores.cohort.n == young.sum()


def test_predict_takes_a_typed_model(written, tmp_path):
    frame = simulated(6).assign(sex=["Male", "Female", "male", "Female", "Male", None])
    said = predict_file(written(TYPED), written(frame), tmp_path / "risks.csv", {})
    found = pd.read_csv(tmp_path / "risks.csv")
    expected = 1 - 0.7 ** np.exp(true_score(frame.replace("male", "Male")))
    assert found["risk_5"][:5].tolist() == pytest.approx(expected[:5].tolist())
    assert found.filter(like="risk_").columns.tolist() == ["risk_2", "risk_5"]
    assert found.loc[5, ["risk_5", "filled"]].isna().all()
    assert "no rule to fill: 1" in said
    with pytest.raises(su.InputError, match="no `baseline_survival`"):
        predict_file(DATA / "mayo.yml", written(frame), tmp_path / "risks.csv", {})


@pytest.mark.parametrize(
    ("truth", "helps"),
    [
        ({"hazard": -np.log(0.7) / 5}, []),
        ({"hazard": 0.2}, ["new_baseline", "new_slope", "refit"]),
    ],
)
def test_an_update_helps_only_a_model_that_is_wrong(applied, truth, helps):
    model = applied(simulated(1000, **truth))
    gains = checks.compare_updates(model.updates(), model.prediction([5]), model.cohort, [5])
    assert gains.marked("better.5") == helps


def test_a_wrong_unit_is_pointed_out(applied):
    for factor, far in ((1, []), (8.84, ["marker"])):
        model = applied(simulated().eval(f"marker = marker / {factor}"))
        assert checks.case_mix(model.cohort, model.centres, model.units).marked("far") == far


def test_a_rare_level_keeps_its_published_effect_and_gets_no_new_one(applied):
    frame = simulated().assign(sex=["Male"] * 2 + ["Female"] * 398)
    model = applied(frame)
    assert model.score == pytest.approx(true_score(frame)[model.cohort.X.index].to_numpy())
    assert model.thin_terms() == ["sex"]
    assert "refit" not in model.updates()


def test_a_model_of_many_numbers_keeps_its_logarithms(applied):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 60))).add_prefix("g")
    terms = "".join(f"  - {{column: {name}, coefficient: 0.1}}\n" for name in genes)
    frame = simulated().join(genes)
    model = applied(frame, TYPED.replace("terms:\n", f"terms:\n{terms}"))
    expected = true_score(frame) + 0.1 * genes.sum(axis=1)
    assert model.score == pytest.approx(expected[model.cohort.X.index].to_numpy())


def test_no_ratio_gives_away_a_few_early_events(applied):
    model = applied(simulated(200, hazard=0.03), TYPED.replace("2: 0.9", "0.5: 0.99"))
    cohort = model.cohort
    scores = checks.judge_fixed(model.prediction([0.5]), cohort, [0.5])
    table = su.subgroup_scores(scores, "published", ["sex"])
    assert 0 < (cohort.y["event"] & (cohort.y["time"] <= 0.5)).sum() < 5
    assert len(table) == 2 and table["observed_over_expected"].isna().all()
    gains = checks.compare_updates(model.updates(), model.prediction([0.5]), cohort, [0.5])
    assert su.in_words(gains).startswith("Too few patients")


def test_follow_up_is_converted_when_asked(applied):
    frame = simulated().eval("days = years * 365.25")
    cohort = applied(frame, time="days", show_time_in="years").cohort
    assert cohort.y["time"] == pytest.approx(np.sort(frame["years"]))
    with pytest.raises(su.InputError, match="no risk by 3 years"):
        checks.shared_horizons([2, 5], [3], cohort)
    assert checks.shared_horizons([2, 5, 50], None, cohort) == [2, 5]


@pytest.mark.parametrize(
    ("change", "time", "message"),
    [
        (lambda frame: frame.drop(columns="marker"), "years", "marker"),
        (lambda frame: frame.assign(marker=np.nan), "years", "marker.*no values"),
        (lambda frame: frame.replace({"Male": "M", "Female": "F"}), "years", '"M".*takes.*Male'),
        (lambda frame: frame.assign(sex=["Unsure", *frame["sex"][1:]]), "years", "Unsure"),
        (lambda frame: frame.eval("days = years"), "days", "in years.*in days"),
        (lambda frame: frame.eval("time = years"), "time", "Give `time_unit`"),
    ],
)
def test_a_cohort_that_does_not_fit_is_refused_by_name(applied, change, time, message):
    with pytest.raises(su.InputError, match=message):
        applied(change(simulated()), time=time)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("centre: 6", "center: 6", "item 1, `center`, there is no such field"),
        ("0.6}", "0.6, hazard_ratio: 2}", "either `coefficient` or"),
        ("0.6}", "'1 + 1'}", "valid number"),
        ("0.6}", "!!python/name:math.pi ''}", "valid number"),
        ("0.6}", "nan}", "finite"),
        ("5: 0.7", "5: 0.95", "survival, not risk"),
        ("5: 0.7", "5: 70", "less than 1"),
        ("time_unit: years", "", "needs `time_unit`"),
        ("column: marker", "column: AGE", "one term as a number"),
        ("years", "[" * 20 + "]" * 20, "nested more than"),
    ],
)
def test_a_faulty_typed_model_is_refused(written, old, new, message):
    with pytest.raises(su.InputError, match=message):
        load_model(written(TYPED.replace(old, new)))


def test_a_damaged_saved_model_is_refused(written):
    saved = json.loads(Path(__file__).with_name("example-model.json").read_bytes())
    saved["causes"][0]["coefficients"].pop()
    with pytest.raises(su.InputError, match="`coefficients` has 1 entries where it needs 2"):
        load_model(written(json.dumps(saved), "model.json"))


@pytest.mark.parametrize(
    ("terms", "cells", "ratios"),
    [
        ({"Male": 2}, ["Man", "Mael", "female", "Male"], [np.nan, np.nan, 1, 2]),
        ({"II": 2, "III": 4}, ["IIIA", "II", "III"], [np.nan, 2, 4]),
        ({"II": 2, "III": 4}, ["I", "Stage III"], [1, np.nan]),
        ({"Stage II": 2}, ["stage I"], [1]),
        ({"drug": 2}, ["drug", "placebo"], [2, np.nan]),
        ({"drug": 2, "placebo": 1}, ["placebo", "durg"], [1, np.nan]),
    ],
)
def test_an_unknown_level_is_never_the_reference(written, tmp_path, terms, cells, ratios):
    typed = [{"column": "kind", "level": level, "hazard_ratio": terms[level]} for level in terms]
    model = written(f"time_unit: years\nbaseline_survival: {{1: 0.9}}\nterms: {typed}")
    patients = written(pd.DataFrame({"kind": cells, "age": 60}))
    said = predict_file(model, patients, tmp_path / "risks.csv", {})
    found = pd.read_csv(tmp_path / "risks.csv")["risk_1"]
    np.testing.assert_allclose(found, 1 - 0.9 ** np.array(ratios))
    assert ("coefficient: 0" in said) == (list(terms) == ["drug"])


def test_a_cohort_needs_the_reference_named_but_not_every_level(applied):
    frame = simulated().replace({"Male": "drug", "Female": "placebo"})
    with pytest.raises(su.InputError, match=r"placebo.*coefficient: 0"):
        applied(frame, TYPED.replace("Male", "drug"))
    women = simulated().assign(sex="Female")
    model = applied(women)
    assert model.score == pytest.approx(true_score(women)[model.cohort.X.index].to_numpy())


def test_the_share_of_gaps_is_withheld_only_to_hide_a_small_count(applied):
    frame = simulated()
    frame.loc[:39, "marker"] = np.nan
    assert "10.0% of the rows" in gaps_filled(applied(frame).cohort)
    frame.loc[40:41, "age"] = np.nan
    assert "withheld" in gaps_filled(applied(frame).cohort)


@pytest.mark.parametrize("uneven", [False, True])
def test_a_grouped_kaplan_meier_is_called_so(applied, uneven):
    frame = simulated(1000)
    if uneven:
        lost = (frame["age"] > 60) & (frame.index % 3 > 0) & (frame["years"] > 1)
        frame.loc[lost, ["years", "died"]] = 1.0, 0
    model = applied(frame)
    scores = checks.judge_fixed(model.prediction([5]), model.cohort, [5])
    assert ("averaged over groups" in su.in_words(checks.overstatement(scores))) == uneven


def test_no_number_of_events_is_said_to_allow_cox_past_its_limit(applied):
    choice = su.choose_final(applied(simulated()).cohort)
    assert "default from" in su.in_words(choice)
    wide = choice._replace(terms=1003)
    assert "at most 1,000" in su.in_words(wide)
    assert "default from" not in su.in_words(wide)


@pytest.mark.parametrize(
    ("rows", "centre", "factor", "warned", "marked"),
    [(50, 6, 1, [], False), (50, 6, 8.84, ["marker"], False), (1, 60, 1, ["age"], True)],
)
def test_predict_points_out_a_wrong_unit_or_centre(
    written, tmp_path, rows, centre, factor, warned, marked
):
    model = written(TYPED.replace("centre: 6", f"centre: {centre}"))
    patients = written(simulated(rows).eval(f"marker = marker / {factor}"))
    said = predict_file(model, patients, tmp_path / "risks.csv", {})
    assert [name for name in ("age", "marker") if f'"{name}" are far' in said] == warned
    assert pd.read_csv(tmp_path / "risks.csv")["outside_range"].notna().any() == marked
