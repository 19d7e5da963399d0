"""`callback` and `objmode`: a kernel calls Python."""

import gc
import json
import pickle
import traceback
import weakref

import numpy as np
import pytest

import kernbox as kb
from kernbox import objmode, types
from support.compare import assert_same, check_kernel

LEVEL = 1


def test_arguments_arrive_in_order_and_another_callback_needs_no_compiling():
    @kb.njit
    def count(n, report):
        for i in range(n):
            report(i, (np.float32(0.5), None), label=f"row {i}")

    for _ in range(2):
        seen = []
        count(2, kb.callback(lambda *given, seen=seen, **named: seen.append((given, named))))
        assert_same(seen, [((i, (np.float32(0.5), None)), {"label": f"row {i}"}) for i in range(2)])
    assert len(count.signatures) == 1


@pytest.mark.parametrize(
    ("returns", "value", "expected"),
    [
        (None, 5, None),
        (float, 2, 2.0),
        (kb.int8, True, np.int8(1)),
        ("complex64", 1.5, np.complex64(1.5)),
        ((str, bytes, bool), (np.str_("é"), b"b", np.True_), ("é", b"b", True)),
        (types.Optional(kb.float64), None, None),
        (np.dtype("M8[s]"), np.datetime64("2024-01-01"), np.datetime64("2024-01-01", "s")),
        (kb.int64[:, :], np.arange(6).reshape(2, 3)[:, ::-2], np.array([[2, 0], [5, 3]])),
    ],
)
def test_the_result_has_its_declared_type(returns, value, expected):
    get = kb.callback(lambda: value, returns)
    assert_same([kb.njit(lambda: get())(), get()], [expected, expected])


@pytest.mark.parametrize(
    ("returns", "value", "error"),
    [(int, 1.5, TypeError), (kb.uint8, 300, OverflowError), (kb.float64[::1], np.ones(4)[::2], TypeError)],
)
def test_another_result_raises(returns, value, error):
    with pytest.raises(error):
        kb.njit(lambda get: get())(kb.callback(lambda: value, returns))


