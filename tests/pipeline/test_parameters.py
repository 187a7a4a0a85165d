import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survutil.errors import InputError
from survutil.folders import find_book, packaged_book
from survutil.pipeline.parameters.declarations import with_defaults
from survutil.pipeline.parameters.notation import as_typed, shaped
from survutil.pipeline.parameters.settings import chapter_settings
from survutil.pipeline.sources import Book

RENAL = "Renal disease (DM=1, HTN=2)"


def given_values(toy, *pairs, file=None):
    return chapter_settings(Book(toy.root), "alpha", pairs, file).given


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("seed", "7", 7),
        ("quick", "false", False),
        ("known", "True", True),
        ("known", "age", ["age"]),
        ("label", "007", "007"),
        ("label", "null", "null"),
        ("data", "toy", "toy"),
        ("event_value", "2", ["2"]),
        ("event_value", "None", ["None"]),
        ("event_value", "[007, no]", ["007", "no"]),
        ("predictors", "null", None),
        ("predictors", f"age, {RENAL},年龄", ["age", RENAL, "年龄"]),
        ("predictors", f"[age, {RENAL}]", ["age", RENAL]),
        ("predictors", "Crohn's,\"weight, kg\",Sjögren's", ["Crohn's", "weight, kg", "Sjögren's"]),
        ("predictors", "[Na],[K]", ["[Na]", "[K]"]),
        ("predictors", "size (mm,age", ["size (mm", "age"]),
        ("horizons", "1e-3,5", [0.001, 5.0]),
        ("transform", "{age: log}", {"age": "log"}),
        ("transform", f"age:log, {RENAL}=spline", {"age": "log", RENAL: "spline"}),
        ("where", "trt=[1,2],age={min: 18}", {"trt": ["1", "2"], "age": {"min": "18"}}),
        ("where", '{site: "Lung, NOS"}', {"site": ["Lung, NOS"]}),
        ("reference", "group=>=65", {"group": ">=65"}),
    ],
)
def test_typed_text_takes_its_declared_type(toy, name, text, value):
    assert given_values(toy, (name, text)) == {name: value}


def test_a_file_keeps_spellings_finds_data_beside_itself_and_yields_to_p(toy):
    data = toy.write("study/mine.csv", "1")
    text = "\ufeffdata: mine.csv\nevent_value: true\nlabel: 007\nseed: 1\nhorizons:\n"
    file = toy.write("study/p.yml", text + f"predictors: [no, {RENAL}]\n")
    assert given_values(toy, ("seed", "2"), file=file) == {
        "data": data,
        "event_value": ["true"],
        "label": "007",
        "seed": 2,
        "horizons": None,
        "predictors": ["no", RENAL],
    }


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("alpah", "Did you mean alpha?"),
        ("alpha -p sede 1", "Did you mean seed?"),
        ("alpha -p seed -1", "integer ≥ 0"),
        ("alpha -p seed 1.5", "seed cannot be '1.5'"),
        ("alpha -p seed 1 -p seed 2", "given twice"),
        ("alpha -p horizons -1e-3,2", "greater than 0"),
        ("alpha -p horizons inf", "finite"),
        ("alpha -p transform age", "name=value"),
        ("alpha -p transform age=root", "'log' or 'spline'"),
        ("alpha -p where age={from:1}", "'min' or 'max'"),
        ("alpha -p encoding klingon", "encoding"),
        ("alpha -p min_cell 0", "min_cell"),
        ("alpha -p data absent.csv", "auto, toy or a file"),
        ("alpha -p data book", "is a folder"),
        ("alpha -f absent.yml", "Cannot read absent.yml"),
        ("alpha -f book/data/toy.txt", "name: value"),
        ("alpha --out book", "not made by survutil"),
        ("alpha --out .", "current folder"),
        ("alpha --out _toc.yml", "is a file"),
        ("alpha --out _toc.yml/inner", "not a folder"),
    ],
)
def test_bad_input_is_refused_before_a_kernel_starts(toy, survutil, arguments, words):
    assert words in survutil("run", *arguments.split(), code=2).err
    assert not toy.kernel_runs
    assert not (toy.root / "runs").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_is_read_as_windows_saves_it(toy, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    text = f"{mark}predictors: &all [年龄, sex]\r\nknown: *all\r\n"
    (file := toy.root / "p.yml").write_bytes(text.encode(encoding))
    assert given_values(toy, file=file) == {"predictors": ["年龄", "sex"], "known": ["年龄", "sex"]}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"predictors:\n- &a [x, x]\n- &b [*a, *a]\n- [*b, *b]", "only for a whole parameter"),
        (b"predictors: " + b"[" * 5000 + b"]" * 5000, "nested more than 8 deep"),
        (b"label: " + b"x" * 4_000_000, "larger than 4 MB"),
        ("label: Sjögren".encode("cp1252"), "Save it as UTF-8"),
    ],
    ids=["aliases", "deep", "large", "encoding"],
)
def test_a_file_that_cannot_be_parameters_is_refused(toy, survutil, content, words):
    (toy.root / "p.yml").write_bytes(content)
    assert words in survutil("run", "alpha", "-f", "p.yml", code=2).err


