"""`cfunc`: kernels that C calls."""

import ctypes
import gc
import math
import pickle
import sys
import threading
import weakref

import numpy as np
import pytest
from scipy import LowLevelCallable, integrate, ndimage, special

import kernbox as kb
from support.source import define

FILTER = "intc(CPointer(float64), intp, CPointer(float64), voidptr)"


def at(array):
    return array.ctypes.data_as(ctypes.POINTER(np.ctypeslib.as_ctypes_type(array.dtype)))


@pytest.fixture
def reported(monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "unraisablehook", lambda details: errors.append(details.exc_value))
    return errors


def test_integrands():
    bell = kb.cfunc("float64(float64)")(lambda x: math.exp(-x * x) * special.j0(0.0))
    assert integrate.quad(LowLevelCallable(bell.ctypes), -8, 8)[0] == pytest.approx(math.sqrt(math.pi))
    assert bell(0.0) == kb.njit(lambda: bell(0.0))() == pickle.loads(pickle.dumps(bell)).ctypes(0.0) == 1.0

    @kb.cfunc("float64(intc, CPointer(float64), voidptr)")
    def scaled(n, xs, data):
        return kb.carray(xs, n).prod() * kb.carray(data, 2, np.float64)[1]

    data = np.array([0.0, 3.0])
    callable_ = LowLevelCallable(scaled.ctypes, ctypes.c_void_p(data.ctypes.data))
    assert integrate.nquad(callable_, [(0, 1), (0, 2)])[0] == pytest.approx(3)


def test_a_filter():
    @kb.cfunc(FILTER)
    def spread(values, count, result, data):
        window = kb.carray(values, (count,))
        result[0] = window.max() - window.min() + bool(data)
        return 1

    image = np.random.default_rng(0).random((9, 7))
    for size in (3, 2, 5):
        expected = ndimage.generic_filter(image, np.ptp, size)
        np.testing.assert_array_equal(ndimage.generic_filter(image, LowLevelCallable(spread.ctypes), size), expected)


def test_every_kind_of_number_and_more_than_registers_hold():
    names = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "boolean", *["float32", "float64"] * 5]
    values = [-3, 250, -300, 65000, -(2**31), 2**32 - 1, -(2**40), True, *np.arange(10) + 0.5]
    parameters = [f"x{place}" for place in range(len(names))]
    total = " + ".join(f"{place + 1} * float({name})" for place, name in enumerate(parameters))
    function = define(f"def kernel({', '.join(parameters)}): return {total}")
    assert kb.cfunc(f"float64({', '.join(names)})")(function).ctypes(*values) == function(*values)
    for result, value in [("int8", -2), ("uint64", 2**64 - 2), ("float32", -2.0), ("boolean", True)]:
        assert kb.cfunc(f"{result}(int64)")(lambda n: n).ctypes(-2) == value


@pytest.mark.parametrize("result", ["float64", "float32", "int64", "intc", "boolean"])
@pytest.mark.parametrize(("plain", "computed"), [("0.0", "np.sqrt(x)"), ("3", "np.int64(x)"), ("True", "np.isnan(x)")])
def test_a_result_that_is_pythons_number_or_numpys(result, plain, computed):
    function = define(f"def kernel(x): return {plain} if x < 0 else {computed}", np=np)
    pointer = kb.cfunc(f"{result}(float64)")(function).ctypes
    expected = [getattr(kb.types, result).dtype.type(function(x)) for x in (-1.0, 49.0)]
    assert [pointer(-1.0), pointer(49.0)] == expected


def test_arrays_at_pointers():
    @kb.cfunc("void(CPointer(int32), CPointer(int32), intp, intp)")
    def transpose(source, target, rows, columns):
        kb.farray(target, (rows, columns))[:] = kb.carray(source, (rows, columns))

    source, target, expected = np.arange(6, dtype=np.int32), np.zeros(7, np.int32), [0, 3, 1, 4, 2, 5]
    transpose.ctypes(at(source), at(target), 2, 3)
    assert target.tolist() == [*expected, 0]
    for call in (transpose, transpose.py_func, lambda a, b, *shape: transpose.ctypes(at(a), at(b), *shape)):
        both = source.copy()
        call(both, both, 2, 3)
        assert both.tolist() == expected


def test_a_pointer_reaches_only_its_extent(reported):
    @kb.cfunc("float64(CPointer(float64), intp, intp)")
    def element(pointer, length, index):
        return kb.carray(pointer, length)[index] if length else pointer[index]

    values = at(np.arange(8.0))
    assert element.ctypes(values, 8, 7) == 7 and element.ctypes(values, 0, 0) == 0
    for arguments in [(values, 4, 4), (values, 0, 1), (values, -1, 0), (values, 2**62, 9), (None, 1, 0), (None, 0, 0)]:
        assert math.isnan(element.ctypes(*arguments))
    assert list(map(type, reported)) == [IndexError] * 2 + [ValueError] * 4
    with pytest.raises(kb.CompileError, match="carray"):
        kb.cfunc("float64(CPointer(float64))")(lambda pointer: pointer[1])


