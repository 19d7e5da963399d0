"""A kernel with `yield` gives Python a lazy generator."""

import gc
import itertools
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import kernbox as kb


@kb.njit
def fibonacci(a=0, b=1):
    while True:
        yield a
        a, b = b, a + b


@kb.njit
def scaled_rows(a, factor):
    for i, row in enumerate(a):
        yield i, row, row * factor


def test_an_endless_generator_gives_what_is_asked_and_then_ends():
    before = threading.active_count()
    assert list(itertools.islice(fibonacci(b=2), 6)) == [0, 2, 2, 4, 6, 10]
    gc.collect()
    assert threading.active_count() == before


def test_generators_of_one_kernel_can_be_interleaved():
    assert list(itertools.islice(zip(fibonacci(), fibonacci(2, 1)), 4)) == [(0, 2), (1, 1), (1, 3), (2, 4)]


def test_items_outlive_the_call():
    a = np.arange(6.0).reshape(2, 3)
    np.testing.assert_equal(list(scaled_rows(a, 2)), list(scaled_rows.py_func(a, 2)))


def test_it_runs_only_as_far_as_it_is_iterated():
    @kb.njit
    def mark(a):
        for i in range(len(a)):
            a[i] = 1
            yield a[-1]

    a = np.zeros(3)
    items = mark(a)
    assert not a.any() and next(items) == 0 and a.tolist() == [1, 0, 0]
    a[-1] = 7
    assert next(items) == 7


def test_an_exception_comes_after_the_items_before_it():
    @kb.njit
    def reciprocals(n):
        for i in range(n, -1, -1):
            yield 1 / i

    items = reciprocals(2)
    assert [next(items), next(items)] == [0.5, 1.0]
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_wrong_arguments_are_refused_at_the_call():
    with pytest.raises(TypeError):
        fibonacci(1, 2, 3)


def test_a_kernel_still_inlines_it_and_it_can_be_pickled():
    @kb.njit
    def first_above(limit):
        for value in fibonacci():
            if value > limit:
                return value

    assert first_above(100) == 144
    assert next(pickle.loads(pickle.dumps(fibonacci))(5)) == 5


def test_a_signal_stops_a_generator_that_never_yields():
    @kb.njit
    def stuck(n):
        while n > 0:
            pass
        yield n

    def interrupt(*_):
        raise KeyboardInterrupt

    assert list(stuck(0)) == [0]
    before, handler = threading.active_count(), signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            next(stuck(1))
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert threading.active_count() == before


def test_python_exits_cleanly_with_a_generator_suspended():
    script = "import kernbox as kb\n@kb.njit\ndef f():\n    yield 1\n    yield 2\nitems = f()\nprint(next(items))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "1\n", "")


def test_errstate_reaches_the_generator():
    @kb.njit
    def reciprocals(a):
        for value in a:
            yield 1 / value

    values = np.array([2.0, 0.0])
    assert list(reciprocals(values)) == [0.5, np.inf]
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        list(reciprocals(values))
    items = reciprocals(values)
    next(items)
    with np.errstate(divide="raise"), pytest.raises(RuntimeError, match="errstate"):
        next(items)
