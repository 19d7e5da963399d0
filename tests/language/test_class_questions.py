"""What a kernel asks about a value is answered by its real class, or refused."""

import abc
import collections
import collections.abc
import dataclasses
import enum
import fractions
import numbers
import typing

import numpy as np
import pandas as pd
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing

Point = collections.namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 1


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 300


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2
    RUN = 4


class Shape(abc.ABC):  # noqa: B024
    pass


@Shape.register
@dataclasses.dataclass
class Square:
    side: float

    def __post_init__(self):
        self.area = self.side**2

    def scaled(self, factor):
        return self.side * factor


@typing.runtime_checkable
class Scalable(typing.Protocol):
    def scaled(self, factor): ...


class Grid:
    """Equal to any other with as many cells, and false without any."""

    def __init__(self, cells):
        self.cells = cells

    def __eq__(self, other):
        return self.cells == other.cells

    def __bool__(self):
        return self.cells > 0

    __hash__ = None


class Plain:
    width = 3


NAMES = {"numbers": numbers, "abc": collections.abc, "Shape": Shape, "Scalable": Scalable, "Access": Access}
VALUES = [
    *[None, True, 3, 2.5, 1j, "text", b"bytes", (1, 2.0), [1, 2], {1: 2.0}, {1, 2}, range(3)],
    *[np.bool_(True), np.int8(3), np.uint64(3), np.float32(2.5), np.float64(2.5), np.complex64(1j)],
    *[np.arange(3.0), np.datetime64("2024-01-01"), np.timedelta64(3, "s")],
    *[Point(1, 2), Colour.RED, Level.LOW, Square(2.0), Plain()],
]


def each_of(template, choices):
    return doing(f"return ({', '.join(template.format(choice) for choice in choices)},)", "a", **NAMES)


def ask(function, *arguments):
    assert kb.njit(function)(*arguments) == function(*arguments)


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_isinstance(value):
    classes = [
        *"int float complex bool str bytes tuple list dict set object".split(),
        *(f"np.{name}" for name in "ndarray generic number integer floating inexact signedinteger".split()),
        *(f"numbers.{name}" for name in "Number Complex Real Rational Integral".split()),
        *(f"abc.{name}" for name in "Sized Iterable Sequence MutableSequence Mapping Set Hashable Callable".split()),
        *["Shape", "Scalable", "(Shape, (int, str))"],
    ]
    ask(each_of("isinstance(a, {})", classes), value)


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_hasattr(value):
    names = (
        "__len__ __iter__ __index__ __float__ __getitem__ __call__ __array__ shape dtype ndim real numerator "
        "is_integer bit_length tobytes keys append count _fields value name side area scaled width missing"
    )
    ask(each_of("hasattr(a, '{}')", names.split()), value)


@pytest.mark.parametrize("value", [3, 2.5, np.float32(1), np.ones((2, 3)), (1, 2), Square(3.0), Plain()])
def test_getattr_with_a_default(value):
    ask(each_of("getattr(a, '{}', -1)", ["ndim", "size", "shape", "area", "width", "missing"]), value)


def test_an_attribute_that_exists_is_never_replaced_by_the_default():
    with pytest.raises(kb.CompileError, match="ctypes"):
        kb.njit(doing("return getattr(a, 'ctypes', None)", "a"))(np.ones(2))


@pytest.mark.parametrize("left", VALUES, ids=lambda value: type(value).__name__)
def test_equality_of_unlike_types_is_right_or_refused(left):
    function = doing("return a == b, a != b")
    kernel = kb.njit(function)
    answered = 0
    for right in [None, 1, 2.5, "text", (1, 2), [1, 2], np.int8(1), Colour.RED, Level.LOW]:
        try:
            found = kernel(left, right)
        except kb.CompileError:
            continue
        except ValueError:
            with pytest.raises(ValueError, match="broadcast"):
                function(left, right)
            continue
        answered += 1
        np.testing.assert_equal(found, function(left, right), err_msg=repr(right))
    assert answered >= 3


def test_an_object_is_compared_and_tested_by_its_own_methods():
    function = doing("return a == b, a != b, bool(a), not b, 1 if a else 2, a in (b,)")
    ask(function, Grid(4), Grid(4))
    ask(function, Grid(0), Grid(2))
    one = Plain()
    ask(function, one, one)
    ask(function, one, Plain())


def test_the_methods_of_a_class_that_kernels_cannot_read_are_refused():
    for expression in ["a == 0.5", "bool(a)"]:
        with pytest.raises(kb.CompileError, match="UserList"):
            kb.njit(doing(f"return {expression}", "a"))(collections.UserList())
    with pytest.raises(kb.CompileError, match="a value of type Fraction"):
        kb.njit(doing("return a == 0.5", "a"))(fractions.Fraction(1, 2))


def test_a_time_of_pandas_is_compared_as_a_time():
    days = pd.date_range("2024-03-01", periods=4).to_numpy()
    kernel = kb.njit(doing("return np.flatnonzero(a == b), np.flatnonzero(b < a)"))
    np.testing.assert_equal(kernel(days, pd.Timestamp("2024-03-03")), ([2], [3]))
    np.testing.assert_equal(kernel(days - days[0], pd.Timedelta(days=1)), ([1], [2, 3]))
    with pytest.raises(kb.CompileError, match="time zone"):
        kernel(days, pd.Timestamp("2024-03-03", tz="UTC"))


