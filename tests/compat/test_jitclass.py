"""`jitclass`, judged by the plain class where it can be."""

import copy
import pickle

import numpy as np
import pytest

import kernbox as kb
from kernbox.experimental import jitclass


class PlainSeries:
    count: int
    total: float
    seen: list[float]
    name: str
    best: float | None

    def __init__(self, size, name="series"):
        self.count, self.total, self.name, self.best = 0, 0.0, name, None
        self.window = np.zeros(size)
        self.seen = []

    def add(self, value):
        if value < 0:
            self.name = "refused"
            raise ValueError("negative")
        self.window[self.count % len(self.window)] = value
        self.count += 1
        self.total += value
        self.seen.append(value)
        if self.best is None or value > self.best:
            self.best = value
        return self

    def grow(self):
        self.window = np.concatenate((self.window, self.window))

    @property
    def mean(self):
        return self.total / self.count

    @mean.setter
    def mean(self, value):
        self.total = value * self.count

    @staticmethod
    def twice(x):
        return 2 * x

    def __len__(self):
        return self.count

    def __getitem__(self, position):
        return self.seen[position]


Series = jitclass(PlainSeries, {"window": kb.float64[:]})


@jitclass([("x", kb.float32), ("level", kb.uint8)])
class Point:
    def __init__(self, x):
        self.x = x


@jitclass
class Segment:
    start: Point
    end: Point | None

    def __init__(self, start):
        self.start = start


def fields(series):
    return series.count, series.total, list(series.seen), series.name, series.best, series.window.tolist()


def use(cls, values):
    series = cls(2, name="mine")
    alias = series
    for value in values:
        alias.add(value)
    series.grow()
    series.mean = series.mean + cls.twice(1.0)
    return series, len(series), series[-1], series.twice(2), series is alias, series == cls(2), isinstance(series, cls)


@pytest.mark.parametrize("run", [use, kb.njit(use)], ids=["from Python", "in a kernel"])
def test_it_does_what_the_plain_class_does(run):
    values = [3.0, 8.0, 1.0]
    (series, *rest), (plain, *expected) = run(Series, values), use(PlainSeries, values)
    assert type(series) is Series
    assert (fields(series), rest) == (fields(plain), expected)
    assert fields(series.add(2.0)) == fields(plain.add(2.0))


def test_changes_reach_the_caller_even_after_an_exception():
    @kb.njit
    def fill(first, second):
        first.add(1.0)
        second.add(2.0)
        second.add(-1.0)

    series = Series(3)
    window, seen = series.window, series.seen
    with pytest.raises(ValueError, match="negative"):
        fill(series, series)
    assert fields(series) == (2, 3.0, [1.0, 2.0], "refused", 2.0, [1.0, 2.0, 0.0])
    assert series.window is window and series.seen is seen


def test_one_state_is_one_instance():
    @kb.njit
    def several(given):
        made = Point(2)
        return given, made, [made, Point(3)]

    point = Point(1)
    given, made, listed = several(point)
    assert given is point and listed[0] is made and listed[1].x == 3


def test_a_global_instance():
    point = Point(1)

    @kb.njit
    def advance():
        point.x += 1

    advance()
    point.x *= 10
    advance()
    assert point.x == 21


def test_instances_within_instances_and_lists():
    @kb.njit
    def close(segments):
        for segment in segments:
            if segment.end is None:
                segment.end = Point(segment.start.x + 1)
            segment.start.level += 1

    shared = Point(5)
    segments = [Segment(shared), Segment(shared)]
    close(segments)
    assert [segment.end.x for segment in segments] == [6, 6]
    assert segments[0].start is shared and shared.level == 2


def test_an_instance_in_a_signature():
    declared = Point.class_type.instance_type
    assert kb.typeof(Point(1)) == declared
    moved = kb.njit(declared(declared, kb.float64))(lambda point, by: Point(point.x + by))
    assert moved(Point(1), 2).x == 3
    with pytest.raises(kb.CompileError, match="Series"):
        moved(Series(1), 2)


def test_fields_keep_their_types():
    point = Point(0.1)
    point.level = 3
    assert (type(point.x), type(point.level), point.x) == (np.float32, np.uint8, np.float32(0.1))
    with pytest.raises(TypeError, match="`window` is declared as float64"):
        Series(1).window = np.zeros(2, int)
    with pytest.raises(AttributeError, match=r"no field `y`; the fields are \(x, level\)"):
        point.y = 1

    def add_field(point):
        point.y = 1

    def wrong_type(point):
        point.x = "far"

    for function, message in [(add_field, "no field `y`"), (wrong_type, "the field `x` is declared as float32")]:
        with pytest.raises(kb.CompileError, match=message):
            kb.njit(function)(point)


def test_a_field_that_was_never_assigned():
    @jitclass({"values": kb.float64[:]})
    class Empty:
        pass

    for read in (lambda: Empty().values, kb.njit(lambda: Empty().values)):
        with pytest.raises(AttributeError, match="'values' has not been assigned"):
            read()


def test_replaced_fields_are_freed():
    @kb.njit(memory="8MiB")
    def churn(series):
        for _ in range(200):
            series.window = np.ones(100_000)
            Series(100_000)
        return series.window.sum()

    assert churn(Series(1)) == 100_000


def test_pickles_and_copies():
    segment = Segment(Point(4))
    for other in (pickle.loads(pickle.dumps(segment)), copy.deepcopy(segment)):
        other.start.x = 9
        assert kb.njit(lambda s: s.start.x)(other) == 9 and segment.start.x == 4


def test_bad_declarations():
    with pytest.raises(TypeError, match="the field `x` of `Wrong`"):
        jitclass(type("Wrong", (), {}), {"x": "float"})
    with pytest.raises(TypeError, match="both a field and a method"):
        jitclass(type("Wrong", (), {"x": lambda self: 1}), {"x": kb.float64})


@pytest.mark.parametrize("value", [2.7, np.int64(300)])
def test_python_cannot_store_what_an_integer_field_would_change(value):
    @jitclass({"count": kb.int8})
    class Tally:
        pass

    tally = Tally()
    tally.count = 2.0
    with pytest.raises(TypeError, match="cannot hold"):
        tally.count = value
    assert tally.count == 2
