"""Host routines keep to the limits of a call, and can be interrupted."""

import signal

import numpy as np
import pytest

import kernbox as kb


def huge(n, dtype=float):
    return np.broadcast_to(dtype(1), (n, n))


def forever(a):
    while True:
        a = np.linalg.inv(a)


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (lambda a: a[:600] @ a[:, :600], huge(10**8)),
        (lambda a: a[:600] @ a[:, :600], huge(10**8, np.int64)),
        (lambda a: np.linalg.svdvals(a), huge(10**4)),
        (lambda a: np.linalg.det(a), np.broadcast_to(np.eye(50), (10**6, 50, 50))),
        (lambda a: np.fft.fft(a[0], 3 * 10**7), huge(1)),
        (lambda a: np.random.default_rng(1).zipf(1.01, 10**8), huge(1)),
        (forever, np.eye(200)),
        (lambda a: np.linalg.inv(a + np.eye(len(a))), huge(3000)),
        (lambda a: a @ a[0], huge(10**5)),
        (lambda a: np.argsort(np.arange(len(a)) * 7919 % 1_000_003), huge(2 * 10**7)),
    ],
)
def test_time_limit(function, argument):
    with pytest.raises(kb.TimeLimitExceeded):
        kb.njit(timeout=0.05)(function)(argument)


@pytest.mark.parametrize(
    "function",
    [lambda a: np.linalg.det(a), lambda a: np.fft.fft(a[0], 50_000), lambda a: np.partition(a[:200], 7, None)],
)
def test_scratch_memory_counts(function):
    with pytest.raises(kb.MemoryLimitExceeded):
        kb.njit(memory="1MiB")(function)(huge(500))


def test_a_matrix_too_large_to_copy():
    with pytest.raises(MemoryError):
        kb.njit(lambda a: np.linalg.det(a))(huge(10**9))


def test_a_signal_stops_a_decomposition():
    def interrupt(*_):
        raise KeyboardInterrupt

    @kb.njit
    def decompose(a, finished):
        np.linalg.eigvals(a)
        finished[0] = True

    a, finished = np.random.default_rng(0).random((400, 400)) + 0j, np.zeros(1, bool)
    decompose(a[:2, :2].copy(), finished.copy())
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            decompose(a, finished)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert not finished[0]
