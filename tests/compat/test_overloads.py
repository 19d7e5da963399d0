"""`overload`, its forms for methods and attributes, and `register_jitable`."""

import collections
import math
import operator
import time

import numpy as np
import pytest

import kernbox as kb
from kernbox import _overloads, types
from kernbox.extending import overload, overload_attribute, overload_method, register_jitable
from support.compare import check_kernel

Pair = collections.namedtuple("Pair", "first second")


@pytest.fixture(autouse=True)
def forget_overloads():
    """Other tests must not see what these add to NumPy."""
    functions, members = dict(_overloads.FUNCTIONS), dict(_overloads.MEMBERS)
    yield
    for table, before in ((_overloads.FUNCTIONS, functions), (_overloads.MEMBERS, members)):
        table.clear()
        table.update(before)


def stub():
    def function(*arguments, **keywords):
        raise NotImplementedError

    return function


def test_the_types_choose_the_implementation():
    size = stub()

    @overload(size)
    def of_arrays(x, scale=1):
        if isinstance(x, types.Array):
            rank = x.ndim
            return lambda x, scale=1: x.size * scale + rank

    @overload(size)
    def of_others(x, scale=1):
        if isinstance(x, types.UniTuple):
            return lambda x, scale=1: -len(x)
        if isinstance(x, (types.Integer, types.Float)):
            bits = x.bitwidth
            return lambda x, scale=1: bits

    kernel = kb.njit(lambda x: (size(x), size(x, scale=10)))
    assert kernel(np.ones((2, 3))) == (8, 62)
    assert kernel((1, 2)) == (-2, -2)
    assert kernel(np.float32(1)) == (32, 32)
    with pytest.raises(kb.CompileError, match=r"no overload of `function` takes \(str\)") as refused:
        kernel("text")
    assert refused.value.filename == __file__


@pytest.mark.parametrize(
    ("argument", "holds"),
    [
        (1.5, lambda ty: ty == types.float64 and isinstance(ty, types.Number) and not isinstance(ty, types.Integer)),
        (True, lambda ty: isinstance(ty, types.Boolean) and not isinstance(ty, types.Number)),
        (np.uint8(1), lambda ty: not ty.signed and ty.maxval == 255),
        (None, lambda ty: isinstance(ty, types.NoneType) and ty is types.none),
        ("a", lambda ty: isinstance(ty, types.UnicodeType)),
        ((1, 2.0), lambda ty: isinstance(ty, types.BaseTuple) and list(ty) == [types.int64, types.float64]),
        (Pair(1, 2), lambda ty: isinstance(ty, types.NamedTuple) and ty.fields == Pair._fields),
        ([1.0], lambda ty: isinstance(ty, types.List) and ty.dtype == types.float64),
        ({1: "a"}, lambda ty: isinstance(ty, types.DictType) and ty.key_type == types.int64),
        (np.ones((4, 4), "f4")[:, :2], lambda ty: ty.layout == "A" and ty.dtype == types.float32 and ty.mutable),
        (np.dtype("i2"), lambda ty: isinstance(ty, types.DType) and ty.dtype == types.int16),
        (np.float32, lambda ty: isinstance(ty, types.NumberClass) and ty.instance_type == types.float32),
        (np.datetime64("2020"), lambda ty: isinstance(ty, types.NPDatetime)),
    ],
)
def test_what_a_chooser_sees(argument, holds):
    function = stub()
    overload(function)(lambda x: (lambda x: 1) if holds(x) else None)
    assert kb.njit(lambda x: function(x))(argument) == 1


def test_an_implementation_captures_a_type():
    zeros = stub()

    @overload(zeros)
    def choose(x):
        element = types.float32 if x.dtype.bitwidth <= 32 else types.float64
        return lambda x: np.zeros(len(x), element) + element(1)

    kernel = kb.njit(lambda x: zeros(x))
    assert [kernel(np.ones(2, dtype)).dtype for dtype in ("i2", "i8")] == ["f4", "f8"]


@pytest.mark.parametrize("prefer_literal", [False, True])
def test_literals(prefer_literal):
    repeat, named = stub(), stub()

    @overload(repeat, prefer_literal=prefer_literal)
    def choose(x, count):
        known = count.literal_value
        return lambda x, count: (x,) * known

    @overload(named, prefer_literal=prefer_literal)
    def choose_by_name(name):
        is_literal = isinstance(name, types.StringLiteral)
        return lambda name: is_literal

    assert kb.njit(lambda x: (repeat(x, kb.literally(3)), named("a")))(7) == ((7, 7, 7), prefer_literal)
    with pytest.raises(kb.CompileError, match="`choose` said: AttributeError"):
        kb.njit(lambda x: repeat(x, x))(7)


