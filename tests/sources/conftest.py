import pandas as pd
import pyreadstat
import pytest

from survutil.datasets import nhanes, store


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SURVUTIL_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("SURVUTIL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "data"


@pytest.fixture
def original_data(tmp_path, monkeypatch):
    if len(store.fetched_files()) < 1 + len(store.nhanes_files()):
        pytest.skip("SURVUTIL_DATA does not hold the original data")
    monkeypatch.setenv("SURVUTIL_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def made_up_nhanes(tmp_path_factory):
    """Each NHANES file's bytes, for 100 made-up people a cycle. Every value is 1 unless given."""
    answers = {
        "KIQ022": [1, 1, 1, 1] + [2] * 96,
        "KIQ025": [1, 2, 9, 2] + [None] * 96,
        "LBXSCR": [2, 1, 1, None] + [1] * 96,
        "LBXSTB": 0,
        "RIDAGEYR": 68,
        "RIAGENDR": [1, 2] * 50,
        "BMXWT": 80,
    }
    folder = tmp_path_factory.mktemp("nhanes")
    for cycle, last in nhanes.LAST_RESPONDENT.items():
        for part, columns in nhanes.COLUMNS.items():
            values = {name: answers.get(name, 1) for name in columns}
            table = pd.DataFrame({"SEQN": range(last - 99, last + 1), **values}).astype(float)
            if cycle == "B":
                table = table.rename(columns={"LBXSCR": "LBDSCR", "LBXSTB": "LBDSTB"})
            path = folder / store.nhanes_file(part, cycle).name
            pyreadstat.write_xport(table, path, file_format_version=5)
    return {path.name: path.read_bytes() for path in folder.iterdir()}
