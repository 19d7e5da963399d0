"""The exponential of a matrix: Padé's approximant of degree 13 at a fraction of it, squared again and again.

The fraction is chosen as Al-Mohy and Higham do, from the norms of powers, which can be far below powers of the norm.
"""

import numpy as np

from ...core.arrays import each_index
from ...core.float_errors import quietly
from ...derivatives.rules import is_differentiated
from ...linalg.elimination import one_of
from ...linalg.matrices import as_square
from ...primitives import Array, Scalar, Value, implements, kind, outlined
from .operands import checked, working_copy

DEGREE = 13
# Up to this size the approximant errs by less than the rounding of float64.
REACH = 4.25
# The reciprocal of the leading coefficient of that error's series: 26! 27! / (13!)**2.
ERROR_SCALE = 1.1325077560602111e35


@outlined
def times(a: Array, b: Array) -> Array:
    return a @ b


def norm(matrix: Array) -> Scalar:
    return np.abs(matrix).sum(axis=0).max()


def halvings(matrix: Array) -> int:
    second = times(matrix, matrix)
    fourth = times(second, second)
    sixth = times(fourth, second)
    outer = np.minimum(norm(sixth) ** (1 / 6), norm(times(sixth, fourth)) ** (1 / 10))
    size = np.fmin(np.maximum(norm(times(fourth, fourth)) ** (1 / 8), outer), norm(matrix))
    count = int(np.ceil(np.log2(size / REACH))) if size > REACH else 0
    # Powers that are small only because their terms cancel need more.
    magnitudes, sums = np.abs(matrix) * 0.5**count, np.ones(len(matrix))
    for _ in range(2 * DEGREE + 1):
        sums = (sums[:, None] * magnitudes).sum(axis=0)
    excess = np.log2(sums.max() / norm(magnitudes) / ERROR_SCALE) + 53
    if excess == np.inf:
        return int(np.ceil(np.log2(norm(matrix) / REACH)))
    return count + int(np.ceil(excess / (2 * DEGREE))) if excess > 0 else count


def approximant(matrix: Array) -> Array:
    c = np.ones(DEGREE + 1)
    for k in range(DEGREE):
        c[k + 1] = c[k] * (DEGREE - k) / ((2 * DEGREE - k) * (k + 1))
    second = times(matrix, matrix)
    fourth = times(second, second)
    sixth = times(fourth, second)

    def every_other_term(k: int) -> Array:
        high = times(sixth, c[k + 12] * sixth + c[k + 10] * fourth + c[k + 8] * second)
        return high + c[k + 6] * sixth + c[k + 4] * fourth + c[k + 2] * second + c[k] * np.eye(len(matrix))

    even, odd = every_other_term(0), times(matrix, every_other_term(1))
    return np.linalg.solve(even - odd, even + odd)


def exponential(matrix: Array) -> Array:
    # An element that is zero may still have a derivative.
    has_upper = is_differentiated() or np.any(np.triu(matrix, 1) != 0)
    has_lower = is_differentiated() or np.any(np.tril(matrix, -1) != 0)
    if not has_upper and not has_lower:
        return np.diag(np.exp(np.diagonal(matrix)))
    if not np.isfinite(norm(matrix)):
        return np.full(matrix.shape, np.nan, matrix.dtype)
    count = halvings(matrix)
    result = approximant(matrix * 0.5**count)
    for done in range(1, count + 1):
        result = times(result, result)
        # The diagonal of a triangular matrix is known, and squaring would lose its small entries.
        for place in range(0 if has_upper and has_lower else len(matrix)):
            result[place, place] = np.exp(matrix[place, place] * 0.5 ** (count - done))
    return result


@implements("scipy.linalg.expm")
def expm(A: Value) -> Array:
    """The exponential of each matrix."""
    matrices = as_square(A)
    checked(matrices, (matrices.ndim,), False)
    result = np.empty(matrices.shape, np.promote_types(matrices.dtype, np.float32) if kind(matrices) in "fc" else float)
    for index in each_index(matrices.shape[:-2]):
        one_of(result, index)[...] = quietly(exponential, working_copy(one_of(matrices, index), result.dtype))
    return result