def test_recursion_through_an_overload():
    fibonacci, flatten = stub(), stub()
    overload(fibonacci)(lambda n: lambda n: n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2))

    @overload(flatten)
    def choose(x):
        if not isinstance(x, types.BaseTuple):
            return lambda x: (x,)
        return (lambda x: flatten(x[0]) + flatten(x[1:])) if len(x) else lambda x: ()

    assert kb.njit(lambda n: (fibonacci(n), fibonacci(25), flatten((n, (2.5, (n,))))))(10) == (55, 75025, (10, 2.5, 10))


def test_functions_of_numpy_and_of_c():
    overload(np.busday_count)(lambda a, b: lambda a, b: b - a)
    overload(time.time)(lambda: lambda: 0.5)
    overload(math.sqrt)(lambda x: (lambda x: math.sqrt(x[0])) if isinstance(x, types.BaseTuple) else None)
    overload(math.exp)(lambda x: lambda x: -math.exp(x))
    kernel = kb.njit(lambda x: (np.busday_count(1, x), time.time(), math.sqrt((x,)), math.sqrt(x), math.exp(0)))
    assert kernel(9) == (8, 0.5, 3.0, 3.0, -1.0)


def test_a_later_overload_is_noticed():
    overload(math.cbrt)(lambda x: None)
    kernel = kb.njit(lambda x: math.cbrt(x))
    assert kernel(8.0) == 2.0
    overload(math.cbrt)(lambda x: lambda x: 0.0)
    assert kernel(8.0) == 0.0


def test_a_list_whose_type_is_learnt_later():
    kind = stub()

    @overload(kind)
    def choose(items):
        name = str(items.dtype)
        return lambda items: name

    @kb.njit
    def kernel():
        items = [1]
        name = kind(items)
        items.append(2.5)
        return name

    assert kernel() == "int | float"


def test_methods_and_attributes():
    overload_method(types.Array, "second_largest")(lambda a, skip=0: lambda a, skip=0: np.sort(a)[-2 - skip])
    overload_attribute(types.Integer, "is_even")(lambda n: lambda n: n % 2 == 0)
    kernel = kb.njit(lambda a: (a.second_largest(), a.second_largest(skip=1), len(a).is_even))
    assert kernel(np.array([4, 9, 1, 7])) == (7, 4, True)
    with pytest.raises(kb.CompileError, match="float has no attribute `is_even`"):
        kb.njit(lambda x: x.is_even)(1.5)


def test_operators():
    @overload(operator.sub)
    def subtract(a, b):
        if isinstance(a, types.NamedTuple):
            return lambda a, b: Pair(a.first - b, a.second - b)
        if isinstance(b, types.NamedTuple):
            return lambda a, b: Pair(a - b.first, a - b.second)

    assert kb.njit(lambda pair, n: (pair - n, n - pair, n - 1))(Pair(5, 6), 2) == ((3, 4), (-3, -4), 1)


def test_options_of_an_implementation():
    ratio = stub()
    overload(ratio, jit_options={"error_model": "numpy"})(lambda a, b: lambda a, b: a / b)

    @register_jitable(error_model="numpy")
    def inverse(x):
        return 1 / x

    assert kb.njit(lambda x: (ratio(1, x), inverse(x)))(0.0) == (math.inf, math.inf)
    with pytest.raises(ZeroDivisionError):
        inverse(0.0)
    with pytest.raises(TypeError, match="did you mean `fastmath`"):
        overload(ratio, jit_options={"fastmat": True})


def test_a_plain_registered_function():
    halve = register_jitable(lambda x: x / 2)
    check_kernel(lambda x: halve(x), 3)


@pytest.mark.parametrize(
    ("chooser", "message"),
    [(lambda x: 1 / 0, "ZeroDivisionError"), (lambda x: 3, "returned 3"), (lambda: None, "too many positional")],
)
def test_a_faulty_chooser(chooser, message):
    function = stub()
    overload(function)(chooser)
    with pytest.raises(kb.CompileError, match=message):
        kb.njit(lambda x: function(x))(1)


def test_a_sandbox_never_runs_a_chooser():
    function, asked = stub(), []
    overload(function)(lambda x: asked.append(x))
    with pytest.raises(kb.CompileError, match="a sandbox refuses it"):
        kb.Sandbox().compile(lambda x: function(x))(1)
    assert not asked


def test_literal_unroll():
    def total(items):
        found = 0.0
        for item in kb.literal_unroll(items):
            found += np.sum(item)
        return found

    check_kernel(total, (1, np.arange(3), 2.5, np.ones((2, 2))))
