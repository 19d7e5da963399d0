"""Measures what a sandbox costs: an empty call, kernels against the same ones under a decorator, and stopping.

    python tests/benchmarks/sandbox.py [KERNELS.py] [--only NAME ...] [--cpu]

A file of kernels is run with `kb` and `case` defined, as the kernels below use them. Times are the best of many
alternating runs, and include the copies in and out. The exit status is 1 if a target is missed.
"""

import argparse
import copy
import math
import runpy
import statistics
import sys
import time
import timeit

import numpy as np

import kernbox as kb

EMPTY_CALL_TARGET = 50e-6
RATIO_TARGET = 1.5
STOP_TARGET = 0.05
ROUNDS = 15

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


def own_kernels(case):
    @case("ufunc", 1_000_000, lambda rng, n: (rng.random(n), rng.random(n)))
    @kb.vectorize
    def blend(a, b):
        return 0.25 * a + 0.75 * b

    @case("ufunc", 500_000, lambda rng, n: (rng.normal(size=n),))
    @kb.vectorize
    def damped_wave(t):
        return math.exp(-t * t) * math.cos(5 * t)

    @case("loops", 1_000_000, lambda rng, n: (rng.integers(0, 256, n, np.uint8), np.zeros(256, np.int64)))
    @kb.njit
    def histogram(pixels, counts):
        for pixel in pixels:
            counts[pixel] += 1

    @case("loops", 2000, lambda rng, n: (rng.random((n, 2)),))
    @kb.njit
    def closest_pair(points):
        best = np.inf
        for i in range(len(points)):
            for j in range(i):
                best = min(best, (points[i, 0] - points[j, 0]) ** 2 + (points[i, 1] - points[j, 1]) ** 2)
        return best

    @case("arrays", 2000, lambda rng, n: (rng.normal(size=(n, 100)),))
    @kb.njit
    def row_medians(table):
        return np.array([np.median(row) for row in table])


def empty_call(box):
    nothing = box.compile("def nothing(): pass").nothing
    nothing()
    return min(timeit.repeat(nothing, number=200, repeat=50)) / 200


def compare(box, kernel, arguments, rtol, clock):
    """The best seconds under the decorator and in the sandbox, after checking that both do the same."""
    sandboxed, changed = box.compile(kernel), copy.deepcopy(arguments)
    expected = kernel(*changed)
    is_changed = [not np.array_equal(*pair, equal_nan=True) for pair in zip(arguments, changed)]

    def timed(function):
        given = copy.deepcopy(arguments)
        marked = [kb.writable(each) if it and function is sandboxed else each for each, it in zip(given, is_changed)]
        start = clock()
        result = function(*marked)
        return clock() - start, result, given

    _, result, given = timed(sandboxed)
    for actual, wanted in zip((*parts(result), *given), (*parts(expected), *changed), strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=rtol, atol=rtol)
    return map(min, zip(*[(timed(kernel)[0], timed(sandboxed)[0]) for _ in range(ROUNDS)]))


def parts(result):
    return result if isinstance(result, tuple) else () if result is None else (result,)


def delays_of_stop(limit=0.2):
    module = kb.Sandbox(timeout=limit).compile(ENDLESS)
    for name in ("loop", "recursion", "products", "allocation", "formatting"):
        module[name].prepare()
        delays = []
        for _ in range(5):
            start = time.perf_counter()
            error = module[name].run().error
            delays.append(time.perf_counter() - start - limit)
            assert isinstance(error, kb.TimeLimitExceeded), error
        yield name, max(delays)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="?")
    parser.add_argument("--only", nargs="+")
    busy = "time the kernels by this process's use of the processor, for a busy machine"
    parser.add_argument("--cpu", dest="clock", action="store_const", const=time.process_time, help=busy)
    parser.set_defaults(clock=time.perf_counter)
    options = parser.parse_args()
    cases = []

    def case(group, size, make_arguments, rtol=1e-9):
        def register(kernel):
            if not options.only or kernel.__name__ in options.only:
                cases.append((kernel, size, make_arguments, rtol))
            return kernel

        return register

    if options.kernels:
        runpy.run_path(options.kernels, {"kb": kb, "case": case})
    else:
        own_kernels(case)

    box, ratios = kb.Sandbox(timeout=60, compile_timeout=60), []
    print(f"{'kernel':20} {'decorator':>12} {'sandbox':>12}  ratio")
    for kernel, size, make_arguments, rtol in cases:
        outside, inside = compare(box, kernel, make_arguments(np.random.default_rng(0), size), rtol, options.clock)
        ratios.append(inside / outside)
        print(f"{kernel.__name__:20} {outside * 1e3:9.2f} ms {inside * 1e3:9.2f} ms  {ratios[-1]:5.2f}", flush=True)
    mean, call = statistics.geometric_mean(ratios), empty_call(box)
    print(f"geometric mean: {mean:.2f} (target {RATIO_TARGET})")
    print(f"empty call: {call * 1e6:.1f} us (target {EMPTY_CALL_TARGET * 1e6:.0f})")
    delays = dict(delays_of_stop())
    listed = ", ".join(f"{name} {delay * 1e3:.1f}" for name, delay in delays.items())
    print(f"latest stop after the limit, in ms: {listed} (target {STOP_TARGET * 1e3:.0f})")
    return int(mean > RATIO_TARGET or call > EMPTY_CALL_TARGET or max(delays.values()) > STOP_TARGET)


if __name__ == "__main__":
    sys.exit(main())
