"""Loops over arrays of a few elements, which pass from one name to another and must stay shared where they are."""

from ..tree import INT, Program, Type, block, statement
from .grammar import Grammar

# `$V` is a vector, `$M` a square matrix of its size, `$S` an element and `$K` a position.
LEAVES = {
    "V": ("u", "v", "w", "u", "v", "b", "s[0]"),
    "M": "sst",
    "S": ("u[$K]", "v[$K]", "w[0]", "s[$K, 0]", "b[-1]", "one", "one + one"),
    "K": ("0", "-1", "0", "-1", "1", "i % SIZE"),
    "C": ("i % 2", "i < m", "k > 0", "u[0] > v[0]", "w[-1] == 0", "u is v", "v is not w"),
}
VECTORS = ("$V + $V", "$V * $S", "-$V", "$V.copy()", "np.where($V > $V, $V, $V)", "$V[::-1]", "($V if $C else $V)")
MORE_VECTORS = ("np.zeros(SIZE, b.dtype)", "np.full(SIZE, $S)", "$M[:, -1]", "np.roll($V, 1)", "np.abs($V - $V)")
MATRICES = ("$M + $M", "$M.T", "$M * $V", "np.outer($V, $V)", "np.eye(SIZE, dtype=b.dtype)", "$M.copy()")
# Sums of integers are the same in any order.
SUMS = {"V": ("$M @ $V", "$M.sum(0)", "np.cumsum($V)"), "M": ("$M @ $M",), "S": ("$V.sum()", "$V @ $V", "$M.max()")}
SIMPLE = (
    *("$v = $V + $V", "$v = $V", "$v = $V * $S", "$m = $M + $M", "$m = $M", "$v[$K] = $S", "$v += $V", "$v[:] = $V"),
    *("$m[$K, $K] = $S", "$m[$K] = $V", "u, v = v, u", "u, v, w = v, w, u + v", "total += $S", "a[i] = $S"),
    *("for j in range(SIZE):\n    $v[j] += $S", "kept.append($V)", "$v = twice($V)", "bump($v)"),
)
COMPOUND = (
    *("if $C:\n$B", "if $C:\n$B\nelse:\n$B", "for _ in range(m):\n$O", "for _ in range(2):\n$O"),
    *("try:\n$B\n    total += u[k]\nexcept IndexError:\n$B", "if $C and i > 3:\n    return RESULTS"),
)
HELPERS = ("def twice(x):\n    return x + x", "def bump(x):\n    x[0] += 1")


def _program(choices, size, head):
    dtype = choices.choice(("int64", "float64"))
    forms = {"V": VECTORS + MORE_VECTORS, "M": MATRICES, "S": ("$S + $S",)}
    forms = {sort: each + SUMS[sort] * (dtype == "int64") for sort, each in forms.items()}
    tables = [
        {sort: [each.replace("SIZE", size) for each in table[sort]] for sort in table} for table in (LEAVES, forms)
    ]
    simple, names = [each.replace("SIZE", size) for each in SIMPLE], {"v": "uuvw", "m": "sst"}
    writer = Grammar(choices, leaves=tables[0], forms=tables[1], simple=simple, compound=COMPOUND, names=names)
    starts = ("b.copy()", "b + 1", f"np.ones({size}, b.dtype)", "b.copy()", "b")
    start = [
        *([f"b = np.resize(b, {size}) if k else np.zeros({size}, b.dtype)"] * size.isdigit()),
        "one = b.dtype.type(1); total = one - one; kept = [b]",
        *(f"{name} = {choices.choice(starts)}" for name in "uvw"),
        f"s = np.outer(u, v); t = np.eye({size}, dtype=b.dtype)",
    ]
    writer.loop_depth = 1
    loop = statement(head + "\n{0}", block(writer.statements(2, 2, 5)))
    results = ("total", *(name for name in ("u", "v", "w", "s", "t", "kept") if choices.random() < 0.5))
    parameters = (("a", Type("complex128", rank=1)), ("b", Type(dtype, rank=1)), *((name, INT) for name in "nmk"))
    body = block([*map(statement, start), loop, statement("return RESULTS")])
    return Program("njit", parameters, block(map(statement, HELPERS)), body, results)


def small_arrays(choices):
    """Their size is in the text."""
    return _program(choices, choices.choice("2334"), "for i in range(n):")


def short_axes(choices):
    """Their size is an argument's, and the loop looks long enough to be compiled for it."""
    return _program(choices, "len(b)", "for i in range(5000):\n    if i >= n:\n        break")
