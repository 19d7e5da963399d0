"""Measures what kernbox costs around a kernel's own work: calls, import, threads, allocation and peak memory.

Each figure is a ratio of two measurements that take turns in this run, the best of many short ones on each side.
Needs Numba. Run `python tests/benchmarks/overheads.py`, with the names of some groups to run only those.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

import kernbox as kb


class Row(NamedTuple):
    name: str
    ours: float
    other: float
    against: str
    target: float | None = None
    unit: str = "s"


def best_times(*calls, seconds=2.0, clock=time.thread_time):
    """The best time of each (function, *arguments), from rounds of about a millisecond."""
    timers = []
    for function, *arguments in calls:
        names = {f"a{index}": argument for index, argument in enumerate(arguments)}
        timer = timeit.Timer(f"f({', '.join(names)})", timer=clock, globals={"f": function, **names})
        timer.timeit(1)
        timers.append((timer, math.ceil(1e-3 / min(timer.repeat(3, 1)))))
    best, end, rounds = [math.inf] * len(timers), time.perf_counter() + seconds, 0
    while (rounds := rounds + 1) <= 5 or time.perf_counter() < end:
        best = [min(known, timer.timeit(count) / count) for known, (timer, count) in zip(best, timers)]
    return best


def jitted(name, function, *arguments, target=None):
    times = best_times((kb.njit(function), *arguments), (numba.njit(function), *arguments))
    return Row(name, *times, "Numba", target)


def dot(a, b):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def add_into(a, b):
    for i in range(a.shape[0]):
        b[i] = np.sqrt(a[i])


def add(a, b):
    return a + b


def row_sum(row, out):
    out[0] = row.sum()


def calls():
    a, b, table = np.ones(4), np.ones(4), np.ones((100_000, 3))
    yield jitted("small call with two arrays", dot, a, b, target=1.5)
    yield jitted("small call that stores", add_into, a, b, target=1.5)
    yield jitted("small call with two numbers", add, 1.0, 2.0)
    yield jitted("small call that returns an array", add, a, b)
    ours, peer = (module.vectorize(["f8(f8, f8)"])(add) for module in (kb, numba))
    yield Row("small ufunc call", *best_times((ours, a, b), (peer, a, b)), "Numba")
    sums = [module.guvectorize(["void(f8[:], f8[:])"], "(n)->()")(row_sum) for module in (kb, numba)]
    yield Row("small gufunc call", *best_times(*[(gufunc, a) for gufunc in sums]), "Numba")
    for axis in 0, 1:
        times = best_times((ours.reduce, table, axis), (peer.reduce, table, axis))
        yield Row(f"reduce of (100000, 3), axis {axis}", *times, "Numba")
    times = best_times((ours.accumulate, table, 1), (peer.accumulate, table, 1))
    yield Row("100000 inner loops of two elements", *times, "Numba")


def in_new_process(program):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "program.py")).write_text(program)
        return float(subprocess.run([sys.executable, path], capture_output=True, check=True).stdout)


def imports():
    program = "import time, numpy\nstart = time.perf_counter()\nimport {}\nprint(time.perf_counter() - start)"
    rounds = [[in_new_process(program.format(name)) for name in ("kernbox", "numba")] for _ in range(7)]
    yield Row("import, after NumPy", *map(min, zip(*rounds)), "Numba", 0.25)


def escape_time(c):
    z, steps = 0.0, 0
    while steps < 500 and z < 1e6:
        z, steps = z * z + c, steps + 1
    return steps


def total_escape_time(levels):
    total = 0
    for i in kb.prange(len(levels)):
        total += escape_time(levels[i])
    return total


def threads():
    def on_threads(count, kernel, argument):
        kb.set_num_threads(count)
        kernel(argument)

    levels = np.linspace(-1.5, 0.3, 8000)
    for name, kernel, target in [
        ("compute-bound prange on two threads", kb.njit(parallel=True)(total_escape_time), 0.56),
        ("compute-bound ufunc on two threads", kb.vectorize(target="parallel")(escape_time), None),
    ]:
        calls = [(on_threads, count, kernel, levels) for count in (2, 1)]
        times = best_times(*calls, seconds=5, clock=time.perf_counter)
        yield Row(name, *times, "one thread", target)


def doubled(x):
    return 2.0 * x


def temporaries(count, size):
    total = 0.0
    for i in range(count):
        scratch = np.empty(size)
        scratch[i % size] = i
        scratch[0] = 1.0
        total += scratch[i % size]
    return total


def allocation():
    for mebibytes in 1, 16, 128:
        x = np.ones(mebibytes << 17)
        yield Row(f"result of {mebibytes} MiB", *best_times((kb.njit(doubled), x), (doubled, x)), "NumPy")
    for size in 8, 100_000:
        yield jitted(f"1000 allocations of {size} elements", temporaries, 1000, size)


PEAK = """
import resource, sys
import numpy as np
import kernbox as kb

@kb.njit
def fused(x):
    return np.sqrt(x * x + 1.0) * (x - 2.0) + 3.0 * x

def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

fused(np.ones(10))
x = np.ones(1 << 27)
before = peak()
result = fused(x)
print(peak() - before)
"""


def memory():
    yield Row("peak extra memory of a fused expression", in_new_process(PEAK), 1 << 30, "its output", 1.05, "B")


GROUPS = {group.__name__: group for group in (calls, imports, threads, allocation, memory)}


def spelled(value, unit):
    scales = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")], "B": [(2**20, "MiB")]}[unit]
    scale, name = next((pair for pair in scales if value >= pair[0]), scales[-1])
    return f"{value / scale:.4g} {name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    chosen = parser.parse_args().groups or GROUPS
    if unknown := set(chosen) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()!r}")
    missed = False
    for row in (row for group in chosen for row in GROUPS[group]()):
        ratio = row.ours / row.other
        is_missed = row.target is not None and ratio > row.target
        verdict = "" if row.target is None else f"; target {row.target}{', MISSED' if is_missed else ''}"
        figures = f"{spelled(row.ours, row.unit)} against {spelled(row.other, row.unit)}"
        print(f"{row.name:<42}{ratio:6.2f} of {row.against} ({figures}{verdict})", flush=True)
        missed |= is_missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
