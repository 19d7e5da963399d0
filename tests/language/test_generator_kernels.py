"""A kernel with `yield` gives Python a lazy generator."""

import gc
import itertools
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb
from kernbox.experimental import jitclass
from support.compare import assert_same


@kb.njit
def fibonacci(a=0, b=1):
    while True:
        yield a
        a, b = b, a + b


@kb.njit
def scaled_rows(a, factor):
    for i, row in enumerate(a):
        yield i, row, row * factor


def test_an_endless_generator_gives_what_is_asked():
    assert list(itertools.islice(fibonacci(b=2), 6)) == [0, 2, 2, 4, 6, 10]


def test_it_needs_no_thread_and_may_move_between_them():
    before, items = threading.active_count(), fibonacci()
    assert (next(items), threading.active_count()) == (0, before)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(next, items).result() == 1
    assert next(items) == 1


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
    handler = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            next(stuck(1))
    finally:
        signal.signal(signal.SIGALRM, handler)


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


def halves(a):
    scratch = np.zeros(1)
    for start in range(0, len(a), 2):
        yield a[start : start + 2], scratch
        a[start] += scratch[0]


def write_to_views(halves):
    a = np.arange(6.0)
    for view, scratch in halves(a):
        view *= 2
        scratch += 1
    return a


def drained(queue, seen):
    batch = []
    while queue:
        batch.append(queue.pop())
        seen[len(batch)] = 0.5
        yield batch


def share_containers(drained):
    queue, seen, log = [1, 2], {}, []
    for batch in drained(queue, seen):
        log.append((list(queue), dict(seen), list(batch)))
        if len(log) < 3:
            queue.append(7)
            batch.append(-1)
    return log


class Clock:
    def __init__(self):
        self.now, self.step = 0.0, 1.0


def ticks(clock, n):
    for i in range(n):
        clock.now += clock.step
        yield i


def share_an_instance(ticks):
    clock, seen = Clock(), []
    for _ in ticks(clock, 3):
        seen.append(clock.now)
        clock.step *= 2
    return seen


def guarded(log):
    try:
        yield 1
        yield None
        return "done"
    finally:
        log[0] += 1


def end_in_each_way(guarded):
    log, found = np.zeros(1), []
    guarded(log)
    for end in (list, lambda items: items.close(), lambda items: None, lambda items: items.throw(KeyError(1))):
        items = guarded(log)
        next(items)
        try:
            found.append(end(items))
        except KeyError as error:
            found.append(error.args)
        del items
        found.append(log[0])
    items = guarded(log)
    next(items), next(items)
    with pytest.raises(StopIteration) as stop:
        next(items)
    return found, stop.value.value, next(items, "over")


def squares_above(a, level):
    a[0] = level
    return (x * x for x in a if x > level)


def take_a_returned_one(squares_above):
    a = np.arange(5)
    items = squares_above(a, 2)
    first = a[0]
    a[3] = 9
    return first, list(items)


def leaves(depth):
    if depth == 0:
        yield "leaf"
    else:
        yield from leaves(depth - 1)
        yield depth
        yield from leaves(depth - 1)


def draws(rng):
    while True:
        yield rng.random()


def share_a_random_generator(draws):
    rng = np.random.default_rng(3)
    items = draws(rng)
    return [(next(items), rng.random()) for _ in range(3)]


@pytest.mark.parametrize(
    ("function", "use"),
    [
        (halves, write_to_views),
        (drained, share_containers),
        (ticks, share_an_instance),
        (guarded, end_in_each_way),
        (squares_above, take_a_returned_one),
        (leaves, lambda leaves: list(leaves(3))),
        (draws, share_a_random_generator),
    ],
)
def test_python_sees_what_it_would_of_its_own(function, use):
    assert_same(use(kb.njit(function)), use(function))


def test_the_fields_of_a_jitclass_are_current_at_each_item():
    @jitclass({"now": kb.float64, "step": kb.float64})
    class Timer(Clock):
        def ticks(self, n):
            yield from ticks(self, n)

    timer, seen = Timer(), []
    for _ in timer.ticks(3):
        seen.append(timer.now)
        timer.step *= 2
    assert seen == [1.0, 3.0, 7.0]


def test_items_that_python_has_dropped_are_freed():
    @kb.njit(memory=8 << 20)
    def blocks(n):
        for i in range(n):
            yield np.full(1 << 17, i), [i] * 10_000

    assert sum(block[0] + items[0] for block, items in blocks(200)) == 2 * sum(range(200))


def test_one_in_a_cycle_is_collected():
    clock = Clock()
    clock.items = kb.njit(ticks)(clock, 3)
    next(clock.items)
    reference = weakref.ref(clock)
    del clock
    gc.collect()
    assert reference() is None


def test_what_it_cannot_follow_is_an_error():
    step = 1

    @kb.njit
    def counted():
        for i in range(3):
            try:
                yield i * step
            except KeyError:
                pass

    sent, thrown, outdated = counted(), counted(), counted()
    assert [next(items) for items in (sent, thrown, outdated)] == [0, 0, 0]
    with pytest.raises(TypeError, match="sent only None"):
        sent.send(1)
    with pytest.raises(NotImplementedError, match="thrown"):
        thrown.throw(KeyError())
    step = 2
    with pytest.raises(RuntimeError, match="changed between the items"):
        next(outdated)


def test_a_list_that_only_python_fills_needs_a_type():
    @kb.njit
    def lengths(items):
        while True:
            yield len(items)

    def feed(items):
        generator = lengths(items)
        assert next(generator) == 0
        items.append(5)
        return generator

    with pytest.raises(TypeError, match=r"was empty as the call began(.|\n)*typed"):
        next(feed([]))
    feed([]).close()
    assert next(feed(kb.typed.List.empty_list(kb.int64))) == 1
