"""Norms against NumPy."""

import numpy as np
import pytest
from numpy import linalg

from support.arrays import TYPICAL, sample
from support.compare import check_kernel


@pytest.mark.parametrize("dtype", TYPICAL)
def test_default_norm(dtype):
    norm = lambda x: linalg.norm(x)
    for shape, layout in ((0, "C"), (37, "C"), (37, "reversed"), ((3, 4), "F"), ((2, 3, 4), "C")):
        check_kernel(norm, sample(dtype, shape, layout), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_orders_known_at_run_time(dtype):
    norm = lambda x, order: linalg.norm(x, order)
    for order in (0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, np.inf, -np.inf):
        for shape in (7, (3, 4)):
            check_kernel(norm, sample(dtype, shape), order, rtol=1e-5)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: linalg.norm(x, axis=1),
        lambda x: linalg.norm(x, 1, -1, True),
        lambda x: linalg.norm(x, np.inf, axis=0),
        lambda x: linalg.norm(x, keepdims=True),
        lambda x: linalg.norm(x, "fro", (0, 2)),
        lambda x: linalg.norm(x, "nuc", (2, 1), keepdims=True),
        lambda x: linalg.norm(x, 1, (2, 0)),
        lambda x: linalg.norm(x, 2, (0, 1)),
        lambda x: linalg.norm(x, 2),
        lambda x: linalg.norm(x, "fro", 0),
        lambda x: linalg.norm(x, None, (1, 1)),
        lambda x: linalg.norm(x[0, 0] - x[1, 1]),
        lambda x: linalg.vector_norm(x, axis=(0, 2), ord=3),
        lambda x: linalg.vector_norm(x, keepdims=True),
        lambda x: linalg.matrix_norm(x, ord=-np.inf),
    ],
)
def test_axes(function):
    check_kernel(function, sample("float64", (2, 3, 4)), rtol=1e-12)
