"""The people in NHANES 2001-2018 who were told that they have weak kidneys."""

import hashlib
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyreadstat

from survutil.data.flow import apply_criteria
from survutil.data.load import Table
from survutil.datasets import analytes, store
from survutil.datasets.analytes import ANALYTES, cockcroft_gault
from survutil.errors import InputError
from survutil.folders import cache_folder, written_whole

FEATURES = [name for name in ANALYTES if name != "cystatin_c"]
NOTES = (
    "The outcome is self-reported dialysis in the past year, not the time to start it.",
    "Clearance is the Cockcroft-Gault estimate. NHANES has no usable cystatin C.",
    "Assays were not recalibrated between survey cycles, and the survey weights are not used.",
)

_LABORATORY = {analyte.code: name for name, analyte in ANALYTES.items() if analyte.code}
_BLOOD_COUNT = ["LBXHGB", "LBXWBCSI"]
COLUMNS = {
    "BIOPRO": [code for code in _LABORATORY if code not in _BLOOD_COUNT],
    "CBC": _BLOOD_COUNT,
    "KIQ_U": ["KIQ022", "KIQ025"],
    "DEMO": ["RIDAGEYR", "RIAGENDR"],
    "BMX": ["BMXWT"],
}
_SPELLING_IN_2001 = {f"LBD{end}": f"LBX{end}" for end in ("SCR", "SPH", "SAPSI", "SLDSI", "STB")}

# A transport file does not state its length. Its rows are in the order of the respondents'
# numbers, so a whole one ends close to the last respondent of its cycle.
LAST_RESPONDENT = {
    "B": 21004,
    "C": 31126,
    "D": 41474,
    "E": 51623,
    "F": 62160,
    "G": 71916,
    "H": 83731,
    "I": 93702,
    "J": 102956,
}
_CLOSE = 20
_CARD_BYTES = 80


def kidney_table() -> Table:
    """The 25 `FEATURES` and `dialysis`, for those who answered and have a creatinine value."""
    people = _cached_people()
    keep, exclusions = apply_criteria(
        {
            "Not told that they have weak kidneys": people["KIQ022"] != 1,
            "No answer about dialysis": ~people["KIQ025"].isin([1, 2]),
            "Creatinine is missing": people["LBXSCR"].isna(),
        }
    )
    table = people[keep].rename(columns=_LABORATORY).reset_index(drop=True)
    table["clearance"] = cockcroft_gault(
        table["creatinine"], table["RIDAGEYR"], table["BMXWT"], female=table["RIAGENDR"] == 2
    )
    table["dialysis"] = (table["KIQ025"] == 1).astype(int)
    return Table(table[[*FEATURES, "dialysis"]], exclusions)


def read_part(path: Path, part: str, cycle: str) -> pd.DataFrame:
    """The columns needed from one file, by respondent. A `ValueError` says what is wrong."""
    wanted = ["SEQN", *COLUMNS[part]]
    try:
        # pandas' own reader turns a zero into 5.4e-79.
        table, _ = pyreadstat.read_xport(
            path, usecols=[*wanted, *_SPELLING_IN_2001], encoding="latin1"
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError("it is not a whole SAS transport file") from error
    table = table.rename(columns=_SPELLING_IN_2001)
    if missing := [name for name in wanted if name not in table]:
        raise ValueError(f"it has no column {', '.join(missing)}")
    ends_well = abs(table["SEQN"].max() - LAST_RESPONDENT[cycle]) <= _CLOSE
    if path.stat().st_size % _CARD_BYTES or not ends_well:
        raise ValueError("it is cut short, or belongs to another survey cycle")
    return table[wanted].set_index("SEQN")


def _cached_people() -> pd.DataFrame:
    """Everyone who was asked about their kidneys, cached under a hash of the files and the code."""
    key = hashlib.sha256(pyreadstat.__version__.encode())
    code = map(Path, [__file__, analytes.__file__, store.__file__])
    for path in (*store.nhanes_files(), *code):
        key.update(path.read_bytes())
    cached = cache_folder() / "tables" / f"nhanes-{key.hexdigest()}.parquet"
    with suppress(OSError, ValueError):
        return pd.read_parquet(cached)
    people = pd.concat(map(_read_cycle, store.NHANES_CYCLES), ignore_index=True)
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(cached) as draft:
            people.to_parquet(draft)
    return people


def _read_cycle(cycle: str) -> pd.DataFrame:
    parts = {}
    for part in store.NHANES_PARTS:
        path = store.nhanes_file(part, cycle)
        try:
            parts[part] = read_part(path, part, cycle)
        except ValueError as error:
            raise InputError(
                f"{path.name} cannot be used: {error}. Remove it and run `survutil fetch`."
            ) from error
    return parts.pop("KIQ_U").join(list(parts.values()))
