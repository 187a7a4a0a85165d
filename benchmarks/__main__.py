"""Print the timings of each heavy step and of each command, as Markdown tables."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks import commands, peers, steps


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", choices=["peers", "steps", "commands"], help="time one kind")
    parser.add_argument("--match", default="", help="time only the rows whose name holds this")
    parser.add_argument(
        "--rows", nargs="+", type=int, default=[3000, 30_000, 300_000], help="sizes for the peers"
    )
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.only in (None, "peers"):
            peers.report(options.match, options.rows)
        if options.only in (None, "steps"):
            steps.report(options.match)
    if options.only in (None, "commands"):
        commands.report(options.match)


main()
