"""A result has the subclass of `ndarray` that NumPy gives it, or the call is refused."""

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same, compiled


class Tagged(np.ndarray):
    def __array_finalize__(self, source):
        self.tag = getattr(source, "tag", None)


@pytest.fixture(scope="module")
def grids(tmp_path_factory):
    mapped = np.memmap(tmp_path_factory.mktemp("mapped") / "grid", float, "w+", shape=(2, 3))
    mapped[:] = np.arange(1, 7).reshape(2, 3)
    tagged = np.array(mapped).view(Tagged)
    tagged.tag = "depth"
    return mapped, tagged


def filled(a):
    out, like = np.zeros(a.shape), np.empty_like(a)
    for i in range(len(a)):
        out[i] = like[i] = a[i] * 2
    return out, like, like[:1]


def views(a):
    shaped = a.T, a.reshape(3, 2), a.ravel(), np.swapaxes(a, 0, 1), np.expand_dims(a, 0), np.moveaxis(a, 0, 1)
    return a, a[1:], a[0], np.flip(a), np.fliplr(a), np.flipud(a), a.diagonal(), np.squeeze(a[:1], 0), *shaped


def copies(a):
    like = np.zeros_like(a), np.ones_like(a), np.full_like(a, 2)
    moved = np.sort(a), np.roll(a, 1), np.repeat(a, 2), np.take(a, np.arange(2)), a[a > 2], np.ones((2, 3))[a > 2]
    return a.copy(), a.astype(np.int8), a.flatten(), np.asanyarray(a), *like, *moved


def computed(a):
    reduced = a.sum(0), a.prod(0), np.mean(a, 0), a.max(0), a.min(0), a.std(0), a.var(0), a.any(0), a.all(0)
    others = np.cumsum(a), np.cumprod(a), np.diff(a), np.clip(a, 2, 3), a @ a.T
    return a * 2, np.ones(3) - a, -a, a**2, a > 2, np.floor(a[1:] + 1).T, abs(a), *reduced, *others


def stripped(a):
    same = np.asarray(a), np.asarray(a) * 2, np.array(a), np.copy(a), np.ascontiguousarray(a), np.asfortranarray(a)
    joined = np.concatenate((a, a)), np.stack((a, a)), np.hstack((a, a)), np.vstack((a, a)), np.where(a > 2, a, 0)
    found = np.nonzero(a)[0], np.flatnonzero(a), np.convolve(a[0], a[1]), np.interp(a[0], a[0], a[1])
    return *same, *joined, *found, np.broadcast_to(a, (2, 2, 3)), np.bincount(a[0].astype(np.int64))


def reduced(a):
    whole = a.sum(), np.mean(a), a.max() > 2, -a.min() / 2, np.sqrt(a.var()), a[0] @ a[1], np.add.reduce(a[0])
    plain = a[0, 1], a.argmax(), np.dot(a[0], a[1]), np.linalg.norm(a), np.asarray(a).sum(), np.float32(a.sum())
    return *whole, *plain, float(a.sum()), np.ones(2) * a.sum(), np.full(2, a.sum()), a[1, int(a.min())]


def assert_same_classes(actual, expected):
    assert [type(each) for each in actual] == [type(each) for each in expected]
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)
        assert all(getattr(ours, name, None) == getattr(theirs, name, None) for name in ("tag", "filename"))


@pytest.mark.parametrize("function", [filled, views, copies, computed, reduced, stripped])
def test_results_have_numpys_classes(function, grids):
    for grid in (*grids, np.asarray(grids[0])):
        assert_same_classes(compiled(function)(grid), function(grid))


def test_only_what_comes_from_the_subclass_has_it(grids):
    def both(plain, other):
        return plain * 2, other * 2, plain + other, plain

    arguments = np.ones(3), grids[1]
    assert_same_classes(kb.njit(both)(*arguments), both(*arguments))


def test_a_recarray_keeps_its_class_and_its_fields_are_plain():
    def parts(table):
        return table[1:], table[table["x"] > 1], table.copy(), table["x"], table["x"] * 2, table.copy().x, table[0]

    table = np.rec.fromarrays([[1.0, 2.0], [3, 4]], names="x,y")
    assert_same_classes(kb.njit(parts)(table), parts(table))


@pytest.mark.parametrize("function", [lambda a: sum(row.sum() for row in a), lambda a: [a.min(), a.max()]])
def test_a_reduction_that_the_kernel_loses_track_of_is_refused(function, grids):
    mapped, tagged = grids
    assert_same(compiled(function)(mapped), function(mapped))
    with pytest.raises(kb.CompileError, match="np.asarray"):
        compiled(function)(tagged)


def test_new_arrays_in_a_list_are_plain(grids):
    rows = kb.njit(lambda a: [np.full(2, a[i, 0]) for i in range(len(a))])
    for grid in grids:
        assert_same_classes(rows(grid), rows.py_func(grid))


@pytest.mark.parametrize(
    "function",
    [
        lambda a: [row for row in a],
        lambda a: [row.copy() for row in a],
        lambda a: np.triu(a),
        lambda a: type(a) is Tagged,
    ],
)
def test_a_class_that_the_kernel_cannot_tell_is_refused(function, grids):
    for grid in grids:
        with pytest.raises(kb.CompileError, match="np.asarray"):
            compiled(function)(grid)
        np.testing.assert_array_equal(compiled(function)(np.asarray(grid)), function(np.asarray(grid)))


def test_an_array_that_is_returned_twice_is_one_object(grids):
    @kb.njit
    def twice(a):
        made, view = a.copy(), a[1:]
        return made, made, view, view, a[1:]

    for grid in grids:
        made, made_again, view, view_again, other = twice(grid)
        assert type(made) is type(view) is type(grid)
        assert made is made_again and view is view_again and other is not view