def test_a_call_keeps_nothing_of_the_one_before(reported):
    @kb.cfunc("float64(float64, CPointer(float64), intp, CPointer(float64), intp)")
    def step(scale, source, length, target, index):
        items = kb.carray(source, length)
        target[0] = scale * (np.sort(items) if scale < 0 else items)[index]
        return target[0] + length

    rng, sources, targets = np.random.default_rng(0), [np.arange(9.0), np.arange(9.0) + 10], np.zeros((2, 1))
    choices = [[-1.0, 2.0, 3.0, 4.0], [0, 1], [3, 9], [0, 1], [0, 2, 5]]
    chosen, failures = [options[0] for options in choices], 0
    for changed in rng.integers(0, len(choices), 400):
        chosen[changed] = rng.choice(choices[changed])
        scale, source, length, target, index = chosen
        sources[source] += 1
        result = step.ctypes(scale, at(sources[source]), int(length), at(targets[target]), int(index))
        if index < length:
            assert (targets[target, 0], result) == (scale * sources[source][index], targets[target, 0] + length)
        else:
            failures += 1
            assert math.isnan(result)
    assert list(map(type, reported)) == [IndexError] * failures


def test_arrays_that_would_overlap_in_part_are_an_error(reported):
    dot = kb.cfunc("float64(CPointer(float64), CPointer(float64))")(lambda a, b: kb.carray(a, 3) @ kb.carray(b, 3))
    values = np.arange(6.0)
    assert dot.ctypes(at(values[3:]), at(values)) == 14
    assert math.isnan(dot.ctypes(at(values[1:]), at(values[2:]))) and "overlap" in str(reported[0])


def test_an_exception_gives_no_plausible_value(reported):
    assert math.isnan(kb.cfunc("float64(float64)")(lambda x: math.sqrt(x)).ctypes(-1.0))
    assert type(reported.pop()) is ValueError
    failing = kb.cfunc(FILTER)(lambda values, count, result, data: int(kb.carray(values, count)[count]))
    with pytest.raises(IndexError):
        ndimage.generic_filter(np.ones((3, 3)), LowLevelCallable(failing.ctypes), 2)
    endless = kb.cfunc("float64(float64)", timeout=0.02)(define("def kernel(x):\n  while x: x = -x\n  return x"))
    assert math.isnan(endless.ctypes(1.0)) and type(reported.pop()) is kb.TimeLimitExceeded


def test_globals_are_read_as_they_are_now(capsys):
    function = define("def kernel(x):\n  print(x)\n  return SCALE * TABLE[0] * x", SCALE=2.0, TABLE=np.ones(1))
    pointer = kb.cfunc("float64(float64)")(function).ctypes
    assert pointer(1.0) == 2
    function.__globals__.update(SCALE=3.0, TABLE=np.full(1, 2.0))
    assert pointer(1.0) == 6 and capsys.readouterr().out == "1.0\n1.0\n"
    np.random.seed(1)
    draw = kb.cfunc("float64()")(lambda: np.random.random()).ctypes
    assert [draw(), draw()] == np.random.RandomState(1).random_sample(2).tolist()


def test_threads_share_one_function():
    total = kb.cfunc("float64(CPointer(float64), intp)")(lambda values, n: kb.carray(values, n).sum()).ctypes
    results = {}

    def work(n):
        values = np.ones(n)
        results[n] = {total(at(values), n) for _ in range(200)}

    threads = [threading.Thread(target=work, args=(n,)) for n in (3, 500, 70_000)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert results == {n: {n} for n in (3, 500, 70_000)}


def test_the_code_lives_as_long_as_it_can_be_called():
    kernel = kb.cfunc("int64(int64)")(lambda n: n + 1)
    pointer, entry = kernel.ctypes, weakref.ref(kernel._entry)
    address = kb.cfunc("int64(int64)")(lambda n: n + 2).address
    del kernel
    gc.collect()
    assert pointer(1) == 2 and ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address)(1) == 3
    del pointer
    gc.collect()
    assert entry() is None


def test_what_c_cannot_call_is_refused():
    for signature in ("float64(float64[:])", "complex128(float64)", "voidptr(intp)"):
        with pytest.raises(kb.CompileError):
            kb.cfunc(signature)(lambda x: 1.0)
    with pytest.raises(kb.CompileError, match="global container"):
        _ = kb.cfunc("float64(intp)")(define("def kernel(n): return TABLE[n]", TABLE=[1.0])).ctypes
    with pytest.raises(TypeError, match="needs a signature"):
        kb.cfunc(lambda x: x)
