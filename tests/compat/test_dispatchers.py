"""The parts of Numba's dispatchers and signatures on which libraries rely."""

import pickle
import sys

import numpy as np
import pytest

import kernbox as kb
from kernbox.compat._modules import make_modules
from support.source import define, doing

numba = make_modules()["numba"]
types = numba.types


def test_a_generator_is_iterated_by_python():
    @numba.njit
    def squares(n):
        for i in range(n):
            yield i * i

    assert list(squares(4)) == list(pickle.loads(pickle.dumps(squares))(4)) == [0, 1, 4, 9]
    assert squares.targetoptions["nopython"]


def test_a_signature_takes_a_function():
    distance = types.FunctionType(types.float64(types.float64, types.float64))

    @numba.njit(types.float32(types.float64[:], distance))
    def first_step(a, measure):
        return measure(a[0], a[1])

    apart, a = numba.njit(lambda x, y: abs(x - y)), np.array([1.0, 4.0])
    assert (first_step(a, apart), first_step(a, max)) == (3.0, 4.0)
    assert numba.njit(lambda a: first_step(a, apart) + first_step(a, lambda x, y: x * a[1]))(a) == 7.0
    for call in (first_step, numba.njit(lambda a, measure: first_step(a, measure))):
        with pytest.raises(kb.CompileError, match="measure"):
            call(a, 1.5)


def test_the_signature_of_an_overload_has_its_result():
    halve = numba.njit(lambda x: x / 2)
    halve.compile((types.float32,))
    assert halve.overloads[types.float32,].signature == types.float64(types.float32)


def test_callers_ignore_the_signatures_of_what_is_always_inlined():
    first = numba.njit("int32(int32[:])", inline="always")(lambda a: a[0])
    assert numba.njit(lambda a: first(a))(np.array([2**40])) == 2**40
    with pytest.raises(kb.CompileError, match="int32"):
        first(np.array([2**40]))


def test_disabling_compilation_keeps_the_signatures():
    lazy, declared = numba.njit(lambda x: x + x), numba.njit("int8(float64)")(lambda x: x + x)
    lazy(1.5), lazy.disable_compile(), declared.disable_compile()
    assert (repr(lazy(1)), repr(declared(1.25))) == ("2.0", "2")


def test_a_ufunc_is_frozen_with_the_loops_that_were_added():
    double = numba.vectorize(lambda x: x + x)
    double.add("float32(float32)")
    assert double(np.ones(1)).dtype == np.float64
    double._compile_for_argtys((types.complex128,))
    double._frozen = True
    dtypes = [double(np.ones(1, dtype)).dtype for dtype in ("int8", "float64", "complex64")]
    assert dtypes == [np.float32, np.float64, np.complex128]


def repeated(text, count):
    raise NotImplementedError


@numba.extending.overload(repeated, prefer_literal=True)
def choose_repeated(text, count):
    whole = text.literal_value * count.literal_value
    return lambda text, count: whole


@pytest.mark.parametrize("decorator", [numba.njit, kb.njit])
def test_literally_compiles_for_each_value(decorator):
    @decorator
    def framed(edge, text="'", *rest, count=2):
        return edge + repeated(numba.literally(text), kb.literally(count)) + str(rest)

    assert [framed("<"), framed("[", "ab", 1), framed("(", count=0)] == ["<''()", "[abab(1,)", "(()"]
    assert pickle.loads(pickle.dumps(kb.njit(lambda n: tuple(range(kb.literally(n))))))(3) == (0, 1, 2)


@pytest.mark.parametrize(
    ("family", "inside", "outside"),
    [
        ("IterableType", (1, 2), 1),
        ("Sized", "text", 1.5),
        ("ArrayCompatible", np.ones(1), [1]),
        ("SetType", {1}, [1]),
        ("BaseAnonymousTuple", (1,), np.ones(1)),
        ("Bytes", b"a", "a"),
    ],
)
def test_classes_of_types(family, inside, outside):
    family = getattr(types, family)
    assert isinstance(numba.typeof(inside), family) and not isinstance(numba.typeof(outside), family)
    assert not isinstance(numba.typeof(inside), types.RawPointer) and types.uint8 in types.integer_domain


def test_signatures_freeze_the_globals():
    reduce, kernels = doing("return a * a % MODULUS", "a"), []
    for modulus in (31, 101):
        reduce.__globals__["MODULUS"] = modulus
        kernels += [numba.njit("int64(int64)")(reduce), numba.vectorize(["int64(int64)"])(reduce), numba.njit(reduce)]
    assert [kernel(20) for kernel in kernels] == [28, 28, 97, 97, 97, 97]
    assert pickle.loads(pickle.dumps(kernels[0]))(20) == 28
    kernels[0].recompile()
    assert kernels[0](20) == 97


def test_a_subclass_of_ndarray_is_taken_for_its_elements():
    class Modular(np.ndarray):
        __array_ufunc__ = None

    total = numba.njit(lambda a: (a + a).sum())
    assert total(np.arange(3).view(Modular)) == 6
    with pytest.raises(kb.CompileError, match="mask"):
        total(np.ma.array([1, 2]))


def test_pythons_numbers_have_their_full_width_in_a_ufunc():
    times, pixels = numba.vectorize(lambda a, b: a * b), np.uint8([200])
    for call in (times, numba.njit(lambda a, b: times(a, b))):
        assert call(pixels, 300) == 60_000 and call(np.float32([1]), 0.1).dtype == np.float64


def test_a_field_of_a_class_is_read_as_pythons_number():
    @numba.experimental.jitclass([("count", types.uint8)])
    class Counter:
        def __init__(self):
            self.count = 0

    assert Counter().count - 1 == numba.njit(lambda: Counter())().count - 1 == -1


def test_a_function_in_a_field_is_refused():
    @numba.experimental.jitclass([("step", types.int64(types.int64).as_type())])
    class Stepper:
        def __init__(self, step):
            self.step = step

    with pytest.raises(kb.CompileError, match="pass it to the method"):
        Stepper(numba.njit(lambda n: n))


def test_a_kernel_can_set_the_size_of_chunks():
    @numba.njit(parallel=True)
    def total(n):
        result = numba.set_parallel_chunksize(8)
        with numba.parallel_chunksize(4):
            for i in numba.prange(n):
                result += i
        return result

    assert total(100) == 4950


def test_signatures_freeze_closures_and_recursive_functions():
    adders = []
    for step in range(3):
        adders.append(numba.njit("int64(int64)")(lambda n: n + step))  # noqa: B023
    assert [add(0) for add in adders] == [0, 1, 2]

    text = "@jit('int64(int64)')\ndef kernel(n): return BASE if n < 1 else n * kernel(n - 1)\nBASE = 5"
    assert define(text, jit=numba.njit, BASE=3)(3) == 18

    @numba.njit("int64(int64)")
    def count(n):
        return step if n < 1 else 1 + count(n - 1)

    step = 7
    assert count(2) == 4


def test_a_typed_container_keeps_its_type_and_gives_pythons_numbers(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", numba)
    narrow, floats = numba.typed.List.empty_list(types.int32), numba.typed.List([1.5])
    numba.njit(lambda items, n: items.append(n))(narrow, 2**32 + 2**30)
    floats[0] = 2**62
    assert narrow[0] * 4 == 2**32 and numba.njit(lambda items: items[0] * 4)(floats) == 2.0**64
