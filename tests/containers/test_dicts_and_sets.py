"""Dicts and sets against CPython."""

import enum
from collections import namedtuple

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing

Point = namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@pytest.mark.parametrize(
    "statements",
    [
        "return a[b]",
        "a[b] = 0.5 ;; a[b + 1] = 1.5 ;; a[b] += 1",
        "del a[b]",
        "return a.get(b), a.get(b, -1.0), b in a, b not in a, len(a), bool(a)",
        "return a.setdefault(b, 2.5), a.pop(b), a.pop(b, None)",
        "return a.pop(b)",
        "return a.popitem(), a.popitem()",
        "a.update({b: 0.0, 20: 1.0}) ;; a.update([(21, 2.0)]) ;; a |= {22: 3.0} ;; return a | {23: 4.0}",
        "c = a.copy() ;; a.clear() ;; a[1] = 1.0 ;; return c, dict(c), dict(zip(c, c))",
        "return list(a), list(a.keys()), list(a.values()), list(a.items()), list(reversed(a)), sorted(a)",
        "return {v: k for k, v in a.items() if k != b}, dict.fromkeys(a, 0)",
        "return a == {1: 2.0}, a != {1: 2.0}, a.keys() == {1}, (1, 2.0) in a.items(), 2.0 in a.values()",
        "return a.keys() & {1, 5}, a.keys() - {1}",
        "return max(a, key=a.get), min(a.values()), sum(a.values())",
        "return next(iter(a)), next(iter(a.items()))",
        "return {**a, b: 9.0}, {*a, b}",
        "try: ;;     return a[b] ;; except KeyError: ;;     return -1.0",
        "for k in a: ;;     a[k] *= 2",
        "for k in a: ;;     a[k + 100] = 0.0",
        "for k, v in a.items(): ;;     del a[k]",
        "for k in list(a): ;;     del a[k]",
        "groups = {} ;; for k in a: ;;     groups.setdefault(k % 2, []).append(k) ;; return groups",
        "nest = {k: {b: np.full(2, v)} for k, v in a.items()} ;; nest[b][b][0] = 7 ;; return nest",
    ],
)
def test_dict_operations(statements):
    function = doing(statements)
    for mapping, key in [({5: 1.0, 1: 3.0, -9: 2.0}, 1), ({1: 2.0}, 4), ({i * 64: 0.5 * i for i in range(40)}, 128)]:
        check_kernel(function, mapping, key)


@pytest.mark.parametrize(
    "statements",
    [
        "return a | b, a & b, a - b, a ^ b",
        "return a.union(b, [9]), a.intersection(b), a.difference(b), a.symmetric_difference(b)",
        "return a == b, a != b, a <= b, a < b, a >= b, a > b",
        "return a.issubset(b), a.issuperset(b), a.isdisjoint(b), len(a), 2 in a",
        "a |= b ;; b -= {1}",
        "a &= b ;; b ^= {1, 7}",
        "a.update(b, range(3)) ;; b.intersection_update([1, 2]) ;; a.difference_update(b)",
        "a.add(8) ;; a.discard(2) ;; b.remove(2)",
        "c = a.copy() ;; return sorted([a.pop() for _ in range(len(a))]), c",
        "b.clear() ;; return b.pop()",
        "return {x % 2 for x in a}, set([1, 1, 2]), frozenset(a), sorted(a), min(a)",
        "return {frozenset(a): 1}.get(frozenset(b))",
        "for x in a: ;;     a.add(100)",
    ],
)
def test_set_operations(statements):
    function = doing(statements)
    for pair in [({1, 2, 3}, {2, 3, 4, 5}), ({1}, {1, 2}), ({3, 4}, {4, 3}), (set(range(50)), {60})]:
        check_kernel(function, *pair)


KEYS = {
    "int": [0, -1, 2**63 - 1, -(2**63)],
    "float": [0.0, -2.5, 1e300, -1e300, float("inf"), 3.0],
    "bool": [True, False],
    "complex": [1 + 2j, 3 + 0j],
    "int8": list(np.array([-128, -1, 5], np.int8)),
    "uint32": list(np.array([2**32 - 1, 5], np.uint32)),
    "uint64": list(np.array([2**64 - 1, 5], np.uint64)),
    "float32": list(np.array([0.1, -2, 7], np.float32)),
    "float16": list(np.array([0.1, -2, 7], np.float16)),
    "str": ["", "a", "grüß", "\U0001f600"],
    "bytes": [b"", b"\0", b"\xff\x01"],
    "tuple": [(1, "a"), (1, "b"), (2, "a")],
    "namedtuple": [Point(1, 2.0), Point(2, 1.0)],
    "optional": [None, 0, 3],
    "enum": [Colour.RED, Colour.BLUE],
    "frozenset": [frozenset({1, 2}), frozenset({3})],
    "datetime": list(np.array(["2020-01-01", "1960-05-06"], "M8[D]")),
}


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_the_host_and_the_kernel_hash_alike(keys):
    def look_up(mapping, keys):
        return [mapping[key] for key in keys], {key: 0 for key in keys + keys}

    check_kernel(look_up, {key: index for index, key in enumerate(keys)}, keys)


def test_equal_keys_of_different_types_are_one_key():
    def find(mapping, texts):
        numbers = mapping[1.0], mapping[True], mapping[np.uint8(1)], mapping[-0.0], 1.5 in mapping, "a" in mapping
        return numbers, texts[np.bytes_(b"a")], 1 in texts

    check_kernel(find, {0: 5, 1: 6}, {b"a": 1})


def test_a_long_run_of_random_changes():
    def churn(keys, actions):
        mapping, seen = {}, []
        for key, action in zip(keys, actions):
            if action < 4:
                mapping[key] = len(mapping)
            elif action < 7:
                seen.append(mapping.pop(key, -1))
            elif action == 7 and mapping:
                seen.append(mapping.popitem()[1])
            else:
                seen.append(mapping.get(key, -2))
        return mapping, seen

    random = np.random.default_rng(2)
    for spread in (10, 300, 2**40):
        check_kernel(churn, random.integers(0, spread, 3000), random.integers(0, 9, 3000))


def test_hash_is_pythons():
    check_kernel(lambda a: [hash(x) for x in a], [0, -1, 2**61 - 1, -(2**63), 2**62])
    check_kernel(lambda a, b, c: (hash(a), hash(b), hash(c), hash((a, b, (c, 1)))), 2.5, "text", b"data")


def test_a_missing_key_is_in_the_error():
    with pytest.raises(KeyError) as caught:
        kb.njit(lambda mapping, key: mapping[key, 2])({("a", 1): 0}, "b")
    assert caught.value.args == (("b", 2),)


def test_refusals():
    with pytest.raises(kb.CompileError, match="unhashable"):
        kb.njit(lambda x: {x: 1})(np.zeros(2))
