"""Large generated kernels compile, and a signal or a deadline ends the work."""

import signal
from pathlib import Path

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.shapes import SHAPES, kernel_of_shape

ARGUMENTS = (np.array([0.25, 0.5, 0.125]), np.array([1, 2, 0]))
WEIGHTS = np.ones(3)


@pytest.mark.parametrize("shape", sorted(set(SHAPES) - {"integer_chain", "parallel_sums"}))
def test_a_large_kernel_gives_pythons_answer(shape):
    check_kernel(kernel_of_shape(shape, 150), *ARGUMENTS, rtol=1e-12)


@pytest.fixture
def alarm():
    """Sets a timer whose handler raises the given class, and takes it back."""

    def start(seconds, error):
        def handler(*_):
            raise error

        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    before = signal.getsignal(signal.SIGALRM)
    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_a_signal_is_never_taken_for_a_mistake_in_the_kernel(alarm, error, monkeypatch):
    # Python drops what a handler raises within a finalizer. Pytest's report of that would parse source, which
    # CPython 3.11.7 cannot do in the middle of parsing other source.
    monkeypatch.setattr("sys.unraisablehook", lambda _: None)
    interruptions = 0
    for step in range(80):
        kernel = kb.njit(lambda a: (a * WEIGHTS).sum() + np.random.rand(3).sum())
        try:
            alarm(5e-5 * (step + 1), error)
            kernel(WEIGHTS)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except error:
            interruptions += 1
        assert kernel(WEIGHTS) > 3
    assert interruptions > 0


def test_a_signal_ends_a_long_compilation(alarm):
    kernel = kb.njit(kernel_of_shape("reductions", 300))
    with pytest.raises(KeyboardInterrupt):
        alarm(0.05, KeyboardInterrupt)
        kernel(*ARGUMENTS)
    assert not kernel.signatures


def test_a_sandbox_does_not_start_what_it_could_not_stop():
    kernel = kb.Sandbox(compile_timeout=3).compile(kernel_of_shape("live_across_loops", 1500))
    threads = set(Path("/proc/self/task").iterdir())
    with pytest.raises(kb.CompileError, match="limit of 3 s"):
        kernel(*ARGUMENTS)
    assert set(Path("/proc/self/task").iterdir()) <= threads
