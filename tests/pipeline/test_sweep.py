import csv
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from toybook import contents, wait_for

from survutil.errors import BuildError
from survutil.pipeline.results_file import read_results
from survutil.pipeline.sources import Book
from survutil.pipeline.sweeps import cluster
from survutil.pipeline.sweeps.axes import make_grid
from survutil.pipeline.sweeps.page import sweep_page
from survutil.pipeline.sweeps.table import Run


def rows(toy, out):
    return list(csv.DictReader(toy.read(f"{out}/sweep.csv").splitlines()))


def test_a_grid_reads_ranges_commas_and_spaces(toy):
    axes = [["seed", "1..3,7", "3", "9"], ["horizons", "1,2", "5"]]
    grid = make_grid(Book(toy.root), "alpha", axes)
    assert grid.axes == {"seed": [1, 2, 3, 7, 9], "horizons": [[1, 2], [5]]}
    assert len(grid.points) == 10


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-g sede 1..2", "Did you mean seed?"),
        ("-g seed", "needs values"),
        ("-g seed 1,x", "seed cannot be 'x'"),
        ("-g seed 3..1", "backwards"),
        ("-g seed 1..9999999999", "the limit is 10,000"),
        ("-g seed 1..200 -g min_cell 1..200", "40,000 runs"),
        ("-g seed 1,2 -p seed 3", "given twice"),
    ],
)
def test_a_bad_grid_is_refused_before_any_run(toy, survutil, arguments, words):
    assert words in survutil("sweep", "alpha", *arguments.split(), code=2).err
    assert not toy.kernel_runs


def test_a_failed_run_loses_no_other_and_publishes_nothing_of_a_users_file(toy, survutil):
    fixed = ["-p", "data", toy.write("mine.csv", "1 3"), "-p", "label", "=1+<b>"]
    grid = ["-g", "seed", "0..1", "-g", "fail", "no,input"]
    said = survutil("sweep", "alpha", *grid, *fixed, "--out", "out", code=1).out
    assert "Run 2 (seed 0, fail input) failed: Row 3 holds Ada." in said
    table = rows(toy, "out")
    assert [row["run"] for row in table if row["kind"] == "error"] == ["2", "4"]
    assert [row["verdict"] for row in table if row["kind"] == "claim"] == ["reproduced", "differs"]
    assert {row["value"] for row in table if row["name"] == "label"} == {"'=1+<b>"}
    page = toy.read("out/html/index.html")
    opening = page.partition("These verdicts moved")[2].partition("</ul>")[0]
    assert "reproduced in 1" in opening
    assert "differs in 1" in opening
    assert "It is positive" not in opening
    assert "=1+<b>" not in page
    assert not any(b"holds Ada" in content for content in contents(toy.root / "out").values())
    assert "value mean: 2 -> 3" in survutil("diff", "out/runs/1", "out/runs/3", code=1).out


@pytest.mark.parametrize(
    ("verdicts", "opening"),
    [
        (["untested", "untested", "untested"], "No verdict could move"),
        (["untested", "untested", "consistent"], "No verdict could move"),
        (["untested", "consistent", "consistent"], "No verdict moved"),
        (["untested", "consistent", "differs"], "These verdicts moved"),
    ],
)
def test_untested_is_no_verdict_and_its_reason_is_shown(toy, verdicts, opening):
    grid = make_grid(Book(toy.root), "alpha", [["seed", "1..3"]])
    example = read_results(Path(__file__).with_name("example-results.json"))
    runs = []
    for point, verdict in zip(grid.points, verdicts, strict=True):
        claim = example["claims"][0] | {"verdict": verdict, "reason": "needs more repeats"}
        claims = [claim, example["claims"][0] | {"id": "sum", "rule": "arithmetic"}]
        runs.append(Run(len(runs), point, {}, example | {"claims": claims, "conclusions": []}))
    page = sweep_page(grid, runs)
    assert opening in page
    assert f"Untested in {verdicts.count('untested')}: needs more repeats" in page


def test_an_interrupted_sweep_resumes(toy, survutil):
    (toy.folder / "hold").touch()
    arguments = ("sweep", "alpha", "-g", "seed", "1,2", "--out", "out")
    process = toy.start(*arguments)
    wait_for(lambda: len(toy.kernel_runs) == 2 and list(toy.folder.glob("cache/sweeps/*.json")))
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=60)
    assert not (toy.root / "out").exists()
    (toy.folder / "hold").unlink()
    assert "2 runs: 1 from the cache, 1 to do." in survutil(*arguments).out
    assert sorted(run[1] for run in toy.kernel_runs) == ["1", "2", "2"]
    assert [row["value"] for row in rows(toy, "out") if row["kind"] == "claim"] == ["3.0", "4.0"]


@pytest.fixture
def dask_cluster(toy):
    """A real scheduler's address on loopback, and its two workers by process id."""
    pytest.importorskip("distributed")
    away, processes = toy.folder / "away", []
    away.mkdir()
    # The workers know nothing of the client's book, data folder or cache.
    own = {"SURVUTIL_CACHE": str(away / "cache"), "SURVUTIL_DATA": str(away), "TMPDIR": str(away)}
    common = ["--scheduler-file", "address.json", "--host", "127.0.0.1", "--no-dashboard"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *common]
        command += ["--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(command, cwd=away, env=os.environ | own))
        return processes[-1]

    try:
        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        file = away / "address.json"
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        yield json.loads(file.read_text())["address"], {worker.pid: worker for worker in workers}
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_values(toy, survutil, dask_cluster):
    def held():
        return [run for run in toy.kernel_runs if run[1] == "2"]

    address, workers = dask_cluster
    fetched = toy.write("../fetched/TCGA-CDR-SupplementalTableS1.xlsx", "7 9")
    mine = toy.write("mine.csv", "1 2")
    arguments = ("sweep", "alpha", "-g", "seed", "1,2", "-g", "data", "auto,mine.csv")
    survutil(*arguments, "--out", "here")
    (toy.folder / "log").unlink()

    (toy.folder / "hold").touch()
    process = toy.start(*arguments, "--scheduler", address, "--out", "there")
    wait_for(lambda: held() or process.poll() is not None)
    assert held(), process.communicate()[0]
    workers[int(held()[0][3])].kill()
    (toy.folder / "hold").unlink()
    said = process.communicate(timeout=120)[0]
    assert process.returncode == 0, said
    assert len(held()) == 3  # Two such runs, and the one that was lost again.
    assert rows(toy, "there") == rows(toy, "here")
    used = [json.loads(toy.read(f"there/runs/{n}/alpha.json"))["data"][0]["name"] for n in (1, 2)]
    assert used == [fetched.name, mine.name]


def test_a_worker_with_other_source_refuses():
    with pytest.raises(BuildError, match="not the client's"):
        cluster.run_parcel(b"", json.dumps(["alpha", {}, {}, "another digest"]))


def test_an_unreachable_scheduler_is_named(toy, survutil, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"
        refusal = survutil("sweep", "alpha", "-g", "seed", "1", "--scheduler", address, code=2)
    assert f"Cannot reach a Dask scheduler at {address}" in refusal.err
