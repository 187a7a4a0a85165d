"""The `cohort` chapter's choices, which the simulations of its error rates share."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import clone

from survutil.data.cohort import Cohort
from survutil.models.base import SurvivalModel
from survutil.models.cox import FEWEST_IMPUTATIONS, Cox
from survutil.models.linear import Lasso, Signature

MOST_ADDED_VARIANCE = 0.08


def suited_repeats(rows: int) -> int:
    """Repeats of cross-validation: 10 for a small cohort, falling to 1 for a very large one."""
    return int(np.clip(12_000 // rows, 2 if rows < 50_000 else 1, 10))


def suited_imputations(cohort: Cohort) -> int:
    """Imputations in a fold or a resample, which needs no standard errors: from 2 to 5.

    With m of them, chance adds about the share of incomplete rows, over m, to a fit's variance.
    """
    incomplete = cohort.X.isna().any(axis=1).mean()
    return int(np.clip(np.ceil(incomplete / MOST_ADDED_VARIANCE), 2, FEWEST_IMPUTATIONS))


def regressions(
    cox: Cox, cohort: Cohort, final: str = "cox", always: Sequence[str] = ()
) -> dict[str, SurvivalModel]:
    """Unfitted models to refit in folds: this Cox model, the same with splines, and the LASSO.

    A `final` LASSO takes the strata too. If it has predictors that it must `always` keep, a model
    of that name has those alone.
    """
    plain = clone(cox).set_params(imputations=suited_imputations(cohort))
    models: dict[str, SurvivalModel] = {
        "cox": plain,
        "cox_spline": clone(plain).set_params(encoder__splines=True),
        "lasso": Lasso(encoder=cox.encoder, always=always),
    }
    if final == "lasso":
        lasso = Signature(
            encoder=cox.encoder, random_state=cox.random_state, always=always, strata=cox.strata
        )
        models["lasso"] = lasso
        if columns := [name for name in always if name not in cox.strata]:
            models["always"] = clone(lasso).set_params(encoder__columns=columns, penalties=1)
    return models
