"""The hazard ratio along each spline."""

from collections.abc import Iterator
from typing import Any

from survutil.evaluation.spline_curves import SplineCurves
from survutil.report import plots
from survutil.report.exhibits import Exhibit, Picture
from survutil.report.names import spoken
from survutil.report.style import BLUE, dashed, panel
from survutil.report.views.forms import exhibits, recorded, sentences
from survutil.report.wording import listed, p_value, rounded


@exhibits.register
def _exhibits(found: SplineCurves, caption: str) -> Iterator[Exhibit]:
    panels = []
    for name, curve in found.curves.items():
        axes = panel(found.cohort.label(name), "Hazard ratio (log scale)")
        axes.plot(curve.index, curve["ratio"], c=BLUE)
        axes.fill_between(curve.index, curve["low"], curve["high"], color=BLUE, alpha=0.13, lw=0)
        dashed(axes, y=1)
        plots.log_axis(axes, "y")
        panels.append(axes)
    if panels:
        lead = caption or "The adjusted hazard ratio along each spline, against the median value."
        alt = "Curves of the hazard ratio against a predictor."
        tests = listed(
            f"{p_value(test.p)} for {spoken(found.cohort, name)}"
            for name, test in found.bends.items()
        )
        notes = f"The bands are pointwise 95% intervals. Against a straight line, {tests}."
        yield Picture(panels, f"{lead} {notes}", alt)


@sentences.register
def _sentences(found: SplineCurves) -> Iterator[str]:
    for name, test in found.bends.items():
        verdict = "departed clearly" if name in found.bent else "did not clearly depart"
        yield (
            f"The curve for {spoken(found.cohort, name)}, drawn against a value of "
            f"{rounded(found.references[name])}, {verdict} from a straight line ("
            f"{p_value(test.p)})."
        )


@recorded.register
def _recorded(found: SplineCurves) -> dict[str, Any]:
    return {"bends": found.bends, "bent": [found.cohort.label(name) for name in found.bent]}
