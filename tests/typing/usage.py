"""A user's program. `assert_type` states a type, and a line that ends in `# refused` is one that a checker must refuse.

Python runs all of it but `mistakes`, so the types are also those of a program that works.
"""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar, assert_type

import numpy as np
from numpy.typing import NDArray

import kernbox as kb
from kernbox.experimental import ClassType, jitclass
from kernbox.extending import overload, register_jitable
from kernbox.sandbox import Dataset

Floats = NDArray[np.float64]
Item = TypeVar("Item")
values: Floats = np.arange(4.0)
SHARED: kb.JitOptions = {"fastmath": True, "overflow": "wrap"}

# Functions


@kb.njit
def bare(x: Floats, scale: float = 1.0, *, start: int = 0) -> float:
    return float(x[start:].sum() * scale)


@kb.jit(**SHARED)
def with_options(n: int) -> tuple[int, bool]:
    return n, n > 0


@kb.njit("float64(float64[:])")
def with_text(x: Floats) -> float:
    return float(x[0])


@kb.njit(kb.float64(kb.float64[:]), nogil=True)
def with_objects(x: Floats) -> float:
    return float(x[0])


@kb.njit(kb.types.UniTuple(kb.int64, 2)(kb.int64))
def with_a_family(n: int) -> tuple[int, int]:
    return n, n


@kb.njit([kb.void(kb.float64[:]), "void(float32[:])"], parallel=True)
def with_a_list(x: Floats) -> None:
    for i in kb.prange(np.int64(len(x))):
        x[i] += 0


@kb.njit()
def counting(n: int) -> Iterator[int]:
    yield from range(n)


@kb.njit
def first(items: list[Item]) -> Item:
    return items[0]


assert_type(bare(values, 2, start=1), float)
assert_type(with_options(n=3), tuple[int, bool])
assert_type(with_text(values), float)
assert_type(with_objects(values), float)
assert_type(with_a_family(1), tuple[int, int])
assert_type(with_a_list(values), None)
assert_type(next(counting(2)), int)
assert_type(first([1.5]), float)
assert_type(kb.njit(bare.py_func, fastmath=True)(values), float)

plain: Callable[[Floats], float] = bare
exact: kb.FunctionKernel[[int], tuple[int, bool]] = with_options
mixed: list[kb.FunctionKernel] = [bare, with_options]

assert_type(bare.py_func(values), float)
assert_type(bare.__name__, str)
assert_type(bare.explain(), str)
assert_type(bare.inspect_wasm(), bytes)
assert_type(bare.signatures, list[tuple[kb.types.Type, ...]])
assert_type(bare.overloads[bare.signatures[0]].was_cached, bool)

# Methods


class Spring:
    def __init__(self, stiffness: float) -> None:
        self.stiffness = stiffness

    @kb.njit
    def force(self, stretch: float) -> float:
        return self.stiffness * stretch

    @kb.njit(fastmath=True)
    def is_stiff(self) -> bool:
        return self.stiffness > 10

    @staticmethod
    @kb.njit
    def energy(stretch: float, stiffness: float) -> float:
        return stiffness * stretch**2 / 2

    @staticmethod
    @kb.njit
    def of_anything(value: Any) -> int:
        return int(value)

    @classmethod
    @kb.njit
    def doubled(cls, stretch: float) -> float:
        return 2 * stretch


spring = Spring(2.0)
assert_type(spring.force(stretch=0.5), float)
assert_type(Spring.force(spring, 0.5), float)
assert_type(spring.is_stiff(), bool)
assert_type(spring.force.explain(), str)
assert_type(spring.force.py_func(spring, 0.5), float)
assert_type(Spring.energy(1, 2), float)
assert_type(spring.energy(1, 2), float)
assert_type(spring.of_anything(1), int)
assert_type(Spring.doubled(1), float)
assert_type(spring.doubled(1), float)

# Ufuncs


@kb.vectorize
def halved(x: float) -> float:
    return x / 2


@kb.vectorize(["float64(float64, float64)"], identity=0, target="parallel")
def added(x: float, y: float) -> float:
    return x + y


@kb.vectorize()
def between(x: float, low: float, high: float) -> bool:
    return low < x < high


@kb.vectorize
def parts(x: float) -> tuple[float, float]:
    return x // 1, x % 1


@kb.guvectorize("(n)->(m)", sizes=lambda n: {"m": n - 1})
def steps(x: Floats, out: Floats) -> None:
    out[:] = x[1:] - x[:-1]


