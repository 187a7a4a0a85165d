"""How much the reader takes."""

from survutil.errors import InputError

MAX_BYTES = 2 * 1024**3
MAX_ROWS = 5_000_000
MAX_COLUMNS = 100_000
MAX_LINE_BYTES = 16 * 1024**2
MAX_LEVELS = 100
MAX_TERMS = 1000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than {MAX_BYTES / 1024**3:g} GB, which is the limit. "
            "Save a copy with only the columns that you need."
        )


def check_line(size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise InputError(
            f"The file has a line of more than {MAX_LINE_BYTES / 1024**2:g} MB, which is the "
            "limit. It should be a table, with a line for each patient."
        )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"The file has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save a copy with only the columns that you need."
        )


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(
            f"The file has more than {MAX_ROWS:,} rows, which is the limit. "
            "Save a random sample of the patients."
        )
