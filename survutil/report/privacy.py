"""Hiding small counts of a user's patients."""

from collections.abc import Sequence

from survutil.report.wording import count


def shown_count(number: int, min_cell: int) -> str:
    return f"<{min_cell}" if 0 < number < min_cell else count(number)


def shown_counts(parts: Sequence[int], min_cell: int) -> list[str]:
    """Counts with a known total. A lone small one takes the next smallest into hiding with it."""
    texts = [shown_count(each, min_cell) for each in parts]
    large = [each for each in parts if each >= min_cell]
    if large and sum(text.startswith("<") for text in texts) == 1:
        texts[list(parts).index(min(large))] = "hidden"
    return texts
