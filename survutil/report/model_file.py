"""A fitted Cox model as plain JSON, and its risks worked out from that JSON alone.

`docs/model-format.md` describes the format. `book/_static/calculator.js` reads it too.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from html import escape
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.data.reading.model_levels import CODES
from survutil.evaluation.groups import levels
from survutil.evaluation.horizons import strata_reach
from survutil.evaluation.penalised import penalised_values
from survutil.models.absolute_risk import incidence, time_grid
from survutil.models.cox import Cox
from survutil.models.encoding import Encoder
from survutil.models.filling import Filler
from survutil.models.hazard import HazardModel, NoEffects
from survutil.models.terms import Category, Number, encode, stratum_codes, usual_terms
from survutil.report import privacy
from survutil.report.follow_up_limits import limits, unsupported
from survutil.report.ranges import accepted_range, fitted_range
from survutil.report.wording import duration

FORMAT = 1


def export_model(
    model: HazardModel,
    cohort: Cohort,
    horizons: Sequence[float],
    per: Mapping[str, float] | None = None,
) -> dict[str, Any]:
    """A fitted `Cox`, `Signature` or update as a model file's mapping. No patient shows in it.

    A `Cox`'s encoder must not standardise. `per` is the step for which a number's ratio is quoted.

    >>> su.export_model(su.Cox().fit(rossi.X, rossi.y), rossi, [13, 26])["horizons"]
    [13, 26]
    """
    grid, layers = time_grid(horizons), range(len(model.causes_[0].times))
    codes = stratum_codes(model.strata_, cohort.X)
    saved = {
        "format": FORMAT,
        "event": cohort.event_name,
        "time_unit": cohort.time_unit,
        "horizons": list(horizons),
        "times": grid.tolist(),
        "predictors": [_describe(rule, cohort, per or {}) for rule in model.encoder_.rules_],
        "strata": [_describe(rule, cohort, {}) for rule in model.strata_],
        "follow_up": _follow_up(codes, layers, cohort, horizons),
        "terms": model.encoder_.terms_,
        "filling": {name: each.tolist() for name, each in model.encoder_.filler_._asdict().items()},
        "penalised": penalised_values(model, cohort) if isinstance(model, Cox) else {},
        "causes": [
            {
                "coefficients": cause.learner.coef_.tolist(),
                "centre": cause.learner.centre_.tolist(),
                "baseline": [cause.baseline(layer, grid).tolist() for layer in layers],
            }
            for cause in model.causes_
        ],
    }
    if cohort.landmark:
        saved["landmark"] = cohort.landmark
    numbers = [each for each in saved["predictors"] if "range" in each and "choices" not in each]
    for each in numbers:
        each["accepts"] = accepted_range(cohort, each["name"], len(numbers))
    used = cohort.select([each["name"] for each in (*saved["predictors"], *saved["strata"])])
    past = np.array(saved["follow_up"])[codes, None] < horizons
    saved["short_follow_up"] = list(limits(used, horizons, past))
    if cohort.min_cell > 1:
        _blur_means(saved, model.encoder_, cohort)
        modelled = saved["causes"]
        if isinstance(model.causes_[-1].learner, NoEffects):
            modelled = modelled[:1]
            _blur_shared(saved["causes"][1], grid, cohort.select([]))
        for layer in layers:
            _blur_stratum(saved, modelled, layer, cohort.select([]).take(codes == layer))
    return saved


def risks(saved: Mapping[str, Any], X: pd.DataFrame) -> np.ndarray:
    """The chance of the event by each saved horizon, shape (n, horizons).

    Gaps are filled. The chance is NaN past the follow-up of a row's stratum or kind of patient.
    """
    causes, at = saved["causes"], np.searchsorted(saved["times"], saved["horizons"])
    scores = log_hazards(saved, X)
    layers = stratum_codes([_category(each) for each in saved["strata"]], X)
    chances = incidence(scores, layers, np.array([cause["baseline"] for cause in causes]), at)
    if "follow_up" in saved:
        chances[np.array(saved["follow_up"])[layers, None] < saved["horizons"]] = np.nan
    chances[unsupported(saved, X)] = np.nan
    return chances


def log_hazards(saved: Mapping[str, Any], X: pd.DataFrame) -> np.ndarray:
    """Each cause's log relative hazard, shape (causes, n). Gaps are filled."""
    rules = [saved_rule(each) for each in saved["predictors"]]
    filler = Filler.fixed(usual_terms(rules))
    if "filling" in saved:
        filler = Filler(**{name: np.array(each) for name, each in saved["filling"].items()})
    Z = filler.fill(encode(rules, X))
    # Summed row by row, so that equal patients get exactly equal scores and count as ties.
    terms = ((Z - cause["centre"]) * cause["coefficients"] for cause in saved["causes"])
    return np.array([each.sum(axis=1) for each in terms])


