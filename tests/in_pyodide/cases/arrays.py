import gc

import numpy as np
import pyodide_js
from harness import agree, assert_same, raises

import kernbox as kb


def accumulate(source, target):
    for i in range(len(source)):
        target[i] += source[i]


def check_every_dtype():
    kernel = kb.njit(lambda x: (x[::-1].copy(), x[1]))
    for dtype in ("?", "i1", "u2", "i4", "i8", "u8", "f2", "f4", "f8", "c8", "c16", "M8[s]", "m8[ns]"):
        x = np.array([0, 1, 2]).astype(dtype)
        assert_same(kernel(x), (x[::-1].copy(), x[1]))
    agree(lambda x: (x[1] + "!", x[::-1].copy()), np.array(["ab", "c"]))
    agree(lambda x: x[0] + x[1], np.array([1, 2], ">f8"))
    with raises(kb.CompileError, "dtype object"):
        kernel(np.array([None, 1]))


def check_records():
    def advance(points):
        for i in range(len(points)):
            points[i]["x"] += points[i]["id"]
        return points.copy()

    points = np.array([(1, 0.5), (2, 1.5)], [("id", "i1"), ("x", "f8")])
    agree(advance, points)
    kb.njit(accumulate)(points["id"], points["x"])
    assert points["x"].tolist() == [1.5, 3.5]


def check_writes_to_views_and_overlaps():
    kernel = kb.njit(accumulate)
    for views in (
        lambda a: (a[0, :-1], a[0, 1:]),
        lambda a: (a[:, 0], a[::-1, 2]),
        lambda a: (a.T, a),
        lambda a: (a[1, ::2], a[1, ::-2]),
        lambda a: (np.broadcast_to(a[0, 0], 4), a[0]),
        lambda a: (a[0, :0], a[1, :0]),
    ):
        ours, theirs = np.arange(1.0, 17).reshape(4, 4), np.arange(1.0, 17).reshape(4, 4)
        kernel(*views(ours))
        accumulate(*views(theirs))
        assert_same(ours, theirs)


def check_writes_before_an_exception():
    target = np.zeros(2)
    with raises(IndexError, "index 2 is out of bounds for axis 0 with size 2"):
        kb.njit(accumulate)(np.ones(3), target)
    assert target.tolist() == [1, 1]
    target.flags.writeable = False
    with raises(ValueError, "read-only"):
        kb.njit(accumulate)(np.ones(2), target)


def check_results_share_memory_as_in_python():
    def views(x):
        new = np.zeros((2, 3), order="F")
        return x, x[::-2], new, new[1], np.broadcast_to(x, (2, 4))

    x = np.arange(4.0)
    same, view, new, row, stretched = kb.njit(views)(x)
    assert same is x and new.flags.f_contiguous and not stretched.flags.writeable
    first, again = kb.njit(lambda a: ((made := a + 1), made))(x)
    assert first is again and kb.njit(lambda a, b: a is b)(x, x)
    one, other = kb.njit(lambda a: (a[:], a[:]))(x)
    assert one is not x and other is not one and np.shares_memory(one, x)
    with raises(kb.CompileError, "two views of the same elements"):
        kb.njit(lambda a, b: a is b)(x, x[:])
    view[0], row[2] = 7, 8
    assert x[3] == 7 and new[1, 2] == 8
    del x, same, new, stretched
    gc.collect()
    assert [np.full(6, 9.0) for _ in range(100)] and view.tolist() == [7, 1] and row.tolist() == [0, 0, 8]


def check_memory_grows_within_a_call_and_is_freed():
    @kb.njit
    def spread(x, count):
        large = np.full(count, x[0])
        x[1] = large[-1] + 1
        return large

    size = lambda: pyodide_js._module.memory.buffer.byteLength
    x, before = np.ones(2), size()
    assert spread(x, before // 8)[-1] == 1 and x[1] == 2 and size() > before
    grown = size()
    for _ in range(4):
        spread(x, before // 8)
    assert size() == grown
    with raises(MemoryError, "allocat"):
        spread(x, 2**29 - 2**20)


def check_linear_algebra_and_transforms():
    a = np.array([[2.0, 1.0], [1.0, 3.0]])
    product, spectrum, parts = kb.njit(lambda a: (a @ a, np.fft.fft(a[0]), np.linalg.eigh(a)))(a)
    assert_same((product, spectrum), (a @ a, np.fft.fft(a[0])))
    np.testing.assert_allclose(parts.eigenvalues, np.linalg.eigvalsh(a))
    with raises(np.linalg.LinAlgError, "Singular"):
        kb.njit(lambda a: np.linalg.inv(a * 0))(a)
