"""Arithmetic and our own questions never count among a paper's re-run figures and conclusions."""

import pytest
import yaml

from survutil.folders import find_book
from survutil.report import tallies
from survutil.report.results import Results

CLAIMS_FILES = sorted((find_book() / "book/claims").glob("*.yml"))


def sum_that(verdict, slip=""):
    return {"id": "total", "rule": "arithmetic", "verdict": verdict, "slip": slip}


def test_arithmetic_is_tallied_apart_and_a_slip_counts_once():
    sums = [sum_that("differs", "swapped"), sum_that("differs", "swapped")]
    sums += [sum_that("differs"), sum_that("differs"), sum_that("reproduced")]
    claims = [{"rule": "exact", "verdict": "reproduced"}, {"verdict": "differs"}, *sums]
    assert tallies.slips(claims) == 3
    assert tallies.tally(claims).striptags() == (
        "1 reproduced and 1 differs; in the arithmetic, 1 adds up and 3 slips (in 4 figures)"
    )


def test_our_own_questions_are_tallied_apart():
    conclusions = [{"grade": "supported"}, {"grade": "contradicted", "own": True}]
    assert tallies.paper_conclusions(conclusions) == conclusions[:1]
    assert tallies.tally(conclusions).striptags() == "1 supported; of our own questions, 1 no"


@pytest.mark.parametrize("path", CLAIMS_FILES, ids=lambda path: path.stem)
def test_each_conclusion_is_placed_in_its_paper_or_is_ours(path):
    results, written = Results(path.stem, {}), yaml.safe_load(path.read_text(encoding="utf-8"))
    assert all(bool(each.where) != each.own for each in results.conclusions.values())
    assert len(results.conclusions) == len(written["conclusions"])
    assert len(results.claims) == sum(len(group["claims"]) for group in written["groups"])
