"""A user's work survives the next run, and nothing of a run survives its end."""

import errno
import os
import signal
from pathlib import Path

import psutil
import pytest
from toybook import CHECKOUT, contents, wait_for

from survutil.errors import InputError
from survutil.pipeline.cache import numba_folder
from survutil.pipeline.output import replacing, write_files
from survutil.pipeline.running.leftovers import scratch_folder

RUN = ("run", "alpha", "--no-html", "--out", "out")
WORKERS = """
import joblib

def work(folder):
    Path(folder, f"worker-{os.getpid()}").write_text("a patient's values")
    time.sleep(600)

if seed == 3:
    folder = os.environ["JOBLIB_TEMP_FOLDER"]
    joblib.Parallel(n_jobs=2)(joblib.delayed(work)(folder) for _ in range(2))
"""


def fill(out, **files):
    with replacing(out) as folder:
        write_files(folder, files)


def test_a_folder_is_replaced_whole_and_keeps_its_permissions(tmp_path):
    fill(out := tmp_path / "out", first="")
    out.chmod(0o750)
    write_files(out, {"._first": "macOS", ".DS_Store": "macOS"})
    fill(out, second="")
    assert set(contents(tmp_path)) == {"out/.survutil", "out/second"}
    assert out.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(("name", "words"), [("added", "added"), ("page", r"page \(edited\)")])
def test_a_file_that_the_user_added_or_edited_is_never_replaced(tmp_path, name, words):
    fill(out := tmp_path / "out", page="ours")
    (out / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"did not write: {words}"):
        fill(out, page="new")
    assert contents(tmp_path) == before


def test_a_folder_with_no_hashes_shows_an_edit_by_its_date(tmp_path):
    write_files(out := tmp_path / "out", {"page": "ours", ".survutil": "page"})
    os.utime(out / ".survutil", (2000, 2000))
    with pytest.raises(InputError, match="edited"):
        fill(out, page="new")
    os.utime(out / "page", (1000, 1000))
    fill(out, page="new")
    assert (out / "page").read_text() == "new"


def test_a_cache_that_cannot_be_made_costs_no_build(toy, survutil):
    (toy.folder / "cache").write_text("a file in the way")
    assert "Going on without it" in survutil("build").err
    assert "It is 2.000" in toy.read("_build/html/alpha.html")


def test_a_full_cache_costs_no_run(toy, survutil, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if path.is_relative_to(toy.folder / "cache"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    assert "No space left" in survutil(*RUN).err
    assert toy.results("out")["values"]["mean"] == 2
    assert not contents(toy.folder / "cache")


def test_compiled_code_is_kept_in_our_cache_and_not_beside_its_source(toy, survutil, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    source = "import numba\n@numba.njit(cache=True)\ndef one():\n    return 1\n"
    toy.write("../library/fast.py", source)
    call = f"sys.path.append({str(toy.folder / 'library')!r})\nfrom fast import one\none()\n"
    toy.edit("notebooks/alpha.py", "own = data", f"{call}own = data")
    toy.edit("notebooks/alpha.py", '"label": label', '"hits": len(one.stats.cache_hits)')
    for seed, hits in [(0, 0), (1, 1)]:
        survutil(*RUN, "-p", "seed", seed)
        assert toy.results("out")["values"]["hits"] == hits
    assert not list(toy.folder.glob("library/**/*.nbi"))


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_command_leaves_no_worker_and_no_values(toy, tmp_path_factory, stop):
    temporary = tmp_path_factory.mktemp("t")
    toy.variables["TMPDIR"] = str(temporary)
    toy.edit("notebooks/alpha.py", "own = data", f"{WORKERS}own = data")
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    process = toy.start(*RUN, "-p", "seed", "3")
    signal.signal(signal.SIGHUP, inherited)
    wait_for(lambda: len(list(temporary.glob("*/worker-*"))) == 2)
    family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    wait_for(lambda: not any(map(is_running, family)), seconds=30)
    assert not list(toy.root.glob("*out*"))
    if stop == signal.SIGKILL:
        assert contents(temporary)
        toy.start(*RUN).communicate()
    else:
        assert process.returncode == 130
    assert not contents(temporary)


def test_a_temporary_folder_in_use_is_left_alone():
    with scratch_folder() as first, scratch_folder():
        assert first.is_dir()


def test_a_bad_cell_in_a_users_file_is_bad_input_to_a_real_chapter(toy, survutil, monkeypatch):
    monkeypatch.setenv("SURVUTIL_BOOK", str(CHECKOUT))
    rows = [f"{'soon' if n == 7 else n + 1},{n % 2},{40 + n}\n" for n in range(60)]
    toy.write("mine.csv", "".join(["weeks,died,age\n", *rows]))
    toy.write("p.yml", "{data: mine.csv, time: weeks, event: died, predictors: [age]}")
    message = survutil("run", "lung", "-f", "p.yml", code=2).err
    assert "soon" in message
    assert "Traceback" not in message


def test_chapters_side_by_side_both_keep_their_compiled_code(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("SURVUTIL_CACHE", str(tmp_path / "cache"))
    names = ["cox.fit-10.py311.nbi", "trees.grow-20.py311.nbi"]
    with numba_folder(tmp_path / "a") as one, numba_folder(tmp_path / "b") as other:
        for folder, name in zip(map(Path, (one, other)), names, strict=True):
            folder.mkdir(parents=True)
            (folder / name).write_text(name)
    with numba_folder(tmp_path / "c") as later:
        assert sorted(path.read_text() for path in Path(later).iterdir()) == names
