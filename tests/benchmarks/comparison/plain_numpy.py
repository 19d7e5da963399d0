"""Whether a decorator makes plain NumPy code slower. Both sides use every core that the process has."""

import time
from statistics import geometric_mean

import kernbox as kb

from . import cases, tables

ROUNDS = 5


def _seconds(function, arguments):
    # The other side's threads spin for a while after its call.
    time.sleep(0.02)
    function(*arguments)
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def measure():
    """The best seconds of each function by name, under `njit` and as it is."""
    times = {}
    for name, case in cases.load(cases.NUMPY_CODE, kb).items():
        arguments, sides = case.arguments(), (case.kernel, case.kernel.py_func)
        cases.assert_same(*([side(*arguments)] for side in sides), case.rtol)
        rounds = [[_seconds(side, arguments) for side in sides] for _ in range(ROUNDS)]
        times[name] = tuple(map(min, zip(*rounds)))
    return times


def table(one_core, two_cores):
    def cells(ours, numpys):
        return [tables.milliseconds(ours), tables.milliseconds(numpys), f"{ours / numpys:.2f}"]

    lines = [[f"`{name}`", *cells(*one_core[name]), *cells(*two_cores[name])] for name in one_core]
    means = (geometric_mean(ours / numpys for ours, numpys in times.values()) for times in (one_core, two_cores))
    lines.append(["Geometric mean", *(cell for mean in means for cell in ("", "", f"**{mean:.2f}**"))])
    header = ["Function", "kernbox, one core", "NumPy", "Ratio", "kernbox, two cores", "NumPy", "Ratio"]
    return tables.table(header, lines)
