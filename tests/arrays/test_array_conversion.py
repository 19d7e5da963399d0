"""Arrays from other values, copies and casts."""

import pytest
from array_tables import check, check_refused, numbered, table


@table("""
    np.array(n), np.array(2.5), np.array(True), np.array(1j), np.array(np.float32(2)), np.asarray(n, np.float32)
    np.array(n, np.uint8)
    np.array(np.int64(n), np.uint8)
    np.array((n, 300), np.int8)  # raises
    np.array((np.int64(n), np.int64(300)), np.int8)  # raises
    np.array((np.int64(n), np.int64(300)), np.uint8)
    np.array((1.5, -2.5), np.int32)
    np.array(()), np.array([]), np.array(((), ())), np.array((), np.int8)
    np.array((1, 2.5)), np.array((True, 2)), np.array((np.float32(1), 2)), np.array((np.int8(1), np.uint8(2)))
    np.array(((1, 2), (3, n))), np.array([[1, 2], [3, n]]), np.array([(1, 2.5), (3, 4)]), np.array(([1], (2,)))
    np.array([[1, 2], [n]])  # raises
    np.array([x * 0.5 for x in range(n)])
    np.array([[x, y] for x in range(2) for y in range(3)], order="F")
    np.array(range(n), int), np.array(range(10, n, -3), float), np.array((range(2), (5, 6)))
    np.array((v, v)), np.array([a, a]), np.array((z, z)), np.array([w, w], dtype=int)
    np.array((v, w))  # raises
    np.array(a), np.array(z), np.array(a, np.complex128), np.array(a, ndmin=4), np.array(3, ndmin=2)
    np.array(a, order="F").flags.f_contiguous, np.array(a, order="C").flags.c_contiguous
    np.array(a)[...] = 7
    np.array(a, copy=None)[...] = 7
    np.array(a, copy=False, order="C")[...] = 7
    np.array(a, np.float64, copy=False)
    np.asarray(a)[...] = 7
    np.asarray(a, np.float64)[...] = 7
    np.asarray(a, order="F")[...] = 7
    np.asarray(a, copy=True)[...] = 7
    np.ascontiguousarray(t)[...] = 7
    np.asfortranarray(a)[...] = 7
    np.ascontiguousarray(t), np.asfortranarray(t), np.ascontiguousarray(z), np.asanyarray((1, 2))
    a.copy(), np.copy(v), z.copy(), a.copy("F").flags.f_contiguous
    a.copy()[...] = 7
    a.astype(np.float32), v.astype(bool), z.astype("i1"), v.astype(">f4"), np.astype(a, complex)
    a.astype(np.float64, copy=False)[...] = 7
    b.astype(np.int16, casting="safe"), w.astype(np.float16, casting="same_kind")
    np.array(["a", "bc"]), np.array(b"a"), np.full(2, "ab"), np.array([str(n)], "U3"), np.where(w > 1, "yes", "no")
    np.array(a.flat), np.shape(a.flat), np.sort(b.flat)
    np.clip([1, 5], 2, 3), np.round([1.5, 2.5]), np.isclose([1], [n]), np.real([1j]), np.nan_to_num([np.nan])
    x = b[0, 0]; x.T, x.sum(), x.prod(), x.min(), x.max(), x.mean(), x.reshape(1, 1), x.ravel(), x.tolist()
    np.float32(a), np.int8((1, 2))
""")
def test_conversion(code):
    check(code)


def test_every_cast():
    dtypes = ["?", "i1", "u2", "i8", "u8", "f2", "f4", "f8", "c8"]
    check(", ".join(f"x.astype('{dtype}')" for dtype in dtypes), x=[numbered(5, dtype) for dtype in dtypes])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("np.array(((1, 2), 3))", "differ in their number of dimensions"),
        ("np.array((1, None))", "cannot make an array of None"),
        ("w.astype(np.int32, casting='safe')", "cannot cast from float32 to int32"),
        ("np.array([str(n)])", "length of this text is not known"),
        ("a.copy('Z')", "the order must be"),
    ],
)
def test_refused(code, message):
    check_refused(code, message)
