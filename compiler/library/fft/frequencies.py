"""The frequencies of a transform's results, and their order."""

import numpy as np

from ..arrays.axes import as_integers, at, normalize_axis
from ..primitives import Array, Value, build, implements, is_number, is_python, kind, select, static_range


def frequency_step(n: int, d: Value) -> Value:
    if not is_number(n) or kind(n) not in "iu":
        raise ValueError("n should be an integer")
    return 1.0 / (n * (float(d) if is_python(n) and is_python(d) and kind(d) == "i" else d))


@implements("numpy.fft.fftfreq")
def fftfreq(n: int, d: Value = 1.0) -> Array:
    """The frequency of each result of `fft`, for samples that are `d` apart."""
    step, count = frequency_step(n, d), int(n)
    if count < 0:
        raise ValueError("negative dimensions are not allowed")
    return build(count, lambda index: np.int64(select(2 * index[0] < count, index[0], index[0] - count))) * step


@implements("numpy.fft.rfftfreq")
def rfftfreq(n: int, d: Value = 1.0) -> Array:
    """The frequency of each result of `rfft`, for samples that are `d` apart."""
    step = frequency_step(n, d)
    return np.arange(int(n) // 2 + 1) * step


def with_halves_swapped(x: Value, axes: Value, direction: int) -> Array:
    array = np.asarray(x)
    places = static_range(array.ndim) if axes is None else as_integers(axes)
    if len(places) == 0:
        return array.copy("K")
    halves = tuple(direction * (at(array.shape, normalize_axis(each, array.ndim)) // 2) for each in places)
    return np.roll(array, halves, places)


@implements("numpy.fft.fftshift")
def fftshift(x: Value, axes: Value = None) -> Array:
    """A spectrum with its zero frequency moved to the middle."""
    return with_halves_swapped(x, axes, 1)


@implements("numpy.fft.ifftshift")
def ifftshift(x: Value, axes: Value = None) -> Array:
    """The inverse of `fftshift`."""
    return with_halves_swapped(x, axes, -1)
