"""Times kernels under kernbox, Numba, NumPy, numexpr, Pythran and JAX on one core, and checks every answer.

A run with no options also rewrites the tables of docs/performance.md and the README's chart.
"""

import argparse
import importlib.metadata
import os
import platform
import sys
from pathlib import Path

# Before the imports, since they size their thread pools by the cores that they may use.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ["NUMEXPR_NUM_THREADS"] = "1"
sys.path[0] = str(Path(__file__).resolve().parent.parent)

import numpy as np  # noqa: E402

from benchmarks.comparison import cases, chart, machine, measure, scaling, tables  # noqa: E402

DOCS = Path(__file__).resolve().parents[2] / "docs"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="KERNEL", help="run these kernels")
    parser.add_argument("--group", choices=cases.GROUPS, help="run one group")
    parser.add_argument("--peers", nargs="+", choices=measure.PEERS, help="the peers; Numba always runs")
    parser.add_argument("--kernels", type=Path, metavar="FILE", help="run a file of your own kernels")
    parser.add_argument("--forms", type=Path, metavar="FOLDER", help="the peers' forms of them, as in kernels/peers")
    parser.add_argument("--scaling", action="store_true", help="measure only the growth of compile time")
    return parser, parser.parse_args()


def measure_kernels(options):
    """Yields a row for each kernel."""
    forms, peers = options.forms or cases.KERNELS / "peers", options.peers or measure.PEERS
    if options.kernels and not options.forms:
        peers = ()
    for path in [options.kernels] if options.kernels else cases.FILES:
        suite = measure.Suite(path, forms, peers)
        for name, case in suite.cases.items():
            if options.group in (None, case.group) and name in (options.only or suite.cases):
                row = suite.measure(name)
                print(f"{name:18}{row.ratio():6.2f} of Numba's time", file=sys.stderr)
                yield row


def describe_machine():
    versions = ", ".join(f"{peer} {importlib.metadata.version(peer)}" for peer in measure.PEERS)
    speeds = (f"{size / measure.copy_seconds(size) / 1e9:.0f} GB/s" for size in (16 << 20, 512 << 20))
    return (
        f"- {machine.processor()}, {platform.system()}, CPython {platform.python_version()}.\n- {versions}.\n"
        "- A copy on one core reads and writes {} in all over 16 MiB, and {} over 512 MiB.".format(*speeds)
    )


def main():
    parser, options = parse_options()
    is_complete = not any(vars(options).values())
    # Numba's ufuncs report the flags that comparing with NaN sets.
    np.seterr(all="ignore")
    measure.warm_up()
    sections, rows, growths = {}, [], []
    if not options.scaling:
        rows = list(measure_kernels(options))
        if not rows:
            parser.error("no kernel matches these options")
        groups = {group: [row for row in rows if row.group == group] for group in cases.GROUPS}
        sections |= {group: tables.kernels(members) for group, members in groups.items() if members}
        sections |= {"numba": tables.against_numba(rows), "peers": tables.against_peers(rows)}
        sections["losses"] = tables.losses(rows)
    if options.scaling or is_complete:
        growths = list(scaling.measure_growth())
        sections["growth"] = tables.growth(growths)
    if is_complete:
        sections["machine"] = describe_machine()
    print("", *sections.values(), sep="\n\n")
    if is_complete:
        tables.fill(DOCS / "performance.md", sections)
        (DOCS / "performance.svg").write_text(chart.draw(rows))
    steep = [each.shape for each in growths if each.factor > scaling.LIMIT]
    return f"Compile time is not about linear for: {'; '.join(steep)}" if steep else 0


if __name__ == "__main__":
    sys.exit(main())
