"""What NumPy has too, with SciPy's checks and dtypes."""

import numpy as np

from ...primitives import Array, Value, implements
from .operands import lapack_dtype, sides_for, square, working_copy


@implements("scipy.linalg.solve")
def solve(
    a: Value, b: Value, *, overwrite_a: bool = False, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The `x` for which `a @ x` is `b`."""
    matrix = square(a, check_finite)
    sides = sides_for(len(matrix), b, check_finite)
    dtype = lapack_dtype(matrix, sides)
    return np.asarray(np.linalg.solve(working_copy(matrix, dtype), working_copy(sides, dtype)), dtype)


@implements("scipy.linalg.inv")
def inv(a: Value, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The inverse of a matrix."""
    matrix = square(a, check_finite)
    return np.asarray(np.linalg.inv(working_copy(matrix, lapack_dtype(matrix))), lapack_dtype(matrix))


@implements("scipy.linalg.det")
def det(a: Value, overwrite_a: bool = False, check_finite: bool = True) -> Value:
    """The determinant of a matrix, in double precision."""
    matrix = square(a, check_finite)
    return np.linalg.det(working_copy(matrix, lapack_dtype(matrix)))