def test_arrays_are_shared_and_python_may_keep_them():
    kept, table = [], np.zeros(4)

    def visit(given, made):
        kept.extend([given, made])
        given[0] += 1
        made[0] += 10
        return table[len(kept) // 2 :], given[1:], (made * 2).reshape(1, 2)

    visit = kb.callback(visit, (kb.float64[:], kb.float64[:], kb.float64[:, ::1]))

    @kb.njit
    def run(a):
        total = 0.0
        for i in range(2):
            made, before = np.full(2, float(i)), a * 2
            part, tail, new = visit(a, made)
            part[-1] += 1
            tail[0] += 5
            total += a[0] + a[1] + made[0] + new[0, 0] + before.sum()
        return total, part

    a = np.zeros(2)
    total, part = run(a)
    assert total == 93 and a.tolist() == [2, 10] and table.tolist() == [0, 0, 0, 2] and part.base is not None
    assert (
        np.shares_memory(part, table) and kept[0] is a and [each.tolist() for each in kept[1::2]] == [[10, 0], [11, 1]]
    )


def test_new_arrays_and_caught_exceptions_are_freed_as_the_kernel_goes():
    class Failure(Exception):
        pass

    alive = weakref.WeakSet()

    def fail():
        alive.add(error := Failure())
        raise error

    make, fail = kb.callback(lambda: np.ones(10_000), kb.float64[:]), kb.callback(fail)
    count = kb.callback(lambda: gc.collect() * 0 + len(alive), int)

    @kb.njit(memory="1MiB")
    def run():
        for _ in range(100):
            try:
                make()
                fail()
            except Failure:
                pass
        return count()

    assert run() < 20


class Odd(LookupError):
    pass


def fail(kind):
    if kind:
        raise [KeyError("key"), Odd("odd"), FileNotFoundError("gone"), StopIteration(), SystemError("?")][kind - 1]


FAIL = kb.callback(fail)


def handled(kind, log):
    try:
        try:
            FAIL(kind)
        except (KeyError, ZeroDivisionError):
            log[0] = 1
        except Odd as error:
            raise ValueError(f"was {error}") from error
        else:
            log[0] = 2
        finally:
            log[1] = 1
    except OSError as error:
        log[2] = len(str(error))
        raise
    return log.sum()


def in_generator(kind, log):
    def items():
        FAIL(kind)
        yield 1

    try:
        return sum(items())
    except StopIteration:
        return -1


@pytest.mark.parametrize("function", [handled, in_generator])
def test_handlers_see_an_exception_as_pythons_do(function):
    for kind in range(6):
        check_kernel(function, kind, np.zeros(3))


def test_an_exception_is_the_same_object_with_every_frame():
    with pytest.raises(ValueError, match="was odd") as caught:
        kb.njit(handled)(2, np.zeros(3))
    cause = caught.value.__cause__
    assert type(cause) is Odd and caught.value.__context__ is cause
    assert [frame.name for frame in traceback.extract_tb(cause.__traceback__)] == ["handled", "fail"]


@pytest.mark.parametrize("question", [lambda e: e.args, lambda e: isinstance(e, KeyError), lambda e: type(e) is Odd])
def test_what_needs_the_class_of_an_exception_is_refused(question):
    @kb.njit
    def ask():
        try:
            FAIL(1)
        except Exception as error:
            return question(error)

    with pytest.raises(kb.CompileError, match="exception from a callback"):
        ask()


def test_a_callback_can_call_kernels_and_its_own():
    again = kb.callback(lambda n: factorial(n), int)
    factorial = kb.njit(lambda n: n * again(n - 1) if n else 1)
    assert factorial(20) == 2432902008176640000
    with pytest.raises(RecursionError):
        factorial(-1)


def test_parallel_loops_and_ufuncs_call_in_order():
    seen = []
    note = kb.callback(seen.append)

    @kb.njit(parallel=True)
    def loop(n):
        for i in kb.prange(n):
            note(i)

    with pytest.warns(kb.KernelWarning, match="calls Python"):
        loop(5000)
    kb.vectorize(lambda x: (note(x), x)[1])(np.arange(5000, 6000))
    assert seen == list(range(6000))

    @kb.guvectorize("(n)->()")
    def first(row, out):
        note(row)
        out[0] = row[0]

    first(np.eye(2))
    assert seen[-1].tolist() == [0, 1] and not seen[-1].flags.writeable


def test_a_change_to_a_global_that_the_kernel_has_read_ends_the_call(monkeypatch):
    bump = kb.callback(lambda: monkeypatch.setitem(globals(), "LEVEL", LEVEL + 1))
    read = kb.njit(lambda: (bump(), LEVEL)[1])
    for _ in range(2):
        with pytest.raises(RuntimeError, match="changed `LEVEL`"):
            read()


def blocks(a, scale):
    total, text = 0.0, ""
    for i in range(len(a)):
        with objmode(value="float64", text=types.unicode_type):
            parsed = json.loads(f"[{a[i]}, {LEVEL}]")
            value = sum([i * item for item in parsed]) * scale
            if i:
                text = json.dumps(parsed)
        total += value
    with kb.objmode:
        a[0] = len(text)
    parsed = 3
    return total, text, parsed


def test_a_block_runs_in_python_and_gives_back_its_variables():
    check_kernel(blocks, np.arange(3.0), 2, exact_types=False)
    assert kb.njit(dialect="numba")(blocks)(np.arange(3.0), 2) == blocks(np.arange(3.0), 2)


def test_a_block_has_the_closure_and_the_lines():
    limit = 2

    @kb.njit
    def checked(x):
        try:
            with objmode():
                assert x < limit, json.dumps(x)
        except AssertionError:
            if x < 9:
                return False
            raise
        return True

    assert checked(1) and not checked(2)
    with pytest.raises(AssertionError) as caught:
        checked(9)
    assert traceback.extract_tb(caught.tb)[-1].line.startswith("assert x < limit")


def undeclared(x):
    for _ in range(2):
        x += 1
        with objmode():
            x = 2


def leaving(x):
    with objmode():
        return x


def untyped(x):
    with objmode(y="list of things"):
        y = x
    return y


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (undeclared, "`x` is assigned"),
        (leaving, "cannot leave"),
        (untyped, "line"),
        (lambda x: kb.callback(abs), "make"),
    ],
)
def test_misuse_is_refused(function, message):
    with pytest.raises(kb.CompileError, match=message):
        kb.njit(function)(1)


def test_pickling():
    dumps, double = kb.callback(json.dumps, str), kb.callback(lambda x: 2 * x, int)
    assert pickle.loads(pickle.dumps(kb.njit(lambda x: dumps(double(x)))))(4) == "8"
    assert pickle.loads(pickle.dumps(kb.njit(blocks)))(np.arange(3.0), 2) == blocks(np.arange(3.0), 2)


def test_a_sandbox_refuses_both():
    box = kb.Sandbox()
    with pytest.raises(kb.CompileError, match="sandbox refuses `callback`"):
        box.compile("def f(g):\n    g(0)").f(FAIL)
    for name in ("callback", "objmode"):
        with pytest.raises(kb.CompileError, match=name):
            box.compile(f"from kernbox import {name}")
