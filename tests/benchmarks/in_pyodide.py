"""Measures kernels in Pyodide, in a worker of Chromium or under Node, against its interpreter and native kernbox.

    python tests/benchmarks/in_pyodide.py [KERNELS.py] [--only NAME ...] [--node]

prints this for the group "loops" of a file of kernels that is written like ours. A kernel's time is the best of several
calls, by the clock. The interpreter has one call. It needs Chromium and `npm ci --prefix tests/in_pyodide`.
"""

import argparse
import copy
import json
import statistics
import sys
import time
import timeit
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import kernbox as kb

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.comparison import cases  # noqa: E402

ROUNDS = 15


def timed(function, arguments):
    given = copy.deepcopy(arguments)
    start = time.perf_counter()
    result = function(*given)
    return time.perf_counter() - start, cases.answer(result, arguments, given)


def undecorated(function=None, **options):
    return function if callable(function) else undecorated


def measure(path, only, interprets):
    """By name, the seconds of each kernel, and of its function if that is interpreted too."""
    plain = cases.load(path, SimpleNamespace(**vars(kb) | {"njit": undecorated, "jit": undecorated}))
    found = {}
    for name, case in cases.load(path, kb).items():
        if case.group == "loops" and name in (only or [name]):
            arguments = case.arguments()
            found[name] = [min(timed(case.kernel, arguments)[0] for _ in range(ROUNDS))]
            if interprets:
                seconds, expected = timed(plain[name].kernel, arguments)
                cases.assert_same(timed(case.kernel, arguments)[1], expected, case.rtol)
                found[name].append(seconds)
    return found


def within_pyodide(only):
    start, first = time.perf_counter(), kb.njit(lambda x: x[0])
    first(x := np.ones(1))
    started = time.perf_counter() - start
    call = min(timeit.repeat(lambda: first(x), number=200, repeat=20)) / 200
    return json.dumps([measure("kernels.py", only, interprets=True), started, call])


def section(path=cases.KERNELS / "loops.py", only=None, is_in_node=False):
    from support.pyodide_site import in_chromium, in_node, served

    files = {"kernels.py": path, "benchmarks/in_pyodide.py": __file__, "benchmarks/comparison/cases.py": cases.__file__}
    with served(files) as address:
        script = f"from benchmarks.in_pyodide import within_pyodide; within_pyodide({only!r})"
        there, started, call = (in_node if is_in_node else in_chromium)(address, script)
    here = measure(path, only, interprets=False)
    gains = {name: interpreted / compiled for name, (compiled, interpreted) in there.items()}
    costs = {name: there[name][0] / here[name][0] for name in there}
    for name in there:
        print(
            f"{name:18}{gains[name]:8.0f} times as fast{costs[name]:7.2f} of native time",
            file=sys.stderr,
        )
    gain, cost = (statistics.geometric_mean(ratios.values()) for ratios in (gains, costs))
    return (
        "| Measure | Result |\n| --- | --- |\n"
        f"| Speed of {len(gains)} loops against Pyodide's interpreter | {gain:.0f} |\n"
        f"| Their time against native kernbox | {cost:.2f} |\n"
        f"| The first kernel, with the start of the compiler | {started:.2f} s |\n"
        f"| A call with one array | {call * 1e6:.0f} µs |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="?", type=Path, default=cases.KERNELS / "loops.py")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--node", action="store_true")
    options = parser.parse_args()
    print(section(options.kernels, options.only, options.node))
