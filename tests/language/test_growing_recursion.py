"""Recursion whose arguments or results grow compiles, or is refused at once."""

import itertools

import pytest

import kernbox as kb
from support.compare import check_kernel


def test_a_growing_tuple():
    def permutations(n):
        def extend(chosen):
            if len(chosen) == n:
                yield chosen
                return
            for i in range(n):
                if i not in chosen:
                    yield from extend(chosen + (i,))  # noqa: RUF005

        return list(extend(()))

    def last(n, path=()):
        return path if n == 0 else last(n - 1, (*path, n))

    check_kernel(permutations, 3)
    check_kernel(last, 12)


def test_a_growing_literal():
    def codes(n):
        found = []

        def walk(depth, prefix):
            if depth == 0:
                found.append(prefix)
            else:
                walk(depth - 1, prefix + "0")
                walk(depth - 1, prefix + "1")

        walk(n, "")
        return found

    check_kernel(codes, 3)


def tree_of_dicts(n):
    return None if n == 0 else {"value": n, "left": tree_of_dicts(n - 1), "right": tree_of_dicts(n - 1)}


def tree_of_tuples(n):
    return None if n == 0 else (n, tree_of_tuples(n - 1), tree_of_tuples(n - 1))


def trie(n):
    root = node = {}
    for letter in str(n):
        node = node.setdefault(letter, {})
    return root


@pytest.mark.parametrize("function", [tree_of_dicts, tree_of_tuples, trie])
def test_containers_of_any_depth_are_refused(function):
    with pytest.raises(kb.CompileError, match="instances of a class"):
        kb.njit(function)(2)


def test_generators_of_any_depth_are_refused():
    def sieve(numbers):
        prime = next(numbers)
        yield prime
        yield from sieve(number for number in numbers if number % prime)

    with pytest.raises(kb.CompileError, match="other types each time"):
        kb.njit(lambda n: list(itertools.islice(sieve(itertools.count(2)), n)))(3)
