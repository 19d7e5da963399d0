"""Values of different types that meet in branches, loops, containers and results."""

from support.arrays import COMPLEXES, FLOATS, INTEGERS

from ..tree import BOOL, FLOAT, INT, Program, Type, block, statement
from .grammar import Grammar

SIZES = (("n", INT), ("m", INT), ("k", INT))
# The tests that any program can make.
PLAIN_TESTS = ("k > 0", "m % 2 == 0", "i % 2 == 1", "i > 1", "n > 9")
CONTROL = (
    *("for i in range(m % 5):\n$O", "for i in range(m % 5):\n$O", "if $C:\n$B", "if $C:\n$B\nelse:\n$B"),
    "for i in range(k):\n$O\nelse:\n$B",
)
CHOOSE = "def choose(flag, first, second):\n    if flag:\n        return first\n    return second"

NUMBERS = (
    *("$V + $V", "$V - $V", "$V * $V", "$V * 2", "$V / $V", "$V // $V", "$V % $V", "-$V", "abs($V)", "$V + 1"),
    *("min($V, $V)", "max($V, $V)", "max($V, $V, $V)", "$V or $V", "$V and $V", "$V if $C else $V", "$V if $C else $V"),
    *(
        "choose($C, $V, $V)",
        "($V, $V)[k % 2]",
        "[$V, $V][i % 2]",
        "sum([$V, $V])",
        "sum(($V, $V), $V)",
        "min([$V, $V])",
    ),
    *("table.get($K, $V)", "items[k % len(items)]", "max(items)", "bool($C)", "int($V)", "float($V)", "round($V)"),
    *("np.float32($V)", "divmod($V, $V)[k % 2]", "2 ** (k - 1)", "np.add($V, $V)", "np.abs($V)", "$V.real"),
    *("$v & 7 if isinstance($v, (int, np.integer)) else $v", "$v // 2 if type($v) is int else $v / 2"),
)
# Some numbers cannot do these, so a kernel may refuse the program.
RISKY_NUMBERS = ("$C", "$V & $V", "$V ^ $V", "$V >> 1", "~$V")
NUMBER_TESTS = (
    *("$V < $V", "$V >= $V", "$V == $V", "$V != $V", "not $V", "$C and $C", "$C or $C", "$V < $V <= $V", "$K in table"),
    *("isinstance($V, $T)", "type($V) is type($V)", "math.isnan($V)"),
)
CLASSES = ("int", "float", "bool", "np.integer", "np.floating", "np.generic", "(int, float)", "np.float32")
# Equal keys of different types, of which the first stays.
KEYS = ("k", "1", "True", "1.0", "np.int8(1)", "float(i)", "np.float32(k)", "i > 0", "k / 2", "np.uint64(m)")
NUMBER_CHANGES = (
    *("$v = $V", "$v = $V", "$v += $V", "$v += $V", "$v -= $V", "$v *= $V", "$v = max($v, $V)", "$v = min($V, $v)"),
    *("v, w = w, $V", "if $C:\n    $v = $V", "items.append($V)", "items[-1] = $V", "items[0] += $V", "out[i] = $V"),
    *("table[$K] = $V", "table[$K] = table.get($K, 0) + $V", "seen.add($K)", "if $C:\n    return $V"),
    *("items = [item * $V for item in items]", "items.extend(sorted([$K, $K, $K]))", "pair = $V, pair[0]"),
    *("$v, _ = pair", "$v = pair[1]"),
)
NUMBER_CONTROL = (
    *CONTROL,
    *("if isinstance($v, $T):\n$B\nelse:\n$B", "for $v in ($V, $V):\n$O", "for $v in items[:3]:\n$O"),
    "try:\n$B\nexcept (ArithmeticError, ValueError):\n$B",
    "match $v:\n    case int():\n        $v += 1\n    case float():\n        $v = $V",
)


