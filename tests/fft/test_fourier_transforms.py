"""`numpy.fft` against NumPy."""

import numpy as np
import pytest
from numpy import fft

from support.arrays import FOREIGN_LAYOUTS, LAYOUTS, TYPICAL, sample
from support.compare import check_kernel, compiled
from support.source import returning
from support.widths import check_every_width

ONE_AXIS = [fft.fft, fft.ifft, fft.rfft, fft.irfft, fft.hfft, fft.ihfft]
MANY_AXES = [fft.fft2, fft.ifft2, fft.rfft2, fft.irfft2, fft.fftn, fft.ifftn, fft.rfftn, fft.irfftn]


def check(function, a, *others):
    tolerance = 1e-4 if a.dtype in (np.float32, np.complex64) else 1e-10
    check_kernel(function, a, *others, rtol=tolerance, atol=tolerance * 10)


def signal(transform, shape):
    return sample("float64" if transform.__name__.startswith(("rfft", "ihfft")) else "complex128", shape)


@pytest.mark.parametrize("transform", ONE_AXIS)
def test_dtypes_and_lengths(transform):
    function = lambda a: transform(a)
    for dtype in (*TYPICAL, "complex64"):
        for length in (1, 2, 3, 16, 37, 210):
            check(function, sample(dtype, length))
    check(function, np.zeros(0))


@pytest.mark.parametrize("transform", ONE_AXIS)
def test_points_axis_and_norm(transform):
    function = lambda a, n, axis: (transform(a, n, axis), transform(a, n, axis, "ortho"), transform(a, norm="forward"))
    for n in (-1, 0, 1, 4, 7, 12):
        for axis in (0, 1, -1):
            check(function, signal(transform, (3, 6, 5)), n, axis)
    check(function, signal(transform, (0, 6, 5)), 4, 1)
    check(lambda a: transform(a, axis=1), signal(transform, 4))
    check(lambda a: transform(a, norm="none"), signal(transform, 4))


@pytest.mark.parametrize("transform", MANY_AXES)
def test_several_axes(transform):
    check(lambda a: transform(a), signal(transform, (3, 4, 5)))
    function = lambda a, s: transform(a, s, (2, 0), "ortho")
    for s in ((4, 7), (-1, 2), (0, 2)):
        check(function, signal(transform, (3, 4, 5)), s)


@pytest.mark.parametrize("layout", LAYOUTS + FOREIGN_LAYOUTS)
def test_layouts(layout):
    check(lambda a: fft.rfft2(a), sample("float64", (6, 9), layout))


def test_long_transforms():
    function = lambda a: fft.irfft(fft.fft(fft.rfft(a), norm="ortho"))
    for length in (1 << 18, 200_003):
        check(function, sample("float64", length))


def test_out():
    check(lambda a: fft.fft(a, out=a), sample("complex128", 8))


def test_nan_spreads():
    a = sample("float64", 12)
    a[3] = np.nan
    check_kernel(lambda a: np.isnan(fft.irfft(fft.rfft(a))), a)


def test_frequencies():
    for function in (lambda n, d: fft.fftfreq(n, d), lambda n, d: fft.rfftfreq(n, d=d)):
        for n in (-4, 0, 1, 8, 9, 2.0):
            check_kernel(function, n, 0.1)


@pytest.mark.parametrize("shift", [fft.fftshift, fft.ifftshift])
def test_shifts(shift):
    function = lambda a: (shift(a), shift(a, -1), shift(a, axes=(0,)))
    for shape in (0, 5, 6, (3, 4), (5, 1)):
        check_kernel(function, sample("int16", shape, "reversed"))


BOTH_WAYS = returning("np.fft.fft(a), np.fft.ifft(a, b), np.fft.rfft(a.real.copy(), b), np.fft.irfft(a, b)")


@pytest.mark.parametrize("length", [1, 2, 15, 97, 101, 128, 202, 258, 1009, 2310, 4096, 4099, 8198, 140_000])
def test_every_kind_of_length_at_every_width(length):
    for lines in (1, 3, 21) if length < 5000 else (1,):
        for points in length, length + 1:
            check_every_width(BOTH_WAYS, sample("complex128", (lines, length)), points, atol=1e-13 * length + 1e-13)


def test_lines_that_run_across_memory_or_are_empty():
    across = returning("np.fft.fftn(a), np.fft.irfft(a, axis=0), np.fft.rfft(a.imag, axis=1), np.fft.fft(a[:0])", "a")
    check_every_width(across, sample("complex128", (30, 50, 41)), atol=1e-9)
    assert not compiled(returning("np.fft.fft(a, 4)", "a"))(np.ones((2, 0))).any()


def test_a_long_transform_is_as_accurate_as_numpys():
    for length in 2**16, 10_007:
        a = sample("complex128", length)
        back = compiled(returning("np.fft.ifft(np.fft.fft(a))", "a"))(a)
        assert np.linalg.norm(back - a) < 2 * np.linalg.norm(np.fft.ifft(np.fft.fft(a)) - a)