def test_a_dataclass_has_the_attributes_of_its_instance():
    kernel = kb.njit(doing("return a.area, getattr(a, 'weight', 0.0)", "a"))
    square = Square(3.0)
    assert kernel(square) == (9.0, 0.0)
    square.area, square.weight = 4.0, 2.0
    assert kernel(square) == (4.0, 2.0)
    assert kernel(Square(2.0)) == (4.0, 0.0)


def test_an_instance_attribute_hides_that_of_the_class():
    @dataclasses.dataclass
    class Mesh:
        cells: int
        step = 1.0

    mesh = Mesh(4)
    mesh.step = 0.25
    assert kb.njit(doing("return a.step, b.step"))(mesh, Mesh(4)) == (0.25, 1.0)


def test_flags_combine_to_flags():
    function = doing("return a | b, a & b, a ^ b, a | 4, bool(a & b), a + b", **NAMES)
    check_kernel(function, Access.READ, Access.WRITE)
    check_kernel(function, Access.READ | Access.RUN, Access.RUN)


def test_an_int_enum_does_not_adapt_to_a_narrow_array():
    check_kernel(doing("return a + b, a[0] * b"), np.array([100], np.int8), Level.HIGH)


def test_a_subclass_is_not_taken_for_its_base():
    class Celsius(float):
        pass

    class Tagged(np.ndarray):
        pass

    assert kb.njit(doing("return a * 2", "a"))(Celsius(2.0)) == 4.0
    for expression, value in [
        ("type(a) is float", Celsius(2.0)),
        ("type(a) is np.ndarray", np.ones(2).view(Tagged)),
        ("hasattr(a, 'unit')", np.ones(2).view(Tagged)),
    ]:
        with pytest.raises(kb.CompileError, match=type(value).__name__):
            kb.njit(doing(f"return {expression}", "a"))(value)


@pytest.mark.parametrize("method", ["__getitem__", "__add__", "sum", "__array_ufunc__", "__array_function__"])
def test_an_array_that_overrides_a_method_is_refused(method):
    odd = np.ones(2).view(type("Odd", (np.ndarray,), {method: lambda *arguments, **keywords: 7}))
    with pytest.raises(kb.CompileError, match="Odd"):
        kb.njit(doing("return a[0], a + 1, a.sum(), np.sum(a)", "a"))(odd)


def test_a_sandbox_follows_special_methods_or_refuses():
    @dataclasses.dataclass
    class Box:
        items: int

        def __bool__(self):
            return self.items > 0

    def pick(box):
        return 1 if box else 2

    assert [kb.Sandbox().compile(pick)(Box(items)) for items in (0, 1)] == [2, 1]


def test_fields_do_not_decide_once_a_method_has_declined():
    @dataclasses.dataclass
    class Count:
        value: int

        def __ne__(self, other):
            return self.value != other if isinstance(other, int) else NotImplemented

    kernel = kb.njit(doing("return a != b"))
    assert not kernel(Count(2), 2)
    assert kernel(Count(2), Count(2)) and not kernel(*[Count(2)] * 2)


def test_a_subclass_of_text_is_not_taken_for_its_base():
    class Name(str):
        pass

    class Folded(str):
        def __eq__(self, other):
            return self.lower() == other.lower()

    assert kb.njit(doing("return a == 'b'", "a"))(Name("b"))
    for expression, value in [("type(a) is str", Name("b")), ("a == 'b'", Folded("B"))]:
        with pytest.raises(kb.CompileError, match=type(value).__name__):
            kb.njit(doing(f"return {expression}", "a"))(value)


def test_a_scalar_of_numpy_meets_an_object_as_in_numpy():
    class Zero:
        def __eq__(self, other):
            return other == 0 if isinstance(other, int) else NotImplemented

    class Pair(typing.NamedTuple):
        first: int
        second: int

        def __ne__(self, other):
            return True if isinstance(other, Pair) else NotImplemented

    ask(doing("return a == b, b == a"), np.int64(0), Zero())
    check_kernel(doing("return a != b"), Pair(1, 2), np.uint8(2))


def test_a_named_tuple_inherits_the_comparisons_that_it_does_not_define():
    class Backward(typing.NamedTuple):
        value: int

        def __lt__(self, other):
            return self.value > other.value

    function = doing("return a < b, a > b, a >= b, max(a, b), min(a, b), (a, 0) > (b, 0), [a] > [b], [a] < [b]")
    check_kernel(function, Backward(1), Backward(2))


def test_the_methods_of_an_object_are_given_the_member_of_an_int_enum():
    class Level(enum.IntEnum):
        LOW = 0

    @dataclasses.dataclass
    class Asking:
        value: int

        def __ne__(self, other):
            return 0 if isinstance(other, Level) else NotImplemented

        def __add__(self, other):
            return other.name

        __radd__ = __add__

    class Pair(typing.NamedTuple):
        first: int

        def __rsub__(self, other):
            return isinstance(other, Level)

    check_kernel(doing("return a != b, b != a, a + b, b + a, a == b"), Level.LOW, Asking(2))
    check_kernel(doing("return a - b, a == b"), Level.LOW, Pair(2))
