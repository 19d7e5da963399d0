"""Ufuncs and gufuncs with `target="parallel"` give what they give on one thread."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import kernbox as kb

parallel = {"target": "parallel"}


def mix(a, b):
    return (3 * a + b) % 1009


def steps_to_exceed(level):
    x, steps = 0.5, 0
    while x <= level:
        x = 3.9 * x * (1.0 - x)
        steps += 1
    return steps


def slow_thread_id(x):
    for _ in range(5000):
        x = 3.9 * x * (1.0 - x)
    return kb.get_thread_id() if x < 1 else -1


def running_sum(row, out):
    partial = np.zeros(len(row) + 1)
    for i in range(len(row)):
        partial[i + 1] = partial[i] + row[i]
    out[:] = partial[1:]


def threads_seen(call, wanted):
    """Which threads take part depends on the system's scheduler, so this tries until enough have."""
    seen = set()
    for _ in range(2000):
        seen.update(call().ravel().tolist())
        if len(seen) >= wanted:
            break
    return seen


def test_every_thread_takes_part():
    ids = kb.vectorize(**parallel)(slow_thread_id)
    assert threads_seen(lambda: ids(np.full(400, 0.5)), 4) == {0, 1, 2, 3}
    assert "loop runs in parallel" in ids.explain()
    kb.set_num_threads(1)
    assert not ids(np.full(400, 0.5)).any()


def test_the_rows_of_a_gufunc_are_shared():
    @kb.guvectorize("(n)->()", **parallel)
    def ids(row, out):
        out[0] = slow_thread_id(row[0])

    assert threads_seen(lambda: ids(np.full((400, 3), 0.5)), 2) > {0}


def shifted(ufunc, a):
    ufunc(a[1:], 5, out=a[:-1])
    return a


def at(ufunc, a):
    ufunc.at(a, a % 7, 1)
    return a


USES = {
    "call": lambda ufunc, a: ufunc(a, a[::-1]),
    "scalar": lambda ufunc, a: ufunc(a[::3], 7),
    "cast": lambda ufunc, a: ufunc(a.astype(">i4"), a),
    "rows": lambda ufunc, a: ufunc(a.reshape(4, -1), a[:4, None]),
    "short": lambda ufunc, a: [ufunc(a[:count], 1).tolist() for count in range(40)][-1],
    "in place": lambda ufunc, a: ufunc(a, a, out=a),
    "shifted": shifted,
    "one output element": lambda ufunc, a: ufunc(a, 1, out=as_strided(np.zeros(1, int), a.shape, (0,))),
    "where": lambda ufunc, a: ufunc(a, 2, where=a % 500 > 0, out=np.zeros_like(a)),
    "reduce": lambda ufunc, a: ufunc.reduce(a),
    "reduce columns": lambda ufunc, a: ufunc.reduce(a.reshape(4, -1)),
    "accumulate": lambda ufunc, a: ufunc.accumulate(a),
    "reduceat": lambda ufunc, a: ufunc.reduceat(a, [0, 5, 30_000]),
    "outer": lambda ufunc, a: ufunc.outer(a[:5], a),
    "at": at,
}


@pytest.fixture(scope="module")
def both():
    return kb.vectorize(mix), kb.vectorize(**parallel)(mix)


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_the_serial_answer(both, use):
    expected, found = (use(ufunc, np.random.default_rng(0).integers(0, 1000, 100_000)) for ufunc in both)
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("order", "CF")
def test_a_gufunc_with_temporaries(order):
    table = np.random.default_rng(1).random((301, 17)).copy(order)
    found = kb.guvectorize("(n)->(n)", **parallel)(running_sum)(table, out=np.empty_like(table))
    np.testing.assert_array_equal(found, table.cumsum(axis=1))


def test_the_first_failing_element_raises():
    table = np.arange(10.0)
    look_up = kb.vectorize(**parallel)(lambda i: table[i])
    indices = np.zeros(100_000, int)
    indices[40_000:] = np.arange(10, 60_010)
    for _ in range(20):
        with pytest.raises(IndexError, match="index 10 ") as caught:
            look_up(indices)
    assert "table[i]" in str(caught.traceback[-1].statement)
    assert look_up(indices % 10).sum() == (indices % 10).sum()


def test_an_output_that_the_function_reads_is_filled_in_order():
    chain = np.zeros(50_000, int)
    link = kb.vectorize(**parallel)(lambda i: chain[i - 1] + 1)
    link(np.arange(len(chain)), out=chain)
    np.testing.assert_array_equal(chain, np.arange(1, len(chain) + 1))


def test_what_needs_one_thread_gets_it_and_says_why(capsys):
    calls, seen = np.zeros(1, int), [0]

    def counting(x):
        calls[0] += 1
        return x

    def listing(x):
        seen.append(x)
        return x

    def printing(x):
        print(x)
        return x

    values = np.arange(3000)
    for function, cause in (counting, "an array from outside"), (listing, "a list"), (printing, "prints"):
        ufunc = kb.vectorize(**parallel)(function)
        ufunc(values)
        assert "runs on one thread" in ufunc.explain() and cause in ufunc.explain()
    assert calls[0] == len(values)
    assert seen[1:] == list(map(int, capsys.readouterr().out.split())) == values.tolist()


def test_the_time_limit_and_ctrl_c_stop_every_thread():
    levels = np.full(1000, 2.0)
    with pytest.raises(kb.TimeLimitExceeded):
        kb.vectorize(timeout=0.05, **parallel)(steps_to_exceed)(levels)

    ufunc = kb.vectorize(timeout=60, **parallel)(steps_to_exceed)
    expected = ufunc(levels / 4)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            ufunc(levels)
    finally:
        signal.signal(signal.SIGALRM, previous)
    np.testing.assert_array_equal(ufunc(levels / 4), expected)


def test_the_memory_limit_holds_on_every_thread():
    gufunc = kb.guvectorize("(n)->(n)", memory="64KiB", **parallel)(running_sum)
    assert gufunc(np.ones((500, 1000)))[-1, -1] == 1000
    with pytest.raises(kb.MemoryLimitExceeded):
        gufunc(np.ones((50, 10_000)))


def test_calls_from_several_python_threads(both):
    def check(seed):
        kb.set_num_threads(2 + seed % 3)
        a = np.random.default_rng(seed).integers(0, 1000, 50_000)
        return all((both[1](a, seed) == mix(a, seed)).all() for _ in range(10))

    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(check, range(12)))


FORKING = """
import os, threading
import numpy as np
import kernbox as kb

@kb.vectorize(target="parallel")
def ids(x):
    for _ in range(5000):
        x = 3.9 * x * (1.0 - x)
    return kb.get_thread_id() if x < 1 else -1

def uses_threads():
    kb.set_num_threads(3)
    return any(ids(np.full(100, 0.5)).any() for _ in range(2000))

def busy():
    while True:
        uses_threads()

assert uses_threads()
threading.Thread(target=busy, daemon=True).start()
for _ in range(3):
    if (child := os.fork()) == 0:
        os._exit(0 if uses_threads() else 1)
    assert os.waitpid(child, 0)[1] == 0
assert uses_threads()
os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_threads_of_its_own(tmp_path):
    (tmp_path / "program.py").write_text(FORKING)
    subprocess.run([sys.executable, tmp_path / "program.py"], check=True, timeout=120)
