"""No result of a ufunc or gufunc depends on the calls before it."""

import itertools
import pickle

import numpy as np
import pytest

import kernbox as kb

BYTES, SINGLES, DOUBLES = np.int8([100, 101, 103]), np.float32([0.1, 0.2, 0.7]), np.array([0.1, 0.2, 0.7])


def mean(a, b):
    return (a + b) / 2


def add_square(a, b):
    return a + b * b


def halves(a, b, out):
    out[:] = (a + b) / 2


CALLS = {
    "bytes": lambda f: f(BYTES, BYTES),
    "mixed": lambda f: f(DOUBLES, BYTES),
    "scalar": lambda f: f(BYTES, 100),
    "as doubles": lambda f: f(BYTES, BYTES, dtype="f8"),
    "mixed as doubles": lambda f: f(DOUBLES, BYTES, dtype="f8"),
    "as bytes": lambda f: f(BYTES, BYTES, dtype="i1"),
    "as singles": lambda f: f(DOUBLES, DOUBLES, dtype="f4"),
    "doubles": lambda f: f(DOUBLES, DOUBLES),
    "into bytes": lambda f: f(BYTES, BYTES, out=np.zeros(3, "i1")),
    "into doubles": lambda f: f(BYTES, BYTES, out=np.zeros(3)),
    "whole signature": lambda f: f(BYTES, BYTES, signature="bb->d"),
    "signature of an input": lambda f: f(BYTES, BYTES, signature=("i8", None, None)),
    "longs and bytes": lambda f: f(BYTES.astype("i8"), BYTES),
}
REDUCTIONS = {
    "reduce": lambda f: f.reduce(BYTES),
    "reduce as doubles": lambda f: f.reduce(BYTES, dtype="f8"),
    "reduce into": lambda f: f.reduce(BYTES, out=np.zeros(())),
    "reduce singles": lambda f: f.reduce(SINGLES),
    "accumulate as doubles": lambda f: f.accumulate(BYTES, dtype="f8"),
    "reduceat": lambda f: f.reduceat(BYTES, [0, 1]),
}
KERNELS = {
    "mean": kb.vectorize(mean),
    "add_square": kb.vectorize(add_square),
    "declared": kb.vectorize(["f8(f8, f8)", "i8(i8, i8)", "f8(i1, i1)"])(add_square),
    "gufunc": kb.guvectorize("(n),(n)->(n)")(halves),
}


def outcome(call, target):
    try:
        result = call(target)
    except (TypeError, ValueError):
        return "refused"
    return result.dtype, result.tolist()


@pytest.mark.parametrize("is_direct", [False, True], ids=["kernel", "ufunc"])
@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_each_call_gives_the_same_after_any_other(kernel, is_direct):
    def fresh():
        # It keeps its compiled code.
        kernel._forget()
        return kernel.ufunc if is_direct else kernel

    calls = CALLS if kernel.signature else CALLS | REDUCTIONS
    alone = {name: outcome(call, fresh()) for name, call in calls.items()}
    for first, second in itertools.permutations(calls, 2):
        target = fresh()
        outcome(calls[first], target)
        assert outcome(calls[second], target) == alone[second], f"{second} after {first}"


def test_dtype_casts_the_inputs_of_the_real_ufunc():
    ufunc = kb.vectorize(mean).ufunc
    assert ufunc(BYTES, BYTES).tolist() == [-28, -27, -25]
    assert ufunc(BYTES, BYTES, dtype=float).tolist() == BYTES.tolist()


def test_the_real_gufunc_refuses_a_dtype_that_would_truncate():
    with pytest.raises(kb.CompileError, match="returns float64, not int8"):
        kb.guvectorize("(n),(n)->(n)")(halves).ufunc(BYTES, BYTES, dtype="i1")


def test_a_ufunc_that_is_held_follows_the_type_of_a_captured_value():
    def shift_all(x, out):
        out[:] = x + offset

    offset = 1
    ufunc, gufunc = kb.vectorize(lambda x, y: x + y + offset).ufunc, kb.guvectorize("(n)->(n)")(shift_all).ufunc
    for offset in 1, 0.5, 2:
        for result in ufunc(np.arange(3), 0), gufunc(np.arange(3)):
            np.testing.assert_array_equal(result, np.arange(3) + offset, strict=True)


def test_a_held_ufunc_of_one_input_is_refused_where_it_could_truncate():
    offset = 1
    ufunc = kb.vectorize(lambda x: x + offset).ufunc
    assert ufunc(np.int64(1)) == 2
    offset = 0.5
    with pytest.raises(kb.CompileError, match="have changed"):
        ufunc(np.int64(1))


def test_the_real_ufunc_survives_pickling():
    assert pickle.loads(pickle.dumps(KERNELS["mean"].ufunc))(1, 2) == 1.5
