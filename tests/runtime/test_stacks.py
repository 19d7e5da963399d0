"""The compiler and deep kernels have stacks of their own. CPython must run on the thread's, or 3.14.0 dies."""

import contextlib
import signal
from pathlib import Path

import pytest

import kernbox as kb
from kernbox.extending import overload

SYSTEM_CALL = Path("/proc/thread-self/syscall")

pytestmark = pytest.mark.skipif(not SYSTEM_CALL.exists(), reason="only Linux tells a thread its stack pointer")


def stack_in_use():
    """The end of the mapping that the stack pointer is in."""
    pointer = int(SYSTEM_CALL.read_text().split()[-2], 16)
    ranges = (line.split()[0].split("-") for line in Path("/proc/self/maps").read_text().splitlines())
    return next(end for start, end in ranges if int(start, 16) <= pointer < int(end, 16))


class Stacks(set):
    """A stream that notes the stack of each write."""

    def write(self, _text):
        self.add(stack_in_use())


def count_down(depth):
    if depth == 0:
        print("bottom")
        return 0
    return count_down(depth - 1) + 1


def branch(depth):
    return branch(depth - 1) + branch(depth - 1) if depth > 1 else 1


compilers = pytest.mark.parametrize("compiled", [kb.njit, kb.Sandbox(timeout=60).compile], ids=["decorator", "sandbox"])


@compilers
def test_a_routine_of_a_recursive_kernel(compiled):
    with contextlib.redirect_stdout(Stacks()) as stacks:
        assert compiled(count_down)(500) == 500
    assert stacks == {stack_in_use()}


@compilers
def test_a_signal_handler_that_runs_another_recursive_kernel(compiled):
    endless, inner, stacks = compiled(branch), compiled(count_down), Stacks()
    assert endless(3) == 4

    def handler(*_):
        stacks.add(stack_in_use())
        with contextlib.redirect_stdout(stacks):
            raise TimeoutError(inner(500))

    before = signal.signal(signal.SIGALRM, handler)
    try:
        with pytest.raises(TimeoutError, match="500"):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            endless(100)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert stacks == {stack_in_use()}


def test_a_question_of_the_compiler():
    stacks = set()

    def stand_in(x): ...

    @overload(stand_in)
    def choose(x):
        stacks.add(stack_in_use())
        return lambda x: x + 1

    assert kb.njit(lambda x: stand_in(x))(1) == 2
    assert stacks == {stack_in_use()}


def test_a_callback_of_a_recursive_kernel():
    stacks = Stacks()
    note = kb.callback(stacks.write)

    @kb.njit
    def descend(depth):
        note("here")
        return descend(depth - 1) + 1 if depth else 0

    assert descend(3) == 3 and stacks == {stack_in_use()}
