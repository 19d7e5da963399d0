"""Ufuncs and gufuncs that are called in a kernel with outputs, keywords and sequences."""

import numpy as np
import pytest
from array_tables import check, check_refused, numbered, table

import kernbox as kb
from support.compare import assert_same, check_kernel


@table("""
    np.add(a, 1, out=a), np.multiply(v, v, v)
    np.add(a, w, out=np.empty((3, 4), complex))
    np.add(b, 1, out=w)  # raises
    np.add(w[None], 1, out=w)  # raises
    np.add(1, 2, out=w), np.negative(z, out=z), np.sqrt(4.0, out=(None,)), np.add(np.int64(300), 0, out=b)
    np.add(v[:-1], v[1:], out=v[1:]), np.negative(a[::-1], out=a)
    np.subtract(b[:, :3], b[:, :3].T, out=b[:, :3]), np.add(b, b[1], out=b)
    np.add(w, 1, out=np.broadcast_to(w, 4))  # raises
    np.multiply(w, 1.5, out=b, casting="unsafe")
    np.divide(1, b, out=np.zeros((3, 4)), where=b != 0), np.add(a, 1, out=a, where=a.real > 3)
    np.add(w[::-1], 1, out=w, where=[True, False, True, True]), np.add(w, 1, out=w, where=n > 0)
    np.power(2, b - 3, out=np.zeros((3, 4), np.int8), where=b >= 3), np.add(w, 1, where=b > 3, out=None)[b > 3]
    np.add(b, 120, dtype=np.int16), np.sqrt(b, dtype=np.float32), np.add(1, 2, dtype=float), np.less(b, w, dtype=bool)
    np.abs(w * 1j, dtype=float), np.ldexp(w, b, dtype=float), np.divide(b, 3, dtype=np.float32)
    np.add([1, 2], (3, n)), np.sqrt([4.0, 9.0]), np.maximum(w, range(4)), np.add(b, 1, order="F").flags.f_contiguous
    np.divmod(b, 3, out=(b, None)), np.modf(w, w, np.empty(4)), np.divmod([7], 2)
    np.add.outer(v, w), np.multiply.outer(b, [1, 2]), np.subtract.outer(1, z), np.add.outer(w, w, dtype=float)
    np.add.reduceat(v, p)
    np.add.reduceat(b, [0, 2, 1], k), np.maximum.reduceat(w, [1, 3]), np.subtract.reduceat(b, [1], dtype=float)
    np.add.at(v, p, 1)
    np.add.at(b, (p, p), p); np.negative.at(w, [0, 0, 1]); np.maximum.at(b, (slice(None), [1, 1]), w[:2])
    np.add.at(b, n, w); np.multiply.at(w, w > 1, 2); np.add.at(w, [3, 2, 1, 0], w); np.add.at(w, slice(2), 1)
""")
def test_keywords(code):
    check(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("np.add(w, 1, out=b)", "cannot cast from float32 to int8"),
        ("np.add(w, 1, dtype=int)", "cannot cast from float32 to int64"),
        ("np.sqrt(b, dtype=int)", "cannot compute its result as int64"),
        ("np.add(w, 1, w, out=w)", "both by position"),
        ("np.add(w, 1, w, w)", "1 output"),
        ("np.add(w, 1, out=[1])", "expected an array to write to"),
        ("np.add(w, out=w)", "takes 2 input"),
        ("np.add(w, 1, out=w, where=w)", "must be boolean"),
    ],
)
def test_refused(code, message):
    check_refused(code, message)


@kb.vectorize
def blend(x, y):
    return x * 0.5 + y


def test_a_users_ufunc():
    def call(x, y):
        return blend(x, [1.5], out=y, where=x > 1), blend(x, x, dtype=np.float32)

    check_kernel(call, numbered(5) / 7, np.zeros(5))


@kb.guvectorize("(n),()->(n),()")
def shifted(row, amount, result, total):
    total[0] = 0
    for i in range(len(row)):
        result[i] = row[-1 - i] + amount
        total[0] += row[i]


@pytest.mark.parametrize(
    "shapes",
    [
        [(4,), (), (4,), ()],
        [(3, 4), (2, 1), (2, 3, 4), (2, 3)],
        [(0, 4), (), (0, 4), (0,)],
        [(4,), (), (5,), ()],
        [(3, 4), (2,), (3, 4), (3,)],
        [(3, 4), (), (4,), ()],
        [(), (), (4,), ()],
    ],
)
def test_a_gufunc_broadcasts_its_loops(shapes):
    check_kernel(lambda x, k, y, z: shifted(x, k, y, z), *(numbered(shape) for shape in shapes))


def test_a_gufunc_may_write_to_its_input():
    check_kernel(lambda x, z: shifted(x, 1.0, out=(x, z)), numbered((3, 4)), np.zeros(3))


def test_a_gufunc_with_an_axis_and_a_fixed_length():
    @kb.guvectorize("(3)->()")
    def spread(row, result):
        result[0] = row[2] - row[0]

    for axis in (0, 1):
        check_kernel(lambda x, y, axis: spread(x, y, axis=axis), numbered((3, 4)), np.zeros(4), axis)
    assert_same(kb.njit(lambda y: spread([1.0, 2.0, 5.0], y))(np.zeros(())), np.array(4.0))
    with pytest.raises(kb.CompileError, match="needs its outputs"):
        kb.njit(lambda x: spread(x))(np.zeros(3))
