"""A simulated cohort, written as each registry or program writes it, comes back whole."""

import gzip
import json
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import yaml
from cohortfiles import assert_holds, read, save, simulated
from pyarrow import parquet

from survutil.data.check import check_file
from survutil.data.load import read_cohort
from survutil.data.reading import limits
from survutil.errors import InputError

FRAME = simulated()


def tsv(frame, **options):
    return frame.to_csv(sep="\t", index=False, **options)


def copies(frame, random):
    return frame.loc[random.permutation(frame.index.repeat(random.integers(1, 5, len(frame))))]


def gdc(frame, folder, random):
    dead = frame["event"] == 1
    visit = (frame["time"] // 2).where(random.random(len(frame)) < 0.5)
    columns = {
        "cases.case_id": frame["id"],
        "age": frame["age"],
        "demographic.vital_status": np.where(dead, "Dead", "Alive"),
        "demographic.days_to_death": frame["time"].where(dead),
        "diagnoses.days_to_last_follow_up": frame["time"].mask(dead, visit),
    }
    return save(folder, tsv(copies(pd.DataFrame(columns), random), na_rep="'--"), "clinical.tsv")


def cbioportal(frame, folder, random):
    status = frame["event"].map({0: "0:LIVING", 1: "1:DECEASED"})
    table = frame[["id", "age", "time"]].assign(OS_STATUS=status)
    comments = (
        "#Patient\tAge\tMonths\tStatus\n" * 2 + "#STRING\tNUMBER\tNUMBER\tSTRING\n#1\t1\t1\t1\n"
    )
    return save(
        folder, comments + tsv(table, header=["PATIENT_ID", "AGE", "OS_MONTHS", "OS_STATUS"])
    )


def xena(frame, folder, random):
    table = copies(frame, random).rename(
        columns={"id": "_PATIENT", "time": "OS.time", "event": "OS"}
    )
    return save(folder, tsv(table.assign(sample=range(len(table)))))


def seer(frame, folder, random):
    columns = {
        "Patient ID": frame["id"],
        "Age": frame["age"].map("{} years".format),
        "Survival months": frame["time"].map("{:04.0f}".format),
        "Vital status recode (study cutoff used)": frame["event"].map({0: "Alive", 1: "Dead"}),
    }
    names = "".join(f"Var{at}Name={name}\n" for at, name in enumerate(columns, 1))
    save(folder, f"[Export Options]\nVariable names included=false\n[Variables]\n{names}", "a.dic")
    unknown = "Z\t50 years\tUnknown\tDead\n"
    return save(folder, tsv(pd.DataFrame(columns), header=False) + unknown, "a.txt")


def adam(frame, folder, random):
    censor = (1 - frame["event"]) * random.integers(1, 3, len(frame))
    columns = {"USUBJID": frame["id"], "AGE": frame["age"], "AVAL": frame["time"], "CNSR": censor}
    table = pd.DataFrame(columns).assign(PARAMCD="OS", AVALU="WEEKS")
    both = pd.concat([table.assign(PARAMCD="PFS", AVAL=1), table])
    pyreadstat.write_xport(both, str(folder / "adtte.xpt"))
    return folder / "adtte.xpt"


def assert_same_patients(cohort, frame):
    found = zip(cohort.y["time"], cohort.y["event"], cohort.X["age"], strict=True)
    assert list(found) == sorted(zip(frame["time"], frame["event"], frame["age"], strict=True))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("write", "unit"),
    [(gdc, "days"), (cbioportal, "months"), (xena, "days"), (seer, "months"), (adam, "weeks")],
)
def test_check_proposes_parameters_that_read_the_cohort(tmp_path, write, unit, seed):
    frame = simulated(40 + 30 * seed, seed).round({"time": 0})
    parameters = yaml.safe_load(check_file(write(frame, tmp_path, np.random.default_rng(seed))))
    assert (parameters["time_unit"], "id" in parameters) == (unit, True)
    assert_same_patients(read_cohort(**parameters, predictors="age"), frame)


@pytest.mark.parametrize("seed", range(8))
def test_cells_scattered_over_a_patients_rows_are_gathered(tmp_path, seed):
    random, frame = np.random.default_rng(seed), simulated(seed=seed)
    rows = copies(frame, random).reset_index(drop=True)
    for name in frame.columns[1:]:
        kept = rows.sample(frac=1, random_state=random).drop_duplicates("id").index
        rows[name] = rows[name].where(rows.index.isin(kept) | (random.random(len(rows)) < 0.3))
    assert_holds(read(save(tmp_path, rows), id="id"), frame, rows=len(rows))


def test_a_fault_in_a_proposed_outcome_does_not_stop_the_listing(tmp_path):
    text = check_file(xena(FRAME.assign(time=-1), tmp_path, np.random.default_rng(0)))
    assert 'cannot be read yet. Column "OS.time" has negative times' in text
    assert yaml.safe_load(text)["event"] == "OS"


@pytest.mark.parametrize(("separator", "quoting"), [("\t", 2), ("\t", 0), (" ", 2), (",", 2)])
def test_row_names_from_r(tmp_path, separator, quoting):
    text = FRAME.to_csv(sep=separator, quoting=quoting, index_label=False, na_rep="NA")
    assert_holds(read(save(tmp_path, text)), FRAME)


