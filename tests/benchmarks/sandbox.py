"""Measures what a sandbox costs: an empty call, kernels against the same ones under a decorator, and stopping.

    python tests/benchmarks/sandbox.py [KERNELS.py] [--only NAME ...]

prints this for a file of kernels that is written like ours. Times are the best of several alternating runs, of the
processor, and include the copies in and out.
"""

import argparse
import copy
import statistics
import sys
import time
import timeit
from pathlib import Path

import numpy as np

import kernbox as kb

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.comparison import cases  # noqa: E402

ROUNDS = 5

ENDLESS = """
import numpy as np
def loop():
    n = 1
    while n:
        n |= 1
def branch(depth): return branch(depth - 1) + branch(depth - 1) if depth else 1
def recursion(): return branch(99)
def products():
    a = np.eye(1000)
    while True:
        a = a @ a
def allocation():
    while True:
        np.cumsum(np.zeros(10**7))
def formatting():
    while True:
        str([0.1] * 1000)
"""


def empty_call(box):
    nothing = box.compile("def nothing(): pass").nothing
    nothing()
    return min(timeit.repeat(nothing, number=200, repeat=50)) / 200


def compare(box, kernel, arguments, rtol):
    """The best seconds under the decorator and in the sandbox, after checking that both do the same."""
    sandboxed, changed = box.compile(kernel), copy.deepcopy(arguments)
    expected = kernel(*changed)
    is_changed = [not np.array_equal(*pair, equal_nan=True) for pair in zip(arguments, changed)]

    def timed(function):
        given = copy.deepcopy(arguments)
        marked = [kb.writable(each) if it and function is sandboxed else each for each, it in zip(given, is_changed)]
        start = time.process_time()
        result = function(*marked)
        return time.process_time() - start, result, given

    _, result, given = timed(sandboxed)
    for actual, wanted in zip((*parts(result), *given), (*parts(expected), *changed), strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=rtol, atol=rtol)
    return map(min, zip(*[(timed(kernel)[0], timed(sandboxed)[0]) for _ in range(ROUNDS)]))


def parts(result):
    return result if isinstance(result, tuple) else () if result is None else (result,)


def delays_of_stop(limit=0.1):
    module = kb.Sandbox(timeout=limit).compile(ENDLESS)
    for name in ("loop", "recursion", "products", "allocation", "formatting"):
        module[name].prepare()
        delays = []
        for _ in range(3):
            start = time.perf_counter()
            error = module[name].run().error
            delays.append(time.perf_counter() - start - limit)
            assert isinstance(error, kb.TimeLimitExceeded), error
        yield name, max(delays)


def section(files=cases.FILES, only=None):
    box, ratios = kb.Sandbox(timeout=60, compile_timeout=60), {}
    np.seterr(all="ignore")
    for name, case in (item for path in files for item in cases.load(path, kb).items()):
        arguments = case.arguments()
        if name in (only or [name]) and not any(isinstance(each, np.random.Generator) for each in arguments):
            outside, inside = compare(box, case.kernel, arguments, case.rtol)
            ratios[name] = inside / outside
            print(f"{name:18}{ratios[name]:6.2f} of the decorator's time", file=sys.stderr)
    worst = ", ".join(f"`{name}` {ratios[name]:.2f}" for name in sorted(ratios, key=ratios.get, reverse=True)[:3])
    return (
        "| Measure | Result |\n| --- | --- |\n"
        f"| {len(ratios)} kernels against the decorator | {statistics.geometric_mean(ratios.values()):.2f} |\n"
        f"| The worst of them | {worst} |\n"
        f"| An empty call | {empty_call(box) * 1e6:.1f} µs |\n"
        f"| The latest stop after a time limit | {max(dict(delays_of_stop()).values()) * 1e3:.1f} ms |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    print(section([options.kernels] if options.kernels else cases.FILES, options.only))
