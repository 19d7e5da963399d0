"""Branches, loops, exceptions and unbound variables."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample
from support.compare import check_kernel


def check_each(*cases):
    """Turns a function into a test that compares it with its kernel on each case."""

    def decorate(function):
        def test():
            for case in cases:
                check_kernel(function, *(case if isinstance(case, tuple) else (case,)))

        return test

    return decorate


@check_each(-5, 0, 3, 50)
def test_branches(x):
    if x < 0:
        size = -1
    elif x == 0:
        return 100
    elif (half := x // 2) > 10:
        size = half
    else:
        size = 1 if x % 2 else 2
    return size


@check_each(*range(12))
def test_for_with_break_continue_and_else(n):
    trace = 0
    for i in range(n):
        if i % 3 == 0:
            continue
        for j in range(2, i):
            if i % j == 0:
                break
        else:
            trace = trace * 10 + i
            if i > 6:
                break
            continue
        trace += 1
    else:
        trace = -trace
    return trace


@check_each(1, 6, 27)
def test_while_with_break_continue_and_else(n):
    steps = 0
    while n != 1:
        steps += 1
        if n % 2 == 0:
            n //= 2
            continue
        if steps > 50:
            break
        n = 3 * n + 1
    else:
        steps += 1000
    while True:
        n //= 2
        if n < 3:
            return steps, n


@check_each(0, 4)
def test_a_loop_variable_outlives_its_loop_and_can_be_changed(n):
    total = 0
    for i in range(n):
        total += i
        i, n = i * 10, n + 1
    return total, i, n


@check_each(0, 1, 2)
def test_a_deleted_or_unassigned_variable_is_unbound(n):
    if n:
        x = np.ones(n)
    if n == 2:
        del x
    return x


@check_each(np.arange(4))
def test_assignment_order(a):
    i = 0
    i, a[i] = 2, 7
    a[i], i = 8, 3
    a[0], a[a[0]] = 1, 9
    i = a[i] = j = 1
    return i, j


@check_each((7, 2), (7, 0), (-7, 2), (99, 1), (5, 5))
def test_try_runs_each_clause_when_python_does(a, b):
    trace = 0
    try:
        try:
            trace = 1
            if a < 0:
                raise ValueError("negative")
            assert a != 99
            quotient = a // b
        except (KeyError, ArithmeticError):
            trace = trace * 10 + 2
            raise
        else:
            trace = trace * 10 + 3
            if quotient == 1:
                return -trace
        finally:
            trace = trace * 10 + 4
    except ZeroDivisionError:
        trace = trace * 10 + 5
    except ValueError:
        trace = trace * 10 + 6
    return trace


@check_each(*((np.zeros(8), n) for n in range(9)))
def test_finally_runs_on_every_way_out_of_a_loop(log, n):
    for i in range(n % 4, 10):
        try:
            if i == 0:
                continue
            if i == 1:
                break
            if i == 2:
                return log[n]
            log[n + 3] = 1
        finally:
            log[i % 8] += 10
    return log[0]


def reciprocal(x):
    return np.ones(3) * (1 / x)


@check_each(2, 0)
def test_an_exception_crosses_calls_and_handlers_can_raise(x):
    try:
        return reciprocal(x)
    except Exception as error:
        raise RuntimeError("no reciprocal") from error


@check_each(0.0)
def test_errstate_is_accepted(x):
    with np.errstate(divide="ignore"):
        return np.float64(1) / x


def test_exceptions_carry_their_messages():
    @kb.njit
    def function(a, i):
        assert i != 1, "not one"
        if i == 2:
            raise ValueError(f"bad index {i} for {a[0]}")
        return a[i] + 1 // i

    for i, error, message in [
        (0, ZeroDivisionError, "by zero"),
        (1, AssertionError, "not one"),
        (2, ValueError, "bad index 2 for 1.5"),
        (5, IndexError, "index 5 is out of bounds for axis 0 with size 4"),
    ]:
        with pytest.raises(error, match=message):
            function(np.full(4, 1.5), i)
    assert function(np.full(4, 1.5), 3) == 1.5


class TooCold(ValueError):
    pass


@check_each(-300, 0, 300)
def test_a_user_defined_exception_is_raised_and_caught_by_its_base(degrees):
    try:
        if degrees <= 0:
            raise TooCold(degrees)
    except ValueError:
        if degrees < -273:
            raise
        return -1
    return degrees


def test_a_search_that_finds_nothing_leaves_its_variable_unbound():
    def last_negative(a):
        for i, value in enumerate(a):
            if value < 0:
                place = i
        return place

    assert check_kernel(last_negative, sample(shape=90)) > 0
    assert check_kernel(last_negative, np.ones(90)) is None
