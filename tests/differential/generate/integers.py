"""Python ints near the limits of 32, 53 and 64 bits."""

from ..tree import BOOL, FLOAT, INT, Node, Type, apply, block, statement
from .expressions import COMPARISONS
from .inputs import near_a_limit
from .statements import Statements

MASK = "0xFFFFFFFFFFFFFFFF"
OPERATIONS = (
    *("{0} + {1}", "{0} - {1}", "{0} * {1}") * 3,
    *("{0} // {1}", "{0} % {1}", "{0} & {1}", "{0} | {1}", "{0} ^ {1}", "divmod({0}, {1})[0]", "divmod({0}, {1})[1]"),
    *("{0} << {1} % 70", "{0} >> {1} % 70", "{0} << 1", "{0} << 32", "{0} >> 1", "{0} >> 63", "{0} // -1"),
    *("{0} ** 2", "{0} ** 3", "{0} ** ({1} % 5)", "({0} % 7 - 3) ** ({1} % 70)", "-{0}", "~{0}", "abs({0})"),
    *("min({0}, {1})", "max({0}, {1})", "sum(({0}, {1}))", "{0}.bit_length()"),
)
REDUCTIONS = (
    *("{0} * {1} % {2}", "{0} * {1} % 1000000007", "{0} * {1} % 2305843009213693951", "pow({0}, {1} % 99, {2})"),
    *("{0} * {1} & 0xFFFFFFFF", "({0} * {1} + {2}) % 2**32", "({0} << 13 ^ {1}) & 0x7FFFFFFFFFFFFFFF"),
)
# Their results may be 2**63 or more.
UNSIGNED = (f"{{0}} & {MASK}", f"{{0}} * {{1}} & {MASK}", f"({{0}} - {{1}}) & {MASK}", "({0} * {1} + {2}) % 2**64")
FROM_FLOATS = ("int(float({0}))", "round({0} / 2)", "math.floor({0} * 0.75)", "int({0} * 2.0)")
TO_FLOATS = ("float({0})", "{0} / {1}", "{0} * 0.5", "{0} - float({1})", "math.sqrt(abs({0}))")
CHANGES = ("items.append({0})", "items[-1] = {0}", "table[k] = {0}", "table[{0}] = {1}", "seen.add({0})")
READS = ("items[-1]", "table.get({0}, {1})", "max(items)", "items.count({0})", "len(seen - {{{0}}})")
HANDLED = ("OverflowError", "ArithmeticError", "Exception", "ZeroDivisionError")

# `H` is the state, which each step leaves within 64 bits, `G` another such state, and `{0}` any int.
MULTIPLIERS = ("31", "65599", "0x100000001B3", "6364136223846793005", "0x9E3779B97F4A7C15", "0xBF58476D1CE4E5B9")
MASKED_STEPS = (
    *("H = (H * C + {0}) CUT", "H = (H ^ {0}) * C CUT", "H = (H - {0}) CUT", "H = ~H CUT", "H = -H * G CUT"),
    *("H = (H << 13 | H >> 51) CUT", "H = (H ^ H << 7) CUT", "H = H ** 3 CUT", "H = (H + G + C) CUT", "H ^= H >> 29"),
    *("H ^= {0}\nH *= C\nH &= " + MASK, "H += {0}\nH += H << 10\nH %= 2**32", "H, G = G, (H + G) CUT", "H ^= G"),
    *("H = (H * C >> 64 ^ H * C) CUT", "H = mixed(H + {0}) CUT", "H = (H * C if H & 1 else H + {0}) CUT"),
)
MODULAR_STEPS = ("H = H * G % M", "H = (H * C + {0}) % M", "H = H * {0} % M", "H = pow(H, 65537, M)", "H = H**2 % M")
CUTS = (f"& {MASK}", f"& {MASK}", "% 2**64", "& 0xFFFFFFFF", "% 2**32", "& (1 << 61) - 1")
MODULI = ("1000000007", "(2**61 - 1)", "(2**64 - 59)", "(G | 1)")


