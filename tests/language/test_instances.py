"""Kernels make and change instances of plain classes and dataclasses."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel


@dataclass
class Account:
    balance: float
    history: list = field(default_factory=list)
    bonus: dataclasses.InitVar[int] = 0

    def __post_init__(self, bonus):
        self.balance += bonus

    @property
    def cents(self):
        return self.balance * 100

    @cents.setter
    def cents(self, value):
        self.history.append(self.balance)
        self.balance = value / 100


@dataclass(frozen=True)
class Point:
    x: float
    y: float = 0.0


class Shape:
    sides = 0

    def __init__(self, name):
        self.name = name

    def area(self):
        return 0

    def describe(self):
        return f"{self.name} {self.sides} {self.area()}"


class Square(Shape):
    sides = 4

    def __init__(self, side):
        super().__init__("square")
        self.side = side

    def area(self):
        return self.side**2


class Framed(Square):
    def area(self):
        return super().area() + 0.5


class Cell:
    __slots__ = ("__hidden", "value")

    def __init__(self, value):
        self.value, self.__hidden = value, 1

    def bump(self):
        self.__hidden += 1
        return self.__hidden


class Node:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None

    def insert(self, key):
        node = self
        while True:
            below = node.left if key < node.key else node.right
            if below is None:
                break
            node = below
        if key < node.key:
            node.left = Node(key)
        else:
            node.right = Node(key)


def in_order(node, keys):
    if node is not None:
        in_order(node.left, keys)
        keys.append(node.key)
        in_order(node.right, keys)
    return keys


def test_dataclasses_are_made_and_changed():
    def use(given, n):
        made, other = Account(1.0, bonus=n), Account(2.0)
        made.cents = 250
        given.cents += 50
        alias = given if n else other
        alias.balance *= 2
        return made, other, alias is given, made.history is other.history

    for n in (0, 3):
        check_kernel(use, Account(4.0, [1]), n)


def test_the_callers_instance_keeps_its_identity_and_what_the_kernel_left_alone():
    @kb.njit
    def change(first, second, both):
        first.balance = "closed"
        first.note = 3
        return second, both[0], first is second, second.balance

    account, unusable = Account(1.0), object()
    account.other, history = unusable, account.history
    assert change(account, account, [account]) == (account, account, True, "closed")
    assert change(account, account, [account])[1] is account
    assert (account.note, account.other) == (3, unusable) and account.history is history


def test_a_change_before_an_exception_stays():
    def fail(account):
        account.balance = 0.0
        return account.history[3]

    check_kernel(fail, Account(1.0))


def test_frozen_instances():
    def assign(point):
        point.x = 2.0

    check_kernel(assign, Point(1.0))
    check_kernel(lambda p: (dataclasses.replace(p, y=2), p is p, p is Point(p.x), {p: 1}[Point(p.x)]), Point(1.0))


def test_inheritance():
    def describe(shapes, n):
        shapes.append(Framed(n))
        return [shape.describe() for shape in shapes], [isinstance(shape, Square) for shape in shapes]

    shapes, expected = [Shape("dot"), Square(2)], [Shape("dot"), Square(2)]
    assert kb.njit(describe)(shapes, 3) == describe(expected, 3)
    assert [(type(shape), vars(shape)) for shape in shapes] == [(type(shape), vars(shape)) for shape in expected]


def test_slots_and_private_names():
    def misspell(n):
        Cell(n).valeu = 1

    check_kernel(misspell, 1)
    cell = kb.njit(lambda n: Cell(n))(4)
    assert (kb.njit(lambda cell: cell.bump() + cell.value)(cell), cell.bump()) == (6, 3)


def test_a_tree_grows_in_python_and_in_kernels():
    @kb.njit
    def grow(root, keys):
        for key in keys:
            root.insert(int(key))
        return in_order(root, [])

    root = Node(5)
    assert grow(root, np.array([3, 8])) == [3, 5, 8]
    left = root.left
    root.insert(4)
    assert grow(root, np.array([1, 9])) == in_order(root, []) == [1, 3, 4, 5, 8, 9]
    assert root.left is left


def test_cycles_cross_the_boundary_and_are_freed():
    @kb.njit(memory="4MiB")
    def rings(n):
        for key in range(n):
            first, second = Node(key), Node(-key)
            first.left, second.left = second, first
            first.right = [np.zeros(8)]
        return first

    ring = rings(50_000)
    assert ring.left.left is ring and ring.left.key == -49_999
    assert kb.njit(lambda node: node.left.left)(ring) is ring


def test_a_long_chain_needs_no_stack():
    @kb.njit
    def lengthen(head, n):
        for key in range(n):
            node = Node(key)
            node.left, head = head, node
        return head

    assert lengthen(lengthen(Node(0), 20_000), 2).left.left.key == 19_999


def test_instances_in_a_sandbox():
    module = kb.Sandbox().compile("""
from dataclasses import dataclass, field, replace

class Base:
    def __init__(self, count):
        self.count = count

class Counter(Base):
    def __init__(self):
        super().__init__(10)

    def add(self, n):
        self.count += n

@dataclass
class Log:
    name: str
    lines: list = field(default_factory=list)

def make(n):
    counter, log = Counter(), Log("a")
    counter.add(n)
    log.lines.append(n)
    return counter, replace(log, name="b")

def add(counter):
    counter.add(1)

def pose(n):
    counter = Counter()
    counter.__array_interface__ = n
    return counter
""")
    counter, log = module.make(2)
    assert (counter.count, log.name, log.lines) == (12, "b", [2])
    module.add(kb.writable(counter))
    assert counter.count == 13
    with pytest.raises(ValueError, match="writable"):
        module.add(counter)
    with pytest.raises(kb.CompileError, match="__array_interface__"):
        module.pose(1)


def test_attributes_keep_the_order_of_their_assignments():
    class Particle:
        def __init__(self):
            self.x, self.velocity, self.mass = 1.0, 2.0, 3.0

    def make(step):
        particle = Particle()
        particle.x += step
        if step > 1:
            particle.age = 0
        return particle

    for step in (1, 2):
        assert list(vars(kb.njit(make)(step)).items()) == list(vars(make(step)).items())
