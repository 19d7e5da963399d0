"""Iteration, views of other types and strides, limits, and the `operator` module."""

import numpy as np
import pytest
from array_tables import check, check_refused, numbered, table

import kernbox as kb
from support.arrays import COMPLEXES, FLOATS, INTEGERS


@table("""
    [x for x in a.flat], len(a.flat), a.flat[1:7:2], a.flat.copy(), list(zip(a.flat, w))
    t.flat[n], t.flat[[0, -1]], t.flat[t.ravel() > 5]
    a.flat[n] = 50
    a.flat[::2] = [7, 8]; b.flat[[1, 5]] = 9; w.flat = [1, 2]
    x = a * 1j; x.real = 2; x.imag = x.real + 1; x
    list(np.ndindex(2, n)), list(np.ndindex(b.shape)), list(np.ndindex(n)), len(list(np.ndindex()))
    list(np.ndenumerate(a)), [x for _, x in np.ndenumerate(z)]
    [x.item() for x in np.nditer(t)], [x * 2 for x in np.nditer(t, order="F")]
    [x + y for x, y in np.nditer((a, w))], [x - y for x, y in np.nditer((a, a.copy()))]
    for x in np.nditer(a, op_flags=["readwrite"]): x[...] = 2 * x
    for x in np.nditer(w): x[...] = 1  # raises
    np.apply_along_axis(np.sum, k, t), np.apply_along_axis(lambda x, s: x[:2] * s, k, t, 2)
    a.view(), a.view(np.uint8)
    a.view(np.complex128)
    z.view(np.int16), w.view(np.int32), w.view(">f4"), w[0].view(np.uint32), w[0].view("f4"), np.float16(1).view("i2")
    w.view(np.uint8)[0] = 1
    a.byteswap(), v.byteswap(), (w > 1).byteswap(), w.byteswap(True), w[0].copy()
    np.packbits(a.real > 3), np.packbits(b % 3, k, "little"), np.packbits([1, 0, 1])
    x = b.view(np.uint8); np.unpackbits(x), np.unpackbits(x, k, 5 * n), np.unpackbits(x, bitorder="little")
    np.array_equiv(a, w), np.array_equiv(w, [w, w]), np.array_equiv(v, v), np.asarray_chkfinite(v)
    np.asarray_chkfinite(w / (w - 0.5))  # raises
    a.item(n), b.item(1, 2), b.item((1, 2)), z.item()
    v.item()
    np.array(["a", "bc"]).tolist(), np.array([b"a"]).item(), np.ones(2, d.dtype if d.dtype.names else int).tolist()
    x = np.broadcast(a, w); x.shape, x.ndim, x.size, list(x)
    a.tolist(), z.tolist(), (w > 1).tolist()
    a.clip(2, 5), a.round(), a.conj(), w.clip(max=2), w[0].round(), 3 in a, w in b
    a.flags.c_contiguous, a.flags["F"], a.flags.writeable, a.diagonal().flags.writeable, np.isfortran(a)
    np.shape(a), np.ndim(a), np.size(a), np.shape([[1, 2]]), np.ndim(1), np.size(2.5), np.shape(w[0])
    np.isscalar(1), np.isscalar(z), np.iscomplexobj(v), np.isrealobj([1j]), w[np.newaxis], np.True_, np.False_
    np.may_share_memory(w[:2], w[n:]), np.may_share_memory(w, b)
    tuple(np.issubdtype(v.dtype, x) for x in (np.integer, np.floating, np.inexact, np.number, np.uint8, float))
    np.broadcast_arrays(a, w, 1), np.broadcast_shapes(a.shape, 4, (2, 1, 1))
    np.lib.stride_tricks.sliding_window_view(v, n)
    np.lib.stride_tricks.sliding_window_view(a, (2, 3)), np.lib.stride_tricks.sliding_window_view(a, (2, 2), (k, 1))
    np.lib.stride_tricks.sliding_window_view(w, 2)[0] = 1  # raises
    np.lib.stride_tricks.sliding_window_view(w, 2, writeable=True)[1] = 1
    np.lib.stride_tricks.as_strided(w, (3, 2), (4, 4)), np.lib.stride_tricks.as_strided(a)
    np.lib.stride_tricks.as_strided(b, (2, 2))
    np.lib.stride_tricks.as_strided(w[::-1], (2,), (-8,))[...] = 7
""")
def test_attributes(code):
    check(code)


@pytest.mark.parametrize(
    ("shape", "strides"),
    [((5, 1), (8, 8)), ((2, 2), (-8, 8)), ((1, 2), (0, 25)), ((5, 1), (2**62, 0)), ((-1, 1), (8, 8))],
)
def test_strides_cannot_leave_the_array(shape, strides):
    kernel = kb.njit(lambda x, shape, strides: np.lib.stride_tricks.as_strided(x[2:6], shape, strides))
    with pytest.raises(ValueError, match="outside the array|negative dimensions"):
        kernel(numbered(9), shape, strides)


def test_limits():
    integer = "bits min max dtype kind"
    real = "bits eps epsneg max min tiny smallest_normal smallest_subnormal resolution precision nmant nexp iexp"
    for name, attributes, dtypes in [
        ("iinfo", integer, (*INTEGERS, "float32")),
        ("finfo", real + " machep negep maxexp minexp dtype", ("float16", *FLOATS, *COMPLEXES, "int8")),
    ]:
        listed = ", ".join(f"info.{attribute}" for attribute in attributes.split())
        check(f"info = np.{name}(x.dtype); {listed}", x=[numbered(1, dtype) for dtype in dtypes])


def test_operators():
    arithmetic = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor".split()
    for names in (arithmetic, "lt le eq ne ge gt".split()):
        check(", ".join(f"operator.{name}(x, 2)" for name in names), x=[7, numbered(3, int)])
    in_place = [f"operator.i{name.rstrip('_')}(x, 2) + 0" for name in arithmetic if name != "truediv"]
    check(", ".join(in_place), x=[7, numbered(3, int)])
    check(", ".join(f"operator.{name}(n)" for name in "neg pos invert inv not_ abs truth index".split()))


@table("""
    operator.matmul(b, w), operator.imatmul(w, np.eye(4, dtype="f4")), operator.itruediv(w, 2)
    operator.concat((1,), (2,))
    operator.is_(n, None), operator.is_not(n, None), operator.contains((1, 2), n), operator.getitem(w, n)
    x = [1, 2]; operator.setitem(w, 0, 9); operator.delitem(x, 0); x
    operator.itemgetter(1)(b), operator.itemgetter(0, -1)(w), operator.attrgetter("shape", "ndim")(b)
    sorted([(1, 5), (2, n)], key=operator.itemgetter(1))
""")
def test_operator_module(code):
    check(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [("list(np.nditer(w, ['multi_index']))", "takes no flags"), ("w.flags['OWNDATA']", "does not know this flag")],
)
def test_refused(code, message):
    check_refused(code, message)


def test_size_along_an_axis():
    check("np.size(a, k)", k=[0, 1, -1])
    # Older NumPy raises this class's base, IndexError.
    for axis in 2, -3:
        with pytest.raises(np.exceptions.AxisError):
            kb.njit(lambda a, k: np.size(a, k))(np.ones((2, 2)), axis)
