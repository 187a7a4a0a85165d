"""Hyperparameter search that stays inside the training rows."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from sklearn.base import clone

from survutil.models.base import Chooser
from survutil.models.splits import event_split, groups_of

Space = Mapping[str, BaseDistribution]


class Tuned(Chooser):
    """Scores Optuna's trials by Harrell's C on a quarter of the rows, and refits the best on all.

    `trials_` has one row a trial: its settings, and its score as `c`. `settings_` holds the best,
    and `model_` the refitted model, which makes every prediction.

    Args:
        model: one of our estimators.
        space: an Optuna distribution for each of its parameters that is searched.

    >>> from optuna.distributions import IntDistribution
    >>> search = su.Tuned(su.Boosting(), {"n_estimators": IntDistribution(5, 20)}, trials=3)
    >>> list(search.fit(rossi.X, rossi.y).trials_.columns)
    ['n_estimators', 'c']
    """

    def __init__(
        self,
        model: Any,
        space: Space,
        trials: int,
        sampler: Literal["bayesian", "random"] = "bayesian",
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.space = space
        self.trials = trials
        self.sampler = sampler
        self.random_state = random_state

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        train, test = event_split(y["event"], 0.75, self._seed(), self.groups_)
        study = _study(self.sampler, self._seed())
        tried = []
        for _ in range(self.trials):
            trial, settings = _ask(study, self.space)
            model = clone(self.model).set_params(**settings)
            model.fit(X.iloc[train], y[train], groups_of(self.groups_, train))
            score = model.score(X.iloc[test], y[test])
            study.tell(trial, float(np.nan_to_num(score, nan=0.5)))
            tried.append(settings)
        self.trials_ = pd.DataFrame(tried).assign(c=[each.value for each in study.trials])
        self.settings_ = tried[study.best_trial.number]
        self.model_ = clone(self.model).set_params(**self.settings_).fit(X, y, self.groups_)


def random_settings(space: Space, count: int, seed: int) -> list[dict[str, Any]]:
    """The settings that a random search of this size would try."""
    study = _study("random", seed)
    return [_ask(study, space)[1] for _ in range(count)]


def _ask(study: optuna.Study, space: Space) -> tuple[optuna.Trial, dict[str, Any]]:
    """The next trial and its settings. Whole numbers are proposed as reals, and rounded.

    The Bayesian sampler sorts its earlier proposals, and numpy orders tied ones differently
    from one processor to the next. Reals do not tie.
    """
    reals = {
        name: FloatDistribution(each.low - 0.499, each.high + 0.499, log=each.log)
        for name, each in space.items()
        if isinstance(each, IntDistribution) and each.step == 1
    }
    trial = study.ask({**space, **reals})
    return trial, trial.params | {name: round(trial.params[name]) for name in reals}


def _study(sampler: str, seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    kind = optuna.samplers.TPESampler if sampler == "bayesian" else optuna.samplers.RandomSampler
    return optuna.create_study(direction="maximize", sampler=kind(seed=seed))
