"""Kernels under threads, small stacks, fork, faulthandler and very large arrays."""

import mmap
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb

PRELUDE = """
import faulthandler, os, signal, threading, time
import kernbox as kb, numpy as np

@kb.njit
def depth(n):
    return 1 + depth(n - 1) if n else 0

@kb.njit(timeout=0.1)
def spin(n):
    while n:
        n = n * 3 % 7
    return n

def raised(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return type(error).__name__

def exercise():
    pick = kb.njit(lambda a, i: a[i] // i)
    errors = [raised(depth, -1), raised(spin, 1), raised(pick, np.ones(2), 5), raised(kb.njit(lambda i: 1 // i), 0)]
    print(depth(5000), kb.vectorize(lambda x: x + 1)(np.ones(1000))[0], *errors, flush=True)
"""
EXPECTED = "5000 2.0 RecursionError TimeLimitExceeded IndexError ZeroDivisionError"


@pytest.fixture
def run(tmp_path):
    def run(program):
        (tmp_path / "program.py").write_text(PRELUDE + program)
        done = subprocess.run([sys.executable, tmp_path / "program.py"], capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return run


def test_on_a_thread_with_a_small_stack(run):
    assert run("threading.stack_size(128 << 10)\nthreading.Thread(target=exercise).start()") == [EXPECTED]


def test_with_faulthandler_switched_on_and_off_around_the_engine(run):
    program = "faulthandler.enable()\nexercise()\nfaulthandler.disable()\nexercise()\nfaulthandler.enable()\nexercise()"
    assert run(program) == [EXPECTED] * 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_in_a_child_forked_while_another_thread_runs_kernels(run):
    program = """
def busy():
    while True:
        raised(spin, 1)

exercise()
threading.Thread(target=busy, daemon=True).start()
for _ in range(3):
    time.sleep(0.02)
    if not (child := os.fork()):
        exercise()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""
    assert run(program) == [EXPECTED] * 4


def test_the_interpreter_exits_while_a_daemon_thread_is_in_a_kernel(run):
    program = "threading.Thread(target=kb.njit(spin.py_func), args=[1], daemon=True).start()\ntime.sleep(0.3)\nprint(1)"
    assert run(program) == ["1"]


def test_many_threads_compile_and_call_one_kernel():
    def scaled_total(values, factor):
        total = 0.0
        for value in values:
            total += value * factor
        return total

    total, scale = kb.njit(scaled_total), kb.vectorize(lambda value, factor: value * factor)
    together = threading.Barrier(6)

    def work(factor):
        values = np.ones(400_000, ["f8", "i8", "f4"][factor % 3])
        together.wait(timeout=30)
        return {float(result) for _ in range(5) for result in (total(values, factor), scale(values, factor).sum())}

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == [{400_000.0 * factor} for factor in range(6)]


def test_arrays_over_4_gib_are_borrowed_and_allocated():
    """Only a few of their pages are ever touched."""
    size = 5 << 30

    @kb.njit
    def move_last(source):
        target = np.zeros(source.size, np.uint8)
        for i in range(source.size - 100, source.size):
            target[i] = source[i]
        source[-1] = 9
        return target

    source = np.frombuffer(mmap.mmap(-1, size), np.uint8)
    source[-100:] = np.arange(100)
    target = move_last(source)
    assert (target.size, target[-100:].tolist(), source[-1]) == (size, list(range(100)), 9)
    assert kb.vectorize(lambda byte: byte + 1)(source[:: -(1 << 30)]).tolist() == [10, 1, 1, 1, 1]
    with pytest.raises(IndexError):
        kb.njit(lambda array, i: array[i])(source, size)
