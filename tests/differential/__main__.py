"""Runs a range of seeds, and prints a minimal kernel for each kind of failure."""

import argparse
import collections
import faulthandler
import itertools
import re
import sys
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from differential.generate import FAMILIES, generate  # noqa: E402
from differential.judge import first_failure  # noqa: E402
from differential.report import minimal_report, report  # noqa: E402


def parse_options():
    parser = argparse.ArgumentParser(prog="python tests/differential", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("stop", type=int, nargs="?", help="the seed to stop before; by default only the first is run")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no program after this long")
    parser.add_argument("--reports", type=int, default=1, help="how many failures of each kind to print")
    parser.add_argument("--only", default="", metavar="PATTERN", help="print only the kinds of failure that match")
    parser.add_argument("--no-shrink", action="store_true", help="print failures as they were generated")
    parser.add_argument("--verbose", action="store_true", help="print each program first, to find one that crashes")
    return parser.parse_args()


def main():
    options = parse_options()
    faulthandler.enable()
    deadline = time.monotonic() + options.seconds
    tallies, failures = collections.defaultdict(collections.Counter), collections.defaultdict(list)
    seeds = range(options.first, options.stop or options.first + 1)
    for seed, family in itertools.product(seeds, options.family):
        if time.monotonic() > deadline:
            break
        program, all_inputs = generate(family, seed)
        if options.verbose:
            print(f"# {family} {seed}\n{program.text()}", file=sys.stderr, flush=True)
        tallies[family]["programs"] += 1
        if found := first_failure(program, all_inputs, tallies[family]):
            alike = failures[found[1].kind]
            alike.append(f"{family} {seed}")
            if len(alike) <= options.reports and re.search(options.only, found[1].kind):
                describe = report if options.no_shrink else minimal_report
                print(f"# {family} {seed}\n{describe(program, *found)}", flush=True)
    for family, tally in tallies.items():
        print(f"{family}: {', '.join(f'{count} {name}' for name, count in tally.items())}")
    for kind, cases in failures.items():
        print(f"FAILED {len(cases)} times, {kind} ({', '.join(cases[:8])})")
    return bool(failures)


sys.exit(main())
