"""An instance has its attributes in the order in which they were first assigned."""

import pytest

import kernbox as kb
from support.source import doing


class Span:
    def __init__(self, a, b):
        if a < b:
            self.low, self.high = a, b
        else:
            self.high, self.low = a, b


class Sorted:
    def __init__(self, a, b):
        if a < b:
            self.low, self.high = a, b
        else:
            self.low, self.high = b, a


class Item:
    def __init__(self, is_named):
        if is_named:
            self.name = 1
        self.size = 2


def listed(instances):
    return [list(vars(instance).items()) for instance in instances]


@pytest.mark.parametrize(
    "statements",
    [
        "return [Span(i, n) for i in range(3)]",
        "return Span(0, n), Span(n, 0), Sorted(0, n), Sorted(n, 0)",
        "items = [Item(i == n) for i in range(2)] ;; for item in items: item.name = 3 ;; return items",
        "p, q = Item(False), Item(False) ;; p.x = 1 ;; p.y = q.y = 2 ;; q.x = p.x = 3 ;; return p, q",
        "for i in range(2): ;;     if i == n: given.x = i ;;     else: given.y = i ;; return given,",
    ],
)
def test_on_each_path(statements):
    function = doing(statements, "n, given", Span=Span, Sorted=Sorted, Item=Item)
    kernel = kb.njit(function)
    for n in (0, 1):
        assert listed(kernel(n, Item(True))) == listed(function(n, Item(True)))


def test_a_class_with_one_order_needs_no_record():
    kernel = kb.njit(lambda a, b: Sorted(a, b))
    kernel(1, 2)
    assert "allocate" not in kernel.inspect_ir()
