"""The shapes of whole programs. Each leads the compiler down other paths."""

import dataclasses

from ..tree import INT, Node, Program, Type, block, statement
from .aliases import aliases
from .arrays import ArrayStatements
from .containers import ContainerStatements
from .derivatives import derivatives
from .errors import ArrayErrorStatements, ChainStatements, ScalarErrorStatements
from .expressions import APPROXIMATE, MATH, RAISING_MATH, approximate
from .functions import FunctionStatements
from .generators import generators, resuming
from .idioms import IdiomStatements
from .integers import MASK, IntegerStatements
from .objects import ObjectStatements
from .routines import routines
from .small_arrays import short_axes, small_arrays
from .statements import Statements
from .text import TextStatements
from .unions import forms, numbers, reductions
from .windows import WindowStatements


def function(writer, body, *, prologue=(), extra_results=()):
    """Starts a few variables, runs the body, and returns them."""
    parameters = (*writer.arrays.items(), *writer.variables.items())
    helpers = writer.helper_definitions()
    types = [writer.any_type(), Type(writer.pick(writer.dtypes)), INT]
    start = [*prologue, *(writer.define(writer.seed(ty)) for ty in types)]
    results = (*writer.assignable, *extra_results)
    return Program("njit", parameters, helpers, block([*start, *body(), statement("return RESULTS")]), results)


def with_arrays(writer, matrices):
    writer.take("abc"[: writer.pick((2, 3))], rank=1)
    writer.take("uz"[:matrices], rank=2)
    writer.take("nmkpx")
    return writer


def scalars(choices):
    """Any control flow, on scalars alone."""
    writer = Statements(choices)
    writer.allow_everything()
    writer.take("xyz")
    return function(writer, lambda: writer.statements(3, 6))


def streams(choices):
    """One short loop over arrays, of the kind that is vectorised."""
    writer = with_arrays(Statements(choices), matrices=0)
    writer.weights[writer.early_return] = 0.3
    return function(writer, lambda: [writer.for_loop(2, lambda: writer.statements(choices.choice((0, 1, 2))))])


def strips(choices):
    """A loop with several math functions, which the runtime computes ahead."""
    writer = Statements(choices)
    writer.dtypes = choices.choices(("float64", "float64", "float32"), k=2)
    with_arrays(writer, matrices=0)
    templates = [each for each in APPROXIMATE if "**" not in each or "1.5" in each] + [*MATH, *RAISING_MATH]

    def call(depth):
        template = writer.pick(templates)
        operands = (writer.expression(Type(writer.pick(writer.dtypes)), writer.pick((0, 0, 1))) for _ in "01")
        value = approximate(template, *list(operands)[: 1 + ("{1}" in template)])
        return value and writer.define(value)

    def body():
        return [each for each in (call(0), *writer.statements(choices.choice((0, 1)), 3), writer.store(0)) if each]

    writer.weights |= {call: 12, writer.jump: 0.1, writer.early_return: 0}
    return function(writer, lambda: [writer.for_loop(2, body)])


def histograms(choices):
    """A `prange` whose iterations add to the same integers."""
    writer = Statements(choices)
    writer.dtypes = [writer.pick(("int64", "int64", "int32", "uint8"))]
    with_arrays(writer, matrices=0)
    targets = ("a", "a", "a[::2]", "a[::-1]", "counts", "counts", "grid[i % 2]", "grid[:, 1]")
    places = ("p[i]", "p[i]", "p[i] % 3", "i % 5", "b[i] & 3", "np.uint8(b[i])", "-1", "p[i] - 1")
    forms = ("{} += 1", "{} += b[i]", "{} -= b[i]", "if b[i] > 2:\n    {} += 1", "for _ in range(m):\n    {} += 1")
    others = (
        "total += b[i]",
        "copy[i] = b[i]",
        "total += a[0]",
        "a[0] = b[i]",
        "copy[i] += b[i]",
        "total += counts[1]",
    )
    additions = [writer.pick(forms).format(f"{writer.pick(targets)}[{writer.pick(places)}]") for _ in "ab"]
    lines = additions[: writer.pick((1, 2))] + [writer.pick(others)] * writer.chance(0.5)
    start = "counts, grid, copy, total = np.zeros(256, a.dtype), np.ones((9, 256), a.dtype), b * 0, a.dtype.type(0)"
    loop = statement("for i in kb.prange(n):\n{0}", block(map(statement, lines)))
    return function(writer, lambda: [statement(start), loop], extra_results=("counts", "grid", "copy", "total"))


