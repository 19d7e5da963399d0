"""Products of arrays against NumPy."""

import numpy as np
import pytest

from support.arrays import DTYPES, FOREIGN_LAYOUTS, LAYOUTS, sample
from support.compare import check_kernel
from support.versions import needs_numpy_2_4


def check(function, *arrays):
    coarsest = max((np.finfo(a.dtype).eps for a in arrays if a.dtype.kind in "fc"), default=0)
    return check_kernel(function, *arrays, rtol=50 * coarsest, atol=5000 * coarsest)


def operator(a, b):
    return a @ b


SHAPES = [
    ((5,), (5,)),
    ((0,), (0,)),
    ((5,), (4,)),
    ((3, 4), (4,)),
    ((60, 50), (50,)),
    ((4,), (4, 3)),
    ((50,), (50, 60)),
    ((3, 4), (4, 2)),
    ((17, 23), (23, 19)),
    ((9, 7), (7, 13)),
    ((3, 4), (3, 4)),
    ((0, 4), (4, 2)),
    ((3, 0), (0, 2)),
    ((2, 3, 4), (4, 5)),
    ((2, 3, 4), (4,)),
    ((4,), (2, 4, 3)),
    ((2, 1, 3, 4), (5, 4, 2)),
    ((2, 1, 13, 14), (3, 14, 12)),
    ((2, 2, 3, 4), (3, 4, 2)),
    ((0, 1, 13, 14), (3, 14, 12)),
    ((), (3,)),
]


@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_matmul_of_each_dtype(dtype):
    for left, right in SHAPES if dtype in ("float64", "int32") else SHAPES[:13]:
        check(operator, sample(dtype, left), sample(dtype, right, seed=1))


@pytest.mark.parametrize("layout", LAYOUTS + FOREIGN_LAYOUTS)
def test_matmul_of_each_layout(layout):
    for dtype in ("float32", "complex128"):
        for size in (3, 21):
            check(operator, sample(dtype, (size, 9), layout), sample(dtype, (9, size), layout, seed=1))


@pytest.mark.parametrize(("left", "right"), [("int8", "uint8"), ("int64", "float32"), ("bool", "complex64")])
def test_matmul_promotes(left, right):
    for shapes in (((5,), (5,)), ((12, 13), (13, 14))):
        check(operator, sample(left, shapes[0]), sample(right, shapes[1]))


@pytest.mark.parametrize("shapes", [((515, 530), (530, 520)), ((1, 300_000), (300_000, 2)), ((1100, 1), (1, 3))])
def test_products_of_several_tiles(shapes):
    a, b = (sample("int8", shape, seed=seed).astype(float) for seed, shape in enumerate(shapes))
    check_kernel(operator, a, b, zero_sign=False)


def test_special_values_spread():
    for size in (7, 20):
        a, b = sample("float64", (size, size)), sample("float64", (size, size))
        a[2, 3], b[4, 5] = np.nan, np.inf
        check(operator, a, b)