def numbers(choices):
    """Numbers of every kind, Python's and NumPy's."""
    is_risky = choices.random() < 0.15
    pool = (*INTEGERS, *FLOATS, *FLOATS, "int64", "float16", *("bool", "bool") * is_risky)
    first, second = choices.choice(pool), choices.choice(pool)
    scalar = choices.choice((INT, FLOAT, BOOL, Type(first), Type(second)))
    literals = choices.sample(("0", "0", "1", "-1", "0.0", "0.5", "-0.0", "True", "300", "-np.inf", "2**53 + 1"), 3)
    if choices.random() < 0.15:
        literals.append("k & 0xFFFFFFFFFFFFFFFF")
    writer = Grammar(
        choices,
        leaves={
            "V": ("v", "v", "w", "w", "x", "a[i]", "a[i]", "b[i]", "k", *literals),
            "L": literals,
            "C": PLAIN_TESTS,
            "K": choices.sample(KEYS, 3),
            "T": CLASSES,
        },
        forms={"V": NUMBERS + RISKY_NUMBERS * 2 * is_risky, "C": NUMBER_TESTS},
        simple=NUMBER_CHANGES,
        compound=NUMBER_CONTROL,
        names={"v": "vw"},
    )
    starts = ("i = 0", "v = $L", "w = $L", "items = [$L]", "table = {0: $L}", "seen = {0}", "pair = $L, $L")
    body = [*map(writer.filled, starts), *writer.statements(2, 2, 3), statement("return RESULTS")]
    arrays = (("a", Type(first, rank=1)), ("b", Type(second, rank=1)), ("out", Type("float64", rank=1)))
    parameters, results = (*arrays, ("x", scalar), *SIZES), ("v", "w", "items", "table", "seen", "pair")
    return Program("njit", parameters, block([statement(CHOOSE)]), block(body), results, may_be_refused=is_risky)


ELEMENTS = (
    *("min($E, $L)", "max($L, $E)", "$E if $C else $L", "$E if $C else $E", "$E or $L", "$E and $L", "$E * 2"),
    *("$E + $E", "$E - $L", "$E * $E", "abs($E)", "max($E, $E)", "min(max($E, $L), $L)"),
)
EXTREMES = (
    *("best = max(best, $E)", "best = min($E, best)", "out[i] = $E", "count += $C", "if $C:\n    count += 1"),
    "value = $E\nif value > best:\n    best = value",
)
SUMS = ("total += $E", "total += $E", "total -= $E", "if $C:\n    total += $E", "total = total + $E")
SERIAL = (
    *("value = $E\nif value >= best:\n    best, last = value, i", "if $C:\n    last = $E", "out[i] = total"),
    *("if last is None or $C:\n    last = a[i]", "out[i] = best\nbest = $E", "total *= $E"),
)


def reductions(choices):
    """Loops that start from a Python number and go on with elements, in vectors or on threads."""
    is_parallel = choices.random() < 0.3
    first, second = (choices.choice((*INTEGERS, *FLOATS * 2)) for _ in range(2))
    second = first if choices.random() < 0.6 else second
    # Threads regroup a sum of floats, which a signed integer and a uint64 also give.
    are_integers = {first, second} <= set(INTEGERS) and (first == second or "uint64" not in (first, second))
    floats = ("0.0", "0.5") * (not is_parallel or not are_integers)
    writer = Grammar(
        choices,
        leaves={
            "E": ("a[i]", "a[i]", "b[i]"),
            "L": ("0", "0", "1", "100", choices.choice(("-1", "20000", "True")), *floats),
            "C": ("a[i] > 0", "b[i] < $L", "a[i] != b[i]", "i % 3 == 0", "k > 0"),
        },
        forms={"E": ELEMENTS},
        simple=SUMS * (are_integers or not is_parallel) + EXTREMES + SERIAL * (not is_parallel),
        compound=(),
        names={},
    )
    seeds = ("-np.inf", "np.inf", "-1", "0", "2**62")
    start = [writer.filled("total = $L"), statement(f"best, count, last = {choices.choice(seeds)}, 0, None")]
    head = f"for i in {'kb.prange' if is_parallel else 'range'}(n):\n{{0}}"
    body = block([*start, statement(head, block(writer.statements(0, 1, 2))), statement("return RESULTS")])
    arrays = (("a", Type(first, rank=1)), ("b", Type(second, rank=1)), ("out", Type("float64", rank=1)))
    return Program("njit", (*arrays, *SIZES), block([]), body, ("total", "best", "count", "last"))


