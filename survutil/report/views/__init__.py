"""How each kind of value from `evaluation` is tabled, drawn, put in words and recorded."""

from survutil.report.views import (
    agreement,
    attribution,
    calibration,
    cohort,
    cox_checks,
    discrimination,
    error_rates,
    hazard_ratios,
    net_benefit,
    patient_groups,
    stability,
)
from survutil.report.views.forms import exhibits, recorded, sentences

__all__ = [
    "agreement",
    "attribution",
    "calibration",
    "cohort",
    "cox_checks",
    "discrimination",
    "error_rates",
    "exhibits",
    "hazard_ratios",
    "net_benefit",
    "patient_groups",
    "recorded",
    "sentences",
    "stability",
]
