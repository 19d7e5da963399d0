"""Signals, time limits and memory limits stop any kernel, which then still works."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb


def steps_to_exceed(level):
    x, steps = 0.5, 0
    while x <= level:
        x = 3.9 * x * (1.0 - x)
        steps += 1
    return steps


def fill_with_steps(level, out):
    out[0] = steps_to_exceed(level)


def branch_forever(depth):
    return branch_forever(depth - 1) + branch_forever(depth - 1) if depth > 1 else 1


def endless(array):
    """A practically endless reduction of short rows, in no memory."""
    return np.broadcast_to(array, (10**12, 3))


# Each makes a call that ends soon for 0.9 and never for 2.0.
CALLS = {
    "loop": lambda **options: kb.njit(**options)(steps_to_exceed),
    "recursion": lambda **options: kb.njit(**options)(lambda level: branch_forever(int(40 * level - 35) ** 2)),
    "ufunc": lambda **options: kb.vectorize(**options)(steps_to_exceed),
    "gufunc": lambda **options: kb.guvectorize("()->()", **options)(fill_with_steps),
    "large ufunc": lambda **options: (
        lambda level, ufunc=kb.vectorize(**options)(steps_to_exceed): ufunc(np.full(1000, level))[0]  # noqa: B008
    ),
    "short inner loops": lambda **options: (
        lambda level, add=kb.vectorize(**options)(lambda a, b: a + b): (  # noqa: B008
            add.reduce(endless(np.array([1.0, 0, 0]))[: 1 if level < 1 else None])[0]
        )
    ),
}
every_call = pytest.mark.parametrize("make", CALLS.values(), ids=CALLS)


@pytest.fixture
def on_alarm():
    """Runs a handler on the main thread a moment from now."""

    def arm(handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)

    previous = signal.getsignal(signal.SIGALRM)
    yield arm
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


@every_call
def test_ctrl_c_ends_a_call(make, on_alarm):
    # The limit only keeps a failure from hanging the suite.
    call = make(timeout=30)
    assert call(0.9) == 1
    with pytest.raises(KeyboardInterrupt):
        on_alarm(signal.default_int_handler)
        call(2.0)
    assert call(0.9) == 1


def test_a_signal_handler_may_call_the_running_kernel(on_alarm):
    @kb.njit(timeout=30)
    def wait_for(flag, value):
        flag[1] = value
        while flag[0] != value:
            flag[0] = flag[1] if flag[1] < 0 else flag[0]
            flag[2] += 1
        return value

    inner = np.array([7, 0, 0])
    wait_for(inner, 7)

    def handler(*_):
        raise InterruptedError(wait_for(inner, 7))

    with pytest.raises(InterruptedError, match="7"):
        on_alarm(handler)
        wait_for(np.zeros(3, int), 1)


@every_call
@pytest.mark.parametrize("on_thread", [False, True])
def test_a_time_limit_ends_a_call(make, on_thread):
    call = make(timeout=0.05)
    with ThreadPoolExecutor(1) as pool:
        run = (lambda level: pool.submit(call, level).result()) if on_thread else call
        with pytest.raises(kb.TimeLimitExceeded, match="0.05 s") as caught:
            run(2.0)
        assert isinstance(caught.value, TimeoutError)
        assert run(0.9) == 1


@every_call
def test_other_threads_run_during_a_long_call(make):
    call, ticks, done = make(timeout=0.3), [], threading.Event()
    call(0.9)

    def tick():
        # Without a GIL, a wait for the event first yields the processor many times, which is slow on a busy machine.
        while not done.is_set():
            time.sleep(0.005)
            ticks.append(time.monotonic())

    thread = threading.Thread(target=tick)
    thread.start()
    start = time.monotonic()
    with pytest.raises(kb.TimeLimitExceeded):
        call(2.0)
    done.set()
    thread.join()
    assert any(start + 0.05 < moment < start + 0.28 for moment in ticks)


def churn(size, rounds):
    total = 0.0
    for i in range(rounds):
        scratch = np.zeros(size)
        scratch[i % size] = 1
        total += scratch[(i * 7) % size]
    return total


def test_a_memory_limit_counts_what_is_alive_at_one_time():
    kernel = kb.njit(memory="1MiB")(churn)
    assert kernel(50_000, 100) == churn(50_000, 100)
    with pytest.raises(kb.MemoryLimitExceeded, match="1048576") as caught:
        kernel(200_000, 1)
    assert isinstance(caught.value, MemoryError)
    assert kernel(10, 100_000) == churn(10, 100_000)


def test_arguments_do_not_count_against_the_memory_limit():
    assert kb.njit(memory=0)(lambda values: values[-1])(np.ones(10**6)) == 1


def test_an_impossible_allocation_is_a_memory_error():
    kernel = kb.njit(lambda size: np.empty(size))
    with pytest.raises(MemoryError):
        kernel(2**55)
    assert kernel(3).shape == (3,)
