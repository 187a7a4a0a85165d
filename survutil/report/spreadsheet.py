"""Text that stays text in a spreadsheet."""

import csv
import io
from collections.abc import Iterable


def spreadsheet_text(text: str) -> str:
    """A CSV cell. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_bytes(rows: Iterable[Iterable[str]]) -> bytes:
    """A file of such cells, with the byte-order mark that makes Excel read it as UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows([spreadsheet_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")
