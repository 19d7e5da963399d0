"""Typed containers and the instances of a `jitclass`, which live in the runtime."""

import base64
import copy
import gc
import pickle
import sys
import weakref
import zlib

import numpy as np
import pytest

import kernbox as kb
from kernbox import types
from kernbox.experimental import jitclass
from kernbox.typed import Dict, List

# By the first release: two declared containers, one that is not, and a `Window`, from a module with this one's name.
FIRST_RELEASE = (
    "eNp9kMtKw0AUhpM0vYjXgpdXqAuzEBcuhC4qFIxkoQVXEjLJyIxNJyGZYLsQdNEbzK7H9/Mx3OlJ0noFz2KYnP/Myff/T+bLkaEV1VKbfZoIEg0t"
    "OYppAMq85KmEBRw+g13xbP3nQAqqkQ/08F4OPYKqlgozVe3a90IvWSktVQ1yDUdENohHsPpegDL4McxnU7iCll1R+hk4jnPxjlUctiaBqFo8kiwS"
    "MM/IGFIyAcI0ZZ5zfwmodA+67dfSSmrrSNDI1e90bA27Zo8O5SdvPRPcjwIKs5Sw9ZKUbbGmMu5OvpjY3l8idoAokyWKgS+77bfy75iUg021u0qL"
    "DmOa8AEV0gsxNDehJONhgBCYaVPSVLp9Gks3IvfUl5hr7YaLIHrIByq3hTVP7RexWa4fJdQaZKHkXpJ4mOMG7vMjkcokK8Jg26ouglLEBdoYOjqB"
    "0oluG2Mo3J3+727e2dF+FWB7WuyRYH0APoXgFg=="
)


@jitclass({"recent": kb.float64[::1]})
class Window:
    count: int
    names: list[str]

    def __init__(self, size):
        self.recent, self.count, self.names = np.zeros(size), 3, ["a"]


@jitclass({"data": kb.float64[:]})
class Link:
    following: "Link | None"

    def __init__(self, data):
        self.data, self.following = data, None


def test_pickles_of_the_first_release(monkeypatch):
    monkeypatch.setitem(sys.modules, "test_kept_objects", sys.modules[__name__])
    small, table, floats, window = pickle.loads(zlib.decompress(base64.b64decode(FIRST_RELEASE)))
    assert (small, table, floats) == ([3], {"a": 0.5}, [1.5])
    assert kb.typeof(small) == types.ListType(types.int16)
    assert kb.typeof(table) == types.DictType(types.unicode_type, types.float32)
    assert kb.njit(lambda window: (window.count, len(window.recent), window.names[0]))(window) == (3, 2, "a")


def test_a_call_copies_nothing():
    items = List(np.arange(100_000.0))
    kernel = kb.njit(memory="64KiB")(lambda items: (items.pop(), items))
    last, same = kernel(items)
    assert same is items and (last, len(items)) == (99_999, 99_999)


def test_what_a_kernel_stores_outlasts_it():
    def store(names, rows, x):
        names.append("constant")
        rows[0], rows[1] = x[1:], x * 2

    names, rows, x = List.empty_list(types.unicode_type), Dict.empty(kb.int64, kb.float64[:]), np.arange(3.0)
    kb.njit(store)(names, rows, x)
    x[1] = 7
    del x
    gc.collect()
    assert names == ["constant"] and [row.tolist() for row in rows.values()] == [[7, 2], [0, 2, 4]]


def test_python_changes_them_in_place():
    window = Window(2)
    names = window.names
    names += ["c", "b"]
    names.sort()
    kb.njit(lambda window: window.names.append("d"))(window)
    assert names is window.names and names == ["a", "b", "c", "d"]
    with pytest.raises(TypeError):
        names.append(1)


def test_a_deferred_type():
    node_type = kb.types.deferred_type()

    @jitclass({"key": kb.int64, "rest": types.Optional(node_type)})
    class Node:
        def __init__(self, key, rest):
            self.key, self.rest = key, rest

    node_type.define(Node.class_type.instance_type)

    @kb.njit
    def lengthen(head, n):
        for key in range(n):
            head = Node(key, head)
        return head

    end = Node(-1, None)
    assert lengthen(end, 2).rest.rest is end
    assert lengthen(end, 100_000).rest.key == 99_998


def test_cycles_are_pickled_and_freed():
    @kb.njit
    def ring(data):
        first, second = Link(data), Link(data)
        first.following, second.following = second, first
        return first

    data = np.zeros(2)
    first, is_alive = ring(data), weakref.ref(data)
    twin = copy.deepcopy(first)
    assert twin.following.following is twin and first.following.following is first
    del data, first
    gc.collect()
    assert is_alive() is None
