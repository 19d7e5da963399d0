"""Runs tables of one-line kernels over a spread of arrays."""

import numpy as np
import pytest

from .arrays import TYPICAL, sample
from .compare import check_kernel


def each_function(*functions):
    """Parametrises a test over `function`, naming each case by its line."""
    return pytest.mark.parametrize("function", functions, ids=lambda each: f"line{each.__code__.co_firstlineno}")


def spread(shape, dtypes=TYPICAL, special=True):
    """Each dtype, then the last one in other layouts, with special values, and with each axis empty."""
    for dtype in dtypes:
        yield sample(dtype, shape)
        if special and np.dtype(dtype).kind != "c":
            yield sample(dtype, shape, seed=1, special=True)
    main = "float64" if "float64" in dtypes else dtypes[-1]
    for layout in ("F", "reversed"):
        yield sample(main, shape, layout, seed=2)
    for axis in range(len(shape)):
        yield sample(main, (*shape[:axis], 0, *shape[axis + 1 :]))


def tamed(array):
    """Without the huge values whose sums depend on the order of addition."""
    if array.dtype.kind in "fiu" and array.flags.writeable:
        array[np.isfinite(array) & (abs(array.astype(float)) > 1e4)] = 3
    return array


def check_close(function, array, *others):
    """`check_kernel` to within the rounding of the first argument's dtype."""
    digits = np.finfo(array.dtype).precision if array.dtype.kind in "fc" else 15
    tolerance = 10.0 ** -min(digits * 2 / 3, 11)
    return check_kernel(function, tamed(array), *others, rtol=tolerance, atol=tolerance)