def edges(choices):
    """A loop whose indices wrap around, stop or are tested for, as at the edges of a stencil."""
    writer = with_arrays(Statements(choices), matrices=0)
    shifts = (
        "i",
        "i + 1",
        "i - 1",
        "i + k",
        "i - m",
        "i - n",
        "i + 40",
        "i - 70",
        "k + 1 + i",
        "i + q % 1000",
        "i - 2",
    )
    forms = (
        *("({0}) % {1}", "({0}) % {1}", "({0}) % {1}", "(({0}) % {1} + 1) % {1}", "({0}) % {1} - 1"),
        *("{0}",) * writer.pick((1, 20)),
        *("{0} if {0} < {1} else {0} - {1}", "{0} + {1} if 0 > {0} else {0}", "{0} - 3 if {0} >= k + 5 else {0}"),
        *("min(max({0}, 0), {1} - 1)", "max({0}, k)", "min({1} - 2, {0})", "{0} if {0} < {1} else 0"),
        *("np.int64({0}) % {1}", "1 if {0} <= 0 else {0}", "min({0}, i + 2)"),
    )

    def index():
        if "i" not in writer.indices:
            return Node("0", type=INT)
        period = writer.pick(("n", "n", "len(a)", "len(a)", "n - m", "33", "16", "n + 1", "-n", "m"))
        return Node(f"({writer.pick(forms).format(writer.pick(shifts), period)})", type=INT)

    def edge_test():
        tests = (
            "{0} > 0",
            "{0} < {1}",
            "0 <= {0} < {1}",
            "{0} == 0",
            "{0} != {1}",
            "{1} - 1 >= {0}",
            "not 2 <= {0} <= {1}",
        )
        parts = [
            writer.pick(tests).format(writer.pick(shifts), writer.pick(("n", "len(a)", "n - m", "k"))) for _ in "ab"
        ]
        return writer.pick(("{0}", "{0}", "{0} and {1}", "{0} or {1}")).format(*parts)

    def body():
        stores = [writer.store(0) for _ in range(writer.pick((1, 1, 2)))]
        guarded = ("if {}:\n{{0}}", "if {}:\n{{0}}", "if not ({}):\n    continue\nif True:\n{{0}}", "if True:\n{{0}}")
        stores = [statement(writer.pick(guarded).format(edge_test()), block([store])) for store in stores]
        return [*writer.statements(0, 1), *stores]

    writer.index = index
    writer.for_head = lambda: (f"for i in range({writer.pick(('n', 'n', '1, n', '-2, n', 'k, n + 3'))}):", "i")
    writer.weights |= {writer.jump: 0.1, writer.early_return: 0}
    program = function(writer, lambda: [writer.for_loop(1, body)])
    return dataclasses.replace(program, parameters=(*program.parameters, ("q", INT)))


def idioms(choices):
    writer = with_arrays(IdiomStatements(choices), matrices=0)

    def statements():
        return writer.statements(choices.choice((0, 0, 1)), 2)

    def body():
        writer.variables["cursor"] = INT
        return [writer.counting_while(statements) if writer.chance(0.15) else writer.for_loop(1, statements)]

    program = function(writer, body, prologue=[statement("cursor = 0")], extra_results=("cursor",))
    return dataclasses.replace(program, parameters=(*program.parameters, ("q", INT)))


