"""A tiny book to test the pipeline on, written into any folder."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]

CHAPTER = r"""# %% [markdown] own_title="Your own NAME"
# # Chapter NAME
#
# The mean is $\frac{{a}}{b}$. See {term}`hazard` and {cite:t}`cox1972`.

# %%
import hashlib
import html
import os
import sys
import time
from pathlib import Path
from typing import Annotated, Literal

from survutil.errors import InputError

Field = dict  # Importing pydantic would slow every test.

# %% tags=["parameters"]
# The cohort: a named source,
# or your own file.
data: Literal["auto", "toy"] | Path = "auto"
label: str = "plain"
event_value: list[str] | None = None
predictors: list[str] | None = None
horizons: list[Annotated[float, Field(gt=0)]] | None = None
transform: dict[str, Literal["log", "spline"]] = {}
fail: Literal["no", "cell", "input", "kernel"] = "no"
known: bool | list[str] = False
reading: dict = {}
quick: bool = False
# Seeds everything.
seed: Annotated[int, Field(ge=0)] = 0

# %%
class BadCell(InputError):
    pass


def say(text):
    display({"text/html": f'<p class="said">{html.escape(text)}</p>'}, raw=True)


if log := os.environ.get("TOY_LOG"):
    with open(log, "a") as file:
        file.write(f"NAME {seed} {os.getpid()} {os.getppid()}\n")
while (hold := os.environ.get("TOY_HOLD")) and seed == 2 and Path(hold).exists():
    time.sleep(0.05)
if fail == "kernel":
    os._exit(1)
if fail == "input":
    raise BadCell("Row 3 holds Ada.")
scale = 1 / (fail == "no")

# %%
own = data not in ("auto", "toy")
book = Path(os.environ["SURVUTIL_BOOK"])
fetched = Path(os.environ["SURVUTIL_DATA"], "TCGA-CDR-SupplementalTableS1.xlsx")
path = Path(data) if own else fetched if fetched.exists() else book / "book/data/toy.txt"
kind = "user" if own else "paper" if fetched.exists() else "simulated"
numbers = [float(word) for word in path.read_text().split()]
mean = sum(numbers) / len(numbers) + seed
print("Read", path)
print("a warning on stderr", file=sys.stderr)

# %% [markdown] tags=["paper-data"]
# Only for the paper.

# %% tags=["paper-data"]
assert not own

# %% [markdown] tags=["own-data"]
# Only for your file.

# %% [markdown] tags=["summary"]
# ## Verdict

# %% tags=["summary"]
say(f"It is {mean:.3f} in {len(numbers)} rows. Label: {label}.")

# %%
sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
verdict = "reproduced" if mean == 2 else "differs"
recorded = {
    "data": [{"name": path.name, "kind": kind, "sha256": sha256, "rows": len(numbers)}],
    "values": {
        "n": len(numbers), "mean": mean, "mean.low": mean - 1, "mean.high": mean + 1,
        "label": label, "reading": sorted(reading), "threads": os.environ["OMP_NUM_THREADS"],
    },
    "claims": [{"id": "mean", "printed": 2, "value": mean, "range": None, "verdict": verdict}],
    "conclusions": [{"id": "positive", "statement": "It is positive", "grade": "supported"}],
    "files": {"model": {"mean": mean}},
}
display({"application/vnd.survutil.results+json": recorded}, raw=True)
"""

FILES = {
    "book/claims/alpha.yml": "claims: []\n",
    "book/data/toy.txt": "1 2 3\n",
    "book/index.md": "# Front\n\n{% for name, each in book.items() %}\n"
    '- [{{ each.title }}](#{{ name }}-verdict): {{ each.num("mean") }}\n{% endfor %}\n',
    "book/glossary.md": "# Glossary\n\n```{glossary}\nhazard\n  The rate of events.\n```\n",
    "book/references.md": "# References\n\n```{bibliography}\n```\n",
    "book/references.bib": "@article{cox1972, author={Cox, D. R.}, year={1972}, journal={JRSS B},"
    " title={Regression models and life-tables}}\n",
    "docs/parameters.md": "# Parameters\n\nNot a {{ template }}.\n",
}


class Toy:
    """The book in `folder/toy`, with a cache, a data folder and a log of kernel runs beside it."""

    def __init__(self, folder, chapters=("alpha",)):
        self.folder, self.root = folder, folder / "toy"
        pages = [f"notebooks/{name}" for name in chapters]
        pages += ["book/glossary", "book/references", "docs/parameters"]
        toc = "".join(f"- file: {page}\n" for page in pages)
        self.write("_toc.yml", f"format: jb-book\nroot: book/index\nchapters:\n{toc}")
        for name, text in FILES.items():
            self.write(name, text)
        for name in chapters:
            self.write(f"notebooks/{name}.py", CHAPTER.replace("NAME", name))
        shutil.copy(CHECKOUT / "_config.yml", self.root)
        shutil.copytree(CHECKOUT / "book/_static", self.root / "book/_static")
        self.variables = {
            "SURVUTIL_BOOK": "",
            "SURVUTIL_CACHE": str(folder / "cache"),
            "SURVUTIL_DATA": str(folder / "fetched"),
            "TOY_LOG": str(folder / "log"),
            "TOY_HOLD": str(folder / "hold"),
        }

    def enter(self, monkeypatch):
        monkeypatch.chdir(self.root)
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value)
        return self

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def results(self, out, chapter="alpha"):
        return json.loads(self.read(f"{out}/results/{chapter}.json"))

    @property
    def kernel_runs(self):
        """For each kernel so far: its chapter, seed, process id and parent's process id."""
        log = self.folder / "log"
        return [line.split() for line in log.read_text().splitlines()] if log.exists() else []

    def start(self, *arguments):
        """The command as a process of its own, for tests that interrupt it."""
        return subprocess.Popen(
            [sys.executable, "-m", "survutil", *arguments],
            cwd=self.root,
            env=os.environ | self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return found


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
