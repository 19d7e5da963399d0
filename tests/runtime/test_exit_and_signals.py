"""The process survives its own exit, changes to its signal handlers, and panics."""

import signal
import subprocess
import sys

import pytest


@pytest.fixture
def run(tmp_path):
    def run(program):
        (tmp_path / "program.py").write_text(program)
        command = [sys.executable, "program.py"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return run


EXITING = """
import os, random, sys, threading, time
import kernbox as kb, numpy as np

@kb.njit(parallel=True)
def total(a):
    result = 0.0
    for i in kb.prange(len(a)):
        result += a[i]
    return result

@kb.njit
def count(n):
    for i in range(n):
        yield i

class Slow:
    def write(self, text):
        time.sleep(0.001)

class Lingering:
    '''Keeps the shutdown going until every thread has asked for the GIL.'''
    def __init__(self):
        self.items = count(9)
        next(self.items)

    def __del__(self, sleep=time.sleep, write=os.write):
        sleep(0.3)
        if next(self.items) == 1:
            write(1, b"done")

a, rng = np.ones(300_000), np.random.default_rng(0)
ufunc, shared = kb.vectorize(lambda x: x + 1), kb.vectorize(target="parallel")(lambda x: x + 1)
sandboxed = kb.Sandbox(60, compile_timeout=60).compile("def f(a): return a * 2").f
show, draw = kb.njit(lambda: print(1)), kb.njit(lambda rng: (rng.zipf(2.0, 9000), rng.random(9000), random.random()))
uses = [
    lambda: ufunc(a), lambda: shared(a), lambda: total(a), lambda: sandboxed(a), show, lambda: draw(rng),
    lambda: sum(count(99)), lambda: kb.njit(lambda x: x + 1)(1), lambda: kb.Sandbox().compile("def f(): pass").f(),
]

def repeat(use):
    while True:
        use()

sys.stdout, Slow.flush = Slow(), int
for use in uses:
    use()
# The threads keep this module's globals alive, but not those of another.
sys.modules["other"] = type(sys)("other")
sys.modules["other"].lingering = Lingering()
for use in uses:
    threading.Thread(target=repeat, args=[use], daemon=True).start()
time.sleep(0.3)
"""


def test_exit_while_daemon_threads_use_kernels_in_every_way(run):
    done = run(EXITING)
    assert (done.returncode, done.stdout) == (0, "done"), done.stderr


OVERFLOWING = """
import faulthandler, signal
import kernbox as kb, numpy as np

# Its frames are so large that the stack ends before the count of calls does.
text = "def deep(n, a):\\n" + "".join(f"    v{i} = a[{i}] * n\\n" for i in range(900))
text += "    r = deep(n + 1, a) if n > 0 else 0.0\\n" + "".join(f"    r = r * v{i} + 1\\n" for i in range(900))
exec(text + "    return r\\n")
kernels = kb.njit(deep), kb.Sandbox(60, compile_timeout=100).compile(text + "    return r\\n").deep
changes = [
    faulthandler.enable, faulthandler.disable, faulthandler.enable, faulthandler.disable,
    lambda: signal.signal(signal.SIGILL, signal.SIG_DFL),
    lambda: signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()),
]
for kernel in kernels:
    kernel(0, np.ones(900))
    for change in changes:
        change()
        try:
            kernel(1, np.ones(900))
        except RecursionError:
            print(end="!")
"""


def test_the_end_of_the_stack_raises_after_signal_handlers_have_changed(run):
    done = run(OVERFLOWING)
    assert (done.returncode, done.stdout, done.stderr) == (0, "!" * 12, "")


@pytest.mark.parametrize(
    ("steps", "reports"),
    [
        ("compile()", 0),
        ("enable(), compile()", 1),
        ("compile(), enable(), compile()", 1),
        ("compile(), enable(), compile(), disable(), compile()", 0),
        ("enable(), compile(), disable(), compile(), enable(), compile()", 1),
    ],
)
def test_a_crash_elsewhere_reaches_the_handler_that_is_in_force(run, steps, reports):
    done = run(f"""
import ctypes, resource, kernbox as kb
from faulthandler import disable, enable
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
compile = lambda: kb.njit(lambda: 1)()
{steps}
ctypes.string_at(8)
""")
    assert (done.returncode, done.stderr.count("Fatal Python error")) == (-signal.SIGSEGV, reports)


def test_a_dataset_that_is_cut_short_during_a_call_raises(run):
    done = run("""
import os, sys
import kernbox as kb, numpy as np
from kernbox.sandbox import Dataset

class Cutting:
    def write(self, text):
        os.truncate("data.npy", 200)
    flush = int

text = "def scan(x, out):\\n    print()\\n    out[0] = x.sum() + 1\\ndef view(x, out):\\n    print()\\n    return x"
module, out, sys.stdout = kb.Sandbox(60, compile_timeout=60).compile(text), np.zeros(1), Cutting()
for kernel in module.scan, module.view:
    np.save("data.npy", np.ones(100_000))
    try:
        kernel(Dataset("data.npy"), kb.writable(out))
    except OSError as error:
        print("shorter" in str(error), out[0], file=sys.__stdout__)
""")
    assert (done.returncode, done.stdout) == (0, "True 0.0\n" * 2), done.stderr


def test_a_panic_becomes_an_exception(run):
    done = run("""
import contextlib
import kernbox as kb, numpy as np

# PyO3 turns this exception back into a panic when Rust meets it. Each extension has its own, and here there is one.
[panic] = [cls for cls in BaseException.__subclasses__() if cls.__name__ == "PanicException"]

class Panicking:
    def write(self, text):
        raise panic("on purpose")

def show(x):
    if np.any(x > 0):
        print(1)
    return x

for kernel in kb.vectorize(show), kb.njit(show):
    # NumPy lets go of the GIL for the longer one.
    for size in 1, 10_000:
        kernel(np.zeros(size))
        try:
            with contextlib.redirect_stdout(Panicking()):
                kernel(np.ones(size))
        except kb.KernelError as error:
            print("on purpose" in str(error), kernel(np.zeros(size)).sum())
""")
    assert (done.returncode, done.stdout) == (0, "True 0.0\n" * 4), done.stderr
