"""Scoring new patients with a saved model: `survutil predict`."""

import shutil
from codecs import BOM_UTF8
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survutil.data.new_patients import Known, read_predictors
from survutil.data.reading.model_levels import level_advice
from survutil.errors import InputError
from survutil.folders import written_whole
from survutil.report.centres import centre_advice, plausible_range
from survutil.report.follow_up_limits import limit_sentences, unsupported
from survutil.report.model_file import landmark_note, on_penalty, risks
from survutil.report.model_input import load_model
from survutil.report.spreadsheet import spreadsheet_text
from survutil.report.wording import count, counted, listed


def predict_file(folder: Path, file: Path, out: Path, reading: Mapping[str, Any]) -> str:
    """Write one row of risks for each row of `file`, and return a summary to print.

    If no row gets a risk, the file still gives the reasons, and the summary is an `InputError`.
    """
    saved = _load(folder)
    _check_replaceable(out)
    described = [*saved["predictors"], *saved["strata"]]
    if not described:
        raise InputError(
            f"The model in {saved['file']} kept no predictor, so everyone has the same risk. "
            "The report's calculator gives it."
        )
    known = {each["name"]: _known(each) for each in described}
    codes = {each["name"]: each.get("codes", {}) for each in described}
    new = read_predictors(file, known, reading, codes)
    X, outside, impossible = new.X, new.unknown.copy(), new.unknown.copy()
    for each in (each for each in described if each["type"] == "number"):
        name = each["name"]
        low, high = each.get("accepts") or each.get("range") or plausible_range(saved, each)
        outside[name] |= (X[name] < low) | (X[name] > high)
        if each["log_shift"] is not None:
            impossible[name] |= X[name] + each["log_shift"] <= 0

    gaps = X.isna() & ~new.unknown
    unfilled = gaps & [each["fill"] is None for each in described]
    scored = ~(impossible | unfilled).any(axis=1).to_numpy()
    chances = np.full((len(X), len(saved["horizons"])), np.nan)
    chances[scored] = risks(saved, X[scored])
    table = pd.DataFrame({"line": new.lines})
    if new.ids is not None:
        table["id"] = list(map(spreadsheet_text, new.ids))
    if saved.get("landmark"):
        table["from_landmark"] = saved["landmark"]
    table[[f"risk_{horizon:g}" for horizon in saved["horizons"]]] = chances
    if saved.get("penalised"):
        table["penalised"] = _named(on_penalty(saved, X))
    table["outside_range"], table["filled"] = _named(outside | impossible), _named(gaps & ~unfilled)
    try:
        _write(table, out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}") from None
    advice = [
        level_advice(name, texts, list(known[name] or ()))
        for name, texts in new.unknown_values.items()
    ]
    advice += centre_advice(saved, X, outside & ~impossible)
    if unsupported(saved, X).any():
        advice += limit_sentences(saved)
    lines = [*new.notes, *_summary(saved, table, scored, out), landmark_note(saved), *advice]
    said = "\n".join(filter(None, lines))
    if np.isnan(chances).all():
        raise InputError(f"No row got a risk.\n{said}")
    return said


def _known(described: Mapping[str, Any]) -> Known:
    """What the calculator's menu offers, or None for any number."""
    return dict(described["choices"]) if "choices" in described else described.get("levels")


def _load(folder: Path) -> dict[str, Any]:
    """The model file itself, or a run's; in a whole book, the `cohort` chapter's."""
    found = [folder] if folder.is_file() else sorted(folder.glob("results/*.model.json"))
    if not found:
        raise InputError(f"{folder} holds no saved model. The chapters cohort and lung save one.")
    saved = load_model(found[0])
    if not saved["horizons"]:
        raise InputError(
            f"{found[0].name} has no `baseline_survival`, so it gives no risk. The chapter "
            "validate can fit a baseline to your own patients, and save the result."
        )
    return saved


def _check_replaceable(out: Path) -> None:
    if out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"`predict` writes CSV, which Excel opens. Name it {out.stem}.csv.")
    if out.is_file() and out.stat().st_size:
        with out.open("rb") as existing:
            header = existing.readline().removeprefix(BOM_UTF8).strip()
        if not (header.startswith(b"line,") and header.endswith(b",outside_range,filled")):
            raise InputError(f"{out} exists and `predict` did not write it. Choose another name.")


def _write(table: pd.DataFrame, out: Path) -> None:
    """Whole or not at all, and with the byte order mark by which Excel knows UTF-8."""
    save = partial(table.to_csv, index=False, float_format="%.10g", encoding="utf-8-sig")
    if out.exists() and not out.is_file():  # A pipe or a device must not be replaced.
        save(out)
        return
    with written_whole(out.resolve()) as draft:
        save(draft)
        if out.exists():
            shutil.copymode(out, draft)


def _named(marks: pd.DataFrame) -> np.ndarray:
    """For each row, the names of its marked columns."""
    patterns, which = np.unique(marks.to_numpy(bool), axis=0, return_inverse=True)
    return np.array([spreadsheet_text("; ".join(marks.columns[each])) for each in patterns])[which]


def _summary(
    saved: Mapping[str, Any], table: pd.DataFrame, scored: np.ndarray, out: Path
) -> list[str]:
    horizons = listed(f"{horizon:g}" for horizon in saved["horizons"])
    blank = table.filter(like="risk_").isna().any(axis=1)
    gap = ~scored & table["outside_range"].eq("")
    counts = {
        "with a value outside what the model takes": table["outside_range"].ne("").sum(),
        "with a gap, filled as in the chapter": table["filled"].ne("").sum(),
        "with a very uncertain risk, which rests on Firth's penalty": (
            table["penalised"].ne("").sum() if "penalised" in table else 0
        ),
        "with no risk, for a level or a logarithm that the model lacks": (~scored & ~gap).sum(),
        "with no risk, for a gap, which a typed model has no rule to fill": gap.sum(),
        "with no risk at a horizon past the follow-up of patients like them": (
            blank & scored
        ).sum(),
    }
    return [
        f"Wrote {out}: the risk of {saved['event']} by {horizons} {saved['time_unit']} "
        f"for {counted(len(table), 'row')}, from {saved['file']}. For research only.",
        *(f"Rows {words}: {count(rows)}" for words, rows in counts.items() if rows),
    ]
