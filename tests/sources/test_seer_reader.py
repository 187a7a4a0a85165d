import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from survutil.datasets.prostate import load_prostate
from survutil.datasets.seer import read_seer
from survutil.errors import InputError

AGE = "Age recode with single ages and 90+"
PSA = "PSA Lab Value Recode (2010+)"
GLEASON = "Gleason Score Clinical Recode (2010+)"
CORES = "Number of Cores Positive Recode (2010+)"
VITAL = "Vital status recode (study cutoff used)"
CAUSE = "SEER cause-specific death classification"
SYSTEMS = (
    "Derived AJCC {}, 7th ed (2010-2015)",
    "Derived SEER Combined {} (2016-2017)",
    "Derived EOD 2018 {} (2018+)",
)


def man(months, year=2014, tnm=("T1c", "N0", "M0"), changes=None):
    row = {
        "Patient ID": f"{months:08}",
        "Sex": "Male",
        "Primary Site": "619",
        "Diagnostic Confirmation": "Positive histology",
        AGE: "65 years",
        "Year of diagnosis": str(year),
        PSA: "6.6",
        GLEASON: "Gleason score 7",
        CORES: "03",
        "Survival months": f"{months:04}",
        VITAL: "Alive",
        CAUSE: "Alive or dead of other cause",
    }
    for system, header in enumerate(SYSTEMS):
        used = system == (year > 2015) + (year > 2017)
        for letter, label in zip("TNM", tnm, strict=True):
            row[header.format(letter)] = label if used else "Blank(s)"
    return row | (changes or {})


@pytest.fixture
def listing():
    """Six men who stay, in order of survival, then those whom each criterion removes."""
    of_cancer = {VITAL: "Dead", CAUSE: "Dead (attributable to this cancer dx)"}
    no_cause = {VITAL: "Dead", CAUSE: "Dead (missing/unknown COD)"}
    no_gleason = {GLEASON: "No needle core biopsy/TURP performed"}
    rows = [
        man(0, changes=of_cancer | {AGE: "40 years", PSA: "98.0 ng/ml or greater"}),
        man(1, 2015, ("T2NOS", "NX", "NA"), {AGE: "75 years", VITAL: "Dead"}),
        man(2, 2016, ("p3A", "c0", "c0"), {PSA: "0.1 or less nanograms/milliliter (ng/ml)"}),
        man(3, 2017, ("c2", "cX", "Not applicable"), {CORES: "X6", GLEASON: "Gleason score 10"}),
        man(4, 2018, ("T4", "88", "M0"), no_cause),
        man(5, changes={"Patient ID": "00000001", CORES: "12"}),
        man(10, changes={"Sex": "Female", AGE: "20 years", GLEASON: "not this site's label"}),
        man(11, changes={"Primary Site": "679"}),
        man(12, changes={"Diagnostic Confirmation": "Clinical diagnosis only"}),
        man(13, changes={AGE: "39 years"}),
        man(14, changes={AGE: "90+ years"}),
        man(15, 2013),
        man(16, tnm=("T1c", "N1", "M0"), changes={"Survival months": "Unknown"}),
        man(9999),
        man(17, tnm=("TX", "N1", "M0")),
        man(18, 2016, ("c2", "c0", "p1B")),
        man(19, 2018, ("T2", "N0", "M1a")),
        man(20, changes={PSA: "Test ordered, results not in chart"}),
        man(21, changes=no_gleason),
        man(22, 2017, ("cX", "c0", "c0")),
        man(23, 2018, ("88", "N0", "M0")),
    ]
    return pd.DataFrame(rows)


def save(listing, path, **options):
    listing.to_csv(path, **{"sep": "\t", "index": False} | options)
    return path


def save_dictionary(listing, path, header):
    variables = [f"Var{at}Name={name}" for at, name in enumerate(listing.columns, 1)]
    options = ["Field delimiter=tab", f"Variable names included={header}", "Missing character="]
    lines = ["[System]", "[Export Options]", *options, "[Variables]", *sorted(variables)]
    path.write_text("\r\n".join(lines))


def test_the_criteria_apply_in_order_and_labels_become_numbers(listing, tmp_path):
    cohort = read_seer(save(listing, tmp_path / "export.txt"))
    assert [step.removed for step in cohort.exclusions] == [1, 1, 1, 2, 1, 2, 3, 4]
    expected = {
        "age": [40, 75, 65, 65, 65, 65],
        "psa": [98, 6.6, 0.1, 6.6, 6.6, 6.6],
        "gleason": [7, 7, 7, 10, 7, 7],
        "t_stage": [1, 2, 3, 2, 4, 1],
        "cores": [3, 3, 3, np.nan, 3, 12],
    }
    pd.testing.assert_frame_equal(cohort.X, pd.DataFrame(expected, dtype=float))
    assert cohort.y["time"].tolist() == [0, 1, 2, 3, 4, 5]
    assert cohort.y["event"].tolist() == [1, 1, 0, 0, 1, 0]
    assert not cohort.y["competing"].any()
    assert pd.factorize(cohort.groups)[0].tolist() == [0, 1, 2, 3, 4, 1]
    assert cohort.extra.to_dict("list") == {"has_ajcc7": [1, 1, 0, 0, 0, 1]}
    assert (cohort.source.name, cohort.source.kind, cohort.min_cell) == ("export.txt", "user", 5)


def test_other_deaths_compete_and_unknown_causes_are_counted(listing, tmp_path):
    cohort = read_seer(save(listing, tmp_path / "export.txt"), "prostate", predictors="age")
    assert cohort.exclusions[-1].removed == 1
    assert cohort.y["event"].tolist() == [1, 0, 0, 0, 0]
    assert cohort.y["competing"].tolist() == [0, 1, 0, 0, 0]


