"""Measures what kernbox costs around a kernel's own work: calls, import, threads, allocation and peak memory.

Each figure is a ratio of two measurements that take turns in this run, the best of many short ones on each side.
"""

import compileall
import importlib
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
from scipy import LowLevelCallable, integrate, ndimage

import kernbox as kb
from benchmarks.comparison.tables import table


class Row(NamedTuple):
    name: str
    ours: float
    other: float
    against: str
    unit: str = "s"


def best_times(*calls, seconds=0.3, clock=time.thread_time):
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


def jitted(name, function, *arguments):
    times = best_times((kb.njit(function), *arguments), (numba.njit(function), *arguments))
    return Row(name, *times, "Numba")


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
    a, b = np.ones(4), np.ones(4)
    yield jitted("A small call with two numbers", add, 1.0, 2.0)
    yield jitted("A small call with two arrays", dot, a, b)
    yield jitted("A small call that stores", add_into, a, b)
    yield jitted("A small call that returns an array", add, a, b)
    sums = [module.guvectorize(["void(f8[:], f8[:])"], "(n)->()")(row_sum) for module in (kb, numba)]
    yield Row("A small gufunc call", *best_times(*[(gufunc, a) for gufunc in sums]), "Numba")


def ufuncs():
    rng, sides = np.random.default_rng(0), [module.vectorize(["f8(f8, f8)"])(add) for module in (kb, numba)]
    rows, values, places = rng.random((100_000, 3)), rng.random(100_000), rng.integers(0, 100, 100_000)
    for name, method, *arguments in [
        ("A small ufunc call", None, values[:4], values[4:8]),
        ("`reduce` of 100,000 rows of three, down", "reduce", rows, 0),
        ("`reduce` of those rows, across", "reduce", rows, 1),
        ("`accumulate` of those rows, across", "accumulate", rows, 1),
        ("`at`, with 100,000 indices", "at", np.zeros(100), places, values),
    ]:
        times = best_times(*[(getattr(ufunc, method) if method else ufunc, *arguments) for ufunc in sides])
        yield Row(name, *times, "Numba")
    masked = lambda ufunc, out, mask: ufunc(values, values, out=out, where=mask)
    times = best_times(*[(masked, ufunc, values.copy(), values < 0.5) for ufunc in (sides[0], np.add)])
    yield Row("`where=`, true at random for half of 100,000", *times, "`np.add`")


def c_functions():
    def wave(x):
        return math.exp(-x * x) * math.cos(40 * x)

    def callables(module):
        carray = module.carray

        def spread(values, count, result, data):
            window = carray(values, (count,))
            result[0] = window.max() - window.min()
            return 1

        signatures = ["float64(float64)", "intc(CPointer(float64), intp, CPointer(float64), voidptr)"]
        return [module.cfunc(signature)(function) for signature, function in zip(signatures, (wave, spread))]

    sides, image = [callables(module) for module in (kb, numba)], np.random.default_rng(0).random((50, 50))
    integral = lambda function: integrate.quad(function, 0, 5, limit=500)
    yield Row(
        "`quad` of a `cfunc`", *best_times(*[(integral, LowLevelCallable(it.ctypes)) for it, _ in sides]), "Numba"
    )
    calls = [(ndimage.generic_filter, image, LowLevelCallable(it.ctypes), 3) for _, it in sides]
    yield Row("`generic_filter` of a `cfunc`, 2,500 windows", *best_times(*calls), "Numba")


def count_up(count):
    for i in range(count):  # noqa: UP028
        yield i


def objects():
    def counter(module):
        @importlib.import_module(f"{module.__name__}.experimental").jitclass([("count", module.int64)])
        class Counter:
            def __init__(self):
                self.count = 0

            def advance(self):
                self.count += 1

        return Counter()

    times = best_times(*[(lambda one: one.advance(), counter(module)) for module in (kb, numba)])
    yield Row("A method of a `jitclass`", *times, "Numba")
    times = best_times(*[(lambda kernel: sum(kernel(1000)), module.njit(count_up)) for module in (kb, numba)])
    yield Row("1,000 items of a generator", *times, "Numba")


def normal_total(rng, count):
    total = 0.0
    for _ in range(count):
        total += rng.standard_normal()
    return total


def global_total(count):
    total = 0.0
    for _ in range(count):
        total += np.random.random()
    return total


def draws():
    for name, function, arguments in [
        ("normal draws from a `Generator`", normal_total, [np.random.default_rng(0)]),
        ("of `np.random.random()`", global_total, []),
    ]:
        kernels = [module.njit(function) for module in (kb, numba)]
        for count in 1000, 100_000:
            yield Row(f"{count:,} {name}", *best_times(*[(kernel, *arguments, count) for kernel in kernels]), "Numba")


def in_new_process(program):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "program.py")).write_text(program)
        return float(subprocess.run([sys.executable, path], capture_output=True, check=True).stdout)


def imports():
    # An installer does this, but not for an editable package.
    compileall.compile_dir(Path(kb.__file__).parent, quiet=1)
    program = "import time, numpy\nstart = time.perf_counter()\nimport {}\nprint(time.perf_counter() - start)"
    rounds = [[in_new_process(program.format(name)) for name in ("kernbox", "numba")] for _ in range(3)]
    yield Row("Import, after NumPy", *map(min, zip(*rounds)), "Numba")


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
    for name, kernel in [
        ("A `prange` on two threads", kb.njit(parallel=True)(total_escape_time)),
        ("A parallel ufunc on two threads", kb.vectorize(target="parallel")(escape_time)),
    ]:
        calls = [(on_threads, count, kernel, levels) for count in (2, 1)]
        yield Row(name, *best_times(*calls, seconds=1, clock=time.perf_counter), "one thread")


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
        yield Row(f"A new result of {mebibytes} MiB", *best_times((kb.njit(doubled), x), (doubled, x)), "NumPy")
    for size in 8, 100_000:
        yield jitted(f"1,000 allocations of {size:,} elements", temporaries, 1000, size)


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
x = np.ones(1 << 25)
before = peak()
result = fused(x)
print(peak() - before)
"""


def memory():
    yield Row("Peak extra memory of a fused expression", in_new_process(PEAK), 1 << 28, "its output", "B")


def spelled(value, unit):
    scales = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")], "B": [(2**20, "MiB")]}[unit]
    scale, name = next((pair for pair in scales if value >= pair[0]), scales[-1])
    return f"{value / scale:.3g} {name}"


def section():
    def line(row):
        ratio = f"{row.ours / row.other:.2f}"
        return [row.name, spelled(row.ours, row.unit), spelled(row.other, row.unit), ratio, row.against]

    # A child's peak starts from its parent's, so it is measured before this process grows.
    parts = [memory, calls, ufuncs, c_functions, objects, draws, imports, threads, allocation]
    rows = [row for part in parts for row in part()]
    return table(["Measure", "kernbox", "The other", "Ratio", "To"], map(line, rows))
