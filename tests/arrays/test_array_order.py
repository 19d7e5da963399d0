"""The order in memory of new arrays, which shows through `ravel`, `flags` and `strides`."""

import itertools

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
            assert np.allclose(actual.astype(complex), expected.astype(complex)), (place, array.strides)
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
    x + 1, -x * x + x[0], x.astype(int), (x * 2).astype("f4") + 1, np.add(x, 1, out=None, where=x > -1)
    x[::-1] > 2, x[..., ::2] + x[..., :1], x.T * x.T[:1], x[..., None] * np.arange(3), x + np.ones(x.shape)
    np.where(x > 2, x, 0), np.clip(x, 1, 5), np.divmod(x, 3)[1], x.astype("m8[s]") * 2, x.astype(">f4"), (x * 1j).imag
    x.sum(0), x.max(1), x.std(-1, keepdims=True), x.argmax(1), x.any(len(x) % 2), x[..., None, :].mean(0, keepdims=True)
""")
def test_of_any_array(code):
    check_order(code, CONTIGUOUS + OTHERS)


def test_of_a_choice_among_contiguous_arrays():
    check_order("np.choose(x.astype(int) % 2, (1, 2)),", CONTIGUOUS)


def test_of_every_permutation_and_of_stretched_axes():
    block = numbered((2, 3, 2, 4))
    arrays = [block.transpose(axes)[::-1] for axes in itertools.permutations(range(4))]
    arrays += [np.broadcast_to(array[:, :1], array.shape) for array in arrays]
    check_order("x + x[:1, :, :1], x.astype(int), x.sum(1), x.min((0, 2), keepdims=True)", arrays)


def test_an_expression_of_any_order_needs_no_temporary():
    total = kb.njit(memory="64KiB")(lambda x: ((x * 2).astype(np.int64) + x).sum())
    assert total(np.ones((40, 50, 60)).transpose(1, 2, 0)) == 360_000


def test_columns_of_a_fortran_array_are_joined_in_c_order():
    check_order("np.hstack((x[:, 0:1], x[:, 2:3])), np.pad(x[:, 1:2], 1)", CONTIGUOUS[1:2])


@pytest.mark.parametrize("array", [*OTHERS, np.broadcast_to(numbered(4), (3, 4))])
def test_flattening_in_memory_order(array):
    check("x.ravel('K'), x.flatten('K')", x=[array])


def test_a_write_through_ravel_reaches_what_it_does_in_numpy():
    check("y = np.zeros_like(x); y.ravel()[1] = 7; u = np.sort(x); u.reshape(-1)[0] = -1; y, u", x=CONTIGUOUS + OTHERS)


@pytest.mark.parametrize(
    "expression",
    ["a.T + b.T", "(a.T - b.T) * 2 + 1", "a.T * b[:, 0]", "np.where(a.T > 1, b.T, 0)", "(a.T + b.T).cumsum(0)"],
)
@pytest.mark.parametrize("shapes", [((1, 3), (4, 1)), ((4, 3), (4, 1)), ((4, 3), (4, 3)), ((1, 3), (4, 3))])
def test_a_transposed_row_or_column_has_no_say_in_the_order(expression, shapes):
    function, arrays = define(expression, ("a", "b")), [numbered(shape) for shape in shapes]
    actual, expected = kb.njit(function)(*arrays), function(*arrays)
    assert actual.strides == expected.strides and np.array_equal(actual, expected)