def without_header(listing, folder, name="export.txt", **options):
    save_dictionary(listing, folder / "export.dic", "false")
    return save(listing, folder / name, header=False, **options)


def with_dictionary(listing, folder):
    save_dictionary(listing, folder / "export.dic", "true")
    return save(listing, folder / "export.txt")


def header_added_later(listing, folder):
    save_dictionary(listing, folder / "export.dic", "false")
    return save(listing, folder / "export.csv", sep=",")


def unpadded(listing):
    return listing.replace(r"^0+(?=\d+$)", "", regex=True)


def as_workbook(listing, folder):
    cells = listing.map(lambda text: float(text) if text.replace(".", "").isdigit() else text)
    cells.to_excel(folder / "export.xlsx", index=False)
    return folder / "export.xlsx"


LAYOUTS = {
    "comma": lambda rows, to: save(rows, to / "a.csv", sep=",", quoting=csv.QUOTE_ALL),
    "gzip": lambda rows, to: save(rows, to / "export.txt.gz"),
    "dictionary": with_dictionary,
    "no header": without_header,
    "no header, gzip": lambda rows, to: without_header(rows, to, "export.txt.gz"),
    "no header, comma": lambda rows, to: without_header(rows, to, "export.gz", sep=","),
    "header added later": header_added_later,
    "shuffled": lambda rows, to: save(rows.iloc[::-1, ::-1], to / "a.txt"),
    "spreadsheet": lambda rows, to: save(
        unpadded(rows), to / "a.csv", sep=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "continental": lambda rows, to: save(rows.replace("6.6", "6,6"), to / "a.csv", sep=";"),
    "workbook": as_workbook,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_cohort(listing, tmp_path, layout):
    plain = read_seer(save(listing, tmp_path / "plain.txt"))
    other = read_seer(LAYOUTS[layout](listing, tmp_path))
    pd.testing.assert_frame_equal(other.X.set_axis(plain.X.index), plain.X)
    assert other.y.tolist() == plain.y.tolist()
    assert other.groups.tolist() == plain.groups.tolist()
    assert other.exclusions == plain.exclusions


def test_one_message_names_every_missing_column_and_strange_label(listing, tmp_path):
    listing.loc[0, [GLEASON, SYSTEMS[0].format("T")]] = ["Grade group 2", "T7"]
    listing.loc[1, [GLEASON, CORES]] = ["3+4", "several"]
    listing = listing.drop(columns=[PSA, SYSTEMS[1].format("N")])
    with pytest.raises(InputError) as raised:
        read_seer(save(listing, tmp_path / "export.txt"))
    for words in (PSA, SYSTEMS[1].format("N"), "Grade group 2", "3+4", "several", "T7"):
        assert f'"{words}"' in str(raised.value)


def test_columns_that_no_man_needs_may_be_absent(listing, tmp_path):
    early = listing[listing["Year of diagnosis"] < "2016"].head(3)
    unneeded = [system.format(letter) for system in SYSTEMS[1:] for letter in "TNM"]
    early = early.drop(columns=[*unneeded, "Sex", "Patient ID", CAUSE])
    cohort = read_seer(save(early, tmp_path / "export.txt"), predictors="age")
    assert (cohort.n, cohort.groups) == (3, None)
    assert 'no column "Sex"' in " ".join(cohort.notes)
    with pytest.raises(InputError, match=CAUSE):
        read_seer(tmp_path / "export.txt", "prostate")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows.assign(**{VITAL: "1"}), {}, "codes in place of labels"),
        (lambda rows: rows.rename(columns={AGE: "Age recode with <1 year olds"}), {}, "bands"),
        (lambda rows: rows, {"header": False}, r"export\.dic"),
        (lambda rows: rows.assign(**{"Year of diagnosis": "2012"}), {}, "No patients.*2014"),
        (lambda rows: rows.assign(**{PSA: "988"}), {}, '"988"'),
    ],
)
def test_an_unusable_export_is_refused_with_its_cause(listing, tmp_path, change, options, message):
    with pytest.raises(InputError, match=message):
        read_seer(save(change(listing), tmp_path / "export.txt", **options))


def test_a_cut_export_is_refused(listing, tmp_path):
    text = save(listing, tmp_path / "export.txt").read_bytes()
    (tmp_path / "export.gz").write_bytes(gzip.compress(text)[:-30])
    (tmp_path / "export.txt").write_bytes(text[: text.rindex(b"Gleason score")])
    for name in ("export.gz", "export.txt"):
        with pytest.raises(InputError, match=r"cut short|gzip"):
            read_seer(tmp_path / name)


def test_a_file_is_an_export_unless_its_outcome_is_named(listing, tmp_path):
    export = str(save(listing, tmp_path / "export.txt"))
    assert load_prostate(export, seed=0, predictors=["psa", "age"]).predictors == ["psa", "age"]
    table = pd.DataFrame({"t": range(1, 41), "died": [0, 1] * 20, "size": np.arange(40) % 7})
    other = str(save(table, tmp_path / "other.csv", sep=","))
    assert load_prostate(other, seed=0, time="t", event="died", predictors=["size"]).events == 20
    for data, options, message in [
        (other, {}, "name its `time`"),
        (export, {"predictors": ["race"]}, "not race"),
        (export, {"reading": {"categorical": ["gleason"]}}, "no `categorical`"),
        ("simulate", {}, "`simulated`"),
        ("auto", {"time": "t"}, "need a file"),
    ]:
        with pytest.raises(InputError, match=message):
            load_prostate(data, seed=0, **options)
