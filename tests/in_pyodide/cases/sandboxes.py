import numpy as np
from harness import assert_same, raises

import kernbox as kb

TEXT = """
import kernbox as kb
import numpy as np
from scipy.special import gammaln

WEIGHTS = np.array([1, 2, 1]) / 4

class Negative(ValueError):
    pass

def smooth(x):
    return np.convolve(x, WEIGHTS, "valid")

def fill(out, value=7):
    print("filling", len(out))
    out[:] = value
    if value < 0:
        raise Negative("below zero")
    return out

def append(items): items.append(1)
def special(x): return gammaln(x)
def allocate(n): return np.ones(n)
def recurse(n): return recurse(n + 1) + 1 if n else 0

def spin(n):
    while n:
        n |= 1

def chatter():
    while True:
        print("again")

@kb.vectorize
def add(x, y): return x + y
"""


def check_a_text():
    module = kb.Sandbox().compile(TEXT)
    assert list(module)[:2] == ["smooth", "fill"]
    assert_same(module.smooth(np.array([0.0, 9, 4, 9, 0])[::2]), np.array([2.0]))
    assert module.special(3.0) == np.log(2) and module.add.reduce(np.ones(3)) == 3
    assert module.add(np.ones(2), 1, out=kb.writable(out := np.zeros(2))) is out and out.tolist() == [2, 2]
    with raises(kb.CompileError, "cannot import `js`"):
        kb.Sandbox().compile("import js")


def check_arguments_are_read_only():
    module, out, items = kb.Sandbox().compile(TEXT), np.zeros(4), []
    report = module.fill.run(out)
    assert isinstance(report.error, ValueError) and report.output == "filling 4\n" and not out.any()
    report = module.fill.run(kb.writable(out), -1)
    assert isinstance(report.error, ValueError) and type(report.error).__name__ == "Negative" and not out.any()
    report = module.fill.run(kb.writable(out[::2]))
    assert out.tolist() == [7, 0, 7, 0] and report.value.flags.owndata and report.peak_memory > 0
    with raises(ValueError, "read-only"):
        module.append(items)
    module.append(kb.writable(items))
    assert items == [1]


def check_limits():
    module = kb.Sandbox(timeout=0.2, memory="1MiB", output=100).compile(TEXT)
    with raises(kb.TimeLimitExceeded, "0.2") as caught:
        module.spin(1)
    assert caught.exception.__notes__[0].startswith(("line 27", "line 28"))
    with raises(kb.MemoryLimitExceeded, "1048576"):
        module.allocate(10**6)
    with raises(RecursionError, "depth"):
        module.recurse(1)
    assert "limit of 100 characters" in str(module.chatter.run().error)
    with raises(ValueError, "`output` must be a number of bytes"):
        kb.Sandbox(output="much")


def check_a_function():
    table = np.ones(2)
    kernel = kb.Sandbox().compile(lambda x: x.sum() + table[0])
    assert kernel(np.ones(3)) == 4
    with raises(ValueError, "read-only"):
        kb.Sandbox().compile(lambda: table.fill(0))()
    assert_same(kb.Sandbox().compile(kb.vectorize(lambda x: -x))(table), -table)
