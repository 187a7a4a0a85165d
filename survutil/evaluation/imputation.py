"""Multiple imputation for describing effects. Prediction never uses it: it reads the outcome."""

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from survutil.data.cohort import Cohort
from survutil.evaluation.incidence import nelson_aalen
from survutil.evaluation.intervals import NOT_ESTIMABLE, Estimate, around
from survutil.models.cox import CoxFit
from survutil.models.encoding import Encoder
from survutil.parallel import parallel_map, seeds


def rubin(estimates: np.ndarray, variances: np.ndarray) -> Estimate:
    """Pool one quantity over imputed data sets, with Rubin's degrees of freedom."""
    m = len(estimates)
    between = (1 + 1 / m) * estimates.var(ddof=1)
    total = variances.mean() + between
    df = (m - 1) * (total / between) ** 2 if between > 1e-9 * total else np.inf
    return around(estimates.mean(), np.sqrt(total), df)


def imputed_cox(cohort: Cohort, imputations: int, seed: int) -> dict[str, Estimate]:
    """Log hazard ratios by term, pooled over chained-equation imputations.

    Each gap is drawn from a Bayesian linear model of the other predictors, the event and the
    Nelson-Aalen hazard (White and Royston 2009). Indicators are imputed as numbers, unrounded.
    That model is an approximation, which pulls a strong effect a little towards zero.
    """
    encoder, y = Encoder(standardise=True), cohort.y
    Z = encoder.fit_transform(cohort.X)
    Z[cohort.X[encoder.owners_].isna().to_numpy()] = np.nan
    table = np.column_stack([Z, y["event"], nelson_aalen(y)])

    def analyse(draw: int) -> CoxFit:
        imputer = IterativeImputer(
            sample_posterior=True, max_iter=5, keep_empty_features=True, random_state=draw
        )
        # Learning from a resample lets the imputation model itself vary, as Rubin's rules need.
        imputer.fit(table[np.random.default_rng(draw).integers(len(y), size=len(y))])
        return CoxFit(imputer.transform(table)[:, :-2] * encoder.scale_, y)

    fits = parallel_map(analyse, seeds(seed, "imputation", imputations))
    coef, se, estimable = (
        pd.DataFrame([getattr(fit, name) for fit in fits], columns=encoder.terms_)
        for name in ("coef_", "se_", "estimable_")
    )
    return {
        term: rubin(coef[term].to_numpy(), se[term].to_numpy() ** 2)
        if estimable[term].all()
        else NOT_ESTIMABLE
        for term in encoder.terms_
    }
