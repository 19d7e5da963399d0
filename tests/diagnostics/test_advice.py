"""What people try first and kernels lack is refused with the way to write it."""

import copy

import numpy as np
import pytest
from refusals import refusal_of_body

import kernbox as kb

MODULES = {"copy": copy}


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return max(a, 0)", "np.maximum"),
        ("return min(x, m)", "np.minimum"),
        ("return copy.deepcopy(a)", "`copy` method"),
    ],
)
def test_the_hint_names_the_way_out(body, advice):
    assert advice in refusal_of_body(body, **MODULES).hint


def test_a_misspelt_dtype_is_quoted():
    with pytest.raises(kb.CompileError, match='"flaot" does not name a dtype'):
        kb.njit(lambda: np.zeros(2, dtype="flaot"))()


def test_a_shape_for_a_length_is_told_to_take_an_item():
    with pytest.raises(kb.CompileError, match=r"a\.shape\[0\]"):
        kb.njit(lambda a: len(range(a.shape)))(np.ones(2))