def parallel(choices):
    """A `prange` over integers, whose sums come out the same in any order."""
    writer = IdiomStatements(choices)
    writer.dtypes = choices.choices(("int64", "int64", "int32", "uint8"), k=2)
    writer.any_type = lambda: writer.pick((INT, *map(Type, writer.dtypes * 2)))
    writer.for_head = lambda: (f"for i in kb.prange({writer.pick(('n', 'n', '1, n - 1', 'n - 1, -1, -1'))}):", "i")
    writer.weights[writer.accumulation] = 8
    for form in (writer.advance, writer.compaction):
        del writer.weights[form]
    writer.left_out["far"] = True
    with_arrays(writer, matrices=0)
    return function(writer, lambda: [writer.for_loop(1, lambda: writer.statements(choices.choice((0, 1)), 2))])


def nests(choices):
    """An inner loop that builds a value for each iteration of the outer one."""
    writer = with_arrays(Statements(choices), matrices=choices.choice((0, 1, 2)))
    weights = writer.weights
    private = {writer.assignment: 1, writer.accumulation: 6, writer.definition: 2, writer.branch: 1, writer.jump: 1}

    def outer_body():
        if writer.chance(0.7):
            writer.assignable = []
        start = [writer.define(writer.expression(writer.any_type(), 0)) for _ in range(choices.randint(1, 2))]
        writer.weights = private if writer.chance(0.7) else weights
        inner = (writer.chance(0.3) and writer.while_loop(2)) or writer.for_loop(2, lambda: writer.statements(1))
        writer.weights = weights
        name = writer.pick(writer.assignable)
        target = writer.target()
        subscript, indices = writer.subscript(target)
        value = writer.convert(writer.variable(name), writer.arrays[target].element)
        return [*start, inner, statement(f"{subscript} = {{{len(indices)}}}", *indices, value)]

    def two_outer_loops():
        return [writer.for_loop(3, outer_body)]

    return function(writer, lambda: [writer.for_loop(3, two_outer_loops if writer.chance(0.2) else outer_body)])


def grids(choices):
    """Two loops over matrices, as in a stencil or a table of dynamic programming."""
    writer = Statements(choices)
    writer.take("uz", rank=2)
    writer.take("nmkx")
    offsets = choices.choice((("",), ("", "", " - 1"), ("", " - 1", " + 1")))

    def subscript(name):
        axes = writer.indices[-2:][:: -1 if writer.chance(0.05) else 1] if len(writer.indices) > 1 else ("0", "k")
        return f"{name}[{', '.join(axis + writer.pick(offsets) for axis in axes)}]", ()

    def for_head():
        index, size = writer.fresh("i"), writer.pick(("n", "n", "m", f"u.shape[{writer.loop_depth}]"))
        bounds = (
            ("{}", "{}", "{} - 1, -1, -1") if len(offsets) == 1 else ("1, {} - 1", "1, {} - 1", "{} - 2, 0, -1", "{}")
        )
        return f"for {index} in range({writer.pick(bounds).format(size)}):", index

    def inner_loop():
        return [writer.for_loop(1, lambda: [*writer.statements(choices.choice((0, 1)), 2), writer.store(0)])]

    writer.subscript, writer.for_head = subscript, for_head
    return function(writer, lambda: [writer.for_loop(1, inner_loop)])


def scratch(choices):
    """A loop that makes an array in each iteration, and may keep it for later ones."""
    writer = with_arrays(Statements(choices), matrices=0)

    def keep(depth):
        ways = ("kept = t", "kept = t[1:]", "kept, t = t, kept", "kept = t.copy()", "kept = kept + t[0]")
        return writer.leave(writer.pick(ways), 0) if writer.chance(0.6) else statement(writer.pick(ways))

    def body():
        size = writer.pick(("n", "n", "n + 2", "max(n, k)", f"n + {writer.indices[-1]} % 2", "k", "4"))
        makers = ("np.zeros({}, a.dtype)", "np.ones({}, a.dtype)", "a[:{}].copy()", "np.full({}, a[0])")
        writer.arrays["t"] = writer.arrays["kept"] = writer.arrays["a"]
        writer.target = lambda: writer.pick(("t", "t", "t", "kept", "b"))
        writer.weights |= {keep: 3, writer.for_loop: 3, writer.attempt: 1, writer.early_return: 0.3}
        statements = writer.statements(2, 4)
        del writer.target
        for form in (keep, writer.for_loop):
            del writer.weights[form]
        return [statement(f"t = {writer.pick(makers).format(size)}"), *statements]

    start = [statement("kept = a.copy()")]
    return function(writer, lambda: [writer.for_loop(1, body)], prologue=start, extra_results=("kept",))


