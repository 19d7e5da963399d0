"""Threads that draw from one generator get between them exactly the numbers that one thread would."""

import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.random import RandomState, default_rng

import kernbox as kb

MAKERS = [default_rng, RandomState, random.Random]
BOX = kb.Sandbox(60, compile_timeout=60)


def many(rng, count):
    out = np.empty(count)
    for i in range(count):
        out[i] = rng.random()
    return out


@kb.njit
def draw_slowly(rng, out):
    """It takes many turns, and has a loop between two draws."""
    noise = 0.5
    for i in range(0, len(out), 2):
        out[i] = rng.random()
        for _ in range(len(out)):
            noise = noise * noise - 1.9
        out[i + 1] = rng.random()
    return noise


@kb.njit(timeout=60)
def draw_until(rng, flags):
    while not flags[1]:
        rng.random()
        flags[0] = 1


@contextmanager
def drawing_in_the_background(rng):
    flags = np.zeros(2, np.int64)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(draw_until, rng, flags)
        try:
            while not (flags[0] or running.done()):
                time.sleep(0.001)
            yield
        finally:
            flags[1] = 1
        running.result()


def at_once(*jobs):
    together = threading.Barrier(len(jobs))
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: (together.wait(), job())[1], jobs))


def assert_is_the_stream(parts, rng, fresh):
    drawn = np.sort(np.concatenate(parts))
    assert np.array_equal(drawn, np.sort(kb.njit(many)(fresh, len(drawn))))
    assert rng.random() == fresh.random()


@pytest.mark.parametrize("make", MAKERS)
def test_kernels_ufuncs_and_python(make):
    rng, kernel, slow = make(1), kb.njit(many), np.empty(8000)
    ufunc = kb.vectorize(lambda _: rng.random())
    kernel(rng, 0), draw_slowly(rng, slow[:0]), ufunc(np.empty(0))
    parts = at_once(
        lambda: kernel(rng, 3_000_000),
        lambda: kernel(rng, 1_000_000),
        lambda: (draw_slowly(rng, slow), slow)[1],
        lambda: ufunc(np.empty(500_000)),
        lambda: many(rng, 100_000),
    )
    assert_is_the_stream(parts, rng, make(1))


@pytest.mark.parametrize(("module", "make"), [(np.random, RandomState), (random, random.Random)])
def test_the_global_streams(module, make):
    kernel = kb.njit(lambda count: np.array([module.random() for _ in range(count)]))
    kernel(1)
    module.seed(1)
    parts = at_once(lambda: kernel(500_000), lambda: kernel(500_000), lambda: many(module, 50_000))
    assert_is_the_stream(parts, module, make(1))


@pytest.mark.parametrize("make", MAKERS)
def test_calls_in_a_sandbox(make):
    rng, kernel = make(1), BOX.compile(many)
    kernel(kb.writable(rng), 0)
    assert_is_the_stream(at_once(*[lambda: kernel(kb.writable(rng), 1_000_000)] * 3), rng, make(1))


def test_a_sandbox_refuses_to_undo_a_draw_by_python(monkeypatch):
    rng = random.Random(1)
    kernel = BOX.compile("def f(rng):\n    print(rng.random())").f
    monkeypatch.setattr("sys.stdout.write", lambda text: text and rng.random())
    with pytest.raises(RuntimeError, match="would repeat"):
        kernel(kb.writable(rng))
    assert rng.random() == many(random.Random(1), 2)[1]


def test_a_sandbox_keeps_the_second_of_a_pair_of_gauss():
    rng, expected = random.Random(1), random.Random(1)
    kernel = BOX.compile("def f(rng): return rng.gauss()").f
    drawn = [rng.gauss(), kernel(kb.writable(rng)), kernel(kb.writable(rng)), rng.gauss(), rng.gauss()]
    assert drawn == [expected.gauss() for _ in drawn]


def test_two_generators_in_opposite_orders_and_twice():
    first, second = default_rng(1), RandomState(2)
    kernel = kb.njit(lambda a, b, c: (a.random(200_000), b.random(200_000), c.random(9), a.zipf(2.0, 0)))
    kernel(default_rng(), RandomState(), default_rng()), kernel(RandomState(), default_rng(), RandomState())
    forward, backward = at_once(
        lambda: [kernel(first, second, first) for _ in range(5)],
        lambda: [kernel(second, first, second) for _ in range(5)],
    )
    for own, other, rng, fresh in (
        (forward, backward, first, default_rng(1)),
        (backward, forward, second, RandomState(2)),
    ):
        assert_is_the_stream([*(part for each in own for part in each[::2]), *(each[1] for each in other)], rng, fresh)


@pytest.mark.parametrize("make", MAKERS)
def test_python_draws_while_a_generator_kernel_is_suspended(make):
    @kb.njit
    def stream(rng):
        while True:
            yield rng.random()

    rng = make(1)
    items = stream(rng)
    assert [each for _ in range(3) for each in (next(items), rng.random())] == many(make(1), 6).tolist()


@pytest.mark.parametrize("make", MAKERS)
def test_a_kernel_that_waits_for_a_thread_lets_it_draw(make):
    rng = make(1)
    with drawing_in_the_background(rng):
        assert rng.random() != kb.njit(many)(rng, 1)[0]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_during_a_kernel_can_draw():
    rng = default_rng(1)
    with drawing_in_the_background(rng):
        if not (child := os.fork()):
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            os._exit(int(rng.random() >= 1))
        assert os.waitpid(child, 0)[1] == 0


def test_the_wait_for_a_generator_can_be_stopped():
    rng, kernel = default_rng(1), kb.njit(many)
    kernel(rng, 0)
    with ThreadPoolExecutor(1) as other:
        other.submit(rng.bit_generator.lock.acquire).result()
        with pytest.raises(kb.TimeLimitExceeded):
            kb.njit(many, timeout=0.05)(rng, 1)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
            kernel(rng, 1)
        other.submit(rng.bit_generator.lock.release).result()
    assert kernel(rng, 1)[0] == default_rng(1).random()
