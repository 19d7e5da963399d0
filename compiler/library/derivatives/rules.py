"""How a function of the library says what its derivative is.

Most say nothing, and their code is differentiated. One of scalars may have a function `NAME_slopes(result, *arguments)`
beside it, which gives a slope for each argument. One of arrays asks `derivative_mode()`, and then either names an
expression that changes as its result does, or works on the derivatives themselves in a sweep.

What a rule computes is one level down: a constant to this derivative, and ordinary code to those around it.
"""

import numpy as np

from ..core.float_errors import quietly
from ..primitives import (
    Array,
    DType,
    Function,
    Scalar,
    Value,
    buffer_of,
    call_body,
    cast,
    derivative_mode,
    dtype_of,
    elementwise,
    held,
    implements,
    is_array,
    is_number,
    is_overwritten,
    kind,
    make_complex,
    make_view,
    offset_of,
    one_level_down,
    reinterpret,
    select,
    static_range,
    sweep,
    with_slope,
    without_rule,
)


def is_differentiated() -> bool:
    return derivative_mode() is not None


def each_part(function: Function, x: Scalar) -> Scalar:
    if kind(x) == "c":
        return type(x)(make_complex(function(x.real), function(x.imag)))
    return function(x) if kind(x) == "f" else x


def constant(x: Value) -> Value:
    """A number, or a copy of an array, that this derivative takes as a constant."""
    return np.asarray(elementwise(lambda each: each_part(held, each), x)) if is_array(x) else each_part(held, x)


def stopped(x: Value) -> Value:
    """The same for every derivative."""
    if not is_differentiated() or not (is_number(x) or is_array(x)) or kind(x) not in "fc":
        return x
    return constant(one_level_down(lambda: stopped(x)))


def sloped(result: Scalar, operand: Scalar, slope: Value) -> Scalar:
    """The result, whose derivative gains that of the operand times a slope. None is a slope that is not known."""
    if kind(operand) not in "fc":
        return result
    if slope is None:
        operand, slope = each_part(without_rule, operand), 1.0
    if kind(result) == "f":
        return with_slope(result, operand.real, slope.real)
    real = with_slope(with_slope(result.real, operand.real, slope.real), operand.imag, -slope.imag)
    return make_complex(real, with_slope(with_slope(result.imag, operand.real, slope.imag), operand.imag, slope.real))


def flat_at_zero(x: Value) -> Value:
    """A sum of squares whose root has the slope 0 at its kink, and not infinity times zero."""
    if not is_differentiated() or kind(x) != "f":
        return x
    return elementwise(lambda each: select(each == 0, stopped(each), each), x)


def unknown(x: Value) -> Value:
    """Zeros with a slope of NaN, to add where a short cut would lose the derivative of `x`."""

    def of_part(part: Scalar) -> Scalar:
        if not is_differentiated():
            return cast(-0.0, dtype_of(part))
        return with_slope(one_level_down(lambda: of_part(part)), part, np.nan)

    return elementwise(lambda each: of_part(each.real) + of_part(each.imag) if kind(each) == "c" else of_part(each), x)


def at_origin(length: Value, coordinates: Function) -> Value:
    """A length, whose slope at zero is taken to be zero. That would make the second derivative of its square zero too.

    `coordinates()` gives the sum of `unknown` of each.
    """
    if not is_differentiated() or not one_level_down(is_differentiated) or kind(length) != "f":
        return length
    return elementwise(
        lambda each, lost: select(each == 0, each + cast(lost, dtype_of(each)), each), length, coordinates()
    )


def with_dropped(kept: Array, dropped: Array) -> Array:
    """Coefficients, beside which some that are zero have been left out."""
    if not is_differentiated() or kind(dropped) not in "fc":
        return kept
    lost = np.sum(unknown(dropped))
    return kept + (make_complex(lost, lost) if kind(kept) == "c" else lost)


def seen_as(array: Array, dtype: DType) -> None:
    """Say that its memory gets a view of another dtype, through which no derivative passes."""
    part_of = lambda each: dtype_of(each.type(0).real) if kind(each) == "c" and each.isnative else each
    if is_differentiated() and part_of(np.dtype(dtype)) != part_of(array.dtype):
        reinterpret(buffer_of(array))


def changing_as(result: Value, model: Value) -> Value:
    """The values of the one with the derivatives of the other."""
    return elementwise(lambda value, other: sloped(each_part(held, value), other, 1.0), result, model)


def by_slopes(compute: Function, slopes_at: Function, operands: tuple[Scalar, ...]) -> Scalar:
    """`compute()`, whose slopes are `slopes_at(result)`."""
    plain = one_level_down(compute)
    slopes = one_level_down(lambda: quietly(slopes_at, plain))
    result = constant(plain)
    for place in static_range(len(operands)):
        result = sloped(result, operands[place], slopes[place] if isinstance(slopes, tuple) else slopes)
    return result


@implements("hook.with_slopes")
def with_slopes(function: Function, slopes: Function, operands: tuple[Scalar, ...]) -> Scalar:
    return by_slopes(lambda: call_body(function, *operands), lambda result: slopes(result, *operands), operands)


def scaled_by(amount: Scalar, slope: Scalar) -> Scalar:
    """Their product, but zero for an amount of zero whatever the slope is."""
    return cast(0, dtype_of(amount)) if amount == 0 and not np.isfinite(slope) else amount * slope


def lasting(array: Array) -> Array:
    """The array, or a copy if a reverse sweep would find other elements in it."""
    if derivative_mode() == "reverse" and is_overwritten(array):
        return one_level_down(lambda: array.copy("K"))
    return array


def in_sweep(inputs: tuple[Array, ...], output: Array, forward: Function, backward: Function) -> None:
    """Say that a new array depends on some others. Each function gets their derivatives, with the output's last.

    `forward` stores the output's. `backward` adds to those of the inputs, of which only the varied ones may be touched.
    """
    arrays, rule = (*inputs, output), backward if derivative_mode() == "reverse" else forward

    def over_shadows(shadows: Value, _: int) -> None:
        quietly(rule, *tuple(over(shadows[place], arrays[place]) for place in static_range(len(arrays))))

    sweep(tuple(buffer_of(each) for each in inputs), (buffer_of(output),), over_shadows)


def over(buffer: Value, array: Array) -> Array:
    """The view of another buffer that lies as this array does."""
    return make_view(buffer, offset_of(array), array.shape, array.strides, array.dtype, True)
