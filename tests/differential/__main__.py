"""Runs a range of seeds, and prints a minimal kernel for each kind of failure. The last line says where to go on."""

import argparse
import collections
import concurrent.futures
import contextlib
import faulthandler
import re
import sys
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from differential.campaign import Campaign, Findings  # noqa: E402
from differential.generate import FAMILIES, generate  # noqa: E402
from differential.report import minimal_report, report  # noqa: E402
from differential.variants import SHARES  # noqa: E402

SEEDS_BETWEEN_SUMMARIES = 100


def parse_options():
    parser = argparse.ArgumentParser(prog="python tests/differential", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("stop", type=int, nargs="?", help="the seed to stop before; by default only the first is run")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--thorough", action="store_true", help="run every variant of every program, as for one seed")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no seed after this long")
    parser.add_argument("--patience", type=float, default=10, help="the processor seconds for a program or a shrinking")
    parser.add_argument("--reports", type=int, default=1, help="how many failures of each kind to print")
    parser.add_argument("--only", default="", metavar="PATTERN", help="print only the kinds of failure that match")
    parser.add_argument("--no-shrink", action="store_true", help="print failures as they were generated")
    parser.add_argument("--verbose", action="store_true", help="print each program first, to find one that crashes")
    return parser.parse_args()


def summary(findings, next_seed):
    total = findings.total()
    variants = ", ".join(f"{total[name]} {name.replace('_', ' ')}" for name in SHARES)
    seconds, each = total["milliseconds"] / 1000, total["milliseconds"] / max(total["programs"], 1)
    return (
        f"{total['programs']} programs ({variants}), {total['refused']} rightly refused, "
        f"{len(findings.failures)} differences, {seconds:.0f} processor seconds ({each:.1f} ms each); "
        f"go on from seed {next_seed}"
    )


def main():
    options = parse_options()
    faulthandler.enable()
    deadline = time.monotonic() + options.seconds
    seeds = range(options.first, options.stop or options.first + 1)
    campaign = Campaign(options.family, options.thorough or len(seeds) == 1, options.verbose, options.patience)
    findings, kinds, next_seed, has_crashed = Findings(), collections.defaultdict(list), seeds.start, False
    try:
        with contextlib.closing(campaign.run(seeds, min(options.processes, len(seeds)))) as all_findings:
            for found in all_findings:
                findings.add(found)
                next_seed += 1
                for family, seed, inputs, failure in found.failures:
                    kinds[failure.kind].append(f"{family} {seed}")
                    print(f"# {family} {seed}: {failure.kind}", flush=True)
                    if inputs and len(kinds[failure.kind]) <= options.reports and re.search(options.only, failure.kind):
                        case = generate(family, seed)[0], inputs, failure
                        print(report(*case) if options.no_shrink else minimal_report(*case, options.patience))
                if next_seed % SEEDS_BETWEEN_SUMMARIES == 0:
                    print(summary(findings, next_seed), flush=True)
                if time.monotonic() > deadline:
                    break
    except concurrent.futures.BrokenExecutor:
        has_crashed = True
        print(f"CRASHED at seed {next_seed} or soon after; `--processes 1 --verbose` shows the program")
    except KeyboardInterrupt:
        pass
    for family, tally in findings.tallies.items():
        print(f"{family}: {', '.join(f'{count} {name}' for name, count in sorted(tally.items()))}")
    for kind, cases in kinds.items():
        print(f"FAILED {len(cases)} times, {kind} ({', '.join(cases[:8])})")
    print(summary(findings, next_seed))
    return has_crashed or bool(kinds)


sys.exit(main())