class IntegerStatements(Statements):
    """Under `overflow="wrap"` and `"raise"`, ints stay signed, and no operation has only constants, which are exact."""

    def __init__(self, choices, overflow=None):
        super().__init__(choices)
        self.overflow, self.mixes_types = overflow, False
        self.is_signed = overflow is not None or self.chance(0.4)
        self.dtypes = choices.choices(("int64", "int64", "int32", "float64", "float32", "uint64", "uint32"), k=2)
        self.weights = {self.assignment: 5, self.definition: 1, self.accumulation: 4, self.branch: 2, self.jump: 0.5}
        self.weights |= {self.conversion: 2, self.store: 1.5, self.change: 1.5, self.exchange: 0.5}
        self.weights |= {self.for_loop: 1.5, self.while_loop: 0.5, self.attempt: 4 if overflow == "raise" else 1}
        self.converted = {}

    def prologue(self):
        self.converted = {"real": FLOAT, "scalar": Type(self.pick(self.dtypes))}
        starts = (f"{name} = {ty.literal(0).template}" for name, ty in self.converted.items())
        return [statement(line) for line in (*starts, "items = [g]", "table = {{0: h}}", "seen = {{j}}")]

    def helper_definitions(self):
        return block([])

    def any_type(self):
        return INT

    def literal(self, ty):
        return self.variable(self.pick("ghj")) if ty == INT else super().literal(ty)

    def constant(self):
        value = near_a_limit(self.choices) if self.chance(0.6) else self.pick((1, 2, 3, -1, -7, 10))
        if not self.is_signed and self.chance(0.1):
            value = self.pick((2**63, 2**64 - 1, 2**64 - 59, 2**63 + 1))
        return Node(str(value), type=INT)

    def leaf(self, ty, depth):
        elements = [name for name, array in self.arrays.items() if array.kind in ("i" if self.is_signed else "iu")]
        if elements and self.indices and self.chance(0.25):
            return Node("int({0})", (self.load(self.pick(elements)),), INT)
        return self.variable(self.pick(name for name, other in self.variables.items() if other == INT))

    def operands(self, ty, depth, count=2):
        others = (self.constant() if self.chance(0.35) else self.expression(INT, depth) for _ in range(count - 1))
        return self.expression(INT, depth), *others

    def expression(self, ty, depth=2):
        if ty != INT:
            return Node(f"{ty.constructor}({{0}})", (self.expression(INT, depth),), ty)
        if depth <= 0 or self.chance(0.3 if self.is_small else 0.15):
            return self.leaf(INT, 0)
        # Where in a longer expression the error is raised, if at all, is left open.
        depth = 0 if self.overflow == "raise" else self.pick((0, depth - 1))
        if self.chance(0.07):
            return self.conditional(INT, depth)
        groups = [OPERATIONS] * 10 + [REDUCTIONS] * 3 + [READS]
        groups += [UNSIGNED] * 3 * (not self.is_signed) + [FROM_FLOATS] * (self.overflow is None)
        return self.formula(self.pick(self.pick(groups)), depth, INT)

    def formula(self, template, depth, ty):
        count = 1 + ("{1}" in template) + ("{2}" in template)
        return Node(template, self.operands(INT, depth, count), ty)

    def condition(self, depth=1):
        left, right = self.operands(INT, min(depth, 1))
        if self.chance(0.2):
            right = Node("float({0})", (right,), FLOAT)
        elif self.arrays and self.chance(0.15):
            right = self.load(self.pick(self.arrays))
        if self.chance(0.1):
            return Node(self.pick(("not {0}", "{0} in items", "{0} in seen", "{0} in table")), (left,), BOOL)
        return apply(f"{{0}} {self.pick(COMPARISONS)} {{1}}", left, right)

    def accumulation(self, depth):
        name = self.pick(name for name in self.assignable if self.variables[name] == INT)
        term = self.constant() if self.chance(0.3) else self.expression(INT, self.overflow != "raise")
        return statement(f"{name} {self.pick('++++--*^|')}= {{0}}", term)

    def conversion(self, depth):
        name = self.pick(self.converted)
        ty = self.converted[name]
        if ty == FLOAT:
            return statement("real = {0}", self.formula(self.pick(TO_FLOATS), 1, FLOAT))
        template = self.pick((f"scalar = {ty.constructor}({{0}})", "scalar += {0}", "scalar = {0} * scalar"))
        return statement(template, self.expression(INT, 1))

    def store(self, depth):
        subscript, indices = self.subscript(self.target())
        return statement(f"{subscript} = {{{len(indices)}}}", *indices, self.expression(INT, 1))

    def index(self, variable=None):
        return Node(self.pick(("0", "-1", *(f"{index} % len(a)" for index in self.indices))), type=INT)

    def change(self, depth):
        return statement(self.pick(CHANGES), *self.operands(INT, 1))

    def exchange(self, depth):
        names = [name for name in self.assignable if self.variables[name] == INT]
        first, second = self.choices.sample(names, 2)
        return statement(f"{first}, {second} = {second}, {{0}}", self.expression(INT, 1))

    def attempt(self, depth):
        if depth <= 0:
            return None
        return statement(f"try:\n{{0}}\nexcept {self.pick(HANDLED)}:\n{{1}}", self.suite(depth + 1), self.suite(1, 1))

    def for_head(self):
        index = self.fresh("i")
        return f"for {index} in range({self.pick(('m', 'm', '3', 'n'))}):", index

    def term(self):
        """Of a sum in `prange`, whose size is such that some sums of 20,000 fit and others do not."""
        scale = f"({self.pick('ghj')} >> {self.pick((0, 12, 13, 14, 15, 20, 30))})"
        terms = ("{}", "{} + i", "{} * i", "{} * int(a[i])", "{} if i < n // 2 else -{}", "{} if i % 2 else -{}")
        terms += ("{} * i % 1000000007", "{} * {} * i & 0xFFFFFFFF", "int(a[i])")
        return Node(self.pick(terms).replace("{}", scale), type=INT)

    def hash_step(self, depth):
        first, second = self.choices.sample(("state", "other"), 2)
        template = self.pick(self.pick((MASKED_STEPS, MASKED_STEPS, MODULAR_STEPS)))
        # `%` and `&` bind differently.
        if template.endswith(" CUT") and "," not in template:
            template = template.replace(" = ", " = (").replace(" CUT", ") CUT")
        words = {" CUT": f" {self.pick(CUTS)}", " M": f" {self.pick(MODULI)}", " C": f" {self.pick(MULTIPLIERS)}"}
        for word, text in (words | {"H": first, "G": second}).items():
            template = template.replace(word, text)
        return statement(template, self.leaf(INT, 0))
