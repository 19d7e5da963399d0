"""`choice`, with NumPy's checks."""

import numpy as np

from ...arrays.axes import product
from ...primitives import Array, Value, kind
from ..distributions import sizes
from ..weights import choose_many
from .integers import distinct_below


def require_weights(weights: Array, count: int, different: int) -> None:
    if weights.ndim != 1:
        raise ValueError("p must be 1-dimensional")
    if len(weights) != count:
        raise ValueError("a and p must have same size")
    total = weights.sum(dtype=np.float64)
    if total != total:
        raise ValueError("Probabilities contain NaN")
    if (weights < 0).any():
        raise ValueError("Probabilities are not non-negative")
    if abs(total - 1.0) > (np.sqrt(np.finfo(weights.dtype).eps) if kind(weights) == "f" else 0.0):
        raise ValueError("Probabilities do not sum to 1")
    if np.count_nonzero(weights) < different:
        raise ValueError("Fewer non-zero entries in p than size")


def chosen_places(source: Value, count: int, size: Value, replace: bool, weights: Value, *options: Value) -> Value:
    """`options` are those that follow `p`: none, or an axis and whether to shuffle."""
    shape = sizes(size)
    wanted = product(shape)
    if count <= 0 and wanted != 0:
        raise ValueError("a must be a positive integer or have items, unless no samples are taken")
    if not replace and wanted > count:
        raise ValueError("Cannot take a larger sample than population when replace is False")
    if weights is None:
        places = distinct_below(source, count, wanted, *options[1:]).reshape(shape)
    else:
        require_weights(weights, count, 0 if replace else wanted)
        places = choose_many(source, weights, shape, replace)
    return int(places) if size is None else places
