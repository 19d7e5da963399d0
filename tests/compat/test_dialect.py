"""`dialect="numba"`, judged by Numba itself."""

import itertools
import math
import operator

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target

import kernbox as kb
from support.compare import outcome_difference, run
from support.source import doing, returning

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
    ],
)
def test_it_does_what_numba_does(statements, a, b):
    function = doing(statements)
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
