"""How `model.json` and `risks.csv` were made, with survutil at commit 3d205fb installed.

The cohort is simulated. The files stand for those that users hold, so do not record them again.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parent
PARAMETERS = """
{data: simulated.csv, time: years, time_unit: years, event: status, event_value: 1, competing: 2,
 predictors: [age, marker, stage, smoker], strata: [site], transform: {marker: log, age: spline},
 per: {age: 10}, horizons: [2, 5], models: [cox]}
"""
NEW = """age,marker,stage,smoker,site
22,0.5,I,0,north
47.5,12.5,II,1,south
68,3,III,0,south
90,1.25,Other (pooled),1,north
,,,1,
120,500,III,1,north
"""


def simulate(n=500):
    rng = np.random.default_rng(0)
    age, marker = rng.uniform(18, 93, n).round(), rng.lognormal(1, 0.8, n).round(2)
    stage = rng.choice(["I", "II", "III"], n)
    stage[:8] = ["IV", "X"] * 4
    site, smoker = rng.choice(["north", "south"], n), rng.integers(0, 2, n)
    score = ((age - 50) / 40) ** 2 + 0.6 * (stage == "III") + 0.4 * smoker + 0.5 * (site == "south")
    hazard = 0.05 * marker**0.5 * np.exp(score)
    times = [rng.uniform(1, 10, n), rng.exponential(1 / hazard), rng.exponential(750 / age)]
    outcome = {"years": np.min(times, axis=0).round(2), "status": np.argmin(times, axis=0)}
    predictors = {"age": age, "marker": marker, "stage": stage, "smoker": smoker, "site": site}
    return pd.DataFrame(outcome | predictors)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        simulate().to_csv(folder / "simulated.csv", index=False)
        (folder / "parameters.yml").write_text(PARAMETERS)
        (folder / "new.csv").write_text(NEW)
        for command in (
            "run cohort -f parameters.yml --quick --no-html --out run",
            "predict run new.csv --out risks.csv",
        ):
            line = [sys.executable, "-m", "survutil", *command.split()]
            subprocess.run(line, cwd=folder, check=True)
        shutil.copy(folder / "run/results/cohort.model.json", HERE / "model.json")
        new = pd.read_csv(folder / "new.csv", dtype=str)
        risks = pd.read_csv(folder / "risks.csv", dtype=str).filter(like="risk_")
        new.join(risks).to_csv(HERE / "risks.csv", index=False)
