"""Whole-array functions on arrays that are long enough for host routines, in forms that have one exact answer."""

from ..tree import INT, Program, Type, block, statement

DTYPES = ("float64", "float64", "float32", "float32", "int64", "uint64", "int32", "uint32", "int16", "uint8", "bool")
# On both sides of the lengths at which the library and the routines change their method.
LENGTHS = (17, 33, 64, 65, 130, 257, 515, 1030, 2100, 4500, 9001)
ROWS = ("{v}[: n // m * m].reshape(m, -1)", "{v}[: n // m * m].reshape(-1, m)", "{v}[: n // m * m].reshape(-1, m).T")
# `{x}` is a vector or a matrix. Adding zero hides which of two zeros came first.
ORDERS = (
    *("np.sort({x}, {axis}) + 0", "np.argsort({x}, {axis}, stable=True)", "np.sort({x}, {axis}, stable=True)"),
    *("np.partition({x}, n // 3, None)[n // 3] + 0", "{x}.ravel()[np.argpartition({x}, n // 2, None)[n // 2]] + 0"),
    *("{x}.max({axis}) + 0", "{x}.min({axis}) + 0", "{x}.argmax({axis})", "{x}.argmin({axis})", "np.unique({x}) + 0"),
    *("np.count_nonzero({x}, {axis})", "{x}.any({axis})", "{x}.all({axis})", "np.nonzero({x})", "np.isin({x}, b[:m])"),
    *("np.lexsort((a, b))", "np.searchsorted(np.sort(a), np.sort({x}))", "np.packbits({x}.astype(np.bool_), {axis})"),
)
# `{u}` and `{w}` are vectors of small whole numbers, and `{s}` and `{t}` matrices of them that have one shape.
ARITHMETIC = (
    *("{u} @ {w}", "{s} @ {t}.T[:, :9]", "{s}.T[:70] @ {t}[:, :70]", "{s} @ {t}[0]", "{t}[:, 0] @ {s}"),
    *("{s}[:40, None] @ {t}[:20].T", "np.einsum('ij,kj->ki', {s}[:50], {t}[:30])"),
    *("np.rint(np.fft.ifft(np.fft.fft({s}, axis={axis}) * 3j, axis={axis}))", "np.rint(np.fft.fft({s})[:, 0])"),
    "np.rint(np.fft.irfft(np.fft.rfft({u}.real.astype(np.float64)) ** 2, n))",
    "np.rint(np.linalg.solve(np.resize({u}, (40, 40)) + 1e4 * np.eye(40), 1e4 * np.resize({w}, (40, m))))",
)


def routines(choices):
    """Sorts, reductions, products and transforms."""

    def order():
        vector, is_flat = choices.choice("ab"), choices.random() < 0.5
        operand = vector if is_flat else choices.choice(ROWS).format(v=vector)
        return choices.choice(ORDERS).format(x=operand, axis=choices.choice((None, -1, -1, 0)))

    def arithmetic():
        dtype, rows = choices.choice(("float32", "float64", "float64", "complex64", "complex128")), choices.choice(ROWS)
        unit = "(1 + 2j)" if "complex" in dtype else "2"
        u, w = (f"(({first} > 0) * {unit} - ({second} > 1)).astype(np.{dtype})" for first, second in ("ab", "ba"))
        operands = {"u": u, "w": w, "s": rows.format(v=u), "t": rows.format(v=w), "axis": choices.choice((0, 1))}
        return f"{choices.choice(ARITHMETIC).format(**operands)} + 0"

    dtype = choices.choice(DTYPES)
    parameters = (("a", Type(dtype, rank=1)), ("b", Type(dtype, rank=1)), ("n", INT), ("m", INT))
    body = [statement(f"first = {order()}"), statement(f"second = {choices.choice((order, arithmetic))()}")]
    return Program("njit", parameters, block([]), block([*body, statement("return RESULTS")]), ("first", "second"))