def loops(choices):
    """Any control flow, over arguments and new arrays."""
    writer = with_arrays(Statements(choices), matrices=choices.choice((0, 1)))
    writer.allow_everything()

    def allocation(depth):
        name, source = writer.fresh("t"), writer.pick(name for name in writer.arrays if name != "p")
        writer.arrays[name] = writer.arrays[source]
        makers = ("np.zeros_like({0})", "np.ones({0}.shape, {0}.dtype)", "{0}.copy()", "{0}[::-1]", "{0}[1:]")
        return statement(f"{name} = {writer.pick(makers).format(source)}")

    def body():
        return [*writer.statements(1, 2), writer.for_loop(3, lambda: writer.statements(2)), *writer.statements(2, 2)]

    writer.weights[allocation] = 1
    return function(writer, body, extra_results=("a",))


def arrays(choices):
    writer = ArrayStatements(choices)
    writer.take("abc", rank=1)
    writer.take("uz"[: choices.choice((0, 0, 1, 2))], rank=2)
    writer.take("nmkx")
    return function(writer, lambda: [writer.array_definition(0, "t"), *writer.statements(2, 4)], extra_results=("t",))


def rows(choices):
    """Array expressions on the rows and columns of matrices, in a loop over them."""
    writer = ArrayStatements(choices)
    writer.take("a", rank=1)
    writer.take("uz", rank=2)
    writer.take("nmkx")
    writer.array_type = lambda: Type(writer.pick(writer.dtypes), rank=1)
    writer.for_head = lambda: (f"for row in range({writer.pick(('n', 'm', '1, n'))}):", "row")
    return function(writer, lambda: [writer.for_loop(1, lambda: writer.statements(choices.choice((0, 1)), 2))])


def functions(choices):
    writer = with_arrays(FunctionStatements(choices), matrices=0)
    writer.helper_definitions = lambda: block([])

    def body():
        return [*writer.statements(2, 2), writer.for_loop(2, lambda: writer.statements(1, 2))]

    return function(writer, body, prologue=writer.prologue(), extra_results=("maybe", "pair"))


def containers(choices):
    writer = with_arrays(ContainerStatements(choices), matrices=0)

    def body():
        return [writer.for_loop(3, lambda: writer.statements(2, 4)), *writer.statements(1, 2)]

    return function(writer, body, prologue=writer.prologue(), extra_results=("items", "other", "table", "seen"))


def windows(choices):
    writer = with_arrays(WindowStatements(choices), matrices=0)
    return function(writer, lambda: [writer.for_loop(1, writer.guarded)])


def text(choices):
    writer = TextStatements(choices)
    writer.take("nmkx")

    def body():
        return [writer.for_loop(2, lambda: writer.statements(1, 3)), *writer.statements(1, 2)]

    return function(writer, body, prologue=writer.prologue(), extra_results=("text", "word"))


def recursion(choices):
    """A function that calls itself, and changes arrays before and after."""
    writer = with_arrays(Statements(choices), matrices=0)
    writer.allow_everything()
    for form in (writer.attempt, writer.early_return, writer.swap):
        del writer.weights[form]
    names = ", ".join((*writer.arrays, *writer.variables))
    with writer.scope():
        writer.variables["level"] = INT
        writer.indices.append("level")
        ty = Type(writer.pick(writer.dtypes))
        start, before = writer.define(writer.expression(ty, 1)), writer.statements(1, 2)
        name = writer.assignable[0]
        call = statement(f"if level > 0:\n    {name} = deeper({names}, level - 1)")
        again = [call] if writer.chance(0.3) else []
        inside = block([start, *before, call, *writer.statements(1, 2), *again])
    writer.assignable, writer.variables = [], {name: ty for name, ty in writer.variables.items() if name in "nmkx"}
    writer.helper_definitions = lambda: block(
        [statement(f"def deeper({names}, level):\n{{0}}\n    return {name}", inside)]
    )
    return function(writer, lambda: [writer.define(Node(f"deeper({names}, min(m, 4))", type=ty))])


