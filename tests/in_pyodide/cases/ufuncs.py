import numpy as np
from harness import assert_same, raises

import kernbox as kb


@kb.vectorize(identity=0)
def add(x, y):
    return x + y


def check_calls():
    row, column = np.arange(3), np.ones((2, 1), np.float32)
    for operands in ((row, column), (row, 1), (column, 2.5), ([1, 2], (3, 4)), (1.0, 2), (np.array(1.5), np.int8(1))):
        assert_same(add(*operands), np.add(*operands))
    assert_same(add(row, row, dtype=np.float32), np.add(row, row, dtype=np.float32))
    assert_same(kb.vectorize(lambda x: (x // 2, x % 2))(row), np.divmod(row, 2))
    assert (add.nin, add.nout, add.identity) == (2, 1, 0)
    with raises(ValueError, "broadcast"):
        add(row, np.ones(2))
    with raises(kb.CompileError, "in Pyodide.*MaskedArray"):
        add(np.ma.array([1.0, 2.0], mask=[0, 1]), 1.0)


def check_outputs():
    x, out = np.arange(4.0), np.zeros(4)
    assert add(x, 1, out=out, where=x > 1) is out and out.tolist() == [0, 0, 3, 4]
    assert add(x[:-1], x[:-1], x[1:]).tolist() == [0, 2, 4]
    with raises(TypeError, "cast"):
        add(x, x, out=np.zeros(4, np.int32))
    assert add(x, 0.5, out=np.zeros(4, np.int32), casting="unsafe").tolist() == [0, 0, 2, 4]


def check_methods():
    a = np.arange(6.0).reshape(2, 3)
    for call in (
        lambda f: f.reduce(a),
        lambda f: f.reduce(a, None),
        lambda f: f.reduce(a, axis=1, keepdims=True, initial=1.0),
        lambda f: f.accumulate(a, 1),
        lambda f: f.reduceat(a[0], [0, 2]),
        lambda f: f.outer(a[0], [1.0, 2.0]),
        lambda f: (b := a.copy(), f.at(b, ([0, 0], [1, 1]), 2.0)),
        lambda f: (b := a.copy(), f.at(b, (slice(None), [1, 1]), [[2.0], [3.0]])),
        lambda f: (b := a.copy(), f.at(b, (..., 0), 2.0), f.at(b[0], slice(1, None), 1.0)),
    ):
        assert_same(call(add), call(np.add))


def check_signatures():
    half = kb.vectorize(["float32(float32)", "float64(float64)"])(lambda x: x / 2)
    assert [half(np.ones(1, code)).dtype for code in ("i2", "f4", "i4")] == [np.float32, np.float32, np.float64]
    assert half.types == ["f->f", "d->d"]
    with raises(TypeError, "complex128"):
        half(np.ones(1, complex))


def check_generalized():
    def scale(x, factor, out):
        out[:] = x * factor

    a = np.arange(6.0).reshape(2, 3)
    for declared in ([], [["void(float64[:], float64, float64[:])"]]):
        kernel = kb.guvectorize(*declared, "(n),()->(n)")(scale)
        assert_same(kernel(a, [1, 2]), a * [[1], [2]])
        assert kernel(a, 2, out=(out := np.empty((2, 3)))) is out and np.array_equal(out, 2 * a)

    @kb.guvectorize("(n)->(m),()", sizes=lambda n: {"m": n - 1})
    def steps(x, differences, total):
        differences[:], total[0] = np.diff(x), x.sum()

    assert_same(steps(a[1]), (np.ones(2), np.float64(12)))
    with raises(kb.CompileError, "in Pyodide.*`axis`"):
        steps(a, axis=0)
    with raises(ValueError, "not a layout"):
        kb.guvectorize("(n,)->()")(scale)
