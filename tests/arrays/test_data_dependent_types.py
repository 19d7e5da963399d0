"""Results whose dtype or rank NumPy takes from the data."""

import numpy as np
import pytest

from support.compare import check_kernel
from support.source import doing

ROTATION, SCALING = np.array([[0.0, -2.0], [2.0, 0.0]]), np.array([[3.0, 1.0], [0.0, 2.0]])
EMPTY = np.zeros(0, np.float32)


@pytest.mark.parametrize(
    ("statements", "inputs"),
    [
        ("v = np.linalg.eigvals(a) ;; return np.sort(v), np.abs(v).max()", [ROTATION, SCALING]),
        ("v, u = np.linalg.eig(a) ;; return np.allclose(a @ u, u * v), u.dtype", [ROTATION.astype("f4"), SCALING]),
        ("return np.sort(np.roots(a))", [np.float32(p) for p in ([1, 0, 4, 0], [1, -3, 2], [0, 5, 0], [0, 0], [])]),
        ("return np.sort(np.polynomial.Polynomial(a).roots())", [np.array([4.0, 0, 1]), np.array([2.0, -3, 1])]),
        ("return np.polyval(a, 2), np.polyval(a, np.arange(2))", [EMPTY, np.float32([1, 2])]),
        ("return np.cov(a), np.corrcoef(a)", [SCALING, SCALING[:1]]),
        ("return np.nanquantile(a, [0.1, 0.5], axis=0)", [SCALING, SCALING[:0]]),
        ("return np.bincount(a.astype(int), a, 2), np.histogram2d(a, a, 2)", [EMPTY, np.float32([0, 2.5])]),
        ("return np.histogram2d(np.arange(4.0), np.arange(4.0), a)", [np.array([2, 3]), np.array([0, 1, 5])]),
        ("return np.cross(a[0], a[1]), np.cross(a, a[::-1])", [SCALING, np.eye(3)]),
        ("return np.linalg.matrix_power(np.array([[1, 2], [3, 4]]), a)", [-2, 0, 1, 3]),
        (
            "return np.squeeze(a), a.T.squeeze() * 2, a[:, None].squeeze().shape",
            [np.arange(np.prod(shape)).reshape(shape) for shape in [(1, 1, 1), (1, 3, 1), (2, 1, 3), (2, 0, 2)]],
        ),
        (
            "b = list(range(a)) ;; return np.array(b), np.asarray(range(a)), np.sum(b), np.append(np.arange(2), b)",
            [0, 2],
        ),
        ("b = [(k, k) for k in range(a)] ;; return np.array(b), np.array(b, np.int8), np.bincount([1] * a)", [0, 2]),
        (
            "b, c = [1] * a, np.arange(1) ;; return np.concatenate((c, b)), np.array([b for _ in c]), c + b, b * c",
            [0, 2],
        ),
        ("b, c = [1] * a, np.arange(1) ;; return c < b, c[0] + b, b == c[0], c[0] < range(a), np.int8(b)", [0, 2]),
        ("h = int(a) ;; return np.array(h), np.array([1, h]), np.full(2, h)", [np.uint64(5), np.uint64(2**63)]),
        (
            "t = a[0] if len(a) else np.datetime64('NaT') ;; return t, np.isnat(t), t - np.datetime64('2020-01')",
            [np.array(["2020-03-04"], "M8[s]"), np.zeros(0, "M8[s]")],
        ),
    ],
)
def test_numpys_type_for_each_input(statements, inputs):
    function = doing(statements, "a")
    for value in inputs:
        check_kernel(function, value, rtol=1e-6, atol=1e-6)
