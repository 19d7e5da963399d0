"""Evaluating interpolants and polynomials."""

import numpy as np

from ..core.arrays import each_index
from ..core.float_errors import quietly
from ..derivatives.rules import is_differentiated
from ..elementary.floats import is_nan
from ..primitives import (
    Array,
    Function,
    Scalar,
    Value,
    cast,
    counted,
    dtype_of,
    elementwise,
    get,
    implements,
    is_number,
    is_parallel,
    kind,
    make_complex,
    new_array,
    numpy_release,
    put,
    refuse,
    select,
)
from ..reductions.lanes import as_array, require_kinds
from ..sorting.searching import count_leading, one_dimensional

NEAR = 8


def for_each(function: Function, values: Value) -> Value:
    """A function of a number, or of each element of anything else."""
    return function(values) if is_number(values) else elementwise(function, as_array(values))


def on_line(x: Scalar, xs: tuple[Scalar, Scalar], ys: tuple[Scalar, Scalar]) -> Scalar:
    if kind(ys[0]) == "c":
        return make_complex(on_line(x, xs, (ys[0].real, ys[1].real)), on_line(x, xs, (ys[0].imag, ys[1].imag)))
    slope = (ys[1] - ys[0]) / (xs[1] - xs[0])
    y = slope * (x - xs[0]) + ys[0]
    if is_nan(y):
        # An infinity at one end may still leave an answer from the other.
        y = slope * (x - xs[1]) + ys[1]
        return ys[0] if is_nan(y) and ys[0] == ys[1] else y
    return y


def one_period(xp: Array, fp: Array, period: Scalar) -> tuple[Array, Array]:
    """The samples within one period in order, with a neighbour from the next period at each end."""
    if period == 0:
        raise ValueError("period must be a non-zero value")
    xp = xp % period
    order = np.argsort(xp)
    xp, fp = xp[order], fp[order]
    return np.concatenate((xp[-1:] - period, xp, xp[:1] + period)), np.concatenate((fp[-1:], fp, fp[:1]))


def points_passed(xp: Array, x: Scalar) -> int:
    return count_leading(len(xp), lambda place: not x < np.float64(get(xp, place)))


def points_passed_near(xp: Array, x: Scalar, earlier: int) -> int:
    """It is quick if `x` is at most a few points beyond the one that passed `earlier` points."""
    if len(xp) > 4 * NEAR and 0 < earlier < len(xp) - NEAR:
        if (np.float64(get(xp, earlier - 1)) <= x) & (x < np.float64(get(xp, earlier + NEAR))):
            while earlier < len(xp) and np.float64(get(xp, earlier)) <= x:
                earlier += 1
            return earlier
    return points_passed(xp, x)


@implements("numpy.interp")
def interp(x: Value, xp: Value, fp: Value, left: Scalar = None, right: Scalar = None, period: Scalar = None) -> Value:
    """The piecewise linear function through points whose `xp` ascend."""
    xp, fp = one_dimensional(xp, "xp"), one_dimensional(fp, "fp")
    require_kinds(xp, "biuf", "interp")
    require_kinds(x if is_number(x) else as_array(x), "biuf", "interp")
    dtype = np.complex128 if kind(fp) == "c" else np.float64
    if kind(fp) != "c" and any(each is not None and kind(each) == "c" for each in (left, right)):
        refuse("`left` and `right` must be real, as `fp` is", "convert `fp` with `astype(np.complex128)`")
    if len(xp) != len(fp):
        raise ValueError("fp and xp are not of the same length.")
    if len(xp) == 0 and (numpy_release() < 5 or np.size(x) > 0):
        raise ValueError("array of sample points is empty")
    if period is not None:
        (xp, fp), left, right = one_period(np.asarray(xp, np.float64), fp, abs(period)), None, None

    def point(place: int) -> tuple[Scalar, Scalar]:
        return np.float64(get(xp, place)), cast(get(fp, place), dtype)

    def wrapped(given: Scalar) -> Scalar:
        return np.float64(given) if period is None else np.float64(given) % abs(period)

    def value_at(x: Scalar, passed: int) -> Scalar:
        if is_nan(x) and len(xp) > 1:
            return cast(x, dtype)
        x0, y0 = point(max(passed - 1, 0))
        if passed == 0:
            return y0 if left is None else cast(left, dtype)
        if passed == len(xp):
            return y0 if right is None or not x > x0 else cast(right, dtype)
        x1, y1 = point(passed)
        line = lambda: quietly(on_line, x, (x0, x1), (y0, y1))
        # At a point itself, only the line has the slope.
        return y0 if x == x0 and not (is_differentiated() and line() == y0) else line()

    if np.ndim(x) == 0 or is_parallel():
        values = for_each(lambda given: value_at(wrapped(given), points_passed(xp, wrapped(given))), x)
        return np.ascontiguousarray(values) if np.ndim(values) > 1 else values
    places = as_array(x)
    results, passed = new_array(places.shape, dtype), 0
    for index in each_index(places.shape):
        place = wrapped(get(places, index))
        passed = points_passed_near(xp, place, passed)
        put(results, index, value_at(place, passed))
    return results


@implements("numpy.polyval")
def polyval(p: Value, x: Value) -> Value:
    """The polynomial whose coefficients are `p`, highest power first."""
    p, points = one_dimensional(p, "p"), x if is_number(x) else as_array(x)
    if np.ndim(points) > 0 and np.result_type(p, points) != points.dtype and len(p) == 0:
        return np.zeros_like(points)

    def value_at(x: Scalar) -> Scalar:
        total = cast(0, np.result_type(p, dtype_of(x)))
        for place in counted(0, len(p)):
            total = total * cast(x, dtype_of(x)) + get(p, place)
        return total

    values = for_each(value_at, points)
    return values if np.ndim(points) > 0 else select(len(p) == 0, np.zeros_like(points), values)
