"""Unusual arguments, for which a plausible answer is not NumPy's."""

import numpy as np
import pytest
from array_tables import check, check_refused, table

import kernbox as kb


@table("""
    np.arange(np.int8(-100), np.int8(100)), np.arange(np.uint8(5), np.uint8(2)), np.arange(np.uint8(5), np.uint8(2), -1)
    np.arange(300, 300, dtype=np.uint8), np.arange(0, 1, np.inf), np.arange(0, 2**62 + 1, 2**61), np.arange(-0.0, 2)
    np.arange(0, 30, 0.1, dtype=np.float16), np.array(range(0)), np.mgrid[w[0] : 9 : 2], np.squeeze(z, 0)
    np.arange(np.uint8(5), 300)  # raises
    np.arange(255, 258, dtype=np.uint8)  # raises
    np.arange(0, 1, np.float64(0))  # raises
    np.mgrid[3:0, 0:2]  # raises
    np.pad(w, 2, "mean", stat_length=1.6), np.pad(b, 1, constant_values=-1.5)
    np.pad(b, 1, constant_values=np.nan)  # raises
    np.clip(b, 0.5, np.float32(2)), np.clip(b, 300, 400.0), np.clip(b, np.uint8(1), np.float16(3))
    np.nan_to_num(b, copy=False)[0] = 7; np.fft.fftshift(w, ())[0] = 7
    np.round(b > 1, 1)  # raises
    x = w if n > 0 else None; np.ndim(x), np.isscalar(n if n > 0 else None), np.may_share_memory(x, w)
    np.ndim(bytearray(3)), np.ndim(b.flat), np.iscomplexobj("c16"), np.may_share_memory(w.flat, w)
""")
def test_answers(code):
    check(code)


@pytest.mark.parametrize("casting", ["safe", "same_kind"])
@pytest.mark.parametrize("source", ["?", "u1", "i8", "u8", "f4", "c8", "S3", "U3", "m8[Y]", "m8[D]", "M8[Y]", "m8"])
def test_can_cast(source, casting):
    targets = ["i8", "S3", "S21", "U2", "U5", "U32", "m8[s]", "m8[M]", "M8[D]", "m8"]
    check(", ".join(f"np.can_cast({source!r}, {target!r}, {casting!r})" for target in targets))


@table("""
    np.matmul(w, w[:, None], out=np.zeros(1, int))
    np.outer(w, w, out=np.zeros((4, 4), int))
    np.einsum("i,i->i", w, w, out=np.zeros(4, int))
    np.fft.fft(w, out=np.zeros(4))
    np.ptp(w, out=np.zeros((), int))
    np.std(w, out=np.zeros((), int))
    np.argmax(w, out=np.zeros(()))
    np.quantile(w, 0.3, out=np.zeros((), int))
    np.place(b, b > 2, w)
    np.add(w, b[0], casting="no")
    np.sqrt(b, casting="equiv")
""")
def test_casts_that_numpy_forbids(code):
    check_refused(code, "cannot cast")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("np.nanmean(w, dtype=int)", "must be inexact"),
        ("np.var(w * 1j, dtype=float)", "imaginary part"),
        ("np.result_type(np.zeros(1, 'm8[s]'), 1.5)", "no common dtype"),
        ("[x for x in np.nditer(w, None, ['readonly', 'no_broadcast'])]", "one flag"),
        ("np.add(w, 1, casting='any')", "casting must be"),
    ],
)
def test_refusals(code, message):
    check_refused(code, message)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: np.lib.stride_tricks.as_strided(a[0], (4,), (8,)),
        lambda a: np.triu(a, 0.5),
    ],
)
def test_no_handler_hides_an_error_that_numpy_would_not_raise(function):
    @kb.njit
    def size_or_zero(a):
        try:
            return function(a).size
        except ValueError:
            return 0

    with pytest.raises(ValueError):
        size_or_zero(np.array([[0.0, -1.0], [1.0, 0.0]]))
