"""Scoring new patients with a saved model: `survutil predict`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.new_patients import read_predictors
from survutil.errors import InputError
from survutil.report.model_file import FORMAT, risks
from survutil.report.spreadsheet import spreadsheet_text


def predict_file(folder: Path, file: Path, out: Path, reading: Mapping[str, Any]) -> str:
    """Write one row of risks for each row of `file`, and return a summary to print."""
    saved = _load(folder)
    _check_replaceable(out)
    described = [*saved["predictors"], *saved["strata"]]
    new = read_predictors(file, {each["name"]: each.get("levels") for each in described}, reading)
    X, outside, impossible = new.X, new.unknown.copy(), new.unknown & new.X.isna()
    for each in (each for each in described if each["type"] == "number"):
        name, (low, high) = each["name"], each["range"]
        outside[name] = (X[name] < low) | (X[name] > high)
        if each["log_shift"] is not None:
            impossible[name] = X[name] + each["log_shift"] <= 0

    scored = ~impossible.any(axis=1).to_numpy()
    chances = np.full((len(X), len(saved["horizons"])), np.nan)
    chances[scored] = risks(saved, X[scored])
    table = pd.DataFrame({"line": new.lines})
    if new.ids is not None:
        table["id"] = list(map(spreadsheet_text, new.ids))
    table[[f"risk_{horizon:g}" for horizon in saved["horizons"]]] = chances
    table["outside_range"], table["filled"] = _named(outside), _named(X.isna() & ~new.unknown)
    try:
        table.to_csv(out, index=False, float_format="%.10g")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}") from None
    return "\n".join([*new.notes, *_summary(saved, table, out)])


def _load(folder: Path) -> dict[str, Any]:
    """The model file itself, or a run's; in a whole book, the `cohort` chapter's."""
    found = [folder] if folder.is_file() else sorted(folder.glob("results/*.model.json"))
    if not found:
        raise InputError(f"{folder} holds no saved model. The chapters cohort and lung save one.")
    try:
        saved = json.loads(found[0].read_bytes())
    except ValueError as error:
        raise InputError(f"{found[0].name} is not a saved model: {error}") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT or "causes" not in saved:
        raise InputError(f"{found[0].name} is not a saved model in format {FORMAT}.")
    return saved | {"file": found[0].name}


def _check_replaceable(out: Path) -> None:
    if out.is_file() and out.stat().st_size:
        with out.open("rb") as existing:
            header = existing.readline().strip()
        if not (header.startswith(b"line,") and header.endswith(b",outside_range,filled")):
            raise InputError(f"{out} exists and `predict` did not write it. Choose another name.")


def _named(marks: pd.DataFrame) -> np.ndarray:
    """For each row, the names of its marked columns."""
    patterns, which = np.unique(marks.to_numpy(bool), axis=0, return_inverse=True)
    return np.array([spreadsheet_text("; ".join(marks.columns[each])) for each in patterns])[which]


def _summary(saved: Mapping[str, Any], table: pd.DataFrame, out: Path) -> list[str]:
    horizons = " and ".join(f"{horizon:g}" for horizon in saved["horizons"])
    counts = {
        "with a value outside what the model was fitted on": table["outside_range"].ne("").sum(),
        "with a gap, filled as in the chapter": table["filled"].ne("").sum(),
        "with no risk, for a level or a logarithm that the model lacks": (
            table.filter(like="risk_").iloc[:, 0].isna().sum()
        ),
    }
    return [
        f"Wrote {out}: the risk of {saved['event']} by {horizons} {saved['time_unit']} "
        f"for {len(table):,} rows, from {saved['file']}. For research only.",
        *(f"Rows {words}: {count:,}" for words, count in counts.items() if count),
    ]
