"""What a LASSO kept, and its score as a predictor that can be checked."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from survutil.data.cohort import Cohort
from survutil.evaluation.contrasts import by_predictor
from survutil.evaluation.tables import EstimateTable
from survutil.models.cox import Cox
from survutil.models.linear import Signature

SCORE = "the risk score"


class KeptRatios(EstimateTable):
    _metadata = ["model", "contrasts", "cohort"]  # noqa: RUF012


def kept_ratios(
    model: Signature, cohort: Cohort, per: Mapping[str, float] | None = None
) -> KeptRatios:
    """The shrunken hazard ratios of a `Signature` fitted to `cohort`, as a DataFrame.

    The rows are those of `hazard_ratios`, for the kept predictors. The columns are `ratio`,
    `log_ratio`, `always`, and `separated`, which marks a ratio that only a prior keeps finite.
    With competing events, `competing` is their ratio. There is no interval: the usual one takes
    no account of the selection.

    >>> su.kept_ratios(su.Signature(always=["race"]).fit(rossi.X, rossi.y), rossi).marked("always")
    ['race']
    """
    contrasts, rows = by_predictor(model.encoder_, cohort, per or {}), {}
    separated = model.coef_.index.isin(model.path_.path.columns[model.path_.separated])
    for key, contrast in contrasts.items():
        effect, *other = (contrast.weights @ cause.learner.coef_ for cause in model.causes_)
        rows[key] = {
            "ratio": np.exp(effect),
            "log_ratio": effect,
            "always": contrast.predictor in model.always,
            "separated": bool(contrast.weights[separated].any()),
        }
        if other:
            rows[key]["competing"] = np.exp(other[0])
    return KeptRatios.of(rows, "term", model=model, contrasts=contrasts, cohort=cohort)


def on_its_score(model: Signature, cohort: Cohort) -> tuple[Cox, Cohort]:
    """A Cox model whose one predictor is the signature's score, and its cohort, for the checks."""
    scored = cohort.select(list(model.strata)).with_column(SCORE, model.predict(cohort.X))
    scored = replace(scored, extra=None)
    return Cox(strata=model.strata).fit(scored.X, scored.y, scored.groups), scored
