"""A class that changes what its instances mean is followed, or refused. It is never taken for the plain kind."""

import collections
import dataclasses
import enum
from typing import NamedTuple

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel, run
from support.source import doing


class Vector(NamedTuple):
    x: int
    y: int

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y) if isinstance(other, Vector) else NotImplemented

    def __mul__(self, factor):
        return self.x * factor

    def __rmul__(self, factor):
        return self.y * factor

    def __eq__(self, other):
        return self.x == other.x

    def __hash__(self):
        return self.x

    def count(self, item):
        return 42


class Doubled(collections.namedtuple("Doubled", "x")):
    def __new__(cls, x):
        return super().__new__(cls, 2 * x)


class Constant(collections.namedtuple("Constant", "x")):
    def __getitem__(self, index):
        return 42


class Odd(int):
    def __add__(self, other):
        return 99


@dataclasses.dataclass
class Ordered:
    late: int = dataclasses.field(kw_only=True, default=1)
    first: int
    hidden: int = dataclasses.field(init=False, default=2)
    second: int = 3


@dataclasses.dataclass
class Derived(Ordered):
    pass


@dataclasses.dataclass
class OwnInit:
    x: int

    def __init__(self, x):
        self.x = 2 * x


@dataclasses.dataclass
class Scaled:
    factor: dataclasses.InitVar[int]
    x: int = 1


@dataclasses.dataclass(eq=False)
class Unique:
    x: int


@dataclasses.dataclass(frozen=True)
class Labelled:
    x: int
    label: int = dataclasses.field(compare=False)


class Colour(enum.StrEnum):
    RED = "r"
    NONE = ""


class Weight(float, enum.Enum):
    HALF = 0.5


class Bits(enum.IntFlag):
    A = 1
    B = 2


class Planet(enum.Enum):
    EARTH = 1

    def __init__(self, value):
        self.mass = 6 * value

    @classmethod
    def _missing_(cls, value):
        return cls.EARTH


class Shifted(Exception):
    def __init__(self, code):
        super().__init__(code + 1)


def with_classes(body):
    return doing(body, "n", **{name: value for name, value in globals().items() if isinstance(value, type)})


@pytest.mark.parametrize(
    "body",
    [
        "return Vector(n, 2) + Vector(3, 4), Vector(n, 2) * 3, 3 * Vector(n, 2), Vector(n, 2) * np.ones(3)",
        "return Vector(n, 2) == Vector(n, 3), Vector(n, 2).count(2), Vector(n, 2).index(2)",
        "value = Ordered(n, 9, late=7) ;; return value.late, value.first, value.hidden, value.second",
        "return Ordered(n) == Derived(n), Ordered(n) == Ordered(n), Labelled(n, 1) == Labelled(n, 2)",
        "return Colour.RED == 'r', Colour.RED + 'x', bool(Colour.NONE), Weight.HALF == 0.5, Weight.HALF * n",
        "return int(Bits.A | Bits.B), bool(n & Bits.A)",
    ],
)
def test_what_is_followed(body):
    check_kernel(with_classes(body), 5)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return Doubled(n)", "constructor of `Doubled`"),
        ("return Constant(n)[0]", "constructor of `Constant`"),
        ("return Planet(n)", "constructor of `Planet`"),
        ("return Bits(n)", "constructor of `Bits`"),
        ("return ~Bits.A", "`__invert__` of `Bits`"),
        ("return Planet.EARTH.mass", "`mass` of `Planet`"),
        ("return {Labelled(n, 1)}", "`__hash__` of `Labelled`"),
        ("return {Vector(n, 1): 0}", "`__hash__` of `Vector`"),
        ("return Shifted(n).args", "`args` of `Shifted`"),
    ],
)
def test_what_is_refused(body, cause):
    with pytest.raises(kb.CompileError, match=cause):
        kb.njit(with_classes(body))(5)


@pytest.mark.parametrize(("value", "method"), [(Odd(1), "__add__"), (Constant(1), "__getitem__")])
def test_an_argument_whose_methods_would_be_ignored_is_refused(value, method):
    with pytest.raises(kb.CompileError, match=f"its own `{method}`"):
        kb.njit(lambda value: value)(value)


def test_an_instance_with_its_own_constructor_can_be_passed():
    check_kernel(lambda a, b: (a.x + b.x, np.int8(1)), Doubled(2), OwnInit(3))
    check_kernel(lambda n: (OwnInit(n), Scaled(n), Unique(n) == Unique(n)), 2)


def start_at_nine(self):
    self.x = 9


def reject(self, *arguments):
    raise KeyError(1)


@pytest.mark.parametrize("decorator", [lambda cls: cls, dataclasses.dataclass])
@pytest.mark.parametrize(
    ("name", "method", "statements"),
    [
        ("__init__", start_at_nine, "return Late().x"),
        ("__init__", lambda self: reject(self), "return Late().x"),
        ("__setattr__", reject, "a.x = 4 ;; return a.x"),
        ("__call__", reject, "return callable(a)"),
    ],
)
def test_a_special_method_that_is_added_after_compiling_is_followed(decorator, name, method, statements):
    class Base:
        pass

    @decorator
    class Late(Base):
        x: int = 1

    function, instance = doing(statements, "a", Late=Late), Late()
    kernel, instance.x = kb.njit(function), 1
    before = run(kernel, [instance])
    assert before.error is None
    setattr(Late if name == "__init__" else Base, name, method)
    actual, expected = run(kernel, [instance]), run(function, [instance])
    assert (actual.value, type(actual.error)) == (expected.value, type(expected.error)) != (before.value, type(None))


def test_a_post_init_that_the_constructor_does_not_call_is_refused():
    @dataclasses.dataclass
    class Plain:
        x: int = 1

    class Derived(Plain):
        __post_init__ = start_at_nine

    with pytest.raises(kb.CompileError, match="constructor"):
        kb.njit(lambda: Derived().x)()


def test_an_object_with_its_own_equality_is_no_key():
    class Same:
        def __eq__(self, other):
            return True

        __hash__ = object.__hash__

    with pytest.raises(kb.CompileError, match="__hash__"):
        kb.njit(lambda a, b: len({a, b}))(Same(), Same())
