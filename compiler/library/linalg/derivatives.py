"""The derivatives of the products and decompositions that the host makes.

For a decomposition there is an expression that is linear in the matrix, and changes as each factor does. So the rules
of products give both modes. Giles, "An extended collection of matrix derivative results", has most of the formulas.
"""

import numpy as np

from ..core.arrays import each_index
from ..derivatives.rules import changing_as, constant, in_sweep, is_differentiated, lasting, scaled_by, sloped
from ..primitives import Array, Function, Value, counted, get, is_varied, kind, new_array, one_level_down, put
from .elimination import one_of
from .matmul import multiply_by_host
from .matrices import adjoint, decompose, identities
from .singular_values import mirrored, new_values


def host_product(left: Array, right: Array) -> Array:
    product = new_array(left.shape[:-1] + right.shape[-1:], left.dtype)
    multiply_by_host(left, right, product)
    return product


def scaled_product(amounts: Array, slopes: Array) -> Array:
    """`amounts @ slopes`, to which an amount of zero adds nothing."""
    product = host_product(amounts, slopes)
    if not np.isfinite(product.sum()):
        for index in each_index(product.shape):
            total = product.dtype.type(0)
            for inner in counted(0, amounts.shape[-1]):
                total += scaled_by(get(amounts, (*index[:-1], inner)), get(slopes, (*index[:-2], inner, index[-1])))
            put(product, index, total)
    return product


def accumulate(total: Array, share: Array) -> None:
    """Unlike `+=`, it adds all the shares of an element that is broadcast."""
    for index in each_index(total.shape):
        put(total, index, get(total, index) + get(share, index))


def product_rule(left: Array, right: Array, product: Array) -> None:
    varies_left, varies_right = is_varied(left), is_varied(right)
    a, b = lasting(left) if varies_right else left, lasting(right) if varies_left else right

    def forward(d_left: Array, d_right: Array, d_product: Array) -> None:
        d_product[...] = 0
        if varies_left:
            accumulate(d_product, scaled_product(d_left, b))
        if varies_right:
            accumulate(d_product, scaled_product(d_right.mT, a.mT).mT)

    def backward(d_left: Array, d_right: Array, d_product: Array) -> None:
        if varies_left:
            add_product(d_left, d_product, adjoint(b))
        if varies_right:
            add_product(d_right.mT, d_product.mT, adjoint(a).mT)

    in_sweep((left, right), product, forward, backward)


def add_product(total: Array, amounts: Array, slopes: Array) -> None:
    if amounts.shape[-1] != 1:
        accumulate(total, scaled_product(amounts, slopes))
        return
    # An outer product, which is as large as its sum.
    for index in each_index(total.shape[:-1]):
        amount = get(amounts, (*index, 0))
        for column in counted(0, total.shape[-1] if amount != 0 or is_differentiated() else 0):
            put(total, (*index, column), get(total, (*index, column)) + amount * get(slopes, (*index[:-1], 0, column)))


def solved(matrices: Array, sides: Array) -> Array:
    solution = new_array(sides.shape, sides.dtype)
    decompose("solve", "Singular matrix", matrices, sides, solution)
    return solution


def solution_rule(matrices: Array, sides: Array, solution: Array) -> None:
    varies_matrices, varies_sides, a, x = is_varied(matrices), is_varied(sides), lasting(matrices), lasting(solution)

    def forward(d_matrices: Array, d_sides: Array, d_solution: Array) -> None:
        d_solution[...] = 0
        if varies_sides:
            accumulate(d_solution, d_sides)
        if varies_matrices:
            accumulate(d_solution, -scaled_product(d_matrices, x))
        d_solution[...] = solved(a, d_solution)

    def backward(d_matrices: Array, d_sides: Array, d_solution: Array) -> None:
        share = solved(adjoint(a), d_solution)
        if varies_sides:
            accumulate(d_sides, share)
        if varies_matrices:
            add_product(d_matrices, -share, adjoint(x))

    in_sweep((matrices, sides), solution, forward, backward)


def inverse_of(matrices: Array) -> Array:
    return constant(one_level_down(lambda: np.linalg.inv(matrices)))


def diagonal_of(matrices: Array) -> Array:
    return np.diagonal(matrices, 0, -2, -1)


def unit_like(matrices: Array) -> Array:
    return np.eye(matrices.shape[-1], dtype=np.bool)


def inverse_gaps(values: Array) -> Array:
    """`1 / (values[j] - values[i])`, and zero on the diagonal."""
    gaps = values[..., None, :] - values[..., :, None]
    return np.where(unit_like(gaps), 0, 1 / gaps)


def completed(change: Array, basis: Array) -> Array:
    """With the least change of the further columns that keeps them all orthonormal."""
    count = change.shape[-1]
    return np.concatenate((change, -basis[..., :count] @ (adjoint(change) @ basis[..., count:])), -1)


def cholesky_change(a: Array, factor: Array) -> Array:
    inverse = inverse_of(factor)
    inner = inverse @ mirrored(a) @ adjoint(inverse)
    return factor @ np.where(unit_like(inner), 0.5 * inner, np.tril(inner))


def logarithm_change(a: Array, signs: Array) -> Array:
    """Of the determinant's complex logarithm, which has no slope where that is zero."""
    is_singular = np.asarray(signs == 0)[..., None, None]
    inverse = inverse_of(np.where(is_singular, unit_like(a), a))
    return np.sum(np.where(is_singular, np.nan, inverse.mT) * a, axis=(-2, -1))


