"""Chooses among a ufunc's loops as NumPy does for SciPy, and calls the host routine.

A loop is written as NumPy's codes for its inputs. Their order matters: a narrow integer takes the first that holds it.
"""

import numpy as np

from ...derivatives.rules import by_slopes, is_differentiated
from ...primitives import (
    DType,
    Function,
    Scalar,
    Value,
    cast,
    code_points,
    describe,
    dtype_of,
    embedder_value,
    host,
    is_number,
    is_python,
    kind,
    refuse,
    static_range,
    type_of,
)
from .slopes import slopes

Loops = tuple[str, ...]


def _dtypes(loop: str) -> tuple[DType, ...]:
    dtypes = ((108, np.int64), (102, np.float32), (100, np.float64), (70, np.complex64), (68, np.complex128))
    return tuple(dtype_of(dtype) for point in code_points(loop) for code, dtype in dtypes if code == point)


def _level(x: Value) -> int:
    return 0 if kind(x) == "b" else 1 if kind(x) in "iu" else 2 if kind(x) == "f" else 3


def _is_weak(x: Scalar) -> bool:
    return is_python(x) and kind(x) != "b"


def _takes(loop: str, operands: tuple[Scalar, ...], is_exact: bool) -> bool:
    # A Python number adapts only if one of NumPy's is of its kind or a higher one, for which floats count as complex.
    strong = tuple(min(_level(x), 2) for x in operands if not _is_weak(x))
    weak = tuple(min(_level(x), 2) for x in operands if _is_weak(x))
    adapts = len(strong) > 0 and all(any(level <= other for other in strong) for level in weak)
    dtypes, answer = _dtypes(loop), True
    for place in static_range(len(operands)):
        x, dtype = operands[place], dtypes[place]
        if is_exact:
            answer = answer and dtype_of(x) == dtype and (len(strong) == 0 or len(weak) == 0)
        else:
            answer = answer and (
                _level(x) <= _level(dtype) if _is_weak(x) and adapts else np.can_cast(dtype_of(x), dtype)
            )
    return answer


def _is_single(loop: str) -> bool:
    return "f" in loop or "F" in loop


def _in_running_order(name: str, loops: Loops) -> Loops:
    """The library has the order of SciPy 1.17. Another release may have the other precision first."""
    firsts = embedder_value("kernbox._resolve.scipy_loops.FIRST_LOOPS", "")
    for first in loops[1:]:
        if f" {name}:{first} " in firsts:
            singles, doubles = (tuple(loop for loop in loops if _is_single(loop) == each) for each in (True, False))
            return singles + doubles if _is_single(first) else doubles + singles
    return loops


def converted(name: str, loops: Loops, operands: tuple[Value, ...]) -> tuple[Scalar, ...]:
    """The operands in the types of the loop that takes them."""
    for x in operands:
        if not is_number(x):
            refuse(f"scipy.special.{name} takes numbers, not {describe(x)}", "pass numbers or arrays of numbers")
    for is_exact in (True, False):
        # At most one loop is exact, so that search needs no order.
        for loop in loops if is_exact else _in_running_order(name, loops):
            if _takes(loop, operands, is_exact):
                dtypes = _dtypes(loop)
                return tuple(cast(operands[place], dtypes[place]) for place in static_range(len(operands)))
    refuse(f"scipy.special.{name} does not take {describe(operands)}", "pass real numbers, and an int for a degree")


def _widest(x: Scalar) -> DType:
    return np.complex128 if kind(x) == "c" else np.float64 if kind(x) == "f" else np.int64


def by_host(name: str, operands: tuple[Scalar, ...], count: int = 1, is_complex: bool = False) -> Value:
    """The `count` results for converted operands. They are computed in double precision, as in SciPy."""
    if is_differentiated() and count == 1:
        return by_slopes(lambda: by_host(name, operands, 1, is_complex), lambda y: slopes(name, y, operands), operands)
    dtype = np.result_type(np.complex64 if is_complex else np.float32, *(x for x in operands if kind(x) != "i"))
    example = cast(0, _widest(dtype))
    results = host(
        "scipy.special", type_of((example,) * count), name, *(cast(operand, _widest(operand)) for operand in operands)
    )
    return cast(results[0], dtype) if count == 1 else tuple(cast(result, dtype) for result in results)


def evaluate(name: str, loops: Loops, *operands: Value, count: int = 1, is_complex: bool = False) -> Value:
    return by_host(name, converted(name, loops, operands), count, is_complex)


def inline(function: Function, name: str, loops: Loops, *operands: Value) -> Scalar:
    """For one whose real loops are a function of the library."""
    operands = converted(name, loops, operands)
    return by_host(name, operands) if kind(operands[0]) == "c" else cast(function(*operands), dtype_of(operands[0]))
