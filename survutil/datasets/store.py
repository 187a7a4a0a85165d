"""The files that `fetch` brings. Light: the pipeline imports it at start."""

import hashlib
import re
from pathlib import Path

from survutil.folders import data_folder

WORKBOOK = "TCGA-CDR-SupplementalTableS1.xlsx"
WORKBOOK_SHA256 = "ea594c0fbb6731477c7ac511fab449ca9c38b0d42d269591ed9f5c4090e75a5a"

NHANES_CYCLES = dict(zip("BCDEFGHIJ", range(2001, 2018, 2), strict=True))
NHANES_PARTS = ("BIOPRO", "CBC", "KIQ_U", "DEMO", "BMX")
_NAMES_BEFORE_2005 = {"BIOPRO": "L40", "CBC": "L25"}
# Code can reach the downloads only by one of these names. A test keeps the list whole.
READERS = ("tcga", "esrd", "nhanes", "store", "fetch", "data_folder", "SURVUTIL_DATA")


def workbook_file() -> Path:
    return data_folder() / WORKBOOK


def check_workbook(path: Path) -> None:
    """Raise a `ValueError` unless the file is the published workbook, byte for byte."""
    if hashlib.sha256(path.read_bytes()).hexdigest() != WORKBOOK_SHA256:
        raise ValueError("its SHA-256 hash is not that of the published workbook")


def nhanes_file(part: str, cycle: str) -> Path:
    stem = _NAMES_BEFORE_2005.get(part, part) if NHANES_CYCLES[cycle] < 2005 else part
    return data_folder() / "nhanes" / f"{stem}_{cycle}.xpt"


def nhanes_files() -> list[Path]:
    return [nhanes_file(part, cycle) for cycle in NHANES_CYCLES for part in NHANES_PARTS]


def fetched_files() -> list[Path]:
    """The known downloads that are present, in a fixed order."""
    return [path for path in (workbook_file(), *nhanes_files()) if path.is_file()]


def files_read_by(code: str) -> list[Path]:
    """The downloads on which a chapter with this code may depend."""
    return [] if set(re.findall(r"\w+", code)).isdisjoint(READERS) else fetched_files()
