"""How each kind of value from `evaluation` is tabled, drawn, put in words and recorded."""

from survutil.report.views import (
    agreement,
    attribution,
    balance,
    calibration,
    cohort,
    cox_checks,
    discrimination,
    error_rates,
    group_outcomes,
    hazard_ratios,
    interactions,
    net_benefit,
    patient_groups,
    ratio_tables,
    spline_curves,
    stability,
)
from survutil.report.views.forms import exhibits, recorded, sentences

__all__ = [
    "agreement",
    "attribution",
    "balance",
    "calibration",
    "cohort",
    "cox_checks",
    "discrimination",
    "error_rates",
    "exhibits",
    "group_outcomes",
    "hazard_ratios",
    "interactions",
    "net_benefit",
    "patient_groups",
    "ratio_tables",
    "recorded",
    "sentences",
    "spline_curves",
    "stability",
]
