"""The interpreter for debuggers, the time of each line, and names for `perf`."""

import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kernbox as kb
from support.compare import assert_same
from support.source import define

samples = pytest.mark.skipif(sys.platform == "win32", reason="it has no timer of processor time")

PROGRAM = """
from kernbox.experimental import jitclass

@kb.njit("float32(float32, int64)")
def scaled(x, n=2):
    return x * n

@kb.vectorize(identity=0)
def plus(a, b):
    return a + b

@kb.vectorize(["float32(float32)", "float64(float64)"])
def half(a):
    return a / 2

@kb.vectorize
def split(a):
    return a // 2, a / 2

@kb.guvectorize("(n),()->(n),()")
def shifted(row, by, out, count):
    out[:] = row + by
    count[0] = len(row)

@kb.guvectorize(["void(float64[:], float64[:])"], "(n)->(m)", sizes=lambda n: {"m": n - 1})
def steps(row, out):
    out[:] = row[1:] - row[:-1]

@kb.stencil(cval=-1)
def smooth(a):
    return a[0, -1] + a[1, 0]

@kb.cfunc("float64(CPointer(float64), intp)")
def total(values, n):
    return kb.carray(values, n).sum()

@jitclass
class Counter:
    count: int

    def __init__(self):
        self.count = 0

    def add(self, n):
        self.count += n
        return self.count

def results():
    m, out = np.arange(6, dtype=np.int16).reshape(2, 3), np.zeros((2, 3))
    plus(m, 0.5, out=out, where=m > 2)
    return [
        scaled(3), plus(m, 1), plus(2, 3), plus.reduce(m, axis=1), plus.accumulate(m[0]), plus.outer(m[0], m[1]), out,
        half(m), half(np.arange(2)), split(m), shifted(m, 0.5), shifted(m, 1, axis=0),  steps(m), smooth(m),
        Counter().add(2),
        plus(pd.Series([1, 2], [5, 6]), 1).to_dict(), total.ctypes(np.ctypeslib.as_ctypes(np.ones(3)), 3),
    ]
"""


def test_every_decorator_runs_in_the_interpreter(monkeypatch):
    expected = define(PROGRAM, "results", pd=pd)()
    monkeypatch.setenv("KERNBOX_DISABLE_JIT", "1")
    results, called = define(PROGRAM, "results", pd=pd), set()
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code.co_name))
    try:
        actual = results()
    finally:
        sys.setprofile(None)
    assert called >= {"scaled", "plus", "half", "split", "shifted", "steps", "smooth", "total", "add"}
    assert_same(actual, expected)


def test_untrusted_text_is_still_compiled(monkeypatch):
    monkeypatch.setenv("KERNBOX_DISABLE_JIT", "1")
    kernel = kb.njit("int64(int64)")(lambda n: sys._getframe().f_code.co_argcount + n)
    assert kernel(1) == 2
    with pytest.raises(kb.CompileError):
        kb.Sandbox().compile("import kernbox as kb\n@kb.njit\ndef f(): return eval('1')").f()
    stored = pickle.dumps(kb.njit(lambda n: n + 1))
    monkeypatch.delenv("KERNBOX_DISABLE_JIT")
    assert type(pickle.loads(stored)) is kb.FunctionKernel


PROFILED = """
def churn(x):
    for _ in range(3000):
        x = x * 0.999 + 1.0
    return x

def kernel(m, n):
    total = math.gamma(n * 1e-5)
    for i in range(n):
        total = churn(total)
    for i in range(200 * n):
        total += math.gamma(i * 1e-6 + 1) * (i < 2)
    for i in range(n // 100):
        total += (m @ m)[0, 0]
    return total
"""


@samples
def test_the_time_of_each_line():
    kernel, arguments = kb.njit(define(PROFILED)), (np.ones((200, 200)), 8000)
    expected, code = kernel(*arguments), kernel.inspect_wasm()
    profile = kernel.profile(*arguments)
    assert profile.result == expected and kernel.inspect_wasm() == code
    seconds = {line.line: line.seconds for line in profile.lines}
    # A loop, a function of the library that an earlier line calls too, and a host routine.
    assert {4, 12, 14} <= set(seconds) and 8 not in seconds, profile
    assert 0 < sum(seconds.values()) <= profile.seconds * 1.001
    assert "x = x * 0.999 + 1.0" in repr(profile) and "(i &lt; 2)" in profile._repr_html_()


@samples
def test_profiling_leaves_the_process_as_it_was():
    kernel = kb.njit(lambda a: a[5])
    with pytest.raises(IndexError):
        kernel.profile(np.ones(1))
    assert signal.getitimer(signal.ITIMER_PROF) == (0, 0)
    assert kb.vectorize(lambda x: x + 1).profile(1.0).result == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has `perf`")
def test_names_for_perf():
    script = "import kernbox as kb, os\ndef orbit(x): return x + 1\nkb.njit(orbit)(1)\nprint(os.getpid())"
    process = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"KERNBOX_PERF_MAP": "1"})
    path = Path(f"/tmp/perf-{int(process)}.map")
    start, size, name = path.read_text().split()
    path.unlink()
    assert int(start, 16) and int(size, 16) and name == "kernbox::orbit"
