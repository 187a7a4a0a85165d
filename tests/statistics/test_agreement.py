"""A cross-check must be able to fail."""

import numpy as np
import pytest

from survutil.evaluation.agreement import DisagreementError, agree, covers


@pytest.mark.parametrize("ours", [[1, 2.00001], [1, np.nan], [1], [1, 2, 3]])
def test_a_gap_a_missing_value_or_another_length_is_a_disagreement(ours):
    with pytest.raises(DisagreementError, match=r"Mean: we get .* and R gives"):
        agree("Mean", "R", ours, [1, 2])


def test_an_agreement_keeps_the_first_pair_that_is_not_zero_and_the_largest_gap():
    check = agree("Mean", "R", [0, 1.0001, 2.0005], [0, 1, 2], tolerance=1e-3)
    assert (check.ours, check.theirs, check.gap) == (1.0001, 1, 0.0005)
    assert agree("Mean", "R", 1 + 1e-8, 1).gap == 0


def test_coverage_may_fall_short_by_four_standard_errors_and_no_more():
    assert covers("Interval", np.arange(100) < 87).covered == 0.87
    with pytest.raises(DisagreementError, match="only 86"):
        covers("Interval", np.arange(100) < 86)
