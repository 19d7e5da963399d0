"""Containers as arguments, results and globals, and Numba's typed ones."""

import collections
import dataclasses
import pickle

import numpy as np
import pytest

import kernbox as kb
from kernbox import types
from kernbox.typed import Dict, List
from support.compare import check_kernel

TABLE = {"a": 1}
LOG = []


@dataclasses.dataclass
class Bag:
    name: str
    items: list


def identity(value):
    return value


@pytest.mark.parametrize(
    "value",
    [[], {}, set(), [[], [1]], {"a": [(1, b"x")]}, [np.arange(3), np.arange(6)[::2]], [None, 1.5], bytearray(b"a")],
    ids=repr,
)
def test_a_returned_argument_is_the_same_object(value):
    assert kb.njit(identity)(value) is value


def test_empty_containers_take_their_types_from_the_kernel():
    def fill(numbers, names, index, seen, rows):
        numbers.append(1.5)
        names.append("x")
        index["k"] = np.arange(2)
        seen.add((1, 2))
        rows[1].append(3)

    check_kernel(fill, [], [], {}, set(), [[], []])


def test_aliases_stay_aliases():
    def through_both(a, b, nested):
        a.append(1)
        b.append(len(b))
        nested[0].append(9)
        fresh = [5]
        return nested[1], fresh, fresh

    shared = [0]
    result = check_kernel(through_both, shared, shared, [shared, shared])
    assert result[1] is result[2]
    empty = []
    check_kernel(lambda a, b: (a.append(1), len(b)), empty, empty)


def test_items_that_only_move_stay_the_same_objects():
    arrays = [np.zeros(2), np.ones(3)]
    first, second = arrays

    @kb.njit
    def swap_and_store(arrays):
        arrays.reverse()
        arrays[0][0] = 7.0
        arrays.append(arrays[1][1:])

    swap_and_store(arrays)
    assert arrays[0] is second and arrays[1] is first
    assert second[0] == 7.0 and np.shares_memory(arrays[2], first)


def test_changes_before_an_exception_are_kept():
    def fail_late(items, mapping):
        items.append(2)
        mapping[2] = 3
        return items[5]

    check_kernel(fail_late, [1], {1: 1})


def test_containers_within_other_values():
    def add(bag, pair):
        bag.items.append(len(bag.name))
        pair[1]["n"] = pair[0]
        return Bag("new", [1])

    check_kernel(add, Bag("old", []), (4, {"m": 1}))


def test_global_containers_are_live(monkeypatch):
    monkeypatch.setitem(globals(), "TABLE", {"a": 1})
    monkeypatch.setitem(globals(), "LOG", [])

    @kb.njit
    def look_up(key):
        LOG.append(key)
        return TABLE[key]

    assert look_up("a") == 1
    TABLE["b"] = 2
    assert look_up("b") == 2
    assert LOG == ["a", "b"]


def test_a_ufunc_reads_a_captured_dict():
    prices = {1: 0.5, 2: 4.0}
    assert kb.vectorize(lambda code: prices.get(code, 0.0))(np.arange(4)).tolist() == [0.0, 0.5, 4.0, 0.0]


@pytest.mark.parametrize("items", [[1, 2.5], [1, "a", None], [np.zeros(2), np.zeros((2, 2))], [np.uint8(1)]], ids=repr)
def test_each_item_keeps_its_type(items):
    check_kernel(lambda items: (items.append(3), items.append(0.5), items[0], items[-1]), items)


def test_keys_and_values_of_several_types():
    check_kernel(
        lambda terms: terms["factor"] ** terms["years"] * len(range(int(terms["years"]))), {"years": 3, "factor": 0.5}
    )
    check_kernel(lambda table: (table[1], table["a"], table.setdefault(2.5, "x")), {1: 2, "a": 3})


def containing_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (type("Tally", (collections.Counter,), {})(), "Tally"),
        (containing_itself(), "nested more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_arguments(value, message):
    with pytest.raises(kb.CompileError, match=message):
        kb.njit(identity)(value)


def test_typed_containers_in_a_kernel():
    vector = types.float64[:]

    def build(n):
        squares, rows = List(), List.empty_list(vector)
        index = Dict.empty(key_type=types.unicode_type, value_type=types.int64)
        nested, plain = Dict.empty(types.int64, types.float64[:]), Dict()
        for i in range(n):
            squares.append(i * i)
            rows.append(np.ones(i))
            index[str(i)] = i
            nested[i] = rows[i]
            plain[i, i] = 0.5
        return list(squares), list(rows), dict(index), dict(nested), dict(plain), list(List([1, 2]))

    for n in (0, 3):
        check_kernel(build, n)


def test_compound_declared_types():
    pair, row, day = types.UniTuple(types.int64, 2), types.ListType(types.int64), types.NPDatetime("D")

    @kb.njit
    def build(x, dates):
        pairs, rows = Dict.empty(pair, day), List.empty_list(row)
        pairs[x[0], x[1]] = dates[0]
        rows.append(List([1]))
        rows[0].append(x[1])
        return pairs, rows

    dates = np.array(["2020-01-01"], "M8[D]")
    pairs, rows = build(np.arange(2, dtype=np.int32), dates)
    assert (pairs, rows) == ({(0, 1): dates[0]}, [[1, 1]])
    assert (kb.typeof(pairs), kb.typeof(rows)) == (types.DictType(pair, day), types.ListType(row))


def test_what_is_stored_in_the_callers_containers_is_not_converted():
    def store(floats, pairs, arrays, x):
        floats.append(x[1])
        floats.extend([x[2]])
        pairs[x[0]] = x[1], 2
        arrays.append(arrays[0][::2])

    check_kernel(store, [0.5], {7: (np.float32(1), 1.0)}, [np.zeros(4)], np.arange(3))


def test_a_copy_of_the_callers_container_can_widen():
    def widen(small, mapping):
        part, repeated, copy = small[:1], small * 2, mapping.copy()
        part.append(np.int64(300))
        repeated[0] = np.int64(300)
        copy[2] = None
        return part[1], repeated[0], copy

    check_kernel(widen, [np.uint8(1)], {1: 1})


def test_a_kernel_of_containers_can_be_inspected():
    kernel = kb.njit(lambda items, index: items.append(index["a"]))
    kernel([], {"a": 1.5})
    assert "dict[str, float64]" in str(kernel.signatures)
    assert kernel.inspect_ir().startswith("function <lambda> @0 (%1: buffer, %2: buffer) {")


def test_declared_types_convert_what_is_stored():
    @kb.njit
    def store(mapping, key):
        mapping[key] = 1
        return mapping[key]

    mapping = Dict.empty(types.int16, types.float32)
    assert type(store(mapping, 3)) is np.float32
    assert [(type(key), type(value)) for key, value in mapping.items()] == [(np.int16, np.float32)]
    with pytest.raises(OverflowError):
        store(mapping, 2**20)
    copy = pickle.loads(pickle.dumps(mapping))
    assert copy == mapping and kb.typeof(copy) == types.DictType(types.int16, types.float32)


@pytest.mark.parametrize("items", [[1, 2], List([1, 2]), [np.int64(3)], [], List.empty_list(types.int64)], ids=repr)
def test_containers_in_signatures(items):
    total = kb.njit("int64(ListType(int64), unicode_type)")(lambda items, text: sum(items) + len(text))
    assert total(items, "ab") == sum(items) + 2
    with pytest.raises(kb.CompileError, match="list"):
        total([0.5], "")


def test_ranges_cross_the_boundary():
    check_kernel(lambda steps: (list(steps), range(len(steps))), range(9, 0, -2))
