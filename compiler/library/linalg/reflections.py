"""Householder's reflections in loops, with LAPACK's signs. They make `QR`, and the bands that `rotations` finishes."""

import numpy as np

from ..primitives import Array, Scalar, cast, copysign, counted, fabs, get, new_array, outlined, put, sqrt
from .elimination import size_of

# Beside a matrix whose largest element is near one, this is nothing.
NEGLIGIBLE = 2.0**-960


def make_reflection(vector: Array) -> tuple[Scalar, Scalar]:
    """Turns a vector into the `v` of `I - weight * v * v.H`, whose adjoint leaves it only a real head. Gives those."""
    head = get(vector, 0)
    largest = fabs(head.imag)
    for place in counted(1, len(vector)):
        largest = max(largest, size_of(get(vector, place)))
    if largest < NEGLIGIBLE:
        return cast(0, vector.dtype), head.real
    largest, total = max(largest, size_of(head)), np.float64(0)
    for place in counted(0, len(vector)):
        scaled = get(vector, place) / largest
        total += scaled.real * scaled.real + scaled.imag * scaled.imag
    length = -copysign(largest * sqrt(total), head.real)
    for place in counted(1, len(vector)):
        put(vector, place, get(vector, place) / (head - length))
    put(vector, 0, 1)
    return (length - head) / length, length


@outlined
def reflect(vector: Array, weight: Scalar, block: Array) -> None:
    """Multiplies the block from the left."""
    if weight == 0:
        return
    sums = new_array((block.shape[1],), block.dtype, True)
    for row in counted(0, len(block)):
        factor = np.conjugate(get(vector, row))
        for column in counted(0, len(sums)):
            put(sums, column, get(sums, column) + factor * get(block, (row, column)))
    for row in counted(0, len(block)):
        factor = weight * get(vector, row)
        for column in counted(0, len(sums)):
            put(block, (row, column), get(block, (row, column)) - factor * get(sums, column))


def clear_column(block: Array, weights: Array, heads: Array, step: int) -> None:
    """Reflects a block so that its first column has only a head. The column then holds the reflection."""
    weight, head = make_reflection(block[:, 0])
    reflect(block[:, 0], np.conjugate(weight), block[:, 1:])
    put(weights, step, weight)
    put(heads, step, head)


def multiply_out(reflections: Array, weights: Array, product: Array) -> None:
    """Turns the first columns of an identity into those of the product of the reflections."""
    for done in counted(0, len(weights)):
        step = len(weights) - 1 - done
        reflect(reflections[step:, step], get(weights, step), product[step:, step:])


def make_triangular(work: Array, q: Array) -> None:
    """Leaves `R` in the upper triangle. `q` starts as an identity, or is None."""
    count = min(work.shape)
    weights, diagonal = new_array((count,), work.dtype), new_array((count,), np.float64)
    for step in counted(0, count):
        clear_column(work[step:, step:], weights, diagonal, step)
    if q is not None:
        multiply_out(work, weights, q)
    for step in counted(0, count):
        put(work, (step, step), get(diagonal, step))


def make_tridiagonal(work: Array, diagonal: Array, beside: Array, vectors: Array) -> None:
    """Of a Hermitian matrix. The rows of `vectors`, an identity or None, become the basis in which it is so."""
    weights = new_array((len(work) - 1,), work.dtype)
    for step in counted(0, len(weights)):
        block = work[step + 1 :, step:]
        clear_column(block, weights, beside, step)
        reflect(np.conjugate(block[:, 0]), get(weights, step), block[:, 1:].T)
    for step in counted(0, len(work)):
        put(diagonal, step, get(work, (step, step)).real)
    if vectors is not None:
        multiply_out(work[1:], weights, vectors.T[1:, 1:])


def make_bidiagonal(work: Array, diagonal: Array, above: Array, left: Array, right: Array) -> None:
    """Of a matrix that is not wide. It is `left.T @ band @ right`; those two start as identities, or are None."""
    count = work.shape[1]
    column_weights, row_weights = new_array((count,), work.dtype), new_array((count - 1,), work.dtype)
    for step in counted(0, count):
        clear_column(work[step:, step:], column_weights, diagonal, step)
        if step + 1 < count:
            clear_column(work.T[step + 1 :, step:], row_weights, above, step)
    if left is not None:
        multiply_out(work, column_weights, left.T)
        multiply_out(work.T[1:], row_weights, right.T[1:, 1:])
