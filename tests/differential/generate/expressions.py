"""Random scalar expressions of a wanted type."""

import dataclasses

from support.arrays import DTYPES, special_values

from ..tree import BOOL, COMPLEX, FLOAT, INT, Node, Type, apply

ARITHMETIC = ("{0} + {1}", "{0} - {1}", "{0} * {1}")
DIVISIONS = ("{0} / {1}", "{0} // {1}", "{0} % {1}", "divmod({0}, {1})[1]")
BITWISE = ("{0} & {1}", "{0} | {1}", "{0} ^ {1}")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
UNARY = ("-{0}", "+{0}", "abs({0})", "{0} * 2", "{0} / 4", "{0} + 0", "{0} * 1", "{0} * 0", "{0} - {0}", "{0} * {0}")
INTEGER_UNARY = (
    *("~{0}", "{0} << 1", "{0} << 5", "{0} >> 1", "{0} >> 7", "{0} & 7", "{0} ** 2", "{0} ** 3", "np.sign({0})"),
    *("{0} // 2", "{0} // 8", "{0} // 3", "{0} // 10", "{0} % 2", "{0} % 16", "{0} % 7", "{0} // -4", "{0} % -3"),
)
FLOAT_UNARY = ("np.floor({0})", "np.ceil({0})", "np.rint({0})", "np.trunc({0})", "np.sqrt({0})", "np.sign({0})")
# CPython, NumPy and kernbox may each round these differently, or pick another zero.
APPROXIMATE = (
    *("np.exp({0})", "np.log({0})", "np.sin({0})", "np.cos({0})", "np.tanh({0})", "np.log1p({0})", "np.arctan({0})"),
    *("np.hypot({0}, {1})", "np.arctan2({0}, {1})", "{0} ** 2", "{0} ** 3", "np.abs({0}) ** 1.5"),
)
EXTREMES = ("np.minimum({0}, {1})", "np.maximum({0}, {1})", "np.fmin({0}, {1})", "np.fmax({0}, {1})")
MATH = ("math.sqrt(abs({0}))", "math.erf({0})", "math.tanh({0})", "math.atan({0})", "math.log(abs({0}) + 1)")
RAISING_MATH = ("math.sqrt({0})", "math.log({0})", "math.exp({0})", "math.sin({0})", "math.asin({0})")


def passing_for(ty, node):
    return dataclasses.replace(node, type=ty)


def approximate(template, *operands):
    formula = template.format("x", "y")
    slots = ", ".join(f"{{{position}}}" for position in range(len(operands)))
    return apply(template, *operands, watched=f"approximately({formula!r}, {slots})")


def operate(template, *operands):
    """Complex products, quotients and magnitudes depend on the order of rounding, which NumPy does not fix."""
    is_complex = any(operand.type.kind == "c" for operand in operands)
    if is_complex and any(operator in template for operator in ("*", "/", "abs")):
        return approximate(template, *operands)
    return apply(template, *operands)


