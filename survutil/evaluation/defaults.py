"""The `cohort` chapter's choices, which the simulations of its error rates share."""

import numpy as np
from sklearn.base import clone

from survutil.models.base import SurvivalModel
from survutil.models.cox import FEWEST_IMPUTATIONS, Cox
from survutil.models.linear import Lasso


def suited_repeats(rows: int) -> int:
    """Repeats of cross-validation: 10 for a small cohort, falling to 1 for a very large one."""
    return int(np.clip(12_000 // rows, 2 if rows < 50_000 else 1, 10))


def regressions(cox: Cox) -> dict[str, SurvivalModel]:
    """Unfitted models to refit in folds: this Cox model, the same with splines, and the LASSO."""
    plain = clone(cox).set_params(imputations=FEWEST_IMPUTATIONS)
    return {
        "cox": plain,
        "cox_spline": clone(plain).set_params(encoder__splines=True),
        "lasso": Lasso(encoder=cox.encoder),
    }
