import json
from pathlib import Path

import pytest

from survutil.pipeline.results_file import as_json, read_results

EXAMPLE = Path(__file__).with_name("example-results.json")
RUN = ("run", "alpha", "--no-html", "--out", "out")


@pytest.fixture
def diff(tmp_path, survutil):
    """Compare the stored example with a copy that `change` has edited."""

    def call(change, code):
        results = read_results(EXAMPLE)
        change(results)
        (tmp_path / "changed.json").write_text(json.dumps(results))
        return survutil("diff", EXAMPLE, tmp_path / "changed.json", code=code)

    return call


def test_the_stored_example_is_still_read_and_written_unchanged():
    assert as_json(read_results(EXAMPLE)) == EXAMPLE.read_text()


def test_a_new_run_has_the_fields_of_the_stored_example(toy, survutil):
    survutil(*RUN)
    new, stored = toy.results("out"), read_results(EXAMPLE)
    assert list(new) == list(stored)
    assert list(new["environment"]) == list(stored["environment"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r: r["values"].update(mean=2.0001), "value mean: 2 -> 2.0001"),
        (lambda r: r["values"].update(mean=None), "value mean: 2 -> null"),
        (lambda r: r["values"].pop("n"), "value n: 3 -> (absent)"),
        (lambda r: r["values"].update({"mean.low": True}), "value mean.low: 1 -> true"),
        (lambda r: r["values"].update(reading=["id"]), 'value reading: [] -> ["id"]'),
        (lambda r: r["claims"][0].update(verdict="differs"), '"reproduced" -> "differs"'),
        (lambda r: r["conclusions"][0].update(grade="untested"), "conclusion positive grade"),
        (lambda r: r["parameters"].update(seed=1), "Changed: the parameters."),
        (lambda r: r["data"][0].update(sha256="0"), "Changed: the data."),
        (lambda r: r.update(chapter="beta"), "beta: DIFFERS, it is only in"),
    ],
)
def test_diff_names_a_difference(diff, change, words):
    assert words in diff(change, code=1).out


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r: r["values"].update(mean=2 + 1e-8), "the same"),
        (lambda r: r["environment"]["packages"].update(numpy="0"), "note: version of numpy"),
        (lambda r: r["environment"]["code"].update(package="0"), "note: survutil's code changed"),
    ],
)
def test_rounding_versions_and_code_are_no_difference(diff, change, words):
    assert words in diff(change, code=0).out


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r: r.update(format=2), "format 2"),
        (lambda r: r.pop("values"), "values: Field required"),
        (lambda r: r["values"].update(mean=float("nan")), "values > mean"),
    ],
)
def test_what_is_not_a_results_file_is_refused(diff, change, words):
    assert words in diff(change, code=2).err


def test_the_report_leads_with_what_a_reader_would_notice(diff):
    def lead(change):
        return diff(change, code=1).out.partition("\n\n")[0].splitlines()[1:]

    unnoticed = ["No verdict changed, and no figure as it is shown."]
    assert lead(lambda r: r["values"].update(mean=2.0001)) == unnoticed
    assert lead(lambda r: r["values"].pop("n"))[1] == "  On one side only: 0 verdicts and 1 figure."
    assert lead(lambda r: r["values"].update(mean=2.0014)) == [
        "0 verdicts changed, and 1 figure as shown:",
        "  alpha mean: 2 -> 2.001",
    ]
    assert lead(lambda r: r["claims"][0].update(verdict="differs")) == [
        "1 verdict changed, and 0 figures as shown:",
        '  alpha verdict on mean: "reproduced" -> "differs"',
    ]


def test_a_book_against_one_run_compares_that_chapter(tmp_path, survutil):
    results = read_results(EXAMPLE)
    for folder, chapters in {"book": ["alpha", "beta"], "other": ["alpha", "gamma"]}.items():
        (tmp_path / folder).mkdir()
        for chapter in chapters:
            path = tmp_path / folder / f"{chapter}.json"
            path.write_text(as_json(results | {"chapter": chapter}))
    assert "not compared: beta" in survutil("diff", tmp_path / "book", EXAMPLE).out
    assert "alpha: the same" in survutil("diff", EXAMPLE, tmp_path / "book").out
    assert "only in" in survutil("diff", tmp_path / "book", tmp_path / "other", code=1).out


def test_auto_and_the_source_that_it_found_are_no_difference(diff):
    assert "the same" in diff(lambda r: r["parameters"].update(data="toy"), code=0).out


def test_verify_repeats_the_recorded_run_and_names_an_edited_value(toy, survutil):
    survutil(*RUN, "-p", "seed", "3", "-p", "predictors", 'a,"b, c"', "-p", "min_cell", "2")
    assert "Tolerance" in survutil("verify", "out").out
    assert [run[1] for run in toy.kernel_runs] == ["3", "3"]
    toy.edit("out/results/alpha.json", '"mean.low": 4.0', '"mean.low": 4.5')
    report = survutil("verify", "out", code=1).out
    assert "value mean.low: 4.5 -> 4\n" in report
    assert "a results file was edited" in report


def test_verify_needs_the_users_file_again_and_checks_its_hash(toy, survutil):
    survutil(*RUN, "-p", "data", toy.write("mine.csv", "5 6"))
    assert "-p data PATH/mine.csv" in survutil("verify", "out", code=2).err
    assert "seed is not a file" in survutil("verify", "out", "-p", "seed", "1", code=2).err
    survutil("verify", "out", "-p", "data", toy.write("renamed.csv", "5 6"))
    changed = survutil("verify", "out", "-p", "data", toy.write("mine.csv", "5 7"), code=1)
    assert "the data changed" in changed.out
    assert "default settings" in survutil("verify", "out", "--update", code=2).err


def test_expected_results_are_kept_for_each_data_source(toy, survutil):
    survutil("verify", "--update")
    toy.write("../fetched/TCGA-CDR-SupplementalTableS1.xlsx", "7 9")
    survutil(*RUN)
    assert "nothing is expected" in survutil("diff", "out", "book/expected", code=1).out
    survutil("verify", "out", "--update")
    names = sorted(path.name for path in (toy.root / "book/expected").iterdir())
    assert names == ["alpha-paper.json", "alpha-simulated.json"]
    survutil("diff", "book/expected", "out")

    toy.edit("notebooks/alpha.py", "+ seed", "+ 1")
    report = survutil("verify", code=1).out
    assert "value mean: 8 -> 9" in report
    assert "Changed: the code." in report
    assert json.loads(toy.read("book/expected/alpha-paper.json"))["values"]["mean"] == 8