class Expressions:
    """Each program uses a few types and leaves some forms out, so that the rest meet more often."""

    def __init__(self, choices):
        self.choices = choices
        self.variables = {}
        self.arrays = {}
        self.indices = []
        self.helpers = {}
        self.is_risky = choices.random() < 0.3
        self.mixes_types = choices.random() < 0.5
        # Most faults need little code, and the time that a program takes goes with its size.
        self.is_small = choices.random() < 0.8
        self.left_out = {}
        common = ("float64", "float64", "float64", "float32", "float32", "int64", "int64", "int32", "uint8")
        count = choices.choice((1, 1, 2, 3))
        self.dtypes = [choices.choice(common if self.chance(0.6) else DTYPES) for _ in range(count)]

    def chance(self, probability):
        return self.choices.random() < probability

    def pick(self, options):
        return self.choices.choice(list(options))

    def one_of(self, weights, *arguments):
        """Calls forms, drawn by weight, until one applies. The first is never left out and always applies."""
        first, *rest = weights
        forms = [first, *(form for form in rest if not self.left_out.setdefault(form.__name__, self.chance(0.3)))]
        while True:
            (form,) = self.choices.choices(forms, [weights[form] for form in forms])
            if node := form(*arguments):
                return node

    def any_type(self):
        if self.chance(0.75):
            return Type(self.pick(self.dtypes))
        return self.pick((INT, INT, FLOAT, FLOAT, BOOL, COMPLEX if "complex128" in self.dtypes else FLOAT))

    def near_type(self, ty):
        return ty if self.chance(0.8) else self.any_type()

    def stand_ins(self, ty):
        """The types that have all the operations of this one."""
        lower = {"i": "iu", "u": "iu", "f": "iuf", "c": "iufc"}.get(ty.kind, "")
        others = (INT, INT, FLOAT, FLOAT, *map(Type, self.dtypes))
        return [other for other in others if other.kind in lower] or [BOOL]

    def stand_in(self, ty):
        """The type of a value that meets one of this type. With a signed integer, a uint64 would give a float."""
        is_mixed = self.mixes_types and "uint64" not in self.dtypes and self.chance(0.4)
        return self.pick(self.stand_ins(ty)) if is_mixed else ty

    def meeting(self, ty, depth=2):
        """An expression for a place where paths meet."""
        return passing_for(ty, self.expression(self.stand_in(ty), depth))

    def seed(self, ty):
        """A literal for a place where paths will meet."""
        return passing_for(ty, self.literal(self.stand_in(ty)))

    def expression(self, ty, depth=2):
        depth -= self.is_small and self.chance(0.6)
        if depth <= 0:
            return self.convert(self.leaf(ty, 0), ty)
        if ty.kind == "b" and self.chance(0.7):
            return self.convert(self.condition(depth - 1), ty)
        weights = {self.leaf: 3, self.arithmetic: 6, self.division: 1, self.bitwise: 2, self.unary: 3}
        weights |= {self.function: 1, self.extreme: 1, self.conditional: 1, self.call: 1, self.tuple_item: 0.2}
        return self.convert(self.one_of(weights, ty, depth - 1), ty)

    def convert(self, node, ty):
        """Casts, in a way that keeps a float in the range of an integer unless the program is risky."""
        source = node.type
        if source == ty:
            return node
        if source.kind == "c" and ty.kind != "c":
            return self.convert(apply(self.pick(("{0}.real", "{0}.imag")), node), ty)
        cast = f"{{0}}.astype({ty.element.constructor})" if ty.rank else f"{ty.constructor}({{0}})"
        if source.kind == "f" and ty.kind in "iu":
            if not (self.is_risky and self.chance(0.3)):
                node = apply(f"np.fmin(np.fmax({{0}}, {-100 if ty.kind == 'i' else 0}), 100)", node)
            return Node(cast, (node,), ty, None if ty.python else cast.format(f"castable({{0}}, {ty.dtype!r})"))
        if source == INT and ty.kind in "iu" and ty.dtype != "int64" and not self.is_risky:
            node = apply("np.int64({0})", node)
        return Node(cast, (node,), ty)

    def leaf(self, ty, depth):
        if self.arrays and self.chance(0.55):
            return self.load(self.preferring(ty, self.arrays))
        if self.variables and self.chance(0.85):
            return self.variable(self.preferring(ty, self.variables))
        return self.literal(ty)

    def variable(self, name):
        return Node(name, type=self.variables[name])

    def preferring(self, ty, names):
        alike = [name for name in names if names[name]._replace(rank=0) == ty._replace(rank=0)]
        return self.pick(alike if alike and self.chance(0.85) else names)

    def literal(self, ty):
        if self.chance(0.1):
            return ty.literal(self.pick(special_values(ty.dtype)))
        pool = {"b": (0, 1), "u": (0, 1, 2, 3, 100), "i": (0, 1, 2, 3, -1, -5, 100), "c": (1j, 0.5 - 2j)}
        return ty.literal(self.pick(pool.get(ty.kind, (0, 1, 2, 0.5, -1.5, 0.1, 3))))

    def operands(self, ty, depth):
        left, right = self.expression(ty, depth), self.expression(self.near_type(ty), depth)
        if self.chance(0.2):
            right = (FLOAT if ty.kind in "fc" else INT).literal(self.pick((1, 2, 3, 7, 0.5, 0.1)))
        elif right.type == INT and ty.kind in "iu" and ty.dtype != "int64" and not self.is_risky:
            right = apply("{0} & 63", right)
        return (left, right) if self.chance(0.7) else (right, left)

    def arithmetic(self, ty, depth):
        return operate(self.pick(ARITHMETIC), *self.operands(ty, depth))

    def division(self, ty, depth):
        left, right = self.operands(ty, depth)
        if right.type.python and not self.is_risky:
            right = right.type.kind != "c" and apply("abs({0}) + 1", right)
        return right and operate(
            "{0} / {1}" if ty.kind in "fc" and self.chance(0.7) else self.pick(DIVISIONS), left, right
        )

    def bitwise(self, ty, depth):
        if ty.kind not in "biu":
            return None
        left, right = self.operands(ty, depth)
        if self.chance(0.25):
            count = right if self.is_risky and not (left.type.python and right.type.python) else apply("{0} & 7", right)
            return count and apply(self.pick(("{0} << {1}", "{0} >> {1}")), left, count)
        return apply(self.pick(BITWISE), left, right)

    def unary(self, ty, depth):
        templates = UNARY + (INTEGER_UNARY if ty.kind in "iu" else FLOAT_UNARY if ty.kind == "f" else ())
        if ty == INT and self.chance(0.1):
            rounding = self.pick(("round({0})", "math.floor({0})", "math.ceil({0})"))
            return apply(rounding, self.expression(FLOAT, depth))
        return operate(self.pick(templates), self.expression(ty, depth))

    def function(self, ty, depth):
        if ty.kind != "f":
            return None
        template = self.pick(APPROXIMATE if ty.rank else APPROXIMATE + MATH + RAISING_MATH * self.is_risky)
        return approximate(template, *(self.expression(ty, depth) for _ in range(1 + ("{1}" in template))))

    def extreme(self, ty, depth):
        if ty.kind == "c":
            return None
        left, right = self.meeting(ty, depth), self.meeting(ty, depth)
        if ty.rank or self.chance(0.3):
            return (approximate if ty.kind == "f" else apply)(self.pick(EXTREMES), left, right)
        return apply(self.pick(("min({0}, {1})", "max({0}, {1})", "{0} or {1}", "{0} and {1}")), left, right)

    def conditional(self, ty, depth):
        yes, no = self.meeting(ty, depth), self.meeting(ty, depth)
        return Node("{1} if {0} else {2}", (self.condition(depth), yes, no), ty)

    def tuple_item(self, ty, depth):
        items = [self.meeting(ty, depth) for _ in range(2)]
        return Node("({0}, {1})[{2} % 2]", (*items, self.expression(INT, 0)), ty)

    def call(self, ty, depth):
        if not self.helpers:
            return None
        name = self.pick(self.helpers)
        parameters, result = self.helpers[name]
        template = name + self.pick(("({0}, {1})", "({0}, y={1})"))
        return Node(template, tuple(self.expression(parameter, depth) for parameter in parameters), result)

    def condition(self, depth=1):
        """A Python or NumPy bool."""
        if depth > 0 and self.chance(0.25):
            left, right = (self.condition(depth - 1) for _ in range(2))
            template = self.pick(("{0} and {1}", "{0} or {1}", "{0} & {1}", "not {0} or not {1}"))
            # It can do only what both can, and NumPy's bool can do less.
            return passing_for(BOOL if left.type == right.type == BOOL else Type("bool"), apply(template, left, right))
        if self.indices and self.chance(0.2):
            index = Node(self.pick(self.indices), type=INT)
            return apply(self.pick(("{0} % 2 == 0", "{0} % 3 != 1", "{0} > 0", "{0} < 20", "{0} == 35")), index)
        left, right = self.operands(self.any_type(), depth)
        if "c" in (left.type.kind, right.type.kind):
            return apply(self.pick(("{0} == {1}", "{0} != {1}")), left, right)
        if self.chance(0.1):
            return apply(self.pick(("bool({0})", "not {0}", "np.isnan({0})", "math.isfinite({0})")), left)
        if self.chance(0.1):
            return self.convert(apply("0 <= {0}", left), BOOL)
        return apply(f"{{0}} {self.pick(COMPARISONS)} {{1}}", left, right)

    def load(self, name):
        subscript, indices = self.subscript(name)
        return Node(subscript, indices, self.arrays[name].element)

    def subscript(self, name):
        if self.arrays[name].rank == 1:
            return f"{name}[{{0}}]", (self.index(),)
        first, second = self.index(), self.index()
        if len(self.indices) > 1 and self.chance(0.6):
            first, second = (self.index(variable) for variable in self.choices.sample(self.indices, 2))
        return name + self.pick(("[{0}, {1}]", "[{0}, {1}]", "[{0}][{1}]")), (first, second)

    def index(self, variable=None):
        if not self.indices or self.chance(0.05):
            return Node(self.pick(("0", "0", "-1", "1", "k")), type=INT)
        i, j = variable or self.pick(self.indices), self.pick(self.indices)
        if self.left_out.setdefault("offsets", self.chance(0.2)) or self.chance(0.55):
            return Node(i, type=INT)
        if self.left_out.setdefault("irregular", self.chance(0.5)) or self.chance(0.4):
            affine = (f"{i} + 1", f"{i} - 1", f"{i} + 2", f"{i} - 4", f"{i} + k", f"{i} + {j}")
            return Node(self.pick(affine), type=INT)
        if "p" in self.arrays and self.chance(0.4):
            return Node(f"p[{i}]", type=self.arrays["p"].element)
        irregular = (f"n - 1 - {i}", f"-{i} - 1", f"2 * {i}", f"{i} // 2", f"{i} - {j}", f"({i} + 1) % n", f"k * {i}")
        return Node(self.pick((*irregular, f"max({i} - 1, 0)", f"min({i} + 1, n - 1)", f"{i} & 3")), type=INT)