def test_a_name_repeated_in_a_file_is_refused(toy):
    with pytest.raises(InputError, match="seed is given twice"):
        given_values(toy, file=toy.write("p.yml", "seed: 1\nseed: 2\n"))


def test_a_derived_default_is_refused(toy, survutil):
    toy.edit("notebooks/alpha.py", 'label: str = "plain"', "label: str = data")
    assert "default of `label` must be a literal" in survutil("params", "alpha", code=2).err


def test_a_users_file_saved_as_the_default_is_refused(toy, survutil):
    toy.edit("notebooks/alpha.py", 'Path = "auto"', 'Path = "/ward/mine.csv"')
    assert 'Set it back to "auto"' in survutil("build", code=2).err


def test_params_lists_chapters_types_defaults_and_help(toy, survutil):
    assert "alpha  Chapter alpha" in survutil("params").out
    listing = survutil("params", "alpha").out
    assert "data  (auto | toy | file; default: auto)" in listing
    assert "The cohort: a named source, or your own file." in listing
    assert "min_cell  (integer ≥ 1; default: 5)" in listing


def test_the_command_names_only_what_changed_and_no_path(toy):
    pairs = [("data", str(toy.write("my file.csv", "1"))), ("seed", "0"), ("horizons", "[1, 2.5]")]
    chosen = chapter_settings(Book(toy.root), "alpha", [*pairs, ("min_cell", "5")], quick=True)
    expected = "survutil run alpha -p data 'my file.csv' -p horizons 1,2.5 --quick -p min_cell 5"
    assert shlex.split(chosen.command) == shlex.split(expected)
    assert chosen.for_notebook(paths=False)["reading"] == {"min_cell": 5}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text("ab ,'\"()[]{}:=年\\#-", min_size=1, max_size=6), max_size=4))
def test_a_list_is_read_back_as_it_is_printed(names):
    assert shaped(as_typed(names), list[str] | None) == names


def test_defaults_are_replaced_in_place():
    cell = '# 年\na: str = "年"  # one\nb: list[int] = [\n    1,\n]\nc: int = 3'
    new = with_defaults(cell, {"a": "x'\n", "b": [2]})
    assert new == '# 年\na: str = "x\'\\n"  # one\nb: list[int] = [2]\nc: int = 3'


def test_the_book_is_found_from_its_root_and_from_its_notebooks(toy, monkeypatch):
    assert find_book() == toy.root
    monkeypatch.chdir("notebooks")
    assert find_book() == toy.root
    monkeypatch.chdir(toy.folder)
    assert find_book() == packaged_book()


def test_a_refusal_imports_nothing_heavy(toy):
    script = (
        "import sys; from survutil.cli import main; "
        "main(['params', 'alpha']); main(['run', 'alpha', '-p', 'seed', 'x']); "
        "heavy = {'numpy', 'pandas', 'jupytext', 'papermill', 'sphinx'} & set(sys.modules); "
        "sys.exit(str(heavy) if heavy else 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_check_takes_the_parameter_file_of_a_run(toy, survutil):
    rows = "".join(f"{n + 1},{n % 2 + 1},{40 + n}\n" for n in range(40))
    file = toy.write("mine.csv", f"weeks,status,age\n{rows}")
    toy.write("p.yml", "data: mine.csv\nseed: 3\nevent_value: 2\npredictors: [age]\n")
    columns = ("-p", "time", "weeks", "-p", "event", "status")
    assert '"events": 20' in survutil("check", file, "-f", "p.yml", *columns, "--json").out
    assert "Did you mean time?" in survutil("check", file, "-p", "tim", "weeks", code=2).err


@pytest.mark.parametrize("marker", ["--", "[Not Done]"])
def test_reading_options_mean_the_same_typed_in_a_file_and_repeated(toy, survutil, marker):
    sites = ["Lung, NOS", "Lung, NOS", "Skin"]
    rows = [f'{n + 1},{n % 2},{n if n < 80 else marker},"{sites[n % 3]}"\n' for n in range(90)]
    file = toy.write("mine.csv", "".join(["weeks,died,age,site\n", *rows]))
    where = '{site: "Lung, NOS", age: {min: 18}}'
    toy.write("p.yml", f'where: {where}\nmissing: ["{marker}"]\nid: none\n')
    repeated = shlex.split(chapter_settings(Book(toy.root), "alpha", file=Path("p.yml")).command)
    typed = ["-p", "where", where, "-p", "missing", marker, "-p", "id", "none"]
    outcome = ["-p", "time", "weeks", "-p", "event", "died", "-p", "predictors", "age", "--json"]
    kept = [n for n in range(18, 80) if n % 3 < 2]
    for options in (typed, ["-f", "p.yml"], repeated[3:]):
        assert (
            f'"events": {sum(n % 2 for n in kept)}'
            in survutil("check", file, *options, *outcome).out
        )