def qr_changes(a: Array, basis: Array, r: Array) -> tuple[Array, Array]:
    count = min(a.shape[-2:])
    q = basis[..., :count]
    spread = a[..., :count] @ inverse_of(r[..., :count, :count])
    inner = adjoint(q) @ spread
    turn = np.tril(inner, -1) - adjoint(np.tril(inner, -1)) + imaginary_diagonal(inner)
    change = completed(spread - q @ (inner - turn), basis)
    return change, adjoint(basis) @ a - (adjoint(basis) @ change) @ r


def imaginary_diagonal(matrices: Array) -> Array:
    return np.where(unit_like(matrices), 1j * matrices.imag, 0) if kind(matrices) == "c" else 0.0


def svd_changes(a: Array, all_u: Array, values: Array, all_vh: Array) -> tuple[Array, Array, Array]:
    count, s = values.shape[-1], values[..., None, :]
    u, v = all_u[..., :count], adjoint(all_vh)[..., :count]
    inner, gaps = adjoint(u) @ a @ v, inverse_gaps(values * values)
    left, right = inner * s, s.mT * inner
    phases = np.where(unit_like(inner), imaginary_diagonal(inner) / s, 0) if kind(a) == "c" else 0.0
    d_u, d_v = u @ (gaps * (left + adjoint(left)) + phases), v @ (gaps * (right + adjoint(right)))
    if a.shape[-2] > count:
        d_u += (a @ v - u @ inner) / s
    if a.shape[-1] > count:
        d_v += (adjoint(a) @ u - v @ adjoint(inner)) / s
    return completed(d_u, all_u), diagonal_of(inner).real, adjoint(completed(d_v, adjoint(all_vh)))


def eigh_changes(a: Array, values: Array, vectors: Array) -> tuple[Array, Array]:
    inner = adjoint(vectors) @ mirrored(a) @ vectors
    return diagonal_of(inner).real, vectors @ (inverse_gaps(values) * inner)


def eig_changes(a: Array, values: Array, vectors: Array) -> tuple[Array, Array]:
    inner = inverse_of(vectors) @ a @ vectors
    change = vectors @ (inverse_gaps(values) * inner)
    return diagonal_of(inner), change - vectors * np.sum(np.conjugate(vectors) * change, axis=-2, keepdims=True)


def factors(method: str, a: Array, *outputs: Array) -> tuple[Array, ...]:
    one_level_down(lambda: decompose(method, "the decomposition did not converge", a, *outputs))
    return tuple(constant(each) for each in outputs)


def changes(method: str, a: Array, results: tuple[Array, ...]) -> tuple[Value, ...]:
    """An expression for each result of a decomposition."""
    stack, count = a.shape[:-2], min(a.shape[-2:])
    left, right = (*stack, a.shape[-2], count), (*stack, count, a.shape[-1])
    if method == "cholesky":
        return (cholesky_change(a, *results),)
    if method == "slogdet":
        change = logarithm_change(a, results[0])
        return 1j * results[0] * change.imag if kind(a) == "c" else results[0], change.real
    if method == "r":
        return qr_changes(a, *factors("qr", a, new_array(left, a.dtype), new_array(right, a.dtype)))[1:]
    if method == "svdvals":
        u, _, vh = factors("svd", a, new_array(left, a.dtype), new_values(a), new_array(right, a.dtype))
        return (np.sum(np.conjugate(u) * (a @ adjoint(vh)), axis=-2).real,)
    if method == "eigvalsh":
        vectors = factors("eigh", a, new_values(a), new_array(a.shape, a.dtype))[1]
        return (np.sum(np.conjugate(vectors) * (mirrored(a) @ vectors), axis=-2).real,)
    if method == "eigvals":
        return eig_changes(
            a, *factors("eig", a, new_array(a.shape[:-1], np.complex128), new_array(a.shape, np.complex128))
        )[:1]
    if method == "qr":
        return qr_changes(a, results[0], np.triu(results[1]))
    return (svd_changes if method == "svd" else eigh_changes if method == "eigh" else eig_changes)(a, *results)


def decomposition_rule(method: str, a: Array, outputs: tuple[Array, ...], decompose_into: Function) -> None:
    """Fills the outputs, which may have something in them already."""
    plain = one_level_down(lambda: tuple(each.copy() for each in outputs))
    one_level_down(lambda: decompose_into(plain))
    results = tuple(constant(each) for each in plain)
    if is_varied(a) and a.size > 0:
        with np.errstate(all="ignore"):
            for output, result, change in zip(outputs, results, changes(method, a, results)):
                output[...] = changing_as(result, change)
    else:
        for output, result in zip(outputs, results):
            output[...] = result


def pseudo_inverse_change(a: Array, inverse: Array) -> Array:
    """Golub and Pereyra's formula, which holds while the rank stays, also where singular values are equal."""
    fixed, p = constant(a), constant(inverse)
    beyond_rows = identities((), a.shape[-2], p.dtype) - fixed @ p
    beyond_columns = identities((), a.shape[-1], p.dtype) - p @ fixed
    return p @ adjoint(p) @ adjoint(a) @ beyond_rows + beyond_columns @ adjoint(a) @ adjoint(p) @ p - p @ a @ p


def with_singular_slopes(determinants: Array, matrices: Array) -> Array:
    """Where a determinant is zero its logarithm tells nothing, and its slopes are the cofactors."""
    result, order = determinants.copy(), matrices.shape[-1]
    for index in each_index(result.shape):
        if get(result, index) == 0 and is_varied(matrices):
            matrix, value = one_of(matrices, index), constant(get(result, index))
            for row, column in each_index((order, order)):
                minor = one_level_down(lambda: np.linalg.det(np.delete(np.delete(matrix, row, 0), column, 1)))  # noqa: B023
                value = sloped(value, get(matrix, (row, column)), -minor if (row + column) & 1 else minor)
            put(result, index, value)
    return result
