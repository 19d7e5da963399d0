"""What the functions of `numpy.linalg` share: checks, precision, the host routine and named results."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import each_index
from ..core.float_errors import quietly
from ..derivatives.rules import is_differentiated
from ..primitives import (
    Array,
    DType,
    Value,
    describe,
    dtype_of,
    elementwise,
    fields,
    host,
    is_portable,
    kind,
    new_array,
    one_level_down,
    put,
    refuse,
    type_of,
)
from .derivatives import decomposition_rule, solution_rule
from .portable import decompose_in_loops
from .products import unwrapped


def as_matrices(a: Value) -> Array:
    array = np.asarray(a)
    if array.ndim < 2:
        raise np.linalg.LinAlgError(f"{array.ndim}-dimensional array given. Array must be at least two-dimensional")
    return array


def as_square(a: Value) -> Array:
    array = as_matrices(a)
    if array.shape[-1] != array.shape[-2]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    return array


def result_dtype(*arrays: Array) -> DType:
    """Single precision only if every operand has it."""
    for array in arrays:
        if kind(array) not in "biufc" or dtype_of(array) == np.float16:
            refuse(f"{describe(array)} is unsupported in linalg", "convert it with `astype(np.float64)`")
    return np.result_type(*(dtype_of(array) if kind(array) in "fc" else np.float64 for array in arrays))


def real_dtype(dtype: DType) -> DType:
    return dtype_of(dtype.type(0).real)


def in_double(array: Array) -> Array:
    """Every decomposition is computed in double precision, as in NumPy."""
    return np.asarray(array, np.promote_types(result_dtype(array), np.float64))


def narrowed(result: Array, dtype: DType) -> Value:
    """A result in the precision of a dtype. It stays real if it is."""
    return unwrapped(np.asarray(result, dtype if kind(result) == "c" else real_dtype(dtype)))


def decompose(method: str, failure: str, matrices: Array, *others: Array) -> None:
    """Fills the outputs among `others`, unless the matrices are empty."""
    if is_differentiated() and method == "solve":
        one_level_down(lambda: decompose(method, failure, matrices, *others))
        solution_rule(matrices, *others)
    elif is_differentiated():
        decomposition_rule(method, matrices, others, lambda outputs: decompose(method, failure, matrices, *outputs))
    elif matrices.size > 0 and not is_decomposed(method, matrices, *others):
        raise np.linalg.LinAlgError(failure)


def is_decomposed(method: str, matrices: Array, *others: Array) -> Value:
    # The runtime's complex reflections have other signs than LAPACK's.
    if is_portable() or (method in ("qr", "r") and kind(matrices) == "c"):
        return quietly(decompose_in_loops, method, matrices, *others)
    return host("linalg.decompose", type_of(np.bool_(True)), method, matrices, *others)


def identities(stack: Value, order: int, dtype: DType) -> Array:
    result = new_array((*stack, order, order), dtype, True)
    for index in each_index((*stack, order)):
        put(result, (*index, index[-1]), 1)
    return result


def adjoint(matrices: Array) -> Array:
    return np.conjugate(matrices).mT if kind(matrices) == "c" else matrices.mT


def squared_magnitudes(x: Array) -> Array:
    return elementwise(lambda z: z.real * z.real + z.imag * z.imag, x) if kind(x) == "c" else x * x


class NamedResult:
    """One of NumPy's named tuples."""

    def __len__(self) -> int:
        return len(fields(self))

    def __getitem__(self, index: Value) -> Value:
        return fields(self)[index]

    def __iter__(self) -> Iterator[Value]:
        yield from fields(self)
