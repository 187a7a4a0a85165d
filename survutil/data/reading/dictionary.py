"""The dictionary that SEER*Stat writes beside an export, which may hold its column names."""

import configparser
import re
from pathlib import Path

from survutil.errors import InputError


def seer_dictionary(export: Path) -> Path:
    """Where SEER*Stat puts an export's dictionary, which is as much an input as the export."""
    unzipped = export.with_suffix("") if export.suffix.lower() == ".gz" else export
    return unzipped.parent / f"{unzipped.stem}.dic"


def names_in_dictionary(export: Path, encoding: str) -> list[str] | None:
    """The column names, if there is a dictionary and it says that the export has none."""
    path = seer_dictionary(export)
    text = path.read_text(encoding, errors="replace") if path.is_file() else ""
    if "[Variables]" not in text:
        return None
    dictionary = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        dictionary.read_string(text.removeprefix("\ufeff"))
        if dictionary.getboolean("Export Options", "Variable names included", fallback=False):
            return None
        variables = dictionary.items("Variables")
    except (configparser.Error, ValueError):
        raise InputError(f"{path.name} cannot be read as a SEER*Stat dictionary.") from None
    names = {
        int(m[1]): name for key, name in variables if (m := re.fullmatch(r"var(\d+)name", key))
    }
    return [names[number] for number in sorted(names)] or None
