"""`is` tells arrays apart as NumPy's objects are, in a kernel and in what it returns."""

import numpy as np
import pytest

import kernbox as kb
from support.source import doing, returning

FORMS = [
    *["a", "a[:]", "a[...]", "a[0:]", "a[::1]", "a.view()", "a.T", "a.transpose()", "a.ravel()", "a.reshape(a.shape)"],
    *["a.reshape(-1)", "a.real", "np.real(a)", "a.copy()", "+a", "np.asarray(a)", "np.asanyarray(a)"],
    *["np.ascontiguousarray(a)", "np.asfortranarray(a)", "np.array(a, copy=False)", "np.atleast_1d(a)"],
    *["np.atleast_2d(a)", "a.astype(a.dtype, copy=False)", "np.add(a, 0, out=a)", "np.broadcast_to(a, a.shape)"],
    *["np.ravel(a)", "np.transpose(a)", "a.swapaxes(0, 0)", "np.flip(np.flip(a))", "a.conj()"],
    *["np.nan_to_num(a, copy=False)", "np.diff(a, 0)", "np.moveaxis(a, 0, 0)", "np.clip(a, 0, 9, out=a)"],
    *["np.cumsum(a, 0, out=a)", "np.asarray(a, a.dtype)"],
]


@pytest.mark.parametrize("shape", [(3,), (2, 3)])
@pytest.mark.parametrize("form", FORMS)
def test_a_function_gives_the_array_itself_just_where_numpy_does(form, shape):
    a = np.ones(shape)
    function = returning(f"{form}, {form} is a", "a")
    result, is_same = kb.njit(function)(a)
    assert is_same == (result is a) == function(a)[1]


@pytest.mark.parametrize(
    "statements",
    [
        "v = a[:] ;; w = v ;; return v is w, v is a[:], v is not a",
        "v = a if b else a[:] ;; return v is a",
        "v = np.ones(3) ;; w = v if b else v[:] ;; return v is w, v is a",
        "v, w = a, np.ones(3) ;; for i in range(b + 2): v, w = w, v ;; return v is a, w is a",
        "held = [a, np.ones(3)] ;; return held[b] is a",
        "t = (a[:], a) ;; return t[0] is a, t[1] is a",
    ],
)
def test_identity_follows_an_array_through_variables(statements):
    function = doing(statements)
    for b in (0, 1):
        assert kb.njit(function)(np.ones(3), b) == function(np.ones(3), b)


def test_a_view_that_a_container_has_held_is_not_guessed_at():
    with pytest.raises(NotImplementedError, match="two views"):
        kb.njit(doing("held = [a, a[:]] ;; return held[b] is a"))(np.ones(3), 1)


def test_two_copies_are_two_arrays():
    assert not kb.njit(returning("np.ascontiguousarray(a) is np.ascontiguousarray(a)", "a"))(np.arange(4.0)[::2])


def test_arguments():
    kernel, a = kb.njit(returning("a is b")), np.ones(3)
    assert kernel(a, a)
    assert not kernel(a, a.copy())
    with pytest.raises(kb.CompileError, match="two views"):
        kernel(a, a[:])


def test_the_argument_that_is_returned_is_that_very_object():
    a = np.ones(3)
    b = a[:]
    first, second = kb.njit(returning("b, a"))(a, b)
    assert first is b
    assert second is a


def test_a_view_that_a_list_holds_twice_is_one_object():
    first, second = kb.njit(lambda a: [a[0]] * 2)(np.zeros((2, 2)))
    assert first is second


def test_one_element_backwards_is_contiguous_already():
    def is_kept(a, copies):
        view = a[::-1]
        if copies:
            view = np.array(a)
        return np.ascontiguousarray(view) is view

    assert [kb.njit(is_kept)(np.ones(length), False) for length in (1, 2)] == [True, False]
