"""Shapley values of any model, by shap's kernel method, one value a predictor."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd

from survutil.data.cohort import Cohort
from survutil.models.splits import at_most

COALITIONS = 128


class Attribution(NamedTuple):
    """`values` (rows, predictors, outputs) explains `X`, which holds rows like `cohort`'s."""

    cohort: Cohort
    X: pd.DataFrame
    values: np.ndarray

    @classmethod
    def of_terms(
        cls, cohort: Cohort, X: pd.DataFrame, values: np.ndarray, owners: Sequence[str]
    ) -> "Attribution":
        """From values (rows, terms). Each predictor gets the sum over the terms that it owns."""
        return cls(
            cohort, X, values @ np.equal.outer(np.array(owners, object), X.columns.to_numpy())
        )

    def frame(self, output: int = -1) -> pd.DataFrame:
        return pd.DataFrame(np.atleast_3d(self.values)[:, :, output], columns=self.X.columns)

    def importance(self, output: int = -1) -> pd.Series:
        """The mean absolute value of each predictor's contribution, largest first."""
        return self.frame(output).abs().mean().sort_values(ascending=False, kind="stable")

    @property
    def used(self) -> list[str]:
        """The predictors that move any prediction, the most important first."""
        importance = self.importance()
        return list(importance.index[importance > 1e-9])


def shapley(
    predict: Callable[[pd.DataFrame], np.ndarray],
    cohort: Cohort,
    *,
    rows: int = 120,
    background: int = 25,
    seed: int = 0,
) -> Attribution:
    """Explain `predict` on a sample of `rows` patients, against a `background` sample of them.

    One value covers all the levels of a category. They are exact for up to seven predictors.
    `frame()` has a row for each patient, and `importance()` each predictor's mean absolute value.

    >>> cox = su.Cox().fit(rossi.X, rossi.y)
    >>> su.shapley(cox.predict, rossi, rows=5).frame().shape
    (5, 7)
    """
    X = sample_rows(cohort.X, rows, seed)
    import shap  # Takes seconds to load, which the workers and other chapters are spared.

    def coded(table: pd.DataFrame) -> np.ndarray:
        return table.apply(lambda c: c.cat.codes if c.dtype == "category" else c).to_numpy(float)

    def of_codes(codes: np.ndarray) -> np.ndarray:
        columns = {
            name: pd.Categorical.from_codes(column.astype(int), dtype=kind)
            if kind == "category"
            else column
            for (name, kind), column in zip(X.dtypes.items(), codes.T, strict=True)
        }
        return np.reshape(predict(pd.DataFrame(columns)), (len(codes), -1))

    explainer = shap.KernelExplainer(of_codes, coded(sample_rows(cohort.X, background, seed + 1)))
    samples = max(COALITIONS, 6 * X.shape[1])
    with _global_seed(seed):
        values = explainer.shap_values(coded(X), nsamples=samples, l1_reg=False, silent=True)
    return Attribution(cohort, X, np.reshape(values, (*X.shape, -1)))


def sample_rows(X: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    return X.iloc[at_most(len(X), count, seed)].reset_index(drop=True)


def typical_profile(X: pd.DataFrame) -> pd.DataFrame:
    """One made-up patient: each number at its median, each category at its commonest level."""
    values = {
        name: [column.mode()[0] if column.dtype == "category" else _middle_value(column)]
        for name, column in X.items()
    }
    return pd.DataFrame(values).astype(X.dtypes.to_dict())


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """shap draws its coalitions from numpy's global state, which the caller gets back."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _middle_value(column: pd.Series) -> float:
    return float(f"{column.quantile(0.5, interpolation='lower'):.3g}")
