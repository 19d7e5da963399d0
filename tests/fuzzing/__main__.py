"""Runs a range of seeds, and prints the shortest case of each kind of finding."""

import argparse
import collections
import math
import re
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from fuzzing.child import TARGETS, case_of  # noqa: E402
from fuzzing.supervisor import results  # noqa: E402


def shown(target, seed):
    case = case_of(target, seed)
    return "\n".join(map(str, case)) if isinstance(case, tuple) else str(case)


def main():
    parser = argparse.ArgumentParser(prog="python tests/fuzzing", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("stop", type=int, nargs="?", help="the seed to stop before; by default only the first is run")
    parser.add_argument("--target", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seconds", type=float, default=math.inf, help="the time for each target")
    options = parser.parse_args()
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    found = False
    for target in options.target:
        tally, findings = collections.Counter(), collections.defaultdict(list)
        for seed, outcome, finding in results(
            target, options.first, options.stop or options.first + 1, options.seconds
        ):
            tally[outcome] += 1
            if finding:
                findings[re.sub(r"\d+|`.*`", "_", finding.partition("\n")[0])[:90]].append((seed, finding))
        for alike in findings.values():
            seed, finding = min(alike, key=lambda each: len(shown(target, each[0])))
            seeds = " ".join(str(each) for each, _ in alike[:8])
            print(f"# {target} {seed}, one of {len(alike)} ({seeds})\n{finding[:700]}\n{shown(target, seed)[:700]}\n")
        print(f"{target}: {tally.total()} cases; {'; '.join(f'{count} {name}' for name, count in tally.most_common())}")
        found |= bool(findings)
    return found


sys.exit(main())
