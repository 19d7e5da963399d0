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
        "held = [a, a[:]] ;; return held[b] is a, held[1] is held[b]",
        "v = w = a[:] ;; for i in range(b): v = v[:] ;; return v is w, v is a",
    ],
)
def test_identity_follows_an_array_through_variables(statements):
    function = doing(statements)
    for b in (0, 1):
        assert kb.njit(function)(np.ones(3), b) == function(np.ones(3), b)


def sharing(*arrays):
    """For each array, the position of the first that is the same object."""
    return [next(place for place, other in enumerate(arrays) if other is array) for array in arrays]


def descend(view, depth):
    return view if depth == 0 else descend(view[:], depth - 1)


@pytest.mark.parametrize(
    "statements",
    [
        "v = a[1:] ;; return v, a[1:], v, a[:], a",
        "v = np.ones(3) ;; return v[:], v, v[:], v",
        "return [a[0:] for _ in range(2 + n)] * 2 + [a, twin]",
        "rows = [np.ones(2) for _ in range(20)] ;; return rows + rows[n:]",
        "v = w = a[:] ;; for i in range(n): v = v[:] ;; return v, w",
        "return (a[:] if n else a), (twin if n else a)",
        "for i in range(n): a, twin = twin, a ;; return a, twin",
        "v = a[:] ;; return descend(a, n), descend(v, n), v",
        "v = a[:] ;; rows = (v if i % 2 else a[:] for i in range(5)) ;; return [next(rows), v] + list(rows)",
        "v = np.ones(3) ;; w = v[:] ;; for i in range(2): yield from (v, w, v[:], a, a[:], twin)",
        "v = np.ones(3) ;; w = a[:] ;; for i in range(2): keep(v, w, v[:], a, a[:]) ;; return v, w",
    ],
)
@pytest.mark.parametrize("is_writable", [True, False])
def test_python_gets_one_object_just_where_it_would_have(statements, is_writable):
    kept, a = [], np.ones(3)
    a.flags.writeable = is_writable
    twin = a[:]
    function = doing(statements, "a, twin, n", descend=descend, keep=kb.callback(lambda *arrays: kept.append(arrays)))

    def outcome(function, n):
        kept.clear()
        return sharing(a, twin, *function(a, twin, n), *(array for arrays in kept for array in arrays))

    kernel = kb.njit(function)
    assert [outcome(kernel, n) for n in (0, 1)] == [outcome(function, n) for n in (0, 1)]


def test_a_typed_list_keeps_its_views_apart():
    a, held = np.ones(3), kb.typed.List([np.zeros(3)])
    add = kb.njit(lambda held, a: held.append(a[:]))
    add(held, a)
    add(held, a)
    assert sharing(a, held[1], held[2], held[1], kb.njit(lambda held: held[2])(held)) == [0, 1, 2, 1, 2]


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
