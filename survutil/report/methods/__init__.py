"""The sentences of a manuscript's Methods. Each kind of value says how it was worked out."""

from survutil.report.methods import final_model, patients, prediction, regression
from survutil.report.methods.forms import describe, methods

__all__ = ["describe", "final_model", "methods", "patients", "prediction", "regression"]
