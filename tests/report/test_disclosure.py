"""What tables and figures give away of a user's patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from survutil.data.cohort import Cohort, Source
from survutil.data.outcome import outcome
from survutil.report import describe, plots
from survutil.report.curves import survival_curves
from survutil.report.describe import show_baseline
from survutil.report.exhibits import Table


@pytest.fixture
def cohort():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"score": np.repeat([1.0, 2, 3], [70, 27, 3]), "age": rng.normal(60, 9, 100)})
    y = outcome(rng.exponential(10, 100), rng.random(100) < 0.7)
    return Cohort(X, y, Source("mine.csv", "user", "", 100), min_cell=5)


@pytest.fixture
def rows(monkeypatch):
    """The rows of the last table shown, by heading."""
    shown = []
    monkeypatch.setattr(describe, "display", lambda table: shown.append(table._repr_html_()))

    def read():
        body = BeautifulSoup(shown[-1], "html.parser").tbody
        return {row.th.text: [cell.text for cell in row("td")] for row in body("tr")}

    return read


def test_a_small_count_is_hidden_with_the_one_that_would_reveal_it(cohort, rows):
    show_baseline(cohort)
    assert [rows()[f"score: {each}"] for each in "123"] == [["70 (70%)"], ["hidden"], ["<5"]]
    show_baseline(replace(cohort, min_cell=0))
    assert rows()["score: 3"] == ["3 (3%)"]


def test_a_value_found_only_in_the_second_cohort_is_listed(cohort, rows):
    show_baseline(cohort, {"Ours": cohort, "Theirs": cohort.with_column("score", np.zeros(100))})
    assert rows()["score: 0"] == ["0 (0%)", "100 (100%)"]


def test_table_text_stays_text(rows):
    describe.display(Table(pd.DataFrame({"<i>": ["<script>a()</script>"]}, ["<b>x</b>"]), "<u>"))
    assert rows() == {"<b>x</b>": ["<script>a()</script>"]}


def test_no_line_of_a_private_figure_has_a_point_at_a_patients_time(cohort):
    def marked(axes):
        drawn = np.concatenate([np.asarray(line.get_xdata(), float) for line in axes.lines])
        return np.isin(cohort.y["time"], drawn).sum()

    residuals = pd.Series(cohort.X["age"].to_numpy(), cohort.y["time"])
    assert marked(survival_curves(cohort)[0]) == marked(plots.trend(residuals, "", "", "", 5)) == 0
    assert marked(survival_curves(replace(cohort, min_cell=0))[0]) == 100
