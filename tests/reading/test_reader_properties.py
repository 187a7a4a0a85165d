"""Seeded properties: however a cohort is written, it reads back the same or is refused."""

import csv
import io
from contextlib import suppress
from datetime import date, timedelta

import pandas as pd
import pytest
import yaml
from cohortfiles import assert_holds, read, save, simulated
from hypothesis import given, settings
from hypothesis import strategies as st

from survutil.data.check import check_file
from survutil.data.new_patients import read_predictors
from survutil.errors import InputError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@seeded
@given(
    random=st.randoms(use_true_random=True),
    delimiter=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    missing=st.sampled_from(["", "NA", "n/a", "NaN", ".", "NULL", "#N/A", "-"]),
    case=st.sampled_from([str, str.upper, str.title]),
    padding=st.sampled_from(["", " ", "\u00a0"]),
    title=st.sampled_from([[], [["Our cohort; by age, 2020"], []]]),
    start=st.sampled_from(["", "\ufeff"]),
    empty_columns=st.integers(0, 2),
)
def test_any_mix_of_forms_gives_the_clean_result(
    folder,
    random,
    delimiter,
    mark,
    line_end,
    quoting,
    missing,
    case,
    padding,
    title,
    start,
    empty_columns,
):
    frame = simulated(seed=random.randrange(1000))
    names = random.sample(list(frame), frame.shape[1])
    rows = [
        [missing if pd.isna(cell) else str(cell).replace(".", mark) for cell in row]
        for row in frame[names].astype(object).to_numpy()
    ]
    rows += [[], [""] * len(names)]
    random.shuffle(rows)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    for row in [*title, map(case, names), *rows]:
        writer.writerow([f"{padding}{cell}{padding}" for cell in row] + [""] * empty_columns)
    path = save(folder, start + text.getvalue())
    assert_holds(read(path), frame)
    assert "60 rows, 7 columns" in check_file(path)


@seeded
@given(
    values=st.lists(st.integers(-(10**9), 10**9) | st.integers(0, 9999), min_size=1, max_size=5),
    places=st.integers(0, 4),
    marks=st.sampled_from(["", ",", " ", "'"]).map(lambda gap: (gap, "."))
    | st.sampled_from(["", ".", "\u00a0"]).map(lambda gap: (gap, ",")),
)
def test_a_number_is_read_right_or_the_decimal_mark_is_asked_for(folder, values, places, marks):
    numbers = [value / 10**places for value in values]
    swap = str.maketrans(dict(zip(",.", marks, strict=True)))
    cells = [f"{number:,.{places}f}".translate(swap) for number in numbers]
    path = save(folder, "x;y\n" + "".join(f"{cell};1\n" for cell in cells))
    columns = {"x": None, "y": None}
    try:
        found = read_predictors(path, columns)
    except InputError as error:
        assert "`decimal`" in str(error)
        found = read_predictors(path, columns, {"decimal": {".": "point", ",": "comma"}[marks[1]]})
    assert found.X["x"].tolist() == numbers


ORDERS = {
    **dict.fromkeys(["%d/%m/%Y", "%d.%m.%y", "%d-%b-%Y"], "day-first"),
    **dict.fromkeys(["%m/%d/%Y", "%m-%d-%y", "%B %d, %Y"], "month-first"),
    **dict.fromkeys(["%Y-%m-%d", "%y/%m/%d", "%Y%m%d"], "year-first"),
}


@seeded
@given(
    spans=st.lists(
        st.tuples(st.dates(date(1970, 1, 1), date(2030, 1, 1)), st.integers(0, 5000)),
        min_size=2,
        max_size=5,
    ),
    form=st.sampled_from(list(ORDERS)),
)
def test_a_date_is_read_right_or_the_order_is_asked_for(folder, spans, form):
    rows = [
        {"a": f"{day:{form}}", "b": f"{day + timedelta(days):{form}}", "event": 1, "x": row}
        for row, (day, days) in enumerate(spans)
    ]
    path = save(folder, pd.DataFrame(rows))
    asked = {"time": None, "predictors": ["x"], "start": "a", "end": "b"}
    try:
        cohort = read(path, **asked)
    except InputError as error:
        assert "Set `date_order`" in str(error)
        cohort = read(path, **asked, date_order=ORDERS[form])
    assert cohort.y["time"].tolist() == sorted(days for _, days in spans)


@seeded
@given(order=st.permutations(range(60)))
def test_row_order_changes_nothing_even_with_ties_and_repeats(folder, order):
    frame = simulated().assign(time=[1, 2] * 30, id=[f"P{row % 50}" for row in range(60)])
    frame.loc[:14, "sex"] = frame["sex"].str.upper()
    asked = {"id": "id", "predictors": ["sex", "stage"], "extra": ["weight, kg"]}
    asked["repeated"] = "clustered"
    first, second = (read(save(folder, rows), **asked) for rows in (frame, frame.iloc[order]))
    assert first.X.set_axis(second.X.index).equals(second.X)
    assert first.extra.set_axis(second.X.index).equals(second.extra)
    assert (first.y == second.y).all()
    assert (first.groups == second.groups).all()


@settings(seeded, max_examples=120)
@given(
    damage=st.lists(
        st.tuples(st.integers(0, 700), st.integers(0, 30), st.text('",;\n\r\0 1.-eé#', max_size=4)),
        min_size=1,
        max_size=4,
    )
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(folder, damage):
    text = simulated(20).to_csv(index=False)
    for at, lost, put in damage:
        text = text[:at] + put + text[at + lost :]
    path = save(folder, text)
    with suppress(InputError):
        assert yaml.safe_load(check_file(path)) == {"data": str(path)}
    with suppress(InputError):
        cohort = read(path)
        assert cohort.n + sum(step.removed for step in cohort.exclusions) == cohort.source.rows
        assert (cohort.y["time"] >= 0).all()
