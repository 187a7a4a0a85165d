"""Which installed fonts can draw the characters that the book's own font lacks."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

OWN = "DejaVu Sans"


def fallbacks(text: str) -> tuple[list[str], str]:
    """The further font families that the text needs, and the characters that none of them has."""
    lacking = {each for each in text if each.isprintable()}
    lacking -= _drawn_by(font_manager.findfont(OWN), lacking)
    families = []
    while lacking:
        drawn = {path: _drawn_by(path, lacking) for path in _installed()}
        best = max(drawn, key=lambda path: len(drawn[path]), default=None)
        if best is None or not drawn[best]:
            break
        font_manager.fontManager.addfont(best)
        families.append(FT2Font(best).family_name)
        lacking -= drawn[best]
    return families, "".join(sorted(lacking))


def _drawn_by(path: str, characters: set[str]) -> set[str]:
    font = FT2Font(path)
    return {each for each in characters if font.get_char_index(ord(each))}


@cache
def _installed() -> list[str]:
    """Sans serif first. matplotlib's own list would miss a font installed since it was made."""
    usable = []
    for path in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):
            # macOS's LastResort has a placeholder for every character.
            if FT2Font(path).scalable and "LastResort" not in path:
                usable.append(path)
    return sorted(usable, key=lambda path: ("Sans" not in Path(path).name, path))
