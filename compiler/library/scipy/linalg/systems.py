"""What NumPy has too, with SciPy's checks and dtypes."""

import numpy as np

from ...core.float_errors import quietly
from ...primitives import Array, Value, as_written, implements
from .operands import checked, lapack_dtype, sides_for, square, working_copy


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


def length_of(vector: Array) -> float:
    """As BLAS gives it: no square overflows or underflows."""
    sizes = np.abs(working_copy(vector, vector.dtype))
    scale = sizes.max()
    length = scale * np.sqrt(np.sum((sizes / scale) ** 2)) if 0 < scale < np.inf else scale
    return float(vector.real.dtype.type(length))


@as_written
@implements("scipy.linalg.norm")
def norm(a: Value, ord: Value = None, axis: Value = None, keepdims: bool = False, check_finite: bool = True) -> Value:
    """The norm of a vector or a matrix."""
    array = checked(a, (np.ndim(a),), check_finite)
    is_for_blas = array.ndim == 1 and array.dtype == lapack_dtype(array) and axis is None and not keepdims
    if is_for_blas and array.size > 0 and (ord is None or ord == 2):
        return quietly(length_of, array)
    return np.linalg.norm(array, ord, axis, keepdims)
