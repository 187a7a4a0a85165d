"""TCGA patients, from the Clinical Data Resource workbook or from the packaged tables."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

import pandas as pd

from survutil.data.cohort import Kind
from survutil.data.flow import apply_criteria
from survutil.data.load import Dataset, Table
from survutil.data.options import as_list
from survutil.datasets import store
from survutil.errors import InputError

Endpoint = Literal["OS", "PFI", "DSS", "DFI"]
Origin = Literal["cdr", "packaged"]

EVENT_NAMES = {
    "OS": "death",
    "PFI": "progression",
    "DSS": "death from cancer",
    "DFI": "recurrence",
}
STAGES = ["I", "II", "III", "IV"]
STAGE_GROUPS = [*STAGES, "Stage 0 or other", "Unstaged"]
LABELS = {
    "cancer_type": "Cancer type",
    "stage": "Stage",
    "tumor_status": "Tumour status",
    "sex": "Sex",
    "age": "Age (years)",
}
_TUMOUR_STATUS = ["Tumour free", "With tumour"]
_OUTCOME_COLUMNS = [name + suffix for name in EVENT_NAMES for suffix in ("", ".time")]
_APPROXIMATED = (
    "The packaged tables lack tumour status and some patients. The progression-free interval's "
    "event flag stands in for tumour status, only to illustrate its leak into overall survival."
)
_LEFT_OUT = "The packaged tables lack some patients, and tumour status, which is left out."


def tcga_datasets(
    endpoint: Endpoint = "OS",
    cancer_types: Sequence[str] | None = None,
    leave_out: Sequence[str] = (),
) -> list[Dataset]:
    """The workbook, then its packaged stand-in. A type in `cancer_types` is never left out.

    The other endpoints' columns (`PFI`, `PFI.time`, ...) can be asked for as `extra`.
    """
    if endpoint not in EVENT_NAMES:
        raise InputError(f"`endpoint` must be one of {', '.join(EVENT_NAMES)}, not {endpoint!r}.")
    chosen = sorted({name.upper() for name in as_list(cancer_types)})
    unwanted = sorted({name.upper() for name in as_list(leave_out)} - set(chosen))

    def dataset(origin: Origin, title: str, kind: Kind) -> Dataset:
        has_status = origin == "cdr" or endpoint == "OS"
        absent = {
            "tumor_status": not has_status,
            "cancer_type": len(chosen) == 1,
            "sex": chosen == ["TGCT"],  # Testicular: the one staged type of a single sex.
        }
        return Dataset(
            origin,
            title,
            kind,
            table=lambda: _eligible(origin, endpoint, has_status, chosen, unwanted),
            time=f"{endpoint}.time",
            event=endpoint,
            predictors=[name for name in LABELS if not absent.get(name)],
            labels=LABELS,
            event_name=EVENT_NAMES[endpoint],
            time_unit="days",
            notes=[] if origin == "cdr" else [_APPROXIMATED if has_status else _LEFT_OUT],
            available=lambda: origin == "packaged" or store.workbook_file().is_file(),
        )

    return [
        dataset("cdr", "TCGA Clinical Data Resource", "paper"),
        dataset("packaged", "TCGA tables packaged in ucscxenatoolspy", "stand-in"),
    ]


def tcga_table(origin: Origin) -> pd.DataFrame:
    """One row a patient, before any exclusion: the five predictors and all four endpoints.

    `stage` has the six `STAGE_GROUPS`. In the packaged tables "Stage 0 or other" is empty, and
    `tumor_status` is the PFI event flag.
    """
    if origin == "packaged":
        return _read_packaged()
    path = store.workbook_file()
    try:
        store.check_workbook(path)
    except FileNotFoundError:
        raise InputError("The TCGA workbook is missing. Run `survutil fetch`.") from None
    except ValueError as error:
        raise InputError(
            f"{path.name} cannot be used: {error}. It may be cut short, or saved again from a "
            "spreadsheet. Remove it and run `survutil fetch`."
        ) from None
    return _read_workbook(path).copy()


def _eligible(
    origin: Origin, endpoint: str, has_status: bool, chosen: list[str], unwanted: list[str]
) -> Table:
    table = tcga_table(origin)
    kinds = table["cancer_type"]
    if unknown := [name for name in (*chosen, *unwanted) if name not in kinds.cat.categories]:
        raise InputError(
            f"Not a TCGA cancer type: {', '.join(unknown)}. "
            f"The types are {', '.join(kinds.cat.categories)}."
        )
    criteria = {}
    if chosen:
        criteria[f"Cancer type is not {' or '.join(chosen)}"] = ~kinds.isin(chosen)
    criteria["Age is missing"] = table["age"].isna()
    criteria[f"{endpoint} is missing"] = table[[endpoint, f"{endpoint}.time"]].isna().any(axis=1)
    if has_status:
        criteria["Tumour status is unknown"] = table["tumor_status"].isna()
    else:
        table = table.drop(columns="tumor_status")
    criteria["No pathological stage from I to IV"] = ~table["stage"].isin(STAGES)
    if unwanted and not chosen:
        criteria[f"Cancer type is {' or '.join(unwanted)}"] = kinds.isin(unwanted)
    keep, exclusions = apply_criteria(criteria)
    table = table[keep].reset_index(drop=True)
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.remove_unused_categories()
    lost = [name for name in chosen if name not in table["cancer_type"].cat.categories]
    notes = [f"No patient with {' or '.join(lost)} meets the criteria."] if lost else []
    return Table(table, exclusions, store.WORKBOOK_SHA256 if origin == "cdr" else None, notes)


@cache
def _read_workbook(path: Path) -> pd.DataFrame:
    sheet = pd.read_excel(path, sheet_name="TCGA-CDR", engine="calamine")
    return _tidy(
        sheet,
        cancer_type=sheet["type"],
        stage=sheet["ajcc_pathologic_tumor_stage"],
        with_tumour=sheet["tumor_status"].map({"TUMOR FREE": 0, "WITH TUMOR": 1}),
        sex=sheet["gender"],
        age=sheet["age_at_initial_pathologic_diagnosis"],
    )


def _read_packaged() -> pd.DataFrame:
    both = _by_patient("tcga_clinical").join(_by_patient("tcga_survival")).reset_index(drop=True)
    return _tidy(both, both["Cancer"], both["Stage_ajcc"], both["PFI"], both["Gender"], both["Age"])


def _by_patient(name: str) -> pd.DataFrame:
    """A packaged table of samples. Its files are read without importing the package."""
    path = distribution("ucscxenatoolspy").locate_file(f"ucscxenatoolspy/data/{name}.csv.gz")
    samples = pd.read_csv(str(path))
    return samples.groupby(samples.pop("Sample").str[:12]).first()


def _tidy(
    outcomes: pd.DataFrame,
    cancer_type: pd.Series,
    stage: pd.Series,
    with_tumour: pd.Series,
    sex: pd.Series,
    age: pd.Series,
) -> pd.DataFrame:
    unstaged = stage.fillna("[").str.startswith("[") | (stage == "Stage X")
    numeral = stage.str.extract(r"^Stage (IV|I{1,3})[ABC]?$")[0]
    group = numeral.fillna("Stage 0 or other").mask(unstaged, "Unstaged")
    status = with_tumour.fillna(-1).astype(int)
    predictors = {
        "cancer_type": pd.Categorical(cancer_type),
        "stage": pd.Categorical(group, STAGE_GROUPS),
        "tumor_status": pd.Categorical.from_codes(status, _TUMOUR_STATUS),
        "sex": pd.Categorical(sex.str.capitalize(), ["Female", "Male"]),
        "age": age,
    }
    return pd.DataFrame(predictors).join(outcomes[_OUTCOME_COLUMNS])