def on_penalty(saved: Mapping[str, Any], X: pd.DataFrame) -> pd.DataFrame:
    """For each row and predictor, whether the value's effect is finite only by Firth's penalty."""
    marks = pd.DataFrame(index=X.index)
    for name, values in saved.get("penalised", {}).items():
        marks[name] = X[name].notna() if values is None else X[name].isin(values)
    return marks


def landmark_note(saved: Mapping[str, Any]) -> str:
    """Whom the risks of a model with a landmark are for; nothing for any other."""
    if not saved.get("landmark"):
        return ""
    return (
        "The model's risks are only for patients still at risk at a landmark of "
        f"{duration(saved['landmark'], saved['time_unit'])}, with their values at that time. "
        "Its clock restarts there, so every time is counted from the landmark."
    )


def calculator_html(saved: Mapping[str, Any]) -> str:
    """The element that the site's script turns into a calculator."""
    fallback = "The risk calculator runs on the built site, and needs JavaScript."
    model, note = escape(json.dumps(saved)), escape(landmark_note(saved))
    return f'<div class="calculator" data-model="{model}" data-note="{note}">{fallback}</div>'


def _blur_means(saved: dict[str, Any], encoder: Encoder, cohort: Cohort) -> None:
    """A mean times n is a count. The usual patient becomes the centre, which moves no risk."""
    usual = usual_terms(encoder.rules_)
    for cause in saved["causes"]:
        shift = np.exp((usual - cause["centre"]) @ cause["coefficients"])
        cause["centre"] = usual.tolist()
        cause["baseline"] = (shift * np.array(cause["baseline"])).tolist()
    means = saved["filling"]["mean"]
    for rule in encoder.rules_:
        if privacy.has_small_count(cohort, rule.name):
            terms = rule.encode(cohort.X[rule.name].dropna())
            for at, term in enumerate(terms.T, start=encoder.owners_.index(rule.name)):
                if means[at] != usual[at]:
                    means[at] = privacy.blurred_mean(means[at], term, cohort.min_cell)


def _blur_shared(cause: dict[str, Any], grid: np.ndarray, cohort: Cohort) -> None:
    """A competing hazard that everyone shares is a sum of unit fractions, one for each event."""
    events = cohort.take(cohort.y["competing"] & (cohort.y["time"] <= grid[-1]))
    if privacy.is_small(events.patients, cohort.min_cell):
        hazard = privacy.nominal_baseline(cohort.y["time"], grid, cohort.min_cell)
        cause["baseline"] = [hazard.tolist() for _ in cause["baseline"]]


def _blur_stratum(
    saved: dict[str, Any], modelled: list[dict[str, Any]], layer: int, stratum: Cohort
) -> None:
    """A baseline's steps are events. With one cause, no risk at a horizon depends on where they
    fall. With two it does, so a baseline is blurred only if its steps would give a small count."""
    grid, causes, smallest = np.array(saved["times"]), saved["causes"], stratum.min_cell
    times = pd.Series(stratum.y["time"], stratum.groups)
    for cause, field in zip(modelled, ("event", "competing"), strict=False):
        events = times[stratum.y[field] & (times <= grid[-1])].sort_values()
        hazard = np.array(cause["baseline"][layer])
        if stratum.patients < smallest:
            hazard, saved["follow_up"][layer] = np.zeros(len(grid)), 0
        elif len(causes) == 1 or privacy.is_small(events.index.nunique(), smallest):
            hazard = privacy.blurred_baseline(hazard, grid, events, saved["horizons"], smallest)
        cause["baseline"][layer] = hazard.tolist()


def _describe(rule: Number | Category, cohort: Cohort, per: Mapping[str, float]) -> dict[str, Any]:
    described = {**asdict(rule), "label": cohort.label(rule.name)}
    if isinstance(rule, Category):
        del described["ordinal"]
        codes = cohort.X.attrs.get(CODES, {}).get(rule.name, {})
        if codes := {code: level for code, level in codes.items() if level in rule.levels}:
            described["codes"] = codes
        return described | {"type": "category"}
    values = np.unique(cohort.X[rule.name].dropna()).tolist()
    if len(values) == 2:
        described["choices"] = list(zip(levels(cohort, rule.name).categories, values, strict=True))
    span = values if len(values) == 2 else fitted_range(cohort, rule.name)
    return described | {"type": "number", "range": span, "per": per.get(rule.name, 1)}


def _follow_up(
    codes: np.ndarray, layers: range, cohort: Cohort, horizons: Sequence[float]
) -> list[float]:
    """For each stratum, the last horizon that its follow-up reaches, or else 0."""
    reached = strata_reach(cohort.y, codes, len(layers), horizons)
    return [max(compress(horizons, each), default=0) for each in reached]


def _category(described: Mapping[str, Any]) -> Category:
    return Category(described["name"], described["fill"], described["levels"])


def saved_rule(described: Mapping[str, Any]) -> Number | Category:
    """How one of a file's `predictors` becomes terms."""
    if described["type"] == "category":
        return _category(described)
    return Number(described["name"], described["fill"], described["log_shift"], described["knots"])
