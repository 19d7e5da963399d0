"""Generators that take turns with each other and with their consumers. `log` records the order of all that happens."""

from ..tree import Program, Type, block, statement
from .grammar import Grammar
from .unions import SIZES

TESTS = ("n % 2 == 0", "i % 2 == 1", "v > 2", "a[i] > 0", "len(log) % 3 == 0", "n > 1")
VALUES = ("$V + $V", "$V * 2", "$V if $C else $V", "max($V, $V)", "len(log)")
EFFECTS = ("log.append($V)", "log.append($V)", "a[i] += 1", "a[0] = len(log)", "v = $V", "v += $V")
HANDLED = ("ValueError", "LookupError", "Exception", "(ValueError, StopIteration)", "RuntimeError")
RELAYS = (
    "def relay(items, log):\n    for x in items:\n        log.append(x)\n        yield x\n        next(items, 0)",
    "def delegate(items):\n    yield -1\n    yield from items",
)

# `$S` calls an earlier generator function, and `$R` the one that it stands in.
PRODUCING = (
    *("yield $V", "yield $V", "yield $V", "if $C:\n    yield $V", "if $C:\n    return", "yield from $S", *EFFECTS),
    *("if $C:\n    raise ValueError", "if $C:\n    raise KeyError", "yield from a[:n]", "yield from [$V, $V]"),
    *("yield next($S)", "for item in zip($S, $S):\n    yield item[0] + item[1]"),
    "try:\n    v = 12 // (i - 1)\nfinally:\n    log.append($V)",
)
RECURSING = ("if n > 0:\n    yield from $R", "if n > 1:\n    for item in $R:\n        yield item + 1")
PRODUCING_CONTROL = (
    *("for i in range(n):\n$O", "for i in range(n):\n$O", "for v in a[:n]:\n$O", "for v in $S:\n$O"),
    *("if $C:\n$B\nelse:\n$B", "try:\n$B\nexcept $X:\n$B"),
)

# `$G` is a generator that others may share, or a new one.
CONSUMING = (
    *("v = next($g, $V)", "log.append(next($g, -1))", "log.append(next($g, -1))", "log.append(next($g))", *EFFECTS),
    *("log.extend($G)", "v = sum($G)", "v = max($G, default=0)", "log.append(any(item > 2 for item in $G))"),
    *(
        "log.append(3 in $G)",
        "v, _ = $G",
        "$g.close()",
        "g, h = h, g",
        "g = h",
        "$g = $S",
        "$g = $g if $C else $S",
    ),
    *(
        "log.extend(itertools.islice($G, 2))",
        "log.extend(map(max, $G, $G))",
        "held.append($G)",
        "if $C:\n    raise KeyError",
    ),
    *("log.append(next(held[k % len(held)], -2))", "log.append(len(list(zip($G, $G, $G))))"),
)
# In a loop, each would have a new type every time.
WRAPPING = (
    "$g = relay($G, log)",
    "$g = (item + v for item in $G)",
    "$g = itertools.chain($G, $G)",
    "$g = delegate($S)",
)
CONSUMING_CONTROL = (
    *("for v in $G:\n$O", "for v in $G:\n$O\nelse:\n$B", "for v, w in zip($G, $G):\n    log.append(w)\n$O"),
    *("for w, v in enumerate($G):\n    log.append(w)\n$O", "for i in range(n):\n$O", "if $C:\n$B\nelse:\n$B"),
    *(
        "try:\n$B\nexcept $X:\n$B",
        "try:\n$B\nexcept $X:\n$B",
        "try:\n$B\nfinally:\n$B",
        "for v in guarded(a, log, n):\n$O",
    ),
)
# Only one loop may use it, which closes it however that ends.
GUARDED = "def guarded(a, log, n):\n    try:\n        yield from a[:n]\n    finally:\n        log.append(-9)"

