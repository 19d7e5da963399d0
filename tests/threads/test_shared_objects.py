"""Objects that a kernel shares with other threads, and with its callbacks."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import kernbox as kb
from support.source import doing

STOP = False


@dataclass
class State:
    stop: bool = False
    count: int = 0


def until_stopped(kernel, arguments, stop):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(kernel, *arguments)
        while not kernel.signatures and not running.done():
            time.sleep(0.01)
        time.sleep(0.05)
        stop()
        return running.result()


@pytest.mark.parametrize(
    ("flag", "place"),
    [(State(), "flag.stop"), ([False], "flag[0]"), (bytearray(1), "flag[0]"), ({"stop": False}, "flag['stop']")],
    ids=["attribute", "list", "bytearray", "dict"],
)
def test_a_flag_ends_a_loop(flag, place):
    kernel = kb.njit(timeout=30)(doing(f"while not {place}: pass ;; return {place}", "flag"))
    assert until_stopped(kernel, [flag], lambda: doing(f"{place} = True", "flag")(flag))


def test_a_kernel_and_python_change_one_instance():
    kernel, state = kb.njit(timeout=30)(doing("while not state.stop: state.count += 1", "state")), State()

    def stop():
        while not state.count:
            time.sleep(0.01)
        state.stop = True

    until_stopped(kernel, [state], stop)
    assert state.stop and state.count > 0


def test_a_global_flag_ends_the_call(monkeypatch):
    @kb.njit(timeout=30)
    def wait(started):
        started[0] = 1
        while not STOP:
            pass

    def stop():
        while not started[0]:
            time.sleep(0.01)
        monkeypatch.setitem(globals(), "STOP", True)

    with pytest.raises(RuntimeError, match="STOP"):
        until_stopped(wait, [started := np.zeros(1)], stop)


@pytest.mark.parametrize("table", [{}, kb.typed.Dict.empty(kb.int64, kb.float64)], ids=["plain", "typed"])
def test_threads_keep_each_others_writes(table):
    @kb.njit
    def fill(table, start):
        for key in range(start, start + 20):
            x = 0.0
            for i in range(20_000):
                x = np.sin(x + i)
            table[key] = float(x)

    fill(table, 0)
    threads = [threading.Thread(target=fill, args=(table, start)) for start in (20, 40)]
    for thread in threads:
        thread.start()
    for key in range(60, 80):
        table[key] = 0.5
        time.sleep(0.001)
    for thread in threads:
        thread.join()
    assert sorted(table) == list(range(80))


def test_numbas_calls_wait_for_each_other():
    @kb.njit(dialect="numba")
    def add_slowly(total):
        x = before = total[0]
        for i in range(500_000):
            x = np.sin(x + i)
        total[0] = before + 1 + (x > 2)

    total = np.zeros(1)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add_slowly, [total] * 6))
    assert total[0] == 6


def test_a_call_that_is_stopped_keeps_its_changes():
    items, state = [0], State()
    kernel = kb.njit(timeout=0.05)(doing("items.append(1) ;; while True: state.count += 1", "items, state"))
    with pytest.raises(kb.TimeLimitExceeded):
        kernel(items, state)
    assert items == [0, 1] and state.count > 0


def test_a_callback_sees_and_changes_objects():
    def use(items, state, typed, python):
        made = [7]
        items.append(1)
        state.count += 1
        typed.append(2)
        python(made)
        return made, items[-1], state.count, typed[-1]

    def python(made):
        made.append(len(items))
        items.append(state.count)
        state.count = 10
        typed.append(typed[-1] * 2)

    items, state, typed = [0], State(), kb.typed.List([0])
    assert kb.njit(use)(items, state, typed, kb.callback(python)) == ([7, 2], 1, 10, 4)


def test_a_view_of_a_bytearray_shares_its_memory():
    data = bytearray(4)
    view = kb.njit(lambda data: np.frombuffer(data, np.uint8)[1:])(data)
    view[0], data[2] = 5, 6
    assert list(data) == [0, 5, 6, 0] and view.tolist() == [5, 6, 0]