def test_a_decimal_comma_in_every_row_is_not_taken_for_row_names(tmp_path):
    text = FRAME[["id", "time", "event", "age"]].to_csv(index=False).replace(".", ",")
    with pytest.raises(InputError, match="has 5 cells"):
        read(save(tmp_path, text), predictors="age", delimiter="comma")


@pytest.mark.parametrize(
    ("ending", "writer", "display", "origin", "in_a_day"),
    [
        ("dta", "dta", "%tdDD/NN/CCYY", "1960-01-01", 1),
        ("dta", "dta", "%tc", "1960-01-01", 86_400_000),
        ("xpt", "xport", "WORDDATE18.", "1960-01-01", 1),
        ("sav", "sav", "MOYR8", "1582-10-14", 86_400),
    ],
)
def test_dates_under_any_display_format(tmp_path, ending, writer, display, origin, in_a_day):
    start = (np.datetime64("2015-03-01") - np.datetime64(origin)).astype(float)
    days = FRAME["time"].round()
    frame = FRAME[["event", "age"]].assign(start=start * in_a_day, stop=(start + days) * in_a_day)
    path, asked = tmp_path / f"a.{ending}", {"time": None, "start": "start", "end": "stop"}

    def cohort():
        formats = {"start": display, "stop": display}
        getattr(pyreadstat, f"write_{writer}")(frame, str(path), variable_format=formats)
        return read(path, **asked, predictors="age", extra=["start"])

    assert_same_patients(cohort(), FRAME.assign(time=days))
    assert set(cohort().extra["start"]) == {pd.Timestamp("2015-03-01")}
    frame.loc[3, "stop"] += 18_000 * 365 * in_a_day
    with pytest.raises(InputError, match=r'"stop" has cells that are not dates: .* on row 4'):
        cohort()


def test_a_chart_sheet_in_a_binary_workbook_is_skipped(tmp_path):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind, 1]) + bytes([len(body)]) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def cell(at, value):
        if isinstance(value, str):
            return record(6, struct.pack("<II", at, 0) + text(value))
        return record(5, struct.pack("<IId", at, 0, value))

    frame = FRAME[["time", "event", "age"]]
    rows = b"".join(
        record(0, struct.pack("<I21x", number)) + b"".join(map(cell, range(3), row))
        for number, row in enumerate([list(frame), *frame.to_numpy()])
    )
    kinds, path = ("chartsheet", "worksheet"), tmp_path / "cohort.xlsb"
    sheets = b"".join(record(0x9C, bytes(8) + text(kind) * 2) for kind in kinds)
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="{{0}}" Type="{schema}/{{1}}" Target="{{2}}"/>'.format
    links = "".join(link(kind, kind, f"{kind}s/sheet1.bin") for kind in kinds)
    cells = record(0x91) + rows + record(0x92)
    extent = record(0x94, struct.pack("<4I", 0, 60, 0, 2))
    with zipfile.ZipFile(path, "w") as book:
        root = link("book", "officeDocument", "xl/workbook.bin")
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr("xl/workbook.bin", sheets + record(0x90) + record(0x84))
        book.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{links}</Relationships>")
        book.writestr("xl/chartsheets/sheet1.bin", record(0x81) + record(0x82))
        book.writestr("xl/worksheets/sheet1.bin", record(0x81) + extent + cells + record(0x82))
    assert_same_patients(read(path, predictors="age"), FRAME)


def test_a_stray_cell_in_the_far_corner_of_a_sheet(tmp_path):
    path = tmp_path / "cohort.xlsx"
    FRAME.sort_values("sex").to_excel(path, index=False, startrow=2, startcol=25)
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("AE4:AE33")
    book.active["BZ1048576"] = " "
    book.save(path)
    assert_holds(read(path), FRAME)
    book.active["AC9"] = "old"
    book.save(path)
    with pytest.raises(InputError, match='"old" on row 9'):
        read(path)


def test_a_long_repeated_remark_in_parquet_is_never_spelt_out(tmp_path):
    rows = np.arange(100_000)
    remark = pa.DictionaryArray.from_arrays(pa.array(rows * 0, pa.int32()), ["x" * 50_000])
    table = pa.table({"t": rows + 1, "e": rows % 2, "remark": remark})
    parquet.write_table(table, tmp_path / "a.parquet", store_schema=False)
    report = json.loads(check_file(tmp_path / "a.parquet", time="t", event="e", as_json=True))
    assert report["events"] == 50_000
    assert pa.default_memory_pool().max_memory() < 1e9


def test_a_vast_line_and_too_many_columns_are_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"x" * 2 * limits.MAX_LINE_BYTES, 1))
    with pytest.raises(InputError, match="a line of more than 16 MB"):
        check_file(tmp_path / "a.gz")
    with pytest.raises(InputError, match="100,001 columns"):
        check_file(save(tmp_path, ",".join(["x"] * 100_001)), reading={"delimiter": "comma"})


def test_check_lists_the_first_columns_of_a_wide_table_and_those_named(tmp_path):
    genes = pd.DataFrame(1.5, FRAME.index, [f"gene{at}" for at in range(600)])
    path = save(tmp_path, genes.join(FRAME))
    report = json.loads(check_file(path, time="time", event="event", as_json=True))
    assert (len(report["columns"]), report["unlisted_columns"], report["n"]) == (502, 105, 60)
