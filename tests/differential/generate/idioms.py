"""Short loops of the shapes that people write, which the vectoriser treats specially and chance seldom makes."""

from ..tree import INT, Node, Type, block, result_type, statement
from .statements import Statements

# Of two integers that were widened from narrow elements.
WIDE_FORMULAS = (
    *("({0} + {1}) >> 1", "({0} + {1} + 1) // 2"),
    *("min({0} + {1}, 255)", "max({0} - {1}, 0)", "abs({0} - {1})"),
    *("({0} * 77 + {1} * 150) >> 8", "{0} * {1}", "{0} * {1} // 256", "({0} - {1}) * ({0} - {1})", "-{0}", "~{0} >> 2"),
    *("({0} << 8) | {1}", "{0} if {0} - {1} > 100 else {1}", "({0} - {1}) % 16", "({0} - {1}) // 4", "{0} << 9 >> 3"),
    *("max(-128, min(127, {0} + {1}))", "({0} ^ {1}) + 32700", "{0} * 300 if {0} + {1} < 256 else 7"),
    "({0} + {1}) // 3",
)


class IdiomStatements(Statements):
    """Expressions are shallow, so that one odd operation does not keep a whole loop scalar."""

    def __init__(self, choices):
        super().__init__(choices)
        self.dtypes = self.dtypes[: self.pick((1, 1, 2))]
        if self.chance(0.3):
            self.dtypes = choices.choices(("uint8", "uint8", "int8", "int16", "uint16", "int32"), k=2)
        self.weights |= {self.lag: 3, self.advance: 3, self.compaction: 1, self.last_match: 2, self.scatter: 1}
        self.weights |= {self.running_best: 2, self.early_return: 0.7, self.search: 0.7}
        self.weights |= {self.recurrence: 3, self.echo: 3, self.widened: 4}

    def expression(self, ty, depth=2):
        return super().expression(ty, min(depth, self.pick((0, 1, 1))))

    def condition(self, depth=1):
        return super().condition(min(depth, self.pick((0, 0, 0, 1))))

    def index(self, variable=None):
        if "cursor" in self.variables and not self.left_out.setdefault("cursor", self.chance(0.5)) and self.chance(0.3):
            return self.variable("cursor")
        if self.indices and not self.left_out.setdefault("far", self.chance(0.6)) and self.chance(0.3):
            templates = ("{0} + q", "{0} * q", "q - {0}", "{0} * q + k", "{0} + q - q", "np.uint8({0} & 255) + k % 3")
            narrow = ("np.int8(np.int64({0}) * 5)", "np.uint32(np.int64({0}) - 1)", "np.uint8(np.int64({0})) * 3")
            return Node(self.pick(templates + narrow), (Node(self.innermost(), type=INT),), INT)
        return super().index(variable)

    def innermost(self):
        return self.indices[-1] if self.indices else "0"

    def lag(self, depth):
        """Uses a variable, then gives it an element for the next iteration to use."""
        name = self.pick(self.assignable)
        ty, target = self.variables[name], self.target()
        subscript, indices = self.subscript(target)
        used = self.convert(self.variable(name), self.arrays[target].element)
        use = statement(f"{subscript} = {{{len(indices)}}}", *indices, used)
        if self.chance(0.5):
            use = statement("if {0} != {1}:\n{2}", self.variable(name), self.expression(ty), self.suite(0, 1))
        element = self.convert(self.load(self.preferring(ty, self.arrays)), ty)
        return statement("if True:\n{0}", block([use, statement(f"{name} = {{0}}", element)]))

    def advance(self, depth):
        return statement(f"cursor {self.pick(('+= 1', '+= 1', '+= 2', '-= 1', '+= k'))}")

    def compaction(self, depth):
        name = self.target()
        template = f"if {{0}}:\n    {name}[cursor] = {{1}}\n    cursor += 1"
        return statement(template, self.condition(), self.expression(self.arrays[name].element))

    def last_match(self, depth):
        name = self.pick(self.assignable)
        ty = self.variables[name]
        value = self.pick((self.meeting(ty), self.seed(ty), self.convert(Node(self.innermost(), type=INT), ty)))
        return statement(f"if {{0}}:\n    {name} = {{1}}", self.condition(), value)

    def search(self, depth):
        found = self.last_match(depth)
        return self.loop_depth and statement(f"{found.template}\n    break", *found.children)

    def recurrence(self, depth):
        """Stores an element that a later iteration reads."""
        name, i = self.target(), self.innermost()
        ty = self.arrays[name].element
        near = Node(f"{name}[{i} {self.pick(('- 1', '- 1', '+ 1', '- 2', '- k'))}]", type=ty)
        value = Node(f"{{0}} {self.operator_for(ty)} {{1}}", (near, self.expression(ty)), ty)
        if ty.kind == "c":
            return None
        return statement(f"{name}[{i}] = {{0}}", value)

    def echo(self, depth):
        """Stores an element that is read about one group of lanes later."""
        name, i = self.target(), self.innermost()
        ty, distance = self.arrays[name].element, self.pick((2, 4, 8, 8, 16, 16, 32)) + self.pick((-1, -1, 0, 1))
        value = self.convert(Node(f"{name}[{i}] + 1", type=result_type("{0} + 1", ty)), ty)
        return statement(f"{name}[{i} + {distance}] = {{0}}", value)

    def widened(self, depth):
        """Computes on narrow integers in a wide type, and narrows or sums the result."""
        narrow = [name for name, ty in self.arrays.items() if ty.kind in "biu" and ty.dtype[-2:] != "64"]
        if not narrow:
            return None
        wide = self.pick((INT, INT, Type("int64"), Type("int32")))
        operands = [self.convert(self.load(self.pick(narrow)), wide) for _ in range(3)]
        value = self.wide_formula(tuple(operands[:2]), wide)
        if self.chance(0.4):
            value = self.wide_formula((value, operands[2]), wide)
        if self.chance(0.3):
            return statement("cursor += int({0})", value)
        name = self.target()
        return statement(f"{name}[{self.innermost()}] = {{0}}", self.convert(value, self.arrays[name].element))

    def wide_formula(self, operands, wide):
        return Node(self.pick(WIDE_FORMULAS), operands, wide)

    def scatter(self, depth):
        name = self.target()
        ty = self.arrays[name].element
        return statement(f"{name}[p[{self.innermost()}]] {self.operator_for(ty)}= {{0}}", self.expression(ty))

    def counting_while(self, body):
        """The index moves first, so that `continue` cannot skip it."""
        index = self.fresh("i")
        start, test, step = self.pick((("-1", "+ 1 < n", "+= 1"), ("n", "> 0", "-= 1"), ("-2", "< n - 2", "+= 2")))
        with self.scope():
            self.variables[index] = INT
            self.indices.append(index)
            return self.loop(f"{index} = {start}\nwhile {index} {test}:\n    {index} {step}", (), body, 2)
