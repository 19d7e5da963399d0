"""Recursion in inner functions and inside `try`."""

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel


def roots(parents):
    def root(node):
        return node if parents[node] == node else root(parents[node])

    return [root(node) for node in range(len(parents))]


def visits(parents):
    count, order, size = 0, [], len(parents)

    def visit(node, depth=size):
        nonlocal count
        count += 1
        order.append((node, depth))
        for child in range(node + 1, len(parents)):
            if parents[child] == node:
                visit(child, depth - 1)

    visit(0)
    return count, order


def parities(parents):
    def is_even(n):
        return n == 0 or is_odd(n - 1)

    def is_odd(n):
        return n != 0 and is_even(n - 1)

    return [is_even(int(parent)) for parent in parents]


def applied(function, value, times):
    return value if times == 0 else applied(function, function(value), times - 1)


def with_a_lambda(parents):
    return [applied(lambda node: parents[node] * k % len(parents), 4, 3) for k in range(3)]  # noqa: B023


def counter():
    count = 0

    def step():
        nonlocal count
        count += 1
        return count

    return step


def with_a_counter(parents):
    step = counter()
    return [step() for _ in parents]


class Found(Exception):
    pass


def search(parents, node, wanted):
    if node == wanted:
        raise Found(node, "here")
    if node > 0:
        search(parents, parents[node], wanted)
    return parents[node + wanted]


def caught_outside(parents):
    results = []
    for wanted in range(7):
        try:
            results.append(search(parents, 4, wanted))
        except Found as found:
            results.append(found.args)
        except IndexError:
            results.append(None)
    return results


def descend(log, n):
    try:
        return 10 // n + descend(log, n - 1)
    except ZeroDivisionError:
        if n < 2:
            raise
        return -1
    finally:
        log.append(n)


def caught_inside(parents):
    log = []
    return descend(log, len(parents)), log


@pytest.mark.parametrize(
    "function", [roots, visits, parities, with_a_lambda, with_a_counter, caught_outside, caught_inside]
)
def test_pythons_result(function):
    check_kernel(function, np.array([0, 0, 1, 1, 3]))


def retried(n):
    if n == 0:
        raise ValueError("no tries are left")
    try:
        return {1: 2}[-n]
    except KeyError:
        return retried(n - 1)


def test_an_exception_from_a_call_in_a_handler_has_its_context():
    with pytest.raises(ValueError, match="no tries") as caught:
        kb.njit(retried)(3)
    assert repr(caught.value.__context__) == "KeyError(-1)"
