"""Survival cohorts, models, their evaluation and its report: `import survutil as su`.

A name's module is loaded when the name is first used, so the command starts at once.
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "data.load": ["Dataset", "load_cohort", "read_cohort"],
    "data.cohort": ["Cohort"],
    "data.outcome": ["outcome"],
    "errors": ["FitError", "InputError"],
    "models.cox": ["Cox"],
    "models.linear": ["Lasso", "RankingSVM", "Signature"],
    "models.forest": ["Forest"],
    "models.boosting": ["Boosting", "ComponentwiseBoosting"],
    "models.deepsurv": ["DeepSurv"],
    "models.search": ["Tuned"],
    "models.encoding": ["Encoder"],
    "models.concordance": ["harrell_c"],
    "evaluation.resampling": ["cross_validate", "fit_all", "require_events", "split", "validate"],
    "evaluation.horizons": ["choose_horizons"],
    "evaluation.performance": ["calibration", "discrimination", "net_benefit", "subgroup_scores"],
    "evaluation.risk_groups": ["cut_scores", "risk_groups"],
    "evaluation.hazard_ratios": ["hazard_ratios"],
    "evaluation.cox_checks": ["linearity", "proportional_hazards"],
    "evaluation.groups": ["levels", "log_rank"],
    "evaluation.gray": ["gray_test"],
    "evaluation.balance": ["balance"],
    "evaluation.group_outcomes": ["medians", "restricted_means"],
    "evaluation.ratio_tables": ["fine_gray", "ratio_table"],
    "evaluation.spline_curves": ["spline_curves"],
    "evaluation.interactions": ["subgroup_effects"],
    "evaluation.incidence": ["observed_risk"],
    "evaluation.bootstrap": ["optimism", "stability"],
    "evaluation.final_model": ["choose_final", "overfitting"],
    "evaluation.signature": ["kept_ratios"],
    "evaluation.horizon_curves": ["horizon_curves"],
    "evaluation.explain": ["shapley"],
    "evaluation.extrapolation": ["extrapolation"],
    "evaluation.sample_size": ["sample_size"],
    "evaluation.timing": ["timing"],
    "evaluation.intervals": ["Estimate"],
    "report.results": ["Results"],
    "report.names": ["spoken"],
    "report.display": ["in_words", "say", "show", "show_calculator"],
    "report.describe": ["show_baseline", "show_flow"],
    "report.curves": ["survival_curves"],
    "report.views.calibration": ["plot_calibration"],
    "report.views.discrimination": ["plot_discrimination"],
    "report.views.hazard_ratios": ["plot_hazard_ratios"],
    "report.views.net_benefit": ["plot_net_benefit"],
    "report.style": ["model_name", "panel", "use_style"],
    "report.wording": ["compared", "listed", "number", "p_value", "percent"],
    "report.model_file": ["export_model"],
    "report.nomogram": ["nomogram"],
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'survutil' has no attribute {name!r}")
    return getattr(import_module(f"survutil.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
