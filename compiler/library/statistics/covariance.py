"""Covariance and correlation matrices."""

import numpy as np

from ..elementary.floats import at_least, at_most
from ..primitives import (
    Array,
    DType,
    Value,
    cast,
    describe,
    elementwise,
    implements,
    kind,
    make_complex,
    numpy_release,
    refuse,
)
from ..reductions.lanes import as_array, require_kinds
from ..sorting.searching import one_dimensional


def variables_of(m: Array, rowvar: Value, dtype: DType) -> Array:
    """A new array with a row for each variable."""
    if m.ndim > 2:
        refuse(f"a covariance needs one or two dimensions, not {describe(m)}", "reshape it to a matrix")
    rows = np.atleast_2d(m)
    return (rows if m.ndim < 2 or rowvar else rows.T).astype(dtype, "C")


def checked_weights(weights: Value, count: int, name: str) -> Array:
    weights = one_dimensional(weights, name).astype(np.float64)
    if name == "fweights" and not np.all(weights == np.rint(weights)):
        raise TypeError("fweights must be integer")
    if len(weights) != count:
        raise RuntimeError(f"incompatible numbers of samples and {name}")
    if np.any(weights < 0):
        raise ValueError(f"{name} cannot be negative")
    return weights


def covariance_matrix(x: Array, ddof: Value, fweights: Value, aweights: Value) -> Array:
    count = x.shape[1]
    if fweights is None and aweights is None:
        centred = x - x.mean(1, keepdims=True)
        weighted, freedom = centred, np.float64(count - ddof)
    else:
        reliability = 1.0 if aweights is None else checked_weights(aweights, count, "aweights")
        weights = reliability * (1.0 if fweights is None else checked_weights(fweights, count, "fweights"))
        centred = (x - np.average(x, 1, weights, keepdims=True)).astype(x.dtype)
        total = weights.sum()
        weighted, freedom = centred * weights, total - ddof * (weights * reliability).sum() / total
    products = np.dot(centred, (np.conjugate(weighted) if kind(x) == "c" else weighted).T)
    return products * cast(1.0 / np.maximum(freedom, 0.0), products.dtype)


@implements("numpy.cov")
def cov(
    m: Value,
    y: Value = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Value = None,
    fweights: Value = None,
    aweights: Value = None,
    *,
    dtype: DType = None,
) -> Array:
    """The covariance matrix, which for a single variable has no dimensions."""
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    m, y = as_array(m), None if y is None else as_array(y)
    if dtype is None:
        dtype = np.result_type(m, m if y is None else y, np.float64)
    require_kinds(dtype, "fc", "cov")
    x = variables_of(m, rowvar or (numpy_release() < 2 and m.ndim == 2 and len(m) == 1), dtype)
    if y is not None and len(x) > 0:
        x = np.concatenate((x, variables_of(y, rowvar or (y.ndim == 2 and len(y) == 1), dtype)))
    matrix = covariance_matrix(x, int(not bias) if ddof is None else ddof, fweights, aweights)
    return matrix.reshape(()) if y is None and len(x) == 1 else matrix


@implements("numpy.corrcoef")
def corrcoef(x: Value, y: Value = None, rowvar: bool = True, *, dtype: DType = None) -> Value:
    """The matrix of Pearson's correlation coefficients."""
    return correlations(cov(x, y, rowvar, dtype=dtype))


def correlations(covariances: Array) -> Value:
    if covariances.ndim == 0:
        return covariances / covariances
    deviations = np.sqrt(np.diagonal(covariances).real)
    ratios = covariances / deviations[:, None] / deviations
    return elementwise(within_unit, ratios)


def within_unit(x: Value) -> Value:
    if kind(x) == "c":
        return make_complex(within_unit(x.real), within_unit(x.imag))
    return at_most(at_least(x, -1.0), 1.0)