def ufunc(choices):
    writer = Statements(choices)
    writer.weights |= {writer.for_loop: 1, writer.while_loop: 2, writer.early_return: 1.5, writer.failure: 0.1}
    writer.variables = {name: Type(writer.pick(writer.dtypes)) for name in "ab"}
    parameters = tuple((name, ty._replace(rank=1)) for name, ty in writer.variables.items())
    helpers, start = writer.helper_definitions(), writer.define(writer.expression(writer.any_type()))
    # A ufunc has one dtype, whichever paths its elements take.
    result = f"{writer.variables[writer.assignable[0]].constructor}({writer.assignable[0]})"
    body = block([start, *writer.statements(2, 4), statement("return RESULTS")])
    return Program("vectorize", parameters, helpers, body, (result,))


def gufunc(choices):
    """Reads the rows `a` and `b`, and fills the row `c`."""
    writer = Statements(choices)
    writer.take("abc", rank=1)
    parameters = tuple((name, ty._replace(rank=2)) for name, ty in writer.arrays.items())
    helpers = writer.helper_definitions()
    writer.take("nmk")
    writer.target = lambda: "c"
    start = [statement(f"n, m, k = len(a) - {writer.pick((0, 2, 4, 4))}, len(a) % 4, 1")]
    start += [writer.define(writer.expression(writer.any_type(), 0)) for _ in range(2)]
    loop = writer.for_loop(2, lambda: [*writer.statements(1, 2), writer.store(0)])
    return Program("guvectorize", parameters, helpers, block([*start, loop]))


def integers(choices, overflow=None):
    """Python ints near their limits, which are exact unless the kernel raises OverflowError."""
    writer = IntegerStatements(choices, overflow)
    writer.take("a", rank=1)
    writer.take("nmkghj")
    parameters = (*writer.arrays.items(), *writer.variables.items())
    start = [*writer.prologue(), *(writer.define(writer.literal(INT)) for _ in range(3))]
    results = (*writer.assignable, *writer.converted, "items", "table", "seen")
    body = writer.statements(2, 4)
    if overflow == "raise":
        # Outside `try`, the error may wait until the number is used.
        body = [statement("try:\n{0}\nexcept OverflowError:\n    real = -1.0", block(body))]
    return Program(
        "njit", parameters, block([]), block([*start, *body, statement("return RESULTS")]), results, overflow
    )


def wrapping(choices):
    return integers(choices, "wrap")


def catching(choices):
    return integers(choices, "raise")


def hashes(choices):
    """Steps that pass 64 bits, each of which ends in a mask or a remainder."""
    writer = IntegerStatements(choices)
    writer.dtypes = [writer.pick(("uint8", "uint8", "uint32", "int64", "uint64"))]
    writer.take("a", rank=1)
    writer.take("nmkghj")
    parameters = (*writer.arrays.items(), *writer.variables.items())
    writer.weights = {writer.hash_step: 6, writer.branch: 1}
    writer.condition = lambda: statement(writer.pick(("state & 1", "state > other", "other % 3 == 0", "state >> 63")))
    writer.index = lambda: Node("i", type=INT)
    writer.for_head = lambda: ("for i in range(n):", "i")
    mixed = statement(f"def mixed(z):\n    z &= {MASK}\n    return (z ^ z >> 30) * 0xBF58476D1CE4E5B9")
    start = f"state = {writer.pick((f'g & {MASK}', '0xCBF29CE484222325', '5381', 'g % 2**32'))}\nother = h & {MASK}"
    body = [statement(start), writer.for_loop(1, lambda: writer.statements(1, 4)), *writer.statements(1, 2)]
    body = block([*body, statement("return RESULTS")])
    return Program("njit", parameters, block([mixed]), body, ("state", "other"), is_reduced=True)


