"""Wrappers that take `*args` and `**kwargs`, as decorators usually write them."""

import functools
import pickle

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return 2 * function(*args, **kwargs)

    return wrapper


@doubled
@doubled
def scale(x, factor=3):
    return x * factor


def with_options(
    größe,
    factor=2,
    **options: int,  # ignored
):
    return scale(größe, **options), "**options", factor


@pytest.mark.parametrize("function", [scale, with_options, lambda x, n=1, **rest: scale(x, n, **rest)])
def test_empty_keywords_are_passed_on(function):
    check_kernel(function, np.arange(3))
    check_kernel(function, 1.5, 4)
    check_kernel(lambda x: function(x), 2)


def test_the_kernel_keeps_its_text_and_pickles():
    kernel = kb.njit(scale)
    assert "**kwargs" in kernel.source
    assert pickle.loads(pickle.dumps(kernel))(1) == 12


def test_a_ufunc_can_ignore_keywords():
    assert kb.vectorize(lambda x, **ignored: x + 1)(np.arange(2)).tolist() == [1, 2]


def test_a_keyword_is_passed_on():
    assert kb.njit(with_options)(1, factor=5)[2] == 5
    assert kb.njit(scale)(1, factor=2) == scale(1, factor=2)


def test_a_wrapper_as_a_ufunc():
    def passing(function):
        return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))

    @kb.guvectorize("(n)->()")
    @passing
    def total(x, out):
        out[0] = x.sum()

    for kernel, expected in (kb.vectorize(scale), [0, 12, 24]), (total, 3):
        assert kernel(np.arange(3)).tolist() == expected
        assert pickle.loads(pickle.dumps(kernel))(np.arange(3)).tolist() == expected
