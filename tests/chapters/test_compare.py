"""The `compare` chapter on users' files: R's numbers, and no number where none can be given."""

import json

import pytest

from survutil.datasets.embedded import from_r
from survutil.datasets.trials import PBC_IN_MONTHS
from survutil.folders import find_book

R = json.loads((find_book() / "book/data/r_groups.json").read_bytes())


def saved(frame, folder):
    frame.to_csv(path := folder / "patients.csv", index=False)
    return path


def test_competing_events_and_subgroups(run, tmp_path):
    frame = PBC_IN_MONTHS.table()
    asked = {"time": "time", "event": "died", "competing": "transplanted", "horizons": [120]}
    model = {"group": "placebo", "predictors": ["age", "edema"], "categorical": ["edema"]}
    done = run("compare", data=saved(frame, tmp_path), **asked, **model, subgroups=["edema"])
    theirs = R["pbc"]
    expected = {
        "n": 312,
        "events": 125,
        "cox.coef.placebo": theirs["death"]["adjusted"]["coef"][0],
        "cox.se.edema=1": theirs["death"]["adjusted"]["se"][3],
        "crude.coef.age": theirs["death"]["crude"]["coef"][1],
        "cox.factor.edema.statistic": theirs["edema"][1],
        "gray.statistic": theirs["gray"][0],
        "fine_gray.coef.edema=0.5": theirs["fine_gray"]["coef"][2],
        "time_lost.1": theirs["lost"]["mean"][1],
        "subgroups.interaction.edema.statistic": theirs["subgroups"]["interaction"],
    }
    assert {key: done.values[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    assert not [key for key in done.values if key.startswith(("km.", "rmst"))]
    assert "Nobody has confirmed that placebo is known" in done.text


def test_a_treatment_that_starts_during_follow_up(run, tmp_path):
    frame = from_r("survival", "heart")
    last = ~frame["id"].duplicated(keep="last")
    frame["moved"] = (last & (frame["event"] == 0) & (frame["id"] % 2 == 0)).astype(int)
    rows = {"time": "stop", "event": "event", "entry": "start", "id": "id", "competing": "moved"}
    model = {"group": "transplant", "predictors": ["age", "year", "surgery"]}
    done = run("compare", data=saved(frame, tmp_path), **rows, **model)
    assert (done.values["n"], done.values["patients"]) == (172, 103)
    assert done.values["cox.se.transplant"] == pytest.approx(R["heart"]["se"][3])
    assert done.values["log_rank.statistic"] == pytest.approx(R["heart"]["log_rank"])
    assert "0.99 (0.54 to 1.83) adjusted" in done.text
    assert not [key for key in done.values if key.startswith(("gray", "fine_gray"))]
    assert done.text.count("to be followed from time 0") == 2


def test_delayed_entry_with_no_group(run, tmp_path):
    path = saved(from_r("survival", "myeloma"), tmp_path)
    asked = {"time": "futime", "event": "death", "entry": "entry", "horizons": [1825]}
    values = run("compare", data=path, **asked, predictors=["year"]).values
    assert values["km.median"] == 764
    assert values["rmst"] == pytest.approx(R["myeloma"]["mean"])
    assert "log_rank.statistic" not in values
