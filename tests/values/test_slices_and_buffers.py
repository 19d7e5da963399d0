"""Slices and ranges from Python, and objects with the buffer protocol."""

import array
import ctypes
import mmap

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same, check_kernel, compiled

INNER, CORNER = slice(1, -1), (slice(None, 2), 0)


def pick(items, where):
    return items[where], where


@pytest.mark.parametrize("where", [slice(1, 3), slice(None, None, -2), slice(np.int8(1), None), slice(0, 2, 0)])
def test_a_slice_is_an_argument_and_a_result(where):
    check_kernel(pick, np.arange(5), where)
    check_kernel(pick, "kernel", where)
    check_kernel(pick, np.eye(4), (..., where))


def test_slices_and_ranges_in_containers():
    check_kernel(lambda a, parts: [a[part].sum() for part in parts], np.arange(6), [slice(0, 2), slice(3, 9)])
    check_kernel(lambda steps: (sum(steps[0]), steps), (range(1, 9, 3), 2))


def test_a_captured_slice_is_known_and_stays_live(monkeypatch):
    assert kb.njit(lambda grid: ((1, "a", 2.0, None)[INNER], grid[CORNER].sum()))(np.ones((3, 3))) == (("a", 2.0), 2)
    inner = kb.njit(lambda text: text[INNER])
    for bounds in (slice(1, -1), slice(2, 3), slice(None, 2)):
        monkeypatch.setitem(globals(), "INNER", bounds)
        assert inner("(abc)") == "(abc)"[bounds]


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory[:] = data
    return memory


BUFFERS = {
    "int16": lambda: array.array("h", [300, -8, 5]),
    "uint64": lambda: array.array("Q", [2**64 - 1, 8, 5]),
    "float32": lambda: array.array("f", [0.1, -8, 5]),
    "view": lambda: memoryview(array.array("i", [300, -8, 5])),
    "strided": lambda: memoryview(bytearray(b"kernel"))[::-2],
    "read-only": lambda: memoryview(b"box"),
    "mmap": lambda: mapped(b"box"),
    "ctypes": lambda: (ctypes.c_int8 * 3)(100, -8, 5),
}
each_buffer = pytest.mark.parametrize("make", BUFFERS.values(), ids=BUFFERS)


def outcome(function, buffer, *arguments):
    try:
        result = function(buffer, *arguments)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        result = TypeError if isinstance(error, TypeError) else type(error)
    return result, bytes(buffer)


def check_buffer(function, make, *arguments):
    assert_same(outcome(compiled(function), make(), *arguments), outcome(function, make(), *arguments))


def read(items):
    return (
        items[0],
        items[-1] * 1000,
        len(items),
        [item for item in items],
        list(items[1:]),
        bytes(items),
        np.array(items),
    )


def store(items, position, value):
    items[position] = value


@each_buffer
def test_items_are_pythons_numbers(make):
    check_buffer(read, make)


@each_buffer
def test_a_store_reaches_the_caller_or_raises_as_its_class_does(make):
    for position, value in [(1, 7), (-1, -1), (0, 70000), (3, 1), (0, 1e300)]:
        check_buffer(store, make, position, value)


@each_buffer
def test_the_argument_itself_comes_back(make):
    buffer = make()
    assert compiled(lambda items: items)(buffer) is buffer


def test_array_methods_and_numpy():
    def work(samples):
        made = array.array("d", [1, 2.5]) * 2 + array.array("d", bytes(8))
        samples[:2] = samples[1:]
        samples.reverse()
        np.asarray(samples)[0] += 1
        facts = samples.typecode, samples.itemsize, samples.count(5), samples.index(5), 5 in samples, samples.tolist()
        mixed = np.ones(3, np.int8) + samples, np.arange(3) == samples, np.sum(samples), np.sqrt(made)
        return facts, mixed, made, samples[::2], samples == samples[:], isinstance(samples, array.array), f"{samples}"

    check_buffer(work, BUFFERS["int16"])


def test_memoryview_methods():
    def work(view):
        octets = view.cast("B")
        octets[0] = 1
        view[1:] = view[:2]
        same = view == np.array([1, 2, 3]), memoryview(b"ab") == b"ab"
        return view.format, view.nbytes, view.shape, view.readonly, octets.tolist(), same, view[::2], bytearray(view)

    check_buffer(work, BUFFERS["view"])
    check_buffer(lambda grid: (grid[1, -1], grid.ndim), lambda: memoryview(np.eye(2)))


def test_a_returned_view_shares_memory_and_the_loan_ends():
    samples = array.array("q", [1, 2, 3])
    tail = kb.njit(lambda items: memoryview(items)[1:])(samples)
    tail[0] = 9
    assert samples[1] == 9 and tail.format == "q"
    del tail
    samples.append(4)


def test_a_buffer_keeps_its_length():
    with pytest.raises(kb.CompileError, match="length is fixed"):
        kb.njit(lambda items: items.append(1))(array.array("b"))


def test_a_sandbox_changes_only_a_writable_buffer():
    kernel, samples = kb.Sandbox().compile("def f(a):\n    a[0] = 2\n    return a[1:]").f, array.array("h", [1, 5])
    with pytest.raises(TypeError, match="read-only"):
        kernel(samples)
    assert kernel(kb.writable(samples)) == array.array("h", [5]) and samples[0] == 2
