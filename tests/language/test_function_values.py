"""Functions that are chosen at run time, and recursion over containers."""

import math

import numpy as np
import pytest

from support.compare import check_kernel


def double(x):
    return 2.0 * x


def negate(x):
    return -1.0 * x


@pytest.mark.parametrize("which", [0, 1, 2, 3, -1])
def test_a_function_is_chosen_at_run_time(which):
    def by_branch(which, x):
        shift = x / 4
        function = double if which == 0 else math.sqrt if which == 1 else lambda y: y + shift
        return function(x)

    def from_tuple(which, x):
        return (double, negate, math.fabs)[which](x)

    def from_list(which, x):
        steps = [double, negate]
        steps.append(math.fabs)
        return steps[which](x)

    def swapped(which, x):
        first, second = double, negate
        for _ in range(which):
            first, second = second, first
        return first(x) - second(x)

    for function in (by_branch, from_tuple, from_list, swapped):
        check_kernel(function, which, 9.0)


@pytest.mark.parametrize("flag", [False, True])
def test_chosen_functions_may_have_unlike_results(flag):
    check_kernel(lambda flag, x: (np.cumsum if flag else np.sum)(x), flag, np.ones(3))


def permutations(items):
    if len(items) <= 1:
        return [items]
    found = []
    for i in range(len(items)):
        for rest in permutations(items[:i] + items[i + 1 :]):
            found.append([items[i]] + rest)
    return found


def quicksort(items):
    if not items:
        return items
    pivot, *rest = items
    return quicksort([x for x in rest if x < pivot]) + [pivot] + quicksort([x for x in rest if x >= pivot])


def subsets(items, chosen):
    if not items:
        return sum(chosen) % 2
    return subsets(items[1:], chosen) + subsets(items[1:], [*chosen, items[0]])


def count_odd_subsets(items):
    return subsets(items, [])


@pytest.mark.parametrize("function", [permutations, quicksort, count_odd_subsets])
def test_a_function_passes_new_lists_to_itself(function):
    check_kernel(function, [3, 1, 4, 2, 5])
