"""Matrix products: loops for small matrices and for integers, and a host routine for the rest."""

import numpy as np

from ..arrays.axes import restrided
from ..arrays.broadcasting import stretched
from ..arrays.opaque import opaque_copy
from ..core.arrays import each_index
from ..core.float_errors import may_have_erred, quietly
from ..derivatives.rules import is_differentiated
from ..primitives import (
    Array,
    DType,
    Scalar,
    Value,
    broadcast_shape,
    cast,
    counted,
    describe,
    float_modes,
    get,
    host,
    implements,
    is_constant,
    is_in_loop,
    is_portable,
    kind,
    layout,
    make_complex,
    may_be_in_prange,
    new_array,
    numpy_release,
    one_level_down,
    put,
    refuse,
    static_range,
    type_of,
)
from ..reductions.lanes import deliver, is_run
from .derivatives import product_rule
from .elimination import one_of

# The multiplications in one product above which the host routine repays the cost of calling it.
LARGE_PRODUCT = 2000.0
# The same for each product of a stack, which makes only one call.
LARGE_IN_STACK = 400.0
# The elements in a row from which a vector loop along it is faster than sums of several rows side by side.
LONG_ROW = 24


def product_dtype(a: Array, b: Array) -> DType:
    if kind(a) not in "biufc" or kind(b) not in "biufc":
        refuse(f"cannot multiply {describe(a)} by {describe(b)} as matrices", "convert them to numbers with `astype`")
    return np.promote_types(a.dtype, b.dtype)


def summing_dtype(dtype: DType) -> DType:
    return np.dtype(np.float32) if dtype == np.float16 else dtype


def require_aligned(first: int, second: int) -> None:
    if first != second:
        raise ValueError(f"shapes are not aligned for a product: the summed axes have lengths {first} and {second}")


def sum_of_products(a: Array, b: Array, dtype: DType) -> Scalar:
    """Of two vectors of one length."""
    wide = summing_dtype(dtype)
    total = cast(0, wide)
    for index in counted(0, a.shape[0], regroup=True):
        total += cast(get(a, index), wide) * cast(get(b, index), wide)
    return cast(total, dtype)


def dot_of_vectors(a: Array, b: Array, dtype: DType, conjugates: bool = False) -> Scalar:
    """`sum_of_products`, by a host routine if both are long and already in memory. It can conjugate `a` first."""
    is_plain = a.dtype == b.dtype == summing_dtype(dtype) and kind(dtype) in "fc" and is_run(a) and is_run(b)
    if (
        is_plain
        and not (is_portable() or is_in_loop() or is_differentiated())
        and float_modes() == 0
        and len(a) > LARGE_PRODUCT
    ):
        if kind(dtype) == "f":
            return cast(host("linalg.dot", type_of(np.float64(0)), a, b), dtype)
        re_re, im_im, re_im, im_re = host("linalg.dot", type_of((np.float64(0),) * 4), a, b)
        sign = -1.0 if conjugates else 1.0
        return cast(make_complex(re_re - sign * im_im, re_im + sign * im_re), dtype)
    return sum_of_products(np.conjugate(a) if conjugates and kind(a) == "c" else a, b, dtype)


def is_large(left: Array, right: Array, has_one_right: bool) -> bool:
    """Whether the products of two stacks of one shape repay the host routine, which has only floats."""
    # A derivative has a rule for the large ones, whoever multiplies them.
    if kind(left) not in "fc" or (is_portable() and not is_differentiated()):
        return False
    columns = float(right.shape[-1]) * (4 if kind(left) == "c" else 1)
    each = columns * left.shape[-2] * left.shape[-1]
    if left.ndim == 2:
        return each > LARGE_PRODUCT
    return columns * left.size > LARGE_PRODUCT and (each > LARGE_IN_STACK or (has_one_right and layout(left) == "C"))


def multiply_by_host(left: Array, right: Array, product: Array) -> None:
    if is_differentiated():
        one_level_down(lambda: multiply_by_host(left, right, product))
        product_rule(left, right, product)
    elif is_portable():
        quietly(multiply_in_loops, opaque_copy(left), opaque_copy(right), product, False)
    else:
        host("linalg.multiply", None, left, right, product)


def multiply_by_sums(a: Array, b: Array, product: Array, height: int) -> None:
    """A constant number of rows at a time, so that they share each load from `b`."""
    for first in range(0, len(a), height):
        rows = tuple(min(first + step, len(a) - 1) for step in static_range(height))
        for column in counted(0, product.shape[1]):
            totals = (cast(0, product.dtype),) * height
            for inner in counted(0, a.shape[1]):
                factor = get(b, (inner, column))
                totals = tuple(totals[step] + get(a, (rows[step], inner)) * factor for step in static_range(height))
            for step in static_range(height):
                if step == 0 or first + step < len(a):
                    put(product, (first + step, column), totals[step])


