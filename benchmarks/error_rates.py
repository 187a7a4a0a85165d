"""Print how often the report's statements are wrong on simulated cohorts, as Markdown tables.

Each cohort's findings are added to a log as they come, so a run that is stopped carries on where
it was. Delete the log after changing a method.
"""

import argparse
import json
from pathlib import Path

from threadpoolctl import threadpool_limits

from survutil.evaluation.error_rates import Finding, Trial, error_rates, run_trial, trials
from survutil.parallel import parallel_map
from survutil.report.views.error_rates import tables
from survutil.report.views.forms import sentences

BATCH = 18


def read_log(log: Path) -> dict[Trial, list[Finding]]:
    """A line that was cut short has no newline, and is dropped."""
    whole = log.read_text().rpartition("\n")[0].splitlines() if log.exists() else []
    log.write_text("".join(f"{line}\n" for line in whole))
    runs = map(json.loads, whole)
    return {Trial(*trial): [Finding(*each) for each in found] for trial, found in runs}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.error_rates", description=__doc__)
    parser.add_argument("--cohorts", type=int, default=1000, help="of each scenario")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, default=Path("runs/error-rates.jsonl"))
    options = parser.parse_args()
    options.log.parent.mkdir(parents=True, exist_ok=True)
    wanted, done = trials(options.cohorts, options.seed), read_log(options.log)
    left = [trial for trial in wanted if trial not in done]
    for start in range(0, len(left), BATCH):
        batch = left[start : start + BATCH]
        with threadpool_limits(1):
            runs = list(zip(batch, parallel_map(run_trial, batch), strict=True))
        with options.log.open("a") as log:
            log.writelines(f"{json.dumps(run)}\n" for run in runs)
        done.update(runs)
    rates = error_rates((trial, done[trial]) for trial in wanted)
    for caption, frame in tables(rates):
        rows = [[frame.index.name, *frame], ["---"] * (frame.shape[1] + 1), *frame.itertuples()]
        print(caption, "", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n")
    print(*sentences(rates))


if __name__ == "__main__":
    main()
