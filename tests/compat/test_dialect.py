"""`dialect="numba"`, judged by Numba itself."""

import itertools
import math
import operator
import warnings

import numpy as np
import pytest

import kernbox as kb
from support.compare import outcome_difference, run
from support.source import doing, returning

# Numba lags behind the newest NumPy.
numba = pytest.importorskip("numba")
cpu_target = pytest.importorskip("numba.core.registry").cpu_target

SCALARS = [True, np.int8(3), np.uint8(3), np.int32(3), np.uint64(3), np.float32(3), 3, 3.0, np.complex64(3)]
OPERATORS = {"+": "add", "/": "truediv", "//": "floordiv", "**": "pow", "<<": "lshift", "&": "and_"}


@pytest.fixture(scope="module", autouse=True)
def load_numbas_rules():
    cpu_target.target_context.refresh()


def numbas_type(name, *operands):
    """Asking Numba's typing is far quicker than having it compile."""
    try:
        found = cpu_target.typing_context.resolve_function_type(
            getattr(operator, name), tuple(map(numba.typeof, operands)), {}
        )
    except numba.TypingError:
        return None
    return np.dtype(str(getattr(found.return_type, "dtype", found.return_type)))


@pytest.mark.parametrize("symbol", OPERATORS)
def test_promotion_of_scalars(symbol):
    pairs = itertools.product(SCALARS, SCALARS)
    # Numba makes a float32 of `True ** np.int32(3)`.
    pairs = [
        (a, b)
        for a, b in pairs
        if numbas_type(OPERATORS[symbol], a, b) is not None and (a is not True or symbol != "**")
    ]
    kernel = kb.njit(dialect="numba")(returning(f"np.asarray(a {symbol} b)"))
    assert [kernel(a, b).dtype for a, b in pairs] == [numbas_type(OPERATORS[symbol], a, b) for a, b in pairs]


def test_promotion_of_arrays():
    arrays = [np.ones(2, dtype) for dtype in ("u1", "i4", "f4")]
    pairs = [(a, b) for a in arrays for b in SCALARS + arrays]
    kernel = kb.njit(dialect="numba")(returning("a + b"))
    assert [kernel(a, b).dtype for a, b in pairs] == [numbas_type("add", a, b) for a, b in pairs]


BYTES, SINGLES = np.array([200, 100, 7], np.uint8), np.array([0.1, 0.0, 2.5], np.float32)


@pytest.mark.parametrize(
    ("statements", "a", "b"),
    [
        ("total = 0 ;; for x in a: total += x ;; return total, -a[0] > 0, ~(b > 1), -(b > 1)", BYTES, 2),
        ("best = 0.0 ;; if b: best = a[0] ;; return best * a[0], max(a[0], 0.0) * a[0], a[0] == 0.1", SINGLES, 1),
        ("return a[0] / a[1]", SINGLES, 0),
        ("return a[0] // b", BYTES, 0),
        ("return divmod(a[0], b)", BYTES, 0),
        ("return a / a[1], a * 2, a * 2.0, -a, np.maximum(a, 0.5), a > 0.1", SINGLES, 0),
        ("return a // b, a + a, ~a, a + 100", BYTES, 0),
        ("return math.sqrt(-a), math.log(b), math.exp(1e3 * a), (-a) ** 0.5, b ** -1.0", 2.0, 0.0),
        ("return math.sqrt(a[0]) * a[0], a[0] ** 2, abs(a[0]), np.sqrt(a[0])", SINGLES, 0),
        ("return a ** b, 1 ** b, (-1) ** b", 2, -3),
        ("a[0] = b ;; a[1] = -1 ;; return np.uint8(b), np.int8(a[0]), a[0] << 8, a.sum(), None", BYTES, 300),
        ("math.floor(b) ;; return math.floor(a), math.ceil(a), math.trunc(a)", -2.5, math.nan),
        ("a[:1] = b ;; a[1:].fill(b) ;; return np.full(2, b, dtype=np.uint32)", BYTES, -1),
        ("return None if b else a[0]", BYTES, False),
        ("return sum(a), sum((a[0], a[0]), b), pow(a[0], 2), operator.mul(a[0], a[0])", BYTES, 0),
        ("return np.where(a > 150, a, b), np.select([a > 150], [a], b), np.array([300, b], np.uint8)", BYTES, -1),
        ("return ~a[0], -a[0] % 7, ~np.uint32(b) >> 16, -np.int8(-128)", BYTES, 1),
        ("return len(range(b)), sum(range(1, a[0] / 16))", BYTES, 2.5),
        ("return np.sqrt(a), np.sqrt(a[0]), np.rint(a)", BYTES, 0),
        ("return isinstance(a[0] * 1, int), isinstance(a[0], int), isinstance(b, np.float64)", BYTES, 0.5),
        ("return (a[0] > 1) is True, (a[0] > 1) is not False, isinstance(a[0] > 1, bool)", BYTES, 0),
    ],
)
def test_it_does_what_numba_does(statements, a, b):
    function = doing(statements, operator=operator)
    ours, theirs = (run(compiled, (a, b)) for compiled in (kb.njit(dialect="numba")(function), numba.njit(function)))
    assert not isinstance(theirs.error, numba.TypingError)
    assert outcome_difference(ours, theirs) is None


