"""What is set up on first use must not leave a forked child waiting, and importing checks NumPy's version."""

import re
import subprocess
import sys

import pytest

from kernbox import _native

# Statics of PyO3 and rust-numpy that wait for the GIL while they are locked.
LOCKED_WHILE_SET = re.compile(r"(pyo3|numpy)::.*::(INTERNED|TYPE|TYPE_OBJECT|MOD_NAME|API_VERSION|PY_\w+_API)\b")
# The first serves only the message of a panic, and we have our own table of the second's functions.
NEVER_USED = re.compile(r"PyTracebackMethods>::format|numpy::npyffi::ufunc::")

UNSET_STATICS = """
import ast, ctypes, sys
path, start, statics = ast.literal_eval(sys.stdin.read())
base = ctypes.cast(ctypes.CDLL(path).PyInit__native, ctypes.c_void_p).value - start
read = lambda: [ctypes.string_at(base + offset, size) for offset, size, _ in statics]
before = read()
import kernbox
print(*[name for (_, _, name), old, new in zip(statics, before, read()) if old == new], sep="\\n", end="")
"""

FORKING = """
import os, signal, sys, threading, time
import numpy as np
import kernbox as kb

def decorated():
    return kb.vectorize(lambda x: np.exp(x))(np.zeros(3)).sum()

def sandboxed():
    return kb.Sandbox(60, compile_timeout=60).compile("def f(x): return (x + 1).sum()").f(np.zeros(3))

use = globals()[sys.argv[1]]
for delay in 0.001, 0.003, 0.01, 0.02, 0.04, 0.08:
    # Each trial needs a process that has not used kernbox yet.
    if trial := os.fork():
        assert os.waitpid(trial, 0)[1] == 0, delay
        continue
    threading.Thread(target=use).start()
    time.sleep(delay)
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(int(use() != 3))
    os._exit(os.waitpid(child, 0)[1] != 0)
"""

FORKING_IN_A_GETTER = """
import os, signal, threading
import kernbox as kb

is_inside, has_forked = threading.Event(), threading.Event()

class Slow(kb.UfuncKernel):
    def _count_outputs(self):
        is_inside.set()
        has_forked.wait()
        return 1

kernel = kb.vectorize(lambda x: x)
kernel.__class__ = Slow
threading.Thread(target=lambda: kernel.nout).start()
is_inside.wait()
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(int(kb.vectorize(lambda x: x + 1)(2) != 3))
has_forked.set()
assert os.waitpid(child, 0)[1] == 0
"""


def run(*arguments, given=""):
    return subprocess.run([sys.executable, *arguments], input=given, capture_output=True, text=True, timeout=600)


def test_importing_sets_the_statics_of_pyo3_and_rust_numpy():
    listing = subprocess.check_output(["nm", "--demangle", "--print-size", _native.__file__], text=True)
    rows = re.findall(r"^(\w+) (\w+) (\w) (.*)$", listing, re.MULTILINE)
    if not rows:
        pytest.skip("the extension of a wheel is stripped of the names of its statics")
    [start] = [int(offset, 16) for offset, _, _, name in rows if name == "PyInit__native"]
    statics = [
        (int(offset, 16), int(size, 16), name)
        for offset, size, section, name in rows
        if section in "bBdD" and LOCKED_WHILE_SET.search(name) and not NEVER_USED.search(name)
    ]
    assert any("PY_ARRAY_API" in name for _, _, name in statics)
    done = run("-c", UNSET_STATICS, given=repr((_native.__file__, start, statics)))
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


@pytest.mark.parametrize("use", ["decorated", "sandboxed"])
def test_a_child_forked_during_another_threads_first_kernel_can_compile(use, tmp_path):
    (tmp_path / "program.py").write_text(FORKING)
    done = run(tmp_path / "program.py", use)
    assert done.returncode == 0, done.stderr


def test_a_child_forked_while_another_thread_sets_up_a_ufunc_can_use_one():
    done = run("-c", FORKING_IN_A_GETTER)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("version", ["1.26.4", "2.0.2"])
def test_a_numpy_that_is_too_old_is_refused(version):
    done = run("-c", f"import numpy; numpy.__version__ = {version!r}; import kernbox")
    assert f"ImportError: kernbox needs NumPy 2.1 or newer, and this is {version}" in done.stderr
