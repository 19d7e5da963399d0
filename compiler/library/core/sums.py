"""The builtin `sum`. From Python 3.12 it keeps what each addition of Python's own floats rounds away."""

import numpy as np

from ..elementary.floats import double, is_finite
from ..primitives import (
    Scalar,
    Value,
    as_written,
    fabs,
    follows_numba,
    implements,
    is_array,
    is_number,
    is_python,
    kind,
    make_complex,
    python_release,
    select,
    to_python,
)


def _is_python(value: Value, kinds: str) -> bool:
    return is_number(value) and is_python(value) and kind(value) in kinds


def _compensated(total: Scalar, lost: Scalar, item: Scalar) -> tuple[Scalar, Scalar]:
    """One step of Neumaier's sum."""
    result, is_larger = total + item, fabs(double(total)) >= fabs(double(item))
    return result, lost + ((select(is_larger, total, item) - result) + select(is_larger, item, total))


def _restored(part: Scalar, lost: Scalar) -> Scalar:
    return select((lost != 0.0) & is_finite(double(lost)), part + lost, part)


def _complex(real: Scalar, imaginary: Scalar) -> Scalar:
    return to_python(make_complex(double(real), double(imaginary)))


def _settled(total: Value, lost: Scalar, lost_imaginary: Scalar) -> Value:
    if _is_python(total, "c"):
        return _complex(_restored(total.real, lost), _restored(total.imag, lost_imaginary))
    return _restored(total, lost) if _is_python(total, "f") else total


@as_written
def _step(total: Value, item: Value, lost: Scalar, lost_imaginary: Scalar) -> Value:
    if _is_python(total, "f") and _is_python(item, "biuf"):
        if kind(item) != "f" and python_release() < 14:
            return total + item, lost, 0.0
        return *_compensated(total, lost, float(item)), 0.0
    if (
        python_release() >= 14
        and _is_python(total, "c")
        and (_is_python(item, "biufc") or isinstance(item, np.float64))
    ):
        real, lost = _compensated(total.real, lost, float(item.real))
        imaginary = total.imag
        if kind(item) == "c":
            imaginary, lost_imaginary = _compensated(imaginary, lost_imaginary, item.imag)
        return _complex(real, imaginary), lost, lost_imaginary
    return _settled(total, lost, lost_imaginary) + item, 0.0, 0.0


@implements("builtins.sum")
@as_written
def sum_(iterable: Value, /, start: Value = 0) -> Value:
    """The items added in order. Python's own floats are added as precisely as the running Python adds them."""
    total = start
    becomes_numpys = is_array(iterable) and not _is_python(start, "c")
    if python_release() < 12 or follows_numba() or becomes_numpys or not _is_python(start, "iufc"):
        for item in iterable:
            total = total + item
        return total
    lost = lost_imaginary = 0.0
    for item in iterable:
        total, lost, lost_imaginary = _step(total, item, lost, lost_imaginary)
    return _settled(total, lost, lost_imaginary)
