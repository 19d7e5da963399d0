"""What only the GIL would otherwise keep right. These pass with it too, but are meant for a free-threaded Python."""

import random
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb


def at_once(*actions):
    barrier = threading.Barrier(len(actions))

    def run(action):
        barrier.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python always has a GIL")
def test_the_gil_stays_off():
    script = """
import sys, kernbox as kb
assert kb.njit(lambda x: x + 1)(1) == kb.vectorize(lambda x: x + 1)(1) == 2
assert kb.Sandbox(compile_timeout=60).compile("def f(): return 2").f() == 2
assert not sys._is_gil_enabled()
"""
    subprocess.run([sys.executable, "-Werror", "-c", script], check=True)


def test_first_calls_with_several_types():
    kernel, ufunc = kb.njit(lambda a: a * 2), kb.vectorize(lambda x: x * 2)

    def call(dtype):
        a = np.arange(5, dtype=dtype)
        return lambda: all(np.array_equal(f(a), a * 2) and f(a).dtype == dtype for f in [kernel, ufunc] * 200)

    assert all(at_once(*map(call, ["f4", "f8", "i4", "i8", "f8", "i4"])))


def test_containers_that_grow_while_they_are_passed():
    total = kb.njit(lambda table, items, keys: table[0] + items[0] + (0 in keys))
    table, items, keys = {0: 1}, [1], {0}
    total(table, items, keys)
    finished = threading.Event()

    def change():
        while not finished.is_set():
            table[1] = 1
            items.append(1), keys.add(1)
            del table[1], items[1]
            keys.remove(1)

    def call():
        try:
            return {total(table, items, keys) for _ in range(3000)}
        finally:
            finished.set()

    assert at_once(change, call)[1] == {3}


def test_typed_containers_that_are_dropped_while_others_are_used():
    append, shared = kb.njit(lambda items: items.append(1)), kb.typed.List([0])

    def in_kernels():
        for _ in range(2000):
            append(shared)

    def in_python():
        for _ in range(2000):
            shared.append(1)
            kb.typed.List.empty_list(kb.int64)

    at_once(in_kernels, in_kernels, in_python, in_python)
    assert len(shared) == 8001


def test_no_number_is_drawn_twice():
    draw, generator = kb.njit(lambda source: [source.random() for _ in range(20_000)]), random.Random(5)
    draw(random.Random(0))
    in_python = lambda: [generator.random() for _ in range(20_000)]
    drawn = at_once(lambda: draw(generator), lambda: draw(generator), in_python)
    alone = random.Random(5)
    assert sorted(sum(drawn, [])) == sorted(alone.random() for _ in range(60_000))
