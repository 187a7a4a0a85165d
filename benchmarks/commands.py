"""Each command as a user types it: seconds on the clock, and its processes' peak memory."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.cohorts import PREDICTORS, simulated_genes, simulated_table
from survutil.datasets.seer_simulator import write_export
from survutil.pipeline.sources import Book

OUTCOME = "-p time years -p event died -p time_unit years"
COLUMNS = f"{OUTCOME} -p predictors {','.join(PREDICTORS)}"
GROUPS = f"{OUTCOME} -p group {PREDICTORS[-1]} -p predictors {','.join(PREDICTORS[:-1])}"
GENES = f"{OUTCOME} -p predictors gene*"


def report(match: str) -> None:
    print("\n| Command | Seconds | Peak memory (GB) |\n|---|---:|---:|")
    with TemporaryDirectory() as scratch:
        book = Path(scratch) / "book"
        _measure(f"init {book}", Path(scratch), "init")
        for name, line, cache in _commands(book):
            if match in name:
                seconds, peak = _measure(line, book, cache or name)
                print(
                    f"| {name} | {seconds:.{2 if seconds < 10 else 0}f} | {peak:.2f} |", flush=True
                )


def _commands(book: Path) -> Iterator[tuple[str, str, str]]:
    """A name, the arguments, and the cache to share with other rows ("" starts with none)."""
    yield "`--help`", "--help", ""
    yield "`params lung`", "params lung", ""
    yield "A refused parameter", "run lung -p sead 7", ""
    yield "`build --quick`, the first after installing", "build --quick --out quick", ""
    yield "`build --quick`", "build --quick --out quick", ""
    yield "`build`, nothing cached", "build", "build"
    yield "`build`, nothing changed", "build", "build"
    page = book / "notebooks/lung.py"
    page.write_text(page.read_text().replace("# ## Audit", "# ## The audit"))
    yield "`build`, one page of prose edited", "build", "build"
    yield "`diff` of two whole books", "diff _build _build", ""
    for chapter in Book(book).chapters:
        yield f"`run {chapter}`", f"run {chapter} --out one", ""
    yield "`sweep cox`, 8 runs", "sweep cox -g seed 1..8 --out swept", ""
    yield "`verify` of `cox`", "verify swept/runs/1/cox.json", ""
    for rows in (3000, 20_000, 200_000):
        simulated_table(rows, seed=rows).to_csv(book / "rows.csv", index=False)
        yield f"`check`, {rows:,} rows", f"check rows.csv {COLUMNS}", ""
        cohort = f"run cohort -p data rows.csv {COLUMNS}"
        yield f"`run cohort`, {rows:,} rows", f"{cohort} --out own", ""
        yield f"`run cohort --manuscript`, {rows:,} rows", f"{cohort} --manuscript --out draft", ""
        yield f"`run compare`, {rows:,} rows", f"run compare -p data rows.csv {GROUPS} --out by", ""
        simulated_table(rows, seed=rows + 1).to_csv(book / "new.csv", index=False)
        yield f"`predict`, {rows:,} rows", "predict own new.csv --out risks.csv", ""
        model = "-p model own/results/cohort.model.json"
        validate = f"run validate {model} -p data new.csv {OUTCOME} --out tested"
        yield f"`run validate`, {rows:,} rows", validate, ""
    for rows, genes in ((200, 2000), (500, 20_000)):
        simulated_genes(rows, genes, seed=rows).to_csv(book / "genes.csv", index=False)
        size = f"{rows} rows × {genes:,} genes"
        yield f"`check`, {size}", f"check genes.csv {GENES}", ""
        yield f"`run cohort`, {size}", f"run cohort -p data genes.csv {GENES} --out wide", ""
    table = simulated_table(200_000, seed=1)
    table.to_parquet(book / "rows.parquet")
    table.to_excel(book / "rows.xlsx", index=False)
    simulated_table(2_500_000, seed=1).to_csv(book / "rows.csv", index=False)
    yield "`check`, 200,000 rows of Parquet", f"check rows.parquet {COLUMNS}", ""
    yield "`check`, 200,000 rows of Excel", f"check rows.xlsx {COLUMNS}", ""
    yield "`check`, 2,500,000 rows", f"check rows.csv {COLUMNS}", ""
    write_export(book / "export.txt", seed=1, men=212_094)
    yield "`run prostate`, 212,094-row export", "run prostate -p data export.txt", ""


def _measure(line: str, folder: Path, cache: str) -> tuple[float, float]:
    caches = {"SURVUTIL_CACHE": f"cache{hash(cache)}", "NUMBA_CACHE_DIR": "compiled"}
    environment = os.environ | {name: str(folder.parent / each) for name, each in caches.items()}
    command = [Path(sys.executable).with_name("survutil"), *shlex.split(line)]
    start, peak = time.monotonic(), 0
    with (folder / "log.txt").open("w+") as log:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                process.wait(0.02 if time.monotonic() - start < 2 else 0.5)
        seconds = time.monotonic() - start
        if process.returncode != (2 if "sead" in line else 0):
            log.seek(0)
            raise RuntimeError(f"survutil {line} failed:\n{log.read()}")
    return seconds, peak / 1e9