def test_ufuncs_and_parallel_loops_do_not_raise():
    def inverses(x):
        out = np.empty_like(x)
        for i in kb.prange(len(x)):
            out[i] = 1 / x[i]
        return out

    with np.errstate(all="ignore"):
        assert kb.vectorize(dialect="numba")(lambda x: 1 / x)(np.zeros(1)) == math.inf
    assert kb.njit(dialect="numba", parallel=True)(inverses)(np.zeros(1)) == math.inf


def test_a_signature_casts_a_float_to_an_integer():
    whole = kb.njit("int64(int64)", dialect="numba")(lambda n: n)
    assert whole(2.75) == kb.njit(dialect="numba")(lambda x: whole(x))(2.75) == 2


def test_each_function_keeps_its_own_dialect():
    pythons = kb.njit(lambda x: x + x)
    plain = lambda x: x + x
    assert kb.njit(dialect="numba")(lambda x: (pythons(x), plain(x)))(np.uint8(200)) == (144, 400)


def test_is_compares_numbers_by_value():
    same = kb.njit(dialect="numba")(lambda a, b: a is b)
    assert (same(1000, 1000), same(1000, 1001)) == (True, False)


@pytest.mark.parametrize("update", ["total += rows[i]", "total[:] -= rows[i] * -1", "for j in range(4): total[j] += 1"])
@pytest.mark.parametrize("start", ["total = np.zeros(4)", "total = total[::-1]"])
def test_an_array_that_every_iteration_adds_to_is_no_race(start, update):
    function = doing(f"{start} ;; for i in kb.prange(len(rows)): ;;     {update} ;; return total", "rows, total")
    kernel = kb.njit(dialect="numba", parallel=True)(function)
    with warnings.catch_warnings(record=True) as serial:
        warnings.simplefilter("always")
        assert kernel(np.ones((200_000, 4)), np.zeros(4)).tolist() == [200_000] * 4
    assert bool(serial) == ("not run in parallel" in kernel.explain())


def test_an_array_that_every_iteration_updates_otherwise_keeps_the_loop_on_one_thread():
    function = doing(
        "for i in kb.prange(len(rows)): ;;     total[0] = total[0] / 2 + rows[i] ;; return total", "rows, total"
    )
    with pytest.warns(kb.KernelWarning, match="every iteration updates the same elements"):
        assert kb.njit(dialect="numba", parallel=True)(function)(np.ones(200_000), np.zeros(1)) == 2


@pytest.mark.parametrize(
    "update", ["out[order[i]] += 1", "out[order[i] : order[i] + 2] *= 2", "out[kb.get_thread_id()] += 1", "out[0] = 1"]
)
def test_other_loops_are_taken_as_independent(update):
    function = doing(f"for i in kb.prange(len(order)): ;;     {update}", "order, out")
    kernel = kb.njit(dialect="numba", parallel=True)(function)
    kernel(np.arange(0, 2048, 2), np.zeros(2048))
    assert "runs in parallel" in kernel.explain()


def test_a_returned_container_holds_pythons_numbers_and_keeps_its_type():
    jit = kb.njit(dialect="numba")
    pixels, wide = jit(lambda a: ([x for x in a], [(x + 1, a) for x in a]))(BYTES)
    assert pixels[0] + 100 == 300 and type(wide) is list and type(wide[0][0]) is int
    assert kb.typeof(pixels) == kb.typeof(pixels[1:]) == kb.typeof(pixels.copy()) == kb.types.ListType(kb.uint8)

    weights = jit(lambda: kb.typed.Dict.empty(kb.int64, kb.float64))()
    store = jit(doing("a[len(a)] = b ;; return a"))
    assert store(weights, 1) is store(weights, 0.5) is weights and repr(weights) == "{0: 1.0, 1: 0.5}"
    assert jit(lambda: ([], {}))() == ([], {})


@pytest.mark.parametrize("zero", [0, 0.0, np.int32(0)], ids=repr)
def test_zero_to_a_negative_integer_power_raises(zero):
    for power in lambda x, n: x**-2, lambda x, n: x**n:
        with pytest.raises(ZeroDivisionError):
            kb.njit(dialect="numba")(power)(zero, -2)
    assert kb.njit(dialect="numba")(lambda x: x**-2.0)(zero) == np.inf


@pytest.mark.parametrize("times", [np.array([4, 9], "m8[h]"), np.array(["2031-05-06", "2031-07-08"], "M8[D]")])
def test_times_are_returned_as_they_are(times):
    results = kb.njit(dialect="numba")(lambda a: (a[1], max(a[0], a[1]), [a[1]][0], a[0] - (a[0] - a[1])))(times)
    assert list(map(repr, results)) == [repr(times[1])] * 4
