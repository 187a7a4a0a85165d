"""Text that stays text in a spreadsheet."""


def spreadsheet_text(text: str) -> str:
    """A CSV cell. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
