"""The order in memory of new arrays, which shows through `ravel`, `flags` and `strides`."""

import numpy as np
import pytest
from array_tables import check, define, numbered, table

import kernbox as kb

CONTIGUOUS = [numbered((3, 4)), numbered((4, 3)).T, numbered((4, 3, 2)).T]
OTHERS = [
    numbered((8, 6)).T[::2, ::-2],
    numbered((4, 2, 3)).transpose(1, 2, 0),
    numbered((4, 3, 2)).transpose(1, 0, 2),
    numbered((3, 4, 2))[..., 0],
]


def check_order(code, arrays):
    function = define(code, ("x",))
    kernel = kb.njit(function)
    for array in arrays:
        for place, (actual, expected) in enumerate(zip(kernel(array), function(array), strict=True)):
            assert np.allclose(actual, expected), (place, array.strides)
            moving = [length > 1 for length in expected.shape]
            assert np.array(actual.strides)[moving].tolist() == np.array(expected.strides)[moving].tolist(), (
                place,
                array.strides,
            )


@table("""
    x.copy("K"), x.copy("A"), np.array(x), np.copy(x), x.astype(int, "A"), x.astype(float, "A", copy=False)
    np.zeros_like(x), np.ones_like(x, order="A"), np.full_like(x, 2, shape=(2, 5)), x.imag
    np.add(x, 1, order="A"), np.add(x, 1, order="F"), np.negative(x, where=True, order="C")
    np.concatenate((x, x)), np.stack((x, x)), np.stack((x, x), -1), np.concatenate([x for _ in range(len(x))], 1)
    np.sort(x), np.sort(x, 0), np.argsort(x), np.cumsum(x, 0), np.cumprod(x, -1), np.roll(x, 1, 0), np.roll(x, 1)
    np.pad(x, 1), np.delete(x, 1, 1), np.insert(x, 1, 0, 0), np.insert(x, [1, 2], 0, 1), np.gradient(x, axis=0)
    np.fft.fft(x), np.fft.rfft(x, axis=0), np.fft.fftshift(x), np.isin(x, [1, 2]), np.interp(x, [0, 9], [1, 2])
""")
def test_of_any_array(code):
    check_order(code, CONTIGUOUS + OTHERS)


@table("""
    x + 1, x.astype(int), np.add(x, 1, out=None, where=x > -1), np.choose(x.astype(int) % 2, (1, 2))
    x.sum(0), x.max(1), x.std(-1, keepdims=True), x.argmax(1)
""")
def test_of_contiguous_arrays(code):
    check_order(code, CONTIGUOUS)


def test_columns_of_a_fortran_array_are_joined_in_c_order():
    check_order("np.hstack((x[:, 0:1], x[:, 2:3])), np.pad(x[:, 1:2], 1)", CONTIGUOUS[1:2])


@pytest.mark.parametrize("array", [*OTHERS, np.broadcast_to(numbered(4), (3, 4))])
def test_flattening_in_memory_order(array):
    check("x.ravel('K'), x.flatten('K')", x=[array])


def test_a_write_through_ravel_reaches_what_it_does_in_numpy():
    check("y = np.zeros_like(x); y.ravel()[1] = 7; u = np.sort(x); u.reshape(-1)[0] = -1; y, u", x=CONTIGUOUS + OTHERS)
