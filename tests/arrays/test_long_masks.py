"""A long mask is read a word at a time, whatever its density, its layout and the bytes that stand for true."""

import numpy as np
import pytest

from support.compare import check_kernel


def through(x, mask):
    changed = x.copy()
    changed[mask] = 2 * x[mask] + 1
    return x[mask], changed, np.nonzero(mask)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.995, 1])
def test_any_density(share):
    choices = np.random.default_rng(0)
    for shape in ((63,), (64,), (70_001,), (3, 130), (200, 3)):
        x, mask = choices.random(shape), choices.random(shape) < share
        check_kernel(through, x, mask)
        check_kernel(through, x[..., ::-1], mask[..., ::-1])


def test_any_byte_but_zero_is_true():
    mask = np.resize(np.array([0, 1, 2, 128, 0, 255, 0], np.uint8), 200).view(np.bool_)
    assert check_kernel(lambda x, mask: x[mask], np.arange(200), mask).size == 115