DRIVING = (
    *("advance($g)", "advance($g)", "advance($g)", "a[i] += 1", "a[0] = len(seen)", "log.append(k)", "del log[1:]"),
    *("$g.close()", "$g = kernel(a, n, m, k, log)", "advance(g)\nadvance(h)"),
)
ADVANCE = """def advance(items):
    try:
        item = next(items)
    except Exception as error:
        item = type(error).__name__
    seen.append((np.array(item) if isinstance(item, np.ndarray) else item, a.copy(), log.copy()))
    if isinstance(item, np.ndarray):
        item += 1"""


class Sources:
    """Generator functions, of which the later may use the earlier."""

    def __init__(self, choices):
        self.choices = choices
        self.array = Type(choices.choice(("int64", "int64", "float64", "int16")), rank=1)
        self.values = ("v", "v", "i", "a[i]", "n", "5", choices.choice(("1", "1", "0.5")))
        self.calls, self.definitions = [], []
        for _ in range(choices.choice((1, 2, 2))):
            self._define(f"source{len(self.calls)}")

    def writer(self, simple, compound, outside_loops=(), **leaves):
        calls = self.calls or ["iter(range(n))"]
        leaves |= {"V": self.values, "C": TESTS, "X": HANDLED, "S": calls, "G": ("g", "g", "h", "h", "$S")}
        return Grammar(
            self.choices,
            leaves=leaves,
            forms={"V": VALUES},
            simple=simple,
            compound=compound,
            names={"g": "gh"},
            outside_loops=outside_loops,
        )

    def _define(self, name):
        recursing = RECURSING * 2 * (self.choices.random() < 0.25)
        writer = self.writer(PRODUCING + recursing, PRODUCING_CONTROL, R=[f"{name}(a, log, n // 2)"])
        last = writer.filled(self.choices.choice(("yield $V", "for i in range(n):\n    yield $V\n$O")), 1)
        # The last statement belongs to the template, so that shrinking leaves a generator.
        template = f"def {name}(a, log, n):\n    i = v = 0\n{{0}}\n    yield from ()"
        self.definitions.append(statement(template, block([*writer.statements(1, 0, 2), last])))
        self.calls += [f"{name}(a, log, n)", f"{name}(a, log, 2)"]

    def program(self, body, definitions=(), log="[]", **settings):
        helpers = block([statement("import itertools"), *self.definitions, *map(statement, definitions)])
        body = block([statement("i, v, n = 0, 0, m % 4"), *body])
        return Program("njit", (("a", self.array), *SIZES), helpers, body, objects=(("log", log),), **settings)


def generators(choices):
    """The kernel is the consumer."""
    sources = Sources(choices)
    writer = sources.writer(CONSUMING, CONSUMING_CONTROL, WRAPPING)
    start = [writer.filled(line) for line in ("g = $S", "h = $S", "held = [g]")]
    body = [*start, *writer.statements(2, 2, 4), statement("return RESULTS")]
    return sources.program(body, (*RELAYS, GUARDED), results=("v", "next(g, None)"))


def resuming(choices):
    """The kernel is a generator, and Python stores to what they share between its items."""
    sources = Sources(choices)
    writer = sources.writer((*PRODUCING, "yield a[i : i + 2]", "yield a[i : i + 2]"), PRODUCING_CONTROL)
    body = [*writer.statements(2, 1, 2), writer.filled("for i in range(n + 1):\n    yield $V\n$O", 1)]
    steps = sources.writer(DRIVING, ("for i in range(3):\n$O",))
    steps.leaves["C"] = ("len(seen) % 3 == 0",)
    start = ("i, seen = 0, []", ADVANCE, "g, h = kernel(a, n, m, k, log), kernel(a, n, m + 1, k, log)")
    driver = statement("{0}\n{1}\n    return seen", block(map(statement, start)), block(steps.statements(1, 5, 9)))
    # Python may store only such types as the list had when the call began.
    return sources.program([*body, statement("yield from ()")], log="[0]", driver=driver, suits_a_sandbox=False)
