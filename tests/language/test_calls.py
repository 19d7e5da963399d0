"""Calls, recursion, closures and generators."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample
from support.compare import check_kernel


def blend(a, b=2, /, weight=0.5, *, offset=0):
    return a * weight + b + offset


def count_and_total(first, *rest):
    total = first
    for item in rest:
        total = total + item
    return len(rest), total


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


def test_defaults_and_keywords():
    def function(x):
        return blend(x), blend(x, 3), blend(x, 3, 4), blend(x, offset=1, weight=x), blend(*(x, x), offset=x)

    for x in (1, 2.5, np.float32(3)):
        check_kernel(function, x)
    check_kernel(blend, 1, keywords={"offset": 2j})


def test_variable_arguments():
    def function(x, pair):
        return count_and_total(x), count_and_total(x, 1.5, *pair)

    check_kernel(function, 1, (2, np.float32(3)))
    check_kernel(count_and_total, 1, 2, 3.5)


def test_arguments_are_evaluated_once_from_left_to_right():
    def function(state):
        def take():
            state[0] += 1
            return state[0]

        return blend(take(), offset=take(), weight=take())

    check_kernel(function, np.zeros(1))


def test_a_kernel_calls_kernels_and_plain_functions():
    inner = kb.njit(blend)
    assert kb.njit(lambda x: inner(x) + blend(x))(4) == 2 * blend(4)


@pytest.mark.parametrize("function", [fibonacci, is_even])
def test_recursion(function):
    for n in (0, 1, 15):
        check_kernel(function, n)


def test_recursion_on_views_and_new_arrays():
    def merge_sort(a):
        if len(a) < 2:
            return a.copy()
        left, right, out = merge_sort(a[: len(a) // 2]), merge_sort(a[len(a) // 2 :]), np.empty_like(a)
        i = j = 0
        for k in range(len(a)):
            if j == len(right) or (i < len(left) and left[i] <= right[j]):
                out[k], i = left[i], i + 1
            else:
                out[k], j = right[j], j + 1
        return out

    for layout in ("C", "reversed"):
        check_kernel(merge_sort, sample(layout=layout))


def test_runaway_recursion_raises_and_leaves_the_kernel_usable():
    kernel = kb.njit(is_even)
    with pytest.raises(RecursionError):
        kernel(-1)
    assert kernel(500) is True


def test_closures_see_later_assignments_and_can_make_them():
    def function(n):
        scale, calls = 1, 0

        def scaled(x, start=scale):
            nonlocal calls
            calls += 1
            return x * scale + start

        total = 0
        for scale in range(n):  # noqa: B007
            total += scaled(3)
        return total, calls

    check_kernel(function, 5)


def test_functions_are_values():
    def twice(f, x):
        return f(f(x))

    def adder(amount):
        return lambda x: x + amount

    def function(f, x):
        return twice(f, x), twice(adder(x), 1), twice(abs, -x), twice(np.sqrt, 16.0)

    check_kernel(function, blend, 3)
    assert kb.njit(function)(kb.njit(blend), 3) == function(blend, 3)


def windows(a, width):
    for start in range(len(a) - width + 1):
        if a[start] < -3:
            return
        yield start, a[start : start + width]


def test_generators():
    def countdown(n):
        yield 100
        while n:
            yield n
            n -= 1
        yield from range(2)

    def function(a):
        total = np.float64(0)
        for start, window in windows(a, 3):
            if start % 2:
                continue
            for step in countdown(start):
                if step == 3:
                    break
                total += step * window[-1]
        return total

    for seed in range(3):
        check_kernel(function, sample(seed=seed))


def test_a_generator_runs_in_step_with_its_consumer():
    def numbered(log):
        try:
            for i in range(len(log)):
                log[i] = log[i - 1] + 1
                yield i
        finally:
            log[0] = -1

    def function(log):
        for i in numbered(log):
            log[i] *= 2

    check_kernel(function, np.zeros(5))


def test_a_name_means_what_it_is_bound_to():
    root = np.sqrt

    def len(x):
        return x - 1

    assert check_kernel(lambda x: root(len(x)), 10.0) == 3


def test_zip_takes_from_a_generator_only_what_python_does():
    def endless(taken):
        while True:
            taken[0] += 1
            yield taken[0]

    def function(a, taken):
        total = np.float64(0)
        for x, count in zip(a, endless(taken)):
            total += x * count
        for i, count, x, y in zip(range(9), endless(taken), a, (v + 1 for v in a)):
            total += i * count - x * y
        return total

    for length in (0, 3, 20):
        check_kernel(function, sample(shape=length), np.zeros(1))
