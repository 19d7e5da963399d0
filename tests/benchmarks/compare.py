"""Measures the figures of docs/performance.md, checks every answer, and rewrites that page and the README's chart.

Each section runs in a process of its own, and is written as soon as it ends. With an option that leaves out some of its
work, it is only printed.
"""

import argparse
import dataclasses
import json
import multiprocessing
import os
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from benchmarks import functions, in_pyodide, libraries, overheads, sandbox  # noqa: E402
from benchmarks.comparison import cases, chart, measure, plain_numpy, scaling, tables  # noqa: E402
from benchmarks.gradients import timing  # noqa: E402

DOCS = Path(__file__).resolve().parents[2] / "docs"
# The rows of every group, so that the summary can follow when one group is measured again.
RESULTS = Path(__file__).with_name("results.json")
CORES = sorted(os.sched_getaffinity(0))
THREAD_COUNTS = ("KERNBOX_NUM_THREADS", "NUMEXPR_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def on_cores(count, function, *arguments):
    """In a new process, since libraries size their thread pools as they are imported."""
    if count > len(CORES):
        raise RuntimeError(f"this section needs {count} cores")
    os.sched_setaffinity(0, CORES[-count:])
    os.environ.update(dict.fromkeys(THREAD_COUNTS, str(count)))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def numpy_section():
    return plain_numpy.table(*(on_cores(count, plain_numpy.measure) for count in (1, 2)))


# Besides the groups of kernels. Each gives the text that follows its marker.
SECTIONS = {
    "numpy": numpy_section,
    "functions": lambda: on_cores(1, functions.section),
    "gradients": lambda: on_cores(1, timing.section),
    "sandbox": lambda: on_cores(1, sandbox.section),
    "pyodide": lambda: on_cores(1, in_pyodide.section),
    "overheads": lambda: on_cores(2, overheads.section),
    "growth": lambda: on_cores(1, scaling.section),
    "libraries": lambda: on_cores(1, libraries.section),
    "machine": lambda: on_cores(1, measure.describe_machine),
}


def parse_options():
    names = [*cases.GROUPS, *SECTIONS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"by default all of {', '.join(names)}")
    parser.add_argument("--print", action="store_true", help="change no file")
    parser.add_argument("--only", nargs="+", metavar="KERNEL", help="run these kernels of the groups")
    parser.add_argument("--peers", nargs="+", choices=measure.PEERS, help="the peers; Numba always runs")
    parser.add_argument("--kernels", type=Path, metavar="FILE", help="run a file of your own kernels")
    parser.add_argument("--forms", type=Path, metavar="FOLDER", help="the peers' forms of them, as in kernels/peers")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(names):
        parser.error(f"there is no section {unknown.pop()!r}")
    options.is_about_kernels = bool(options.only or options.peers or options.kernels)
    options.sections = options.sections or (list(cases.GROUPS) if options.is_about_kernels else names)
    options.writes = not (options.print or options.is_about_kernels)
    return options


def summary(rows):
    return {"numba": tables.against_numba(rows), "peers": tables.against_peers(rows), "losses": tables.losses(rows)}


def show(sections, options):
    print("", *sections.values(), sep="\n\n", flush=True)
    if options.writes:
        tables.fill(DOCS / "performance.md", sections)


def run_groups(groups, options):
    files = [options.kernels] if options.kernels else [cases.KERNELS / f"{group}.py" for group in groups]
    peers = () if options.kernels and not options.forms else options.peers or measure.PEERS
    rows = on_cores(1, measure.measure_files, files, options.forms or cases.KERNELS / "peers", peers, options.only)
    if not rows:
        raise RuntimeError("no kernel matches these options")
    measured = {row.group: [other for other in rows if other.group == row.group] for row in rows}
    show({group: tables.kernels(members) for group, members in measured.items()}, options)
    if not options.writes:
        return show(summary(rows), options)
    kept = json.loads(RESULTS.read_text()) if RESULTS.exists() else []
    rows += [measure.Row(**fields) for fields in kept if fields["group"] not in measured]
    rows.sort(key=lambda row: cases.GROUPS.index(row.group))
    RESULTS.write_text("[\n" + ",\n".join(json.dumps(dataclasses.asdict(row)) for row in rows) + "\n]\n")
    if missing := [group for group in cases.GROUPS if all(row.group != group for row in rows)]:
        print(f"The summary and the chart wait for: {' '.join(missing)}", file=sys.stderr)
    else:
        show(summary(rows), options)
        (DOCS / "performance.svg").write_text(chart.draw(rows))


def main():
    options, failed = parse_options(), []
    groups = [name for name in options.sections if name in cases.GROUPS]
    # Only a run that is kept gains from writing each group by itself.
    batches = [[group] for group in groups] if options.writes else [groups] * bool(groups)
    for names in batches + [[name] for name in options.sections if name in SECTIONS]:
        start = time.monotonic()
        try:
            run_groups(names, options) if names[0] in groups else show({names[0]: SECTIONS[names[0]]()}, options)
        except Exception:
            traceback.print_exc()
            failed += names
        print(f"{' '.join(names)}: {time.monotonic() - start:.0f} s", file=sys.stderr)
    return f"These sections failed: {' '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
