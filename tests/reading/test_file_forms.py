"""A file as people save it gives the clean result, or a message that names the cause."""

import csv
import gzip
import hashlib
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from cohortfiles import assert_holds, read, save, simulated, with_cell

from survutil.data.reading import limits
from survutil.errors import InputError

FRAME = simulated()
TEXT = FRAME.to_csv(index=False)
HEADER, *ROWS = TEXT.splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


FORMS = {
    "clean": TEXT,
    "byte-order mark before a quote": "\ufeff" + FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="NA"),
    "row names": FRAME.to_csv(),
    "title": lines("Time to event, by age", "", "Exported,today", HEADER, *ROWS),
    "separator line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "footnote": lines(HEADER, *ROWS, "", "Source: the clinic's register"),
    "separator after the data rows only": lines(HEADER, *(f"{row}," for row in ROWS)),
    "blank last cells left off": FRAME.iloc[:, [0, 1, 2, 3, 5, 6, 4]]
    .to_csv(index=False)
    .replace(",\n", "\n"),
    "two files joined": lines(HEADER, *ROWS[:20], HEADER, *ROWS[20:]),
    "rows that begin with #": TEXT.replace("P00", "#"),
    "line break in a name": TEXT.replace("weight, kg", "weight,\nkg"),
    "prose in another column": FRAME.assign(note="a, b, c, d,\ne, f, g, h, i").to_csv(index=False),
    "unit beside each number": FRAME.assign(age=FRAME["age"].astype(str) + " years").to_csv(),
    "events as 1.0": FRAME.astype({"event": float}).to_csv(index=False),
    "events as true and false": FRAME.astype({"event": bool}).to_csv(index=False),
    "full-width digits": TEXT.replace("7", "７"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_of_text_gives_the_clean_result(tmp_path, form):
    assert_holds(read(save(tmp_path, FORMS[form])), FRAME)


@pytest.mark.parametrize("ending", ["xlsx", "XLSX", "parquet", "tsv", "csv.gz"])
def test_a_format_gives_the_clean_result(tmp_path, ending):
    path = tmp_path / f"cohort.{ending}"
    {
        "xlsx": lambda: FRAME.to_excel(path, index=False),
        "XLSX": lambda: FRAME.to_excel(path, startrow=3, startcol=2, engine="openpyxl"),
        "parquet": lambda: FRAME.astype({"stage": "category"}).to_parquet(path),
        "tsv": lambda: FRAME.to_csv(path, sep="\t", index=False),
        "csv.gz": lambda: path.write_bytes(gzip.compress(TEXT.encode())),
    }[ending]()
    cohort = read(path)
    assert_holds(cohort, FRAME)
    assert (cohort.source.name, cohort.source.kind) == (path.name, "user")
    assert cohort.source.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(("ending", "writer"), [("sav", "sav"), ("dta", "dta"), ("xpt", "xport")])
def test_statistical_formats(tmp_path, ending, writer):
    path = tmp_path / f"cohort.{ending}"
    frame = FRAME.rename(columns={"weight, kg": "weight"}).assign(start=date(2020, 1, 2))
    frame["stop"] = [date(2020, 1, 3 + row % 20) for row in range(len(frame))]
    getattr(pyreadstat, f"write_{writer}")(frame, str(path))
    cohort = read(path, predictors=["age", "weight", "sex", "stage"])
    cohort.X.rename(columns={"weight": "weight, kg"}, inplace=True)
    assert_holds(cohort, FRAME)
    dated = read(path, time=None, start="start", end="stop", predictors=["age"])
    assert set(dated.y["time"]) == set(range(1, 21))


def test_value_labels_name_the_levels_and_the_event(tmp_path):
    path = tmp_path / "cohort.sav"
    frame = FRAME[["time", "event", "age"]].assign(risk=np.resize([1, 2, 3], 60))
    frame.loc[0, "age"] = 999
    labels = {
        "risk": {1: "Low", 2: "Middle", 3: "High"},
        "event": {0: "Dead", 1: "Alive"},
        "age": {999: "Not asked"},
    }
    pyreadstat.write_sav(
        frame, str(path), variable_value_labels=labels, missing_ranges={"age": [999]}
    )
    with pytest.raises(InputError, match=r'"1" = "Alive" \(30\)'):
        read(path, predictors=["risk"])
    for value in ("dead", 0):
        cohort = read(path, event_value=value, predictors=["risk", "age"])
        assert set(cohort.y["time"][cohort.y["event"]]) == set(FRAME["time"][FRAME["event"] == 0])
    assert list(cohort.X["risk"].cat.categories) == ["Low", "Middle", "High"]
    assert cohort.X["age"].isna().sum() == 1


def test_the_sheet_is_the_only_one_with_the_columns_or_is_asked_for(tmp_path):
    path = tmp_path / "cohort.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["time is in days"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="2020")
    assert_holds(read(path), FRAME)
    with pd.ExcelWriter(path, mode="a") as book:
        simulated(seed=1).to_excel(book, sheet_name="2021")
    with pytest.raises(InputError, match='`sheet` to one of "2020" and "2021"'):
        read(path)
    assert_holds(read(path, sheet=2021), simulated(seed=1))
    with pytest.raises(InputError, match='no sheet "2022"'):
        read(path, sheet="2022")


def test_opendocument(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return f"<table:table-cell><text:p>{value}</text:p></table:table-cell>"
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    cells = [list(FRAME), *FRAME.astype(object).where(FRAME.notna(), "NA").to_numpy()]
    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in cells)
    rows = rows.replace("<table:table-cell>", '<table:table-cell office:value-type="string">')
    path = tmp_path / "cohort.ods"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Cohort">{rows}</table:table>')
    assert_holds(read(path), FRAME)


def test_merged_cells_and_formula_errors(tmp_path):
    path = tmp_path / "cohort.xlsx"
    FRAME.sort_values("sex").to_excel(path, index=False, startrow=1, startcol=1)
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("G3:G32")
    book.save(path)
    assert_holds(read(path), FRAME)
    book.active["E9"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(InputError, match='"#DIV/0!" on row 9'):
        read(path)


@pytest.mark.parametrize(
    ("encoding", "name"), [("gb18030", "年龄"), ("windows-1252", "âge"), ("utf-16", "나이")]
)
def test_another_encoding_is_asked_for(tmp_path, encoding, name):
    path = tmp_path / "cohort.csv"
    path.write_bytes(TEXT.replace(",age,", f",{name},").encode(encoding))
    with pytest.raises(InputError, match=f"`encoding`.*{encoding}"):
        read(path, predictors=[name])
    assert read(path, predictors=[name], encoding=encoding).X[name].sum() == FRAME["age"].sum()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (lines(HEADER, ",days,,years,kg,,", *ROWS), 2),
        (lines(HEADER, ",,,,kg,,", *ROWS), 2),
        (lines(HEADER, *ROWS, "Total,,,3600,,,"), 62),
        (lines(HEADER, *ROWS, f",{FRAME['time'].sum():.1f},30,,,,"), 62),
    ],
)
def test_units_and_totals_are_refused_until_skipped(tmp_path, text, line):
    path = save(tmp_path, text)
    with pytest.raises(InputError, match=f"add {line} to `skip_lines`"):
        read(path)
    assert_holds(read(path, skip_lines=line), FRAME)