def totals(choices):
    """Sums of Python ints, in a loop that is vectorised or shared among threads."""
    writer = IntegerStatements(choices)
    writer.dtypes = [writer.pick(("int64", "int32", "uint8", "uint64"))]
    writer.take("a", rank=1)
    writer.take("nghj")
    parameters = (*writer.arrays.items(), *writer.variables.items())
    start = [writer.define(writer.pick((INT.literal(0), writer.literal(INT)))) for _ in range(choices.randint(1, 2))]
    guards = ("", "", "if a[i] > 0:\n    ")
    sums = [
        statement(f"{writer.pick(guards)}{name} {writer.pick('++-')}= {{0}}", writer.term())
        for name in writer.assignable
    ]
    loop = statement(f"for i in {writer.pick(('range', 'kb.prange', 'kb.prange'))}(n):\n{{0}}", block(sums))
    body = block([*start, loop, statement("return RESULTS")])
    return Program("njit", parameters, block([]), body, tuple(writer.assignable))


def asking(writer, definitions, body):
    parameters = (*writer.arrays.items(), *writer.variables.items())
    body, objects = block([*body, statement("return RESULTS")]), tuple(writer.objects.items())
    return Program("njit", parameters, definitions, body, tuple(writer.answers), objects=objects, may_be_refused=True)


def questions(choices):
    """What a value is, what it has, and whether it is or equals another."""
    writer = ObjectStatements(choices)
    writer.dtypes = writer.dtypes[:1]
    writer.take("ab", rank=1)
    writer.take("mkx")
    definitions = writer.class_definitions(2)
    return asking(writer, definitions, [writer.alias(), *(writer.answer(writer.question) for _ in range(5))])


def classes(choices):
    """Operators and tests of truth on instances of classes that define their own."""
    writer = ObjectStatements(choices)
    writer.take("mk")
    definitions = writer.class_definitions(choices.randint(1, 3))
    return asking(writer, definitions, [writer.answer(writer.use) for _ in range(6)])


def chains(choices):
    """Exceptions with causes and contexts."""
    writer = ChainStatements(choices)
    writer.take("nmk")
    return function(writer, lambda: [writer.attempt(choices.randint(1, 2))])


def under_modes(writer, body):
    program = function(writer, body, prologue=[statement("caught = 0")], extra_results=("caught",))
    return dataclasses.replace(program, modes=writer.modes() if writer.chance(0.5) else "")


def scalar_errors(choices):
    """NumPy's scalars under `np.errstate`, in a loop that might have been vectorised."""
    writer = with_arrays(ScalarErrorStatements(choices), matrices=0)
    return under_modes(writer, lambda: [writer.for_loop(2, lambda: [writer.recovery(2), *writer.statements(1, 1)])])


def array_errors(choices):
    """Array expressions under `np.errstate`."""
    writer = ArrayErrorStatements(choices)
    writer.take("abc", rank=1)
    writer.take("u"[: choices.choice((0, 0, 1))], rank=2)
    writer.take("nmkx")
    return under_modes(writer, lambda: [writer.recovery(1), *writer.statements(2, 1)])


PASS_FAMILIES = (strips, edges, histograms, small_arrays, short_axes)
LOOP_FAMILIES = (streams, idioms, nests, grids, scratch, loops, parallel, windows, *PASS_FAMILIES)
LANGUAGE_FAMILIES = (functions, recursion, containers, text, questions, classes, chains)
NUMBER_FAMILIES = (scalars, integers, wrapping, catching, hashes, totals, scalar_errors)
ARRAY_FAMILIES = (arrays, rows, array_errors, ufunc, gufunc, routines)
VALUE_FAMILIES = (numbers, reductions, forms, aliases, generators, resuming, derivatives)
FAMILIES = {
    each.__name__: each
    for each in (*NUMBER_FAMILIES, *LOOP_FAMILIES, *ARRAY_FAMILIES, *LANGUAGE_FAMILIES, *VALUE_FAMILIES)
}
