"""Untrusted text defines classes. CPython, running the same text, gives the expected answers."""

import copy
import dataclasses
import enum
import gc
import sys
import types
import weakref

import numpy as np
import pytest

import kernbox as kb

HEAD = """from collections import namedtuple
from dataclasses import *
from enum import *
from typing import NamedTuple
"""
TEXT = """
import collections, dataclasses, enum, typing
import numpy as np
from collections import namedtuple
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, IntEnum, IntFlag, StrEnum, auto, unique
from typing import ClassVar, NamedTuple

class Point(NamedTuple):
    "A place."
    x: float
    y: float = 2.0

    def norm(self):
        return (self.x**2 + self.y**2) ** 0.5

    @property
    def swapped(self):
        return Point(self.y, self.x)

    @staticmethod
    def unit():
        return Point(1.0, 0.0)

    @classmethod
    def diagonal(cls, x):
        return cls(x, x)

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

Span = namedtuple("Span", "start, stop step", defaults=[1])
Pair = typing.NamedTuple("Pair", [("left", int), ("right", int)])

class Sized(collections.namedtuple("Sized", ["width", "height"])):
\t__slots__ = ()
\tdef area(self):
\t\treturn self.width * self.height

@dataclass(frozen=True)
class Body:
    GRAVITY: ClassVar[float] = 10.0
    TWICE = 2 * GRAVITY
    mass: float
    _: KW_ONLY
    speed: float = GRAVITY / 5

    def energy(self):
        return self.mass * self.speed**2 / 2 + self.GRAVITY

@dataclasses.dataclass(frozen=True)
class Rocket(Body):
    fuel: float = 3.0

    def reach(self):
        return self.energy() * self.fuel

@dataclass(order=True)
class Task:
    rank: int
    note: str = field(default="", compare=False, repr=False)

    def __post_init__(self):
        if self.rank < 0:
            raise BadRank("too low")

@dataclass
class Label:
    text: str

    def __repr__(self):
        return "<" + self.text + ">"

class BadRank(ValueError):
    pass

@unique
class Colour(Enum):
    RED = auto()
    GREEN = 5
    BLUE = auto()

    def is_warm(self):
        return self is Colour.RED

class Level(IntEnum):
    LOW, MIDDLE = range(2)
    HIGH = MIDDLE + 9
    LEAST = 0

class Access(IntFlag):
    READ = auto()
    WRITE = auto()
    RUN = auto()
    BOTH = READ | WRITE

class Mode(StrEnum):
    FAST = auto()
    EXACT = "slow"

Side = enum.Enum("Side", "LEFT RIGHT")

class Settings:
    STEPS = 4

ORIGIN = Point(0.0, 0.0)
PATH = [Point(1.0, 1.0), Point(2.0, 3.0)]
HEAVY = Body(100.0)

def caught(rank):
    try:
        return Task(rank).rank
    except BadRank:
        return -1

def pick(colour=Colour.GREEN):
    return colour.value

def matched(p):
    match p:
        case Point(x=x, y=y) if x > y:
            return x
        case _:
            return -1.0

def shifted(p, body, colour):
    return p + Point(body.mass, colour.value), colour

def shown(text):
    print(Point(1.0), Colour.RED, Body(1.0), Label(text) if text else None)
"""

EXPRESSIONS = [
    "Point(3.0, y=4.0).norm(), Point(1.0), Point(1.0).swapped, Point.unit(), Point.diagonal(2.0) + ORIGIN",
    "Point(1.0)._replace(y=5.0), Point._fields, Point.__name__, sum(Point(1.0)), PATH[1].norm()",
    "Span(1, 5), Pair(right=1, left=2), Sized(2, 3), Sized(2, 3).area(), matched(Point(5.0)), matched(ORIGIN)",
    "Body(2.0), Body(2.0, speed=1.0).energy(), Body.TWICE, HEAVY.energy(), Rocket(1.0, 2.0), Rocket(1.0).reach()",
    "isinstance(Rocket(1.0), Body), isinstance(HEAVY, Rocket), isinstance(ORIGIN, tuple), isinstance(Level.LOW, int)",
    "Body(1.0) == Body(1.0), Body(1.0) != Body(2.0), hasattr(HEAVY, 'energy'), hasattr(HEAVY, 'reach')",
    "Task(1, 'a') == Task(1, 'b'), Task(1) < Task(2), Task(3) <= Task(2), Task(1, 'a'), caught(2), caught(-2)",
    "Colour.BLUE, Colour.BLUE.value, Colour(5).name, Colour.RED.is_warm(), Colour.BLUE.is_warm(), pick(), Side.RIGHT",
    "Level.HIGH + 1, Level(0).name, Level.LEAST, Level.LOW < Level.MIDDLE, Mode.FAST, Mode.EXACT.value",
    "Access.READ | Access.RUN, Access.BOTH & Access.WRITE, Settings.STEPS",
]
WHOLE = TEXT + "".join(f"def case{number}(): return {each}\n" for number, each in enumerate(EXPRESSIONS))


@pytest.fixture(scope="module")
def module():
    return kb.Sandbox(compile_timeout=60).compile(WHOLE)


@pytest.fixture(scope="module")
def plain():
    sys.modules["text_with_classes"] = plain = types.ModuleType("text_with_classes")
    exec(WHOLE, vars(plain))
    yield plain
    del sys.modules["text_with_classes"]