# `$F` is a number or an array, and `$A` anything.
NUMERIC = (
    *("$F + $F", "$F * $F", "$F - 1", "-$F", "abs($F)", "$F if $C else $F", "$F if $C else $F", "choose($C, $F, $F)"),
    *("np.where($F > 1, $F, 0)", "np.atleast_1d($F)", "np.sum($F > 0)", "np.ravel($F)[0]", "($F, $F)[k % 2]"),
    *("np.zeros_like($F)", "np.ndim($F)", "np.size($F)", "$f.T if isinstance($f, np.ndarray) else $f"),
    *("$f[0] if np.ndim($f) else $f", "np.ones(n, a.dtype if $C else np.float32)"),
)
ANYTHING = (
    *("$A if $C else $A", "choose($C, $A, $A)", "$F", "$A if $w is None else $w", "($A, $A)[i % 2]", "items[-1]"),
    *("{0: $A, 1: $A}.get(k)", "$w + 's' if isinstance($w, str) else $A", "$w[::-1] if type($w) is tuple else $w"),
    *("len($w) if isinstance($w, (str, tuple, bytes)) else $A", "$w.shape if isinstance($w, np.ndarray) else $w"),
    *("$w if isinstance($w, np.ndarray) else $w or $A", "$w + 1 if isinstance($w, (int, float)) else None"),
)
FORM_TESTS = (
    *("$w is None", "$w is not None", "isinstance($A, $T)", "not isinstance($w, $T)", "np.ndim($F) == 1", "$C and $C"),
    *("np.any($F > 2)", "hasattr($A, 'shape')", "type($A) is type($A)", "isinstance($w, str) and $w == 'text'"),
)
FORM_CHANGES = (
    *("$f = $F", "$f = $f + $F", "$w = $A", "$w = $A", "if $C:\n    $f = $F", "if $C:\n    $w = $A", "total += u[i]"),
    *("v, w = w, $A", "f, g = g, $F", "items.append($A)", "if $C:\n    return $A", "if $w is None:\n    $w = $A"),
    *("if isinstance($f, np.ndarray):\n    $f[0] = 1", "total = total * 2", "for item in items:\n    $w = item"),
    "match $w:\n    case None:\n        $w = $A\n    case (x0, _):\n        $w = x0\n    case str():\n        $w = 0",
)


def forms(choices):
    """Numbers that become arrays, arrays whose dtype or rank changes, None, text and tuples."""
    is_risky = choices.random() < 0.2
    first, second = (choices.choice(("float64", "float32", "int64", "int16", "uint8")) for _ in range(2))
    scalar = choices.choice((INT, FLOAT, Type(first)))
    others = ("None", "None", "'text'", "str(k)", "(k, x)", "(m,)", "()", "b'ab'", "k", "x", "k > 0", "a", "[k]", "1j")
    others += (f"np.{choices.choice(COMPLEXES)}(x)",)
    writer = Grammar(
        choices,
        leaves={
            "F": ("f", "f", "g", *choices.sample(("a", "b", "u", "u[i]", "x", "0", "0.5", "a[i]"), 4)),
            "A": ("v", "w", *choices.sample(others, 4)),
            "C": PLAIN_TESTS,
            "T": ("str", "tuple", "np.ndarray", "int", "float", "(str, bytes)", "np.generic", "type(None)", "complex"),
        },
        forms={"F": NUMERIC, "A": ANYTHING, "C": FORM_TESTS},
        simple=FORM_CHANGES + ("$f += $F", "$f *= 2", "$w = $A + $A", "$w = $A[0]", "$w = len($A)") * is_risky,
        compound=(*CONTROL[:-1], "if isinstance($w, $T):\n$B\nelse:\n$B"),
        names={"f": "fg", "w": "vw"},
    )
    start = statement("i, total, f, g, v, w, items = 0, 0, 0, 0.0, None, 0, [None]")
    body = block([start, *writer.statements(2, 2, 4), statement("return RESULTS")])
    arrays = (("a", Type(first, rank=1)), ("b", Type(second, rank=1)), ("u", Type(first, rank=2)))
    parameters, results = (*arrays, ("x", scalar), *SIZES), ("total", "f", "g", "v", "w", "items")
    return Program("njit", parameters, block([statement(CHOOSE)]), body, results, may_be_refused=is_risky)
