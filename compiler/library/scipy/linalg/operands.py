"""The checks that SciPy makes of a matrix, and the precision of its results."""

import numpy as np

from ...primitives import Array, DType, Value, describe, kind, refuse


def checked(value: Value, ranks: tuple[int, ...], check_finite: bool) -> Array:
    array = np.asarray(value)
    if kind(array) not in "biufc" or array.ndim not in ranks:
        refuse(
            f"this routine of scipy.linalg does not take {describe(array)} in a kernel",
            "pass one matrix of numbers, and loop over a stack",
        )
    if check_finite and not np.all(np.isfinite(array)):
        raise ValueError("array must not contain infs or NaNs")
    return array


def square(value: Value, check_finite: bool) -> Array:
    matrix = checked(value, (2,), check_finite)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"expected a square matrix, but its shape is {matrix.shape}")
    return matrix


def sides_for(order: int, value: Value, check_finite: bool) -> Array:
    sides = checked(value, (1, 2), check_finite)
    if len(sides) != order:
        raise ValueError(f"a matrix of order {order} is incompatible with the shape {sides.shape}")
    return sides


def lapack_dtype(*arrays: Array) -> DType:
    """Single precision if that holds every operand."""
    return np.result_type(np.float32, *(array.dtype for array in arrays))


def working_copy(array: Array, dtype: DType) -> Array:
    """By rows, and in double precision whatever that of the result is."""
    return np.array(array, np.promote_types(dtype, np.float64), order="C")


def as_columns(sides: Array) -> Array:
    return sides[:, None] if sides.ndim == 1 else sides


def as_result(work: Array, dtype: DType) -> Array:
    """By columns, as LAPACK leaves it."""
    return np.asarray(work, dtype, order="F")