@kb.stencil
def slope(a: Floats) -> float:
    return float(a[1] - a[-1])


@kb.stencil(cval=1.0, neighborhood=((0, 1),))
def ahead(a: Floats, scale: float) -> float:
    return float(a[1] * scale)


assert_type(halved(values), NDArray[Any])
assert_type(halved(values, np.empty(4)), Any)
assert_type(halved(1.0), Any)
assert_type(halved([1, 2]), Any)
assert_type(added(values, 1, out=np.empty(4), where=values > 1, casting="safe"), NDArray[Any])
assert_type(between(values, 0, [1, 2, 3, 4]), NDArray[Any])
assert_type(parts(values), tuple[NDArray[Any], ...])
assert_type(added.py_func(1, y=2), float)
assert_type(added.nin + added.nout, int)
assert_type(added.ufunc, np.ufunc)
assert added.reduce(values) == 6
assert_type(steps(values, axes=[0, 0]), Any)
assert_type(steps.signature, str)
assert_type(steps.py_func(values, np.empty(3)), None)
assert_type(slope(values), NDArray[Any])
assert_type(ahead(values, 2, out=np.empty(4)), NDArray[Any])

# The other decorators


@jitclass
class Counter:
    class_type: ClassVar[ClassType]
    count: int

    def __init__(self, count: int) -> None:
        self.count = count

    def after(self, step: int) -> int:
        return self.count + step


@jitclass([("size", kb.int64)], fastmath=True)
class Box:
    def __init__(self, size: int) -> None:
        self.size = size


@register_jitable
def helper(n: int) -> str:
    return str(n)


@register_jitable(fastmath=True)
def helper_with_options(n: int) -> float:
    return n / 2


@overload(helper)
def choose_helper(n: kb.types.Type) -> None:
    return None


@kb.callback
def report(step: int) -> str:
    return "dropped"


@kb.cfunc("float64(float64, intc)")
def raised(x: float, power: int) -> float:
    return x**power


box = kb.Sandbox()


@box.compile
def filled(out: Floats, value: float) -> int:
    out[:] = value
    return len(out)


assert_type(Counter(1).after(2), int)
assert_type(Counter.class_type.instance_type, kb.types.Instance)
assert_type(Box(1).size, int)
assert_type(helper(1), str)
assert_type(helper_with_options(1), float)
assert_type(choose_helper(kb.int64), None)
assert_type(report(1), None)
assert_type(kb.callback(helper, returns=str)(1), str)
assert_type(kb.callback(helper_with_options, returns=kb.float32)(1), Any)
assert_type(raised(2.0, power=3), float)
assert_type(raised.py_func(2.0, 3), float)
assert_type(raised.address, int)
assert_type(filled(kb.writable(np.empty(2)), 1), int)
assert_type(filled.run(np.empty(2), 1).output, str)
assert box.compile(added).reduce(values) == 6


def elsewhere(url: str, dataset: Dataset) -> None:
    remote = kb.connect(url)
    assert_type(remote.compile(bare)(remote.dataset("prices")), float)
    assert_type(box.compile(bare)(dataset), float)
    remote.compile(added)(values, values)
    remote.compile(bare)("text")  # refused


def mistakes() -> None:
    bare("text")  # refused
    bare(values, 1.0, 2)  # refused
    bare(values, begin=1)  # refused
    bare.py_func()  # refused
    bare.explian()  # refused
    with_options(1.5)  # refused
    with_objects(1)  # refused
    with_a_family("text")  # refused
    kb.njit(fast_math=True)  # refused
    kb.njit(overflow="saturate")  # refused
    kb.vectorize(sizes=len)  # refused
    spring.force("text")  # refused
    spring.force(spring, 0.5)  # refused
    spring.energy(1)  # refused
    Spring.doubled()  # refused
    halved(None)  # refused
    halved(x=values)  # refused
    added(values)  # refused
    added(values, values, axis=0)  # refused
    between(values, 0)  # refused
    added.py_func(values, 1)  # refused
    steps(values, where=True)  # refused
    ahead(values)  # refused
    Counter("text")  # refused
    Box(1).width  # refused  # noqa: B018
    helper("text")  # refused
    helper_with_options()  # refused
    report("text")  # refused
    raised(2.0, 0.5)  # refused
    kb.cfunc("float64(float64)", fast_math=True)  # refused
    filled(values, "text")  # refused
