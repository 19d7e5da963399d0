"""How compile time grows when a kernel of a given shape is made ten times longer."""

import runpy
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kernbox as kb

from .measure import timed
from .tables import milliseconds, table

SHORT, LONG = 20, 200
# Ten would be linear. Fixed costs make it less, and caches a little more.
LIMIT = 15


def _statements(count):
    body = [f"    v = v * {1 + k / 1000} + x[i] / {k + 2}" for k in range(count)]
    return ["for i in range(len(x)):", "    v = y[i]", *body, "    y[i] = v"]


def _branches(count):
    body = [f"    if v > {k / count}: v = v * 0.5 + x[i] / {k + 2}" for k in range(count)]
    return ["for i in range(len(x)):", "    v = y[i]", *body, "    y[i] = v"]


def _accesses(count):
    return [f"y[{k}] = x[{k + 1}] * y[{k + 2}] + {k}" for k in range(count)]


def _loops(count):
    return [f"for i in range(len(x)): y[i] = y[i] * 0.5 + x[i] / {k + 2}" for k in range(count)]


def _expression(count):
    return ["return " + " + ".join(f"{'xy'[k % 2]} / {k + 2}" for k in range(count))]


def _array_statements(count):
    return [*(f"y = y * 0.5 + x / {k + 2}" for k in range(count)), "return y"]


SHAPES = {
    "Statements in one loop": _statements,
    "Branches in one loop": _branches,
    "Loads and stores, with no loop": _accesses,
    "Loops, one after another": _loops,
    "Terms of one array expression": _expression,
    "Array statements": _array_statements,
}


class Growth(NamedTuple):
    shape: str
    short: float
    long: float

    @property
    def factor(self):
        return self.long / self.short


def _compile_seconds(lines):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.py"
        path.write_text("def kernel(x, y):\n" + "".join(f"    {line}\n" for line in lines))
        kernels = (kb.njit(runpy.run_path(str(path))["kernel"]) for _ in range(3))
        return min(timed(kernel, np.ones(LONG + 2), np.ones(LONG + 2))[0] for kernel in kernels)


def section():
    growths = [Growth(shape, *(_compile_seconds(write(n)) for n in (SHORT, LONG))) for shape, write in SHAPES.items()]
    lines = ([each.shape, milliseconds(each.short), milliseconds(each.long), f"{each.factor:.1f}"] for each in growths)
    text = table(["What is repeated", f"{SHORT} times, ms", f"{LONG} times, ms", "Factor"], lines)
    if any(each.factor > LIMIT for each in growths):
        raise RuntimeError(f"compile time is not about linear:\n{text}")
    return text
