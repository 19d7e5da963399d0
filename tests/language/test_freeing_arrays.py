"""Dead arrays are freed while a kernel runs, on every path. The `memory` limit counts what is alive."""

import subprocess
import sys

import numpy as np
import pytest

import kernbox as kb

ROUNDS = 20_000


def temporaries(n, size):
    total = 0.0
    for i in range(n):
        scratch = np.full(size + i % 3, 1.0)
        total += scratch[i % size]
    return total


def carried(n, size):
    state = np.zeros(size)
    for i in range(n):
        state = state + 1 if i % 2 else np.full(size, i + 1.0)[::-1]
    return state[0]


def left_early(n, size):
    total = 0.0
    for i in range(n):
        for j in range(3):
            scratch = np.ones(size)
            scratch[j] = 2
            if j < i % 2:
                continue
            total += scratch[-1]
            break
    return total


def fails(size):
    scratch = np.ones(size)
    scratch[0] = 2
    return scratch[size]


def caught(n, size):
    total = 0.0
    for _ in range(n):
        try:
            total += fails(size)
        except IndexError:
            total += 1
    return total


def optional(n, size):
    kept, total = None, 0.0
    for i in range(n):
        total += 1 if kept is None else kept[0][0]
        kept = (np.ones(size), i) if i % 3 else None
    return total


@pytest.mark.parametrize(("rounds", "size"), [(ROUNDS, 16), (200, 20_000)])
@pytest.mark.parametrize("function", [temporaries, carried, left_early, caught, optional])
def test_a_loop_that_allocates_stays_flat(function, rounds, size):
    assert kb.njit(memory="1MiB")(function)(rounds, size) == rounds


def test_many_calls_stay_flat_when_they_return_arrays_or_raise():
    program = """if True:
        import resource, numpy as np, kernbox as kb

        @kb.njit
        def make(size, i):
            out = np.ones(size)
            return out[1:], out[i]

        def peak_after(calls):
            for call in range(calls):
                try:
                    make(2000 if call % 3 else 20_000, 10**6 if call % 7 == 0 else 0)
                except IndexError:
                    pass
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        print(peak_after(100), peak_after(20_000))
    """
    before, after = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert after < 1.2 * before


def rewritten_in_either_arm(text, n):
    for i in range(n):
        if i % 2:
            text = text.encode().decode()
            text = "".join(sorted(text))
        else:
            text = text.partition("a")[i % 3]
    return text


def test_a_call_follows_the_freeing_of_what_only_another_arm_reads():
    for decorator in (kb.njit, kb.Sandbox(30, compile_timeout=60).compile):
        assert decorator(rewritten_in_either_arm)("dcbadc", 2) == "bcd"