@pytest.mark.parametrize("number", range(len(EXPRESSIONS)), ids=EXPRESSIONS)
def test_a_kernel_gives_pythons_answer(module, plain, number):
    assert repr(module[f"case{number}"]()) == repr(getattr(plain, f"case{number}")())


def test_instances_go_in_and_out(module):
    moved, colour = module.shifted(module.Point(1.0), module.Body(3.0, speed=0.0), module.Colour.GREEN)
    assert type(moved) is module.Point and moved == (4.0, 7.0) and colour is module.Colour.GREEN
    assert isinstance(colour, enum.Enum) and module.Point.__doc__ == "A place."
    assert "Point" in dir(module) and "Point" not in list(module)
    with pytest.raises(KeyError, match="no function"):
        module["Point"]


def test_python_uses_methods_through_the_sandbox(module):
    assert (module.Point(3.0, 4.0).norm(), module.Point(1.0).swapped) == (5.0, (2.0, 1.0))
    assert module.Point.diagonal(1.0) + module.Point.unit() == (2.0, 1.0)
    rocket = dataclasses.replace(module.Rocket(1.0), fuel=2.0)
    assert dataclasses.asdict(rocket) == {"mass": 1.0, "speed": 2.0, "fuel": 2.0} and rocket.reach() == 24.0
    assert copy.deepcopy(rocket) == rocket and module.Task(1) < module.Task(2) and repr(module.Label("a")) == "<a>"
    with pytest.raises(module.BadRank, match="too low"):
        module.Task(-1)
    with pytest.raises(dataclasses.FrozenInstanceError):
        rocket.fuel = 0.0


def test_a_method_has_the_limits_of_the_sandbox():
    text = "class P(NamedTuple):\n x: int\n def __repr__(self):\n  while self.x: pass\n  return ''"
    with pytest.raises(kb.TimeLimitExceeded):
        repr(kb.Sandbox(timeout=0.05).compile(HEAD + text).P(1))


def test_printing_starts_no_call_within_a_call(module):
    assert module.shown.run("").output == "Point(x=1.0, y=2.0) Colour.RED Body(mass=1.0, speed=2.0) None\n"
    with pytest.raises(TypeError, match="call it in the kernel"):
        module.shown("a")


def test_other_software_finds_no_special_attribute():
    text = """
from dataclasses import dataclass
@dataclass
class Sly:
    x: int
    __array_interface__ = {"version": 3}
    def __reduce__(self): return 1
    def __array__(self): return 1
"""
    sly = kb.Sandbox().compile(text).Sly(1)
    assert np.asarray(sly).dtype == object and copy.copy(sly) == sly


def test_a_text_is_freed_with_its_classes():
    module = kb.Sandbox(compile_timeout=60, cache=0).compile(TEXT)
    module.matched(module.Point(1.0))
    gone = weakref.ref(module.Point)
    del module
    gc.collect()
    assert gone() is None


def test_combinations_of_flags_are_not_kept_for_good(module):
    assert [module.Access(8 * number).value for number in range(5000)][-1] == 8 * 4999
    assert len(module.Access._value2member_map_) < 4200


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class A(list): pass", "cannot derive from list"),
        ("class A(metaclass=type): pass", "metaclass"),
        ("class A:\n class B: pass", "within a class"),
        ("class A:\n for i in range(3): pass", "not allowed"),
        ("class A:\n def __setattr__(self, name, value): pass", "its own `__setattr__`"),
        ("class A:\n def f(self): return self.__x", "two underscores"),
        ("class A:\n def _repr_html_(self): return ''", "cannot be an attribute"),
        ("@dataclass\nclass A:\n __array_interface__: dict", "cannot be an attribute"),
        ("@dataclass\nclass A:\n x: int = 1\n y: int", "`y` has no default"),
        ("@dataclass\nclass A:\n x: list = []", "mutable"),
        ("@dataclass(frozn=True)\nclass A: pass", "no option `frozn`"),
        ("@dataclass\nclass A:\n x: int\n@dataclass(frozen=True)\nclass B(A): pass", "frozen"),
        ("@dataclass\ndef f(): pass", "cannot be a decorator"),
        ("@abs\nclass A: pass", "cannot decorate a class"),
        ("A = namedtuple('A', 'x x')", "a name of its own"),
        ("A = namedtuple('A', ['x=print(1)'])", "cannot be an attribute"),
        ("A = namedtuple('A()', 'x')", "not a name"),
        ("class A(NamedTuple):\n x: int\n def __len__(self): return 0", "its own `__len__`"),
        ("class A(IntEnum):\n X = 'a'", "cannot be 'a'"),
        ("class A(Enum):\n X = [1]", "cannot be"),
        ("class A(Enum):\n X = 1\n X = 2", "already defined"),
        ("@unique\nclass A(Enum):\n X = 1\n Y = 1", "duplicate"),
        ("class A(Enum):\n X = 1\nclass B(A): pass", "cannot be extended"),
        ("class A: pass\nclass B(A): pass\nclass C(A, B): pass", "consistent order"),
        ("class A0: pass\n" + "".join(f"class A{j + 1}(A{j}): pass\n" for j in range(20)), "8 ancestors"),
    ],
)
def test_a_class_that_cannot_be_followed_is_refused(text, message):
    with pytest.raises(kb.CompileError, match=message) as caught:
        kb.Sandbox().compile(HEAD + text)
    assert caught.value.line > 4
