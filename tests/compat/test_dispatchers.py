"""The parts of Numba's dispatchers and signatures on which libraries rely."""

import pickle

import numpy as np
import pytest

import kernbox as kb
from kernbox.compat._modules import make_modules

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