def multiply_by_rows(a: Array, b: Array, product: Array) -> None:
    """Adds to the product. This order walks along rows, which suits large matrices."""
    for row, inner in each_index(a.shape):
        factor = get(a, (row, inner))
        for column in counted(0, product.shape[1]):
            put(product, (row, column), get(product, (row, column)) + factor * get(b, (inner, column)))


def multiply_in_loops(left: Array, right: Array, product: Array, by_rows: bool) -> None:
    """For stacks of one shape. With `by_rows` it adds to the product."""
    rows = left.shape[-2]
    for index in each_index(product.shape[:-2]):
        operands = tuple(one_of(each, index) for each in (left, right, product))
        if by_rows:
            multiply_by_rows(*operands)
        else:
            multiply_by_sums(*operands, 1 if is_constant(rows) and rows == 1 else 2 if kind(product) == "c" else 4)


def multiply_by_vector(a: Array, vector: Array, dtype: DType) -> Array:
    """The loops follow the layout of the matrix."""
    require_aligned(a.shape[1], len(vector))
    product = new_array((len(a),), dtype, True)
    if not (is_portable() or may_be_in_prange()) and float_modes() == 0 and is_large(a, vector[:, None], True):
        multiply_by_host(a, vector[:, None], product[:, None])
        return product
    if layout(a) != "F" and a.shape[1] >= LONG_ROW:
        for row in counted(0, len(a)):
            put(product, row, sum_of_products(get(a, row), vector, dtype))
    elif layout(a) == "F" and len(a) >= LONG_ROW:
        multiply_by_rows(vector[None], a.T, product[None])
    else:
        multiply_by_sums(a, vector[:, None], product[:, None], 2 if kind(dtype) == "c" else 4)
    return product


def stack_shape(a: Array, b: Array) -> Value:
    """What all but the last two axes broadcast to."""
    if a.ndim == 2 or b.ndim == 2:
        return a.shape[:-2] + b.shape[:-2]
    return broadcast_shape(*(restrided(each, each.shape[:-2], each.strides[:-2]) for each in (a, b)))


def repeated(matrices: Array, stack: Value) -> Array:
    return matrices if len(stack) == 0 else stretched(matrices, stack + matrices.shape[-2:])


def multiply_stacks(a: Array, b: Array, dtype: DType, is_column: bool) -> Array:
    """Both have at least two axes. `is_column` says that `b` is known to have one column."""
    require_aligned(a.shape[-1], b.shape[-2])
    wide, stack = summing_dtype(dtype), stack_shape(a, b)
    left, right = repeated(np.asarray(a, wide), stack), repeated(np.asarray(b, wide), stack)
    rows, columns = a.shape[-2], b.shape[-1]
    by_rows = kind(wide) not in "fc" and not is_column
    product = new_array((*stack, rows, columns), wide, by_rows)
    if is_large(left, right, b.ndim == 2):
        multiply_by_host(left, right, product)
        if may_have_erred(product, left, right):
            multiply_in_loops(left, right, product, by_rows)
    else:
        multiply_in_loops(left, right, product, by_rows)
    return np.asarray(product, dtype)


def multiply(a: Array, b: Array) -> Value:
    dtype = product_dtype(a, b)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul: an operand does not have enough dimensions")
    if a.ndim == 1 and b.ndim == 1:
        require_aligned(a.shape[0], b.shape[0])
        return dot_of_vectors(a, b, dtype)
    if a.ndim + b.ndim == 3 and a.dtype == b.dtype == summing_dtype(dtype):
        return multiply_by_vector(a, b, dtype) if b.ndim == 1 else multiply_by_vector(b.T, a, dtype)
    product = multiply_stacks(a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b, dtype, b.ndim == 1)
    if b.ndim == 1:
        return restrided(product, product.shape[:-1], "C")
    return restrided(product, product.shape[:-2] + product.shape[-1:], "C") if a.ndim == 1 else product


def multiply_as_dot(a: Array, b: Array) -> Value:
    """Before 2.3, `np.dot` and what is built on it report no floating-point errors."""
    return quietly(multiply, a, b) if numpy_release() < 3 else multiply(a, b)


@implements("numpy.matmul", "numpy.linalg.matmul")
def matmul(x1: Value, x2: Value, /, out: Value = None) -> Value:
    """The matrix product, broadcast over all but the last two axes."""
    return deliver(multiply(np.asarray(x1), np.asarray(x2)), out, "same_kind")
