"""A loaded model set to work on a cohort: its predictions, and the ways to update it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from survutil.data.cohort import Cohort
from survutil.errors import InputError
from survutil.evaluation.comparison import Prediction
from survutil.models.cox import FEWEST_IMPUTATIONS, Cox
from survutil.models.hazard import HazardModel
from survutil.models.updating import Recalibrated, SameTerms
from survutil.report import privacy
from survutil.report.model_file import landmark_note, log_hazards, risks, saved_rule


class Published:
    """A model from `load_model`, on a cohort from `load_for_model`.

    A typed model has no rule for gaps, so one is learnt from the cohort's predictors. Patients for
    whom a saved model gives no risk at all are left out of `cohort`. `horizons` holds the times by
    which it gives any of the others a risk, and is empty if it only ranks.
    """

    def __init__(self, saved: Mapping[str, Any], cohort: Cohort) -> None:
        cohort = _from_landmark(saved, cohort)
        self.name = saved.get("name") or saved["file"]
        self.typed = "centres" in saved
        self.strata = [each["name"] for each in saved["strata"]]
        self.saved = _with_filling(saved, cohort) if self.typed else dict(saved)
        self.rules = [saved_rule(each) for each in self.saved["predictors"]]
        covered = ~np.isnan(risks(self.saved, cohort.X))
        if saved["horizons"] and (unscored := ~covered.any(axis=1)).any():
            cohort = cohort.exclude(unscored, "The model gives no risk for patients like them")
        self.horizons: list[float] = list(compress(saved["horizons"], covered.any(axis=0)))
        self.cohort = cohort
        self.score = log_hazards(self.saved, cohort.X)[0]

    @property
    def allows_for_competing(self) -> bool:
        return len(self.saved["causes"]) > 1

    @property
    def centres(self) -> dict[str, float]:
        """A typed model's centres, or the medians that a saved one was fitted on."""
        if self.typed:
            return self.saved["centres"]
        return {each["name"]: each["fill"] for each in self.saved["predictors"] if "knots" in each}

    @property
    def units(self) -> dict[str, str]:
        return {each["name"]: each["unit"] for each in self.saved["predictors"] if each.get("unit")}

    def prediction(self, horizons: Sequence[float]) -> Prediction:
        """With strata or a competing event, patients are ranked by their risk at the model's last
        horizon, and otherwise by the score."""
        if not self.horizons:
            return Prediction(self.score)
        chances = risks(self.saved | {"horizons": list(horizons)}, self.cohort.X)
        if not (self.strata or self.allows_for_competing):
            return Prediction(self.score, chances)
        limits = ("follow_up", "short_follow_up")
        unlimited = {field: each for field, each in self.saved.items() if field not in limits}
        return Prediction(risks(unlimited, self.cohort.X)[:, -1], chances)

    def thin_terms(self) -> list[str]:
        """The predictors with a level or a value too rare here for an effect of its own."""
        return [rule.name for rule in self.rules if _is_thin(self.cohort, rule.name)]

    def updates(self, seed: int = 0) -> dict[str, HazardModel]:
        """Unfitted models, from the least changed to the most. `thin_terms` rule out a refit."""
        given = [cause["coefficients"] for cause in self.saved["causes"]]
        encoder = SameTerms(self.rules)
        models: dict[str, HazardModel] = {
            "new_baseline": Recalibrated(given, encoder, self.strata),
            "new_slope": Recalibrated(given, encoder, self.strata, slope=True),
        }
        if not self.thin_terms():
            models["refit"] = Cox("efron", self.strata, encoder, FEWEST_IMPUTATIONS, seed)
        return models


def _from_landmark(saved: Mapping[str, Any], cohort: Cohort) -> Cohort:
    """A file does not show whether its times already count from the model's landmark."""
    if not saved.get("landmark") or cohort.landmark:
        return cohort
    if cohort.landmark is None:
        raise InputError(
            f"{landmark_note(saved)} Set `landmark` to {saved['landmark']:g}, or to 0 if the "
            "file's times already count from there."
        )
    return replace(cohort, landmark=saved["landmark"])


def _with_filling(saved: Mapping[str, Any], cohort: Cohort) -> dict[str, Any]:
    """A typed model with a rule for gaps, learnt from the cohort."""
    encoder = SameTerms([saved_rule(each) for each in saved["predictors"]]).fit(cohort.X)
    learnt = zip(saved["predictors"], encoder.rules_, strict=True)
    return dict(saved) | {
        "predictors": [described | vars(rule) for described, rule in learnt],
        "filling": encoder.filler_._asdict(),
    }


def _is_thin(cohort: Cohort, name: str) -> bool:
    values = cohort.X[name]
    if name in cohort.categorical:
        patients = privacy.tally(cohort, values.array)[:-1]
    else:
        others = (values.notna() & (values != values.mode().min())).to_numpy()
        patients = np.array([cohort.select([]).take(others).patients])
    return bool((patients < max(cohort.min_cell, 1)).any())
