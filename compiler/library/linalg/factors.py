"""Linear systems, determinants, and the factorisations that need no iteration."""

import operator

import numpy as np

from ..arrays.axes import restrided
from ..core.arrays import each_index
from ..core.error_rules import INVALID
from ..core.float_errors import quietly, signal
from ..derivatives.rules import is_differentiated
from ..primitives import (
    Array,
    Value,
    dtype_of,
    float_modes,
    get,
    implements,
    instance,
    is_constant,
    new_array,
    quotient,
    refuse,
)
from .derivatives import with_singular_slopes
from .elimination import cholesky_small, is_small, one_of, slogdet_small, solve_small
from .matmul import repeated, require_aligned, stack_shape
from .matrices import (
    NamedResult,
    as_matrices,
    as_square,
    decompose,
    identities,
    in_double,
    narrowed,
    real_dtype,
    result_dtype,
)
from .products import unwrapped


@implements("numpy.linalg._linalg.SlogdetResult")
class SlogdetResult(NamedResult):
    """`sign` and `logabsdet`."""


@implements("numpy.linalg._linalg.QRResult")
class QRResult(NamedResult):
    """`Q` and `R`."""


@implements("numpy.linalg.solve")
def solve(a: Value, b: Value) -> Array:
    """The `x` for which `a @ x` is `b`."""
    matrices, given = as_square(a), np.asarray(b)
    if given.ndim == 0:
        raise ValueError("solve: the right-hand side does not have enough dimensions")
    sides, dtype = given[:, None] if given.ndim == 1 else given, result_dtype(matrices, given)
    require_aligned(matrices.shape[-1], sides.shape[-2])
    stack, double = stack_shape(matrices, sides), np.promote_types(dtype, np.float64)
    solution = new_array(stack + sides.shape[-2:], double)
    left, right = repeated(np.asarray(matrices, double), stack), repeated(np.asarray(sides, double), stack)
    if is_small(left, right):
        for index in each_index(stack):
            if not quietly(solve_small, one_of(left, index), one_of(right, index), one_of(solution, index)):
                raise np.linalg.LinAlgError("Singular matrix")
    else:
        decompose("solve", "Singular matrix", left, right, solution)
    return narrowed(restrided(solution, solution.shape[:-1], "C") if given.ndim == 1 else solution, dtype)


@implements("numpy.linalg.inv")
def inv(a: Value) -> Array:
    """The inverse of each matrix."""
    matrices = as_square(a)
    double = in_double(matrices)
    return narrowed(solve(double, identities((), double.shape[-1], double.dtype)), result_dtype(matrices))


def signs_and_logarithms(matrices: Array) -> tuple[Value, Value]:
    """Scalars for a single matrix."""
    signs, logarithms = quietly(factorised, in_double(matrices))
    if float_modes() != 0:
        signal(np.any(np.isnan(matrices)), INVALID, "det")
    return signs, logarithms


def factorised(double: Array) -> tuple[Value, Value]:
    if double.ndim == 2 and is_small(double):
        return slogdet_small(double)
    signs, logarithms = new_array(double.shape[:-2], double.dtype), new_array(double.shape[:-2], np.float64)
    if double.ndim > 2 and is_small(double):
        for index in each_index(signs.shape):
            signs[index], logarithms[index] = slogdet_small(get(double, index))
    else:
        decompose("slogdet", "", double, signs, logarithms)
    return unwrapped(signs), unwrapped(logarithms)


@implements("numpy.linalg.slogdet")
def slogdet(a: Value) -> Value:
    """The sign of each determinant, and the logarithm of its magnitude."""
    matrices = as_square(a)
    (signs, logarithms), dtype = signs_and_logarithms(matrices), result_dtype(matrices)
    return instance(SlogdetResult, sign=signs.astype(dtype), logabsdet=logarithms.astype(real_dtype(dtype)))


@implements("numpy.linalg.det")
def det(a: Value) -> Value:
    """The determinant of each matrix."""
    matrices = as_square(a)
    signs, logarithms = signs_and_logarithms(matrices)
    determinants = signs * np.exp(logarithms)
    if is_differentiated():
        determinants = unwrapped(with_singular_slopes(np.asarray(determinants), in_double(matrices)))
    return determinants.astype(result_dtype(matrices))


@implements("numpy.linalg.cholesky")
def cholesky(a: Value, /, *, upper: bool = False) -> Array:
    """The triangular factor of each positive definite matrix."""
    matrices = as_square(a)
    double = in_double(matrices)
    factor, failure = new_array(double.shape, double.dtype, True), "Matrix is not positive definite"
    # The transpose of a Hermitian matrix is its conjugate, so the transposed factor needs no conjugating.
    source, target = (double.mT, factor.mT) if upper else (double, factor)
    if is_small(double):
        for index in each_index(double.shape[:-2]):
            if not quietly(cholesky_small, one_of(source, index), one_of(target, index)):
                raise np.linalg.LinAlgError(failure)
    else:
        decompose("cholesky", failure, source, target)
    return narrowed(factor, result_dtype(matrices))


@implements("numpy.linalg.qr")
def qr(a: Value, mode: str = "reduced") -> Value:
    """Each matrix as an orthonormal one times an upper triangular one."""
    if not is_constant(mode) or mode not in ("reduced", "complete", "r"):
        refuse("the mode of np.linalg.qr must be the literal 'reduced', 'complete' or 'r'", "write one of those")
    matrices = as_matrices(a)
    double, dtype = in_double(matrices), result_dtype(matrices)
    stack, (rows, columns) = double.shape[:-2], double.shape[-2:]
    inner = rows if mode == "complete" else min(rows, columns)
    r = new_array((*stack, inner, columns), double.dtype)
    if mode == "r":
        decompose("r", "", double, r)
        return narrowed(np.triu(r), dtype)
    q = identities(stack, rows, double.dtype) if mode == "complete" else new_array((*stack, rows, inner), double.dtype)
    decompose("qr", "", double, q, r)
    return instance(QRResult, Q=narrowed(q, dtype), R=narrowed(np.triu(r), dtype))


@implements("numpy.linalg.matrix_power")
def matrix_power(a: Value, n: int) -> Array:
    """Each matrix multiplied by itself `n` times."""
    square, exponent = as_square(a), operator.index(n)
    if exponent == 1 and square.dtype.isnative:
        return square
    square = square.astype(dtype_of(square), copy=False)
    return whole_power(inv(square) if exponent < 0 else square, exponent)


def whole_power(square: Array, exponent: int) -> Array:
    """The sign of the exponent is ignored."""
    result, remaining, is_started = identities(square.shape[:-2], square.shape[-1], dtype_of(square)), exponent, False
    while remaining != 0:
        if remaining & 1:
            result, is_started = result @ square if is_started else square.astype(result.dtype), True
        remaining = quotient(remaining, 2)
        if remaining != 0:
            square = square @ square
    return result