def in_place(a, b):
    a @= b


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda a, b: np.dot(a, b), [((4,), (4,)), ((3, 4), (4, 2)), ((2, 3, 4), (5, 4, 2)), ((4,), (5, 4, 2))]),
        (lambda a, b: a.dot(b), [((), (4,)), ((), ()), ((2, 3, 4), (4,)), ((3,), (4,))]),
        (lambda a, b: np.dot(a.T, a) + b, [((30, 4), ())]),
        (lambda a, b: np.dot(a, b, a), [((3, 3), (3, 3)), ((3, 3), (3, 2))]),
        (lambda a, b: np.matmul(a, b, out=b), [((12, 12), (12, 12))]),
        (in_place, [((3, 4), (4, 4)), ((3, 4), (4, 2))]),
        (lambda a, b: np.vdot(a, b), [((6,), (6,)), ((2, 3), (3, 2)), ((2,), (3,))]),
        (lambda a, b: np.inner(a, b), [((4,), (4,)), ((2, 4), (3, 4)), ((2, 4), (5, 3, 4)), ((), (2, 3))]),
        (lambda a, b: np.outer(a, b), [((3,), (4,)), ((2, 2), (0,))]),
        (lambda a, b: np.kron(a, b), [((3,), (4,)), ((2, 3), (3, 2)), ((2,), (2, 3)), ((), ())]),
        (lambda a, b: np.cross(a, b), [((3,), (3,)), ((4, 3), (3,)), ((4,), (3,))]),
        (lambda a, b: np.cross(a, b), [((2,), (3,))]),
        (lambda a, b: np.cross(a, b, axis=0), [((3, 4), (3, 4))]),
        (lambda a, b: np.linalg.cross(a, b), [((3,), (3,)), ((2,), (3,))]),
        (lambda a, b: np.tensordot(a, b), [((2, 3, 4), (3, 4, 5)), ((3, 4), (3, 4)), ((3, 4), (4, 3))]),
        (lambda a, b: np.tensordot(a, b, 0), [((2, 3), (4,))]),
        (lambda a, b: np.tensordot(a, b, ((1, 0), (0, 2))), [((2, 3, 4), (3, 5, 2))]),
        (lambda a, b: np.vecdot(a, b), [((4,), (4,)), ((3, 4), (4,)), ((2, 1, 4), (3, 4)), ((3, 4), (3,))]),
        (lambda a, b: np.linalg.multi_dot((a, b, b.T)), [((3,), (3, 4)), ((2, 3), (3, 4)), ((5, 3), (3, 4))]),
        (lambda a, b: np.linalg.multi_dot([a, a.T, a, b]), [((2, 3), (3,)), ((2, 3), (4,))]),
        (lambda a, b: (np.linalg.trace(a, offset=1), np.linalg.diagonal(a)), [((2, 3, 4), ())]),
        (lambda a, b: np.linalg.matrix_transpose(a), [((2, 3, 4), ())]),
        (lambda a, b: np.vecdot(a, b, axis=0), [((3, 4), (3, 4))]),
    ],
)
def test_other_products(function, shapes):
    for dtype in ("int16", "complex128"):
        for left, right in shapes:
            check(function, sample(dtype, left), sample(dtype, right, "reversed", seed=1))


@needs_numpy_2_4
def test_matvec_and_vecmat():
    for matrices, vectors in (((4, 4), (4,)), ((2, 1, 4, 4), (3, 4)), ((4, 4), (3,)), ((4,), (4,))):
        check(lambda a, v: (np.matvec(a, v), np.vecmat(v, a)), sample("complex128", matrices), sample("int8", vectors))


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ij,jk->ik", [(3, 40), (40, 5)]),
        ("ij,jk", [(3, 4), (5, 5)]),
        ("ij, ij -> i", [(3, 4), (1, 4)]),
        ("i,i", [(0,), (0,)]),
        ("bA,C", [(2, 3), (4,)]),
        ("ii", [(4, 4)]),
        ("ii->i", [(4, 4)]),
        ("ii->i", [(4, 1)]),
        ("ji", [(2, 3)]),
        ("ij->", [(2, 3)]),
        (",i", [(), (3,)]),
        ("...ij,...j->...i", [(2, 1, 3, 4), (5, 4)]),
        ("i...,i", [(3, 2), (3,)]),
        ("i,ij,j", [(3,), (3, 4), (4,)]),
        ("...i->i", [(2, 3)]),
        ("i->j", [(3,)]),
        ("i->ii", [(3,)]),
        ("i-", [(3,)]),
        ("i.", [(3,)]),
        ("i1", [(3, 3)]),
        ("ij", [(3,)]),
        ("i,i", [(3,)]),
    ],
)
def test_einsum(subscripts, shapes):
    function = lambda *arrays: np.einsum(subscripts, *arrays)
    for dtype, layout in (("int8", "C"), ("float64", "reversed")):
        check(function, *(sample(dtype, shape, layout, seed=seed) for seed, shape in enumerate(shapes)))


def test_einsum_keywords():
    check(lambda a: np.einsum("i,i->i", a, a, dtype=np.int64, optimize=True), sample("int8"))
    check(lambda a: np.einsum("i,i", a, a, dtype=np.int64), sample("float32"))
    check(lambda a: np.einsum("ij,ij->j", a, a, out=a[0]), sample("complex128", (3, 4)))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("layout", ["C", "unaligned"])
def test_long_complex_dot_products(dtype, layout):
    a, b = sample(dtype, 9001, layout), sample(dtype, 9001, seed=1)
    check(lambda a, b: (a @ b, np.vdot(a, b), np.vdot(b, b)), a, b)