def test_a_level_called_total_is_not_a_row_of_totals(tmp_path):
    frame = FRAME.assign(id=np.resize(["Partial", "Total"], 60))
    assert_holds(read(save(tmp_path, frame)), FRAME)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows of data"),
        (lines(*ROWS), 'no header|no column "time"'),
        (lines("1,0,50", "2,1,60"), "no header"),
        (TEXT.replace(",age,", ",agee,"), 'no column "age". Did you mean "agee"'),
        (TEXT.replace("id,", "age,", 1), '2 columns are named "age"'),
        (lines(HEADER, *ROWS[:5], "P,1,5,1,60,70,Male,T1", *ROWS[5:]), "Line 7 has 8 cells"),
        (lines(HEADER, "P,1,1,60,70,Male,", "P,1,5,1,60,70,Male,", *ROWS), "Line 3 has 8 cells"),
        (lines(HEADER, *ROWS[:5], "P,1,1,70,Male,T1", *ROWS[5:]), "Line 7 has fewer cells"),
        (TEXT[:-12], "Line 61 has fewer cells"),
        (TEXT.replace("P0010", '"P0010'), "Line 12 opens a quotation mark"),
        (TEXT.replace("P0010", '"P0010').replace("P0011", 'P0011"'), "Line 12 opens a quotation"),
    ],
)
def test_a_broken_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path, text))


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "sav", "dta", "sas7bdat", "gz", "rds"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, ending):
    with pytest.raises(InputError, match="cannot be"):
        read(save(tmp_path, TEXT, f"cohort.{ending}"))


def test_no_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is not a file"):
        read(tmp_path)


def test_limits_are_checked_before_parsing(tmp_path, monkeypatch):
    huge = tmp_path / "huge.csv"
    with huge.open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="more than 2 GB"):
        read(huge)
    with pytest.raises(InputError, match="more than 5,000,000 rows"):
        read(save(tmp_path, "1\n" * 5_001_000))
    FRAME.to_parquet(tmp_path / "cohort.parquet")
    monkeypatch.setattr(limits, "MAX_ROWS", 59)
    for path in (tmp_path / "cohort.parquet", save(tmp_path, TEXT)):
        with pytest.raises(InputError, match="more than 59 rows"):
            read(path)


def test_line_numbers_count_every_line_of_the_file(tmp_path):
    frame = with_cell(with_cell(FRAME, "id", 0, "two\nlines"), "age", 2, "old")
    with pytest.raises(InputError, match='"old" on line 7'):
        read(save(tmp_path, "A title\n\n" + frame.to_csv(index=False)))
