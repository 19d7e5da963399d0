"""A seeded generator of functions that use the whole kernel language."""

import random

NAMES = ("a", "b", "c", "x", "y")
CONSTANTS = ("0", "1", "2", "-3", "7", "300", "0.5", "-0.0", "1e999", "True", "None", "'s'", "2j", "(1, 2)")
BINARY = ("+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>", "@")
COMPARISONS = ("<", "<=", "==", "!=", ">", ">=", "in", "not in", "is", "is not")


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.yields = self.chance(0.1)
        self.in_comprehension = False
        self.may_jump = True

    def chance(self, probability):
        return self.random.random() < probability

    def function(self):
        return "\n".join(["def f(a, b, c, x, y):", *self.block(3, in_loop=False, longest=4)]) + "\n"

    def value(self, depth):
        return self.pick(CONSTANTS) if self.chance(0.15) else self.expression(depth)

    def several(self, depth, fewest, most):
        return [self.value(depth) for _ in range(self.random.randint(fewest, most))]

    def test(self, depth):
        if depth <= 0 or self.chance(0.35):
            return self.expression(depth - 1)
        return self.pick([self.boolean, self.boolean, self.comparison, self.negation, self.conditional])(depth - 1)

    def expression(self, depth):
        """Never a constant, so that no branch is removed as dead."""
        if depth <= 0 or self.chance(0.25):
            return self.pick(NAMES)
        forms = [self.binary, self.boolean, self.comparison, self.conditional, self.call, self.item] * 2
        forms += [
            self.negation,
            self.unary,
            self.display,
            self.comprehension,
            self.walrus,
            self.formatted,
            self.lambda_,
        ]
        return self.pick(forms)(depth - 1)

    def binary(self, depth):
        sides = [self.expression(depth), self.value(depth)]
        self.random.shuffle(sides)
        return f"({sides[0]} {self.pick(BINARY)} {sides[1]})"

    def unary(self, depth):
        return f"({self.pick('-+~')}{self.expression(depth)})"

    def negation(self, depth):
        return f"(not {self.test(depth)})"

    def boolean(self, depth):
        operands = [self.test(depth + self.chance(0.3)) for _ in range(self.pick([2, 2, 3]))]
        return "(" + self.pick([" and ", " or "]).join(operands) + ")"

    def comparison(self, depth):
        links = (f" {self.pick(COMPARISONS)} {self.value(depth)}" for _ in range(self.pick([1, 1, 1, 2, 3])))
        return f"({self.expression(depth)}{''.join(links)})"

    def conditional(self, depth):
        return f"({self.expression(depth)} if {self.test(depth)} else {self.expression(depth)})"

    def call(self, depth):
        arguments = self.several(depth, 0, 2)
        extras = ("*", "p=", "**", "q=")
        arguments += [extra + self.expression(depth) for extra in extras if self.chance(0.15)]
        return f"{self.pick(['g', 'np.sin', 'a.method', 'b'])}({', '.join(arguments)})"

    def index(self, depth):
        if self.chance(0.6):
            return self.value(depth)
        return ":".join(self.value(depth) if self.chance(0.6) else "" for _ in range(self.pick([2, 2, 3])))

    def item(self, depth):
        if self.chance(0.2):
            return f"{self.pick(NAMES)}.field"
        return f"{self.pick(NAMES)}[{', '.join(self.index(depth) for _ in range(self.pick([1, 1, 2])))}]"

    def display(self, depth):
        parts = [self.expression(depth), *self.several(depth, 0, 2)]
        if self.chance(0.2):
            return "{" + ", ".join(self.pick(["'k': ", "a: ", "**"]) + part for part in parts) + "}"
        opening, closing = self.pick(["()", "[]", "{}"])
        return opening + "".join(f"{'*' if self.chance(0.15) else ''}{part}, " for part in parts) + closing

    def comprehension(self, depth):
        outer, self.in_comprehension = self.in_comprehension, True
        clauses = ""
        for _ in range(self.pick([1, 1, 2])):
            clauses += f" for {self.pick(['i', 'x', 'i, y'])} in {self.expression(depth)}"
            clauses += "".join(f" if {self.test(depth)}" for _ in range(self.pick([0, 0, 1, 2])))
        element = self.value(depth)
        self.in_comprehension = outer
        form = self.pick(["[%s]", "[%s]", "(%s)", "any(%s)", "tuple(%s)", "{%s}", "{x: %s}"])
        return form % (element + clauses)

    def walrus(self, depth):
        return self.call(depth) if self.in_comprehension else f"({self.pick(NAMES)} := {self.expression(depth)})"

    def formatted(self, _):
        fields = (self.pick(["{a}", "{b!r}", "{x:.2f}", "{y!s:>{c}}", "text ", "{{", "\\n"]) for _ in range(2))
        return f'f"{{{self.pick(NAMES)}}}{"".join(fields)}"'

    def lambda_(self, depth):
        parameters = self.pick(["", "x", "x, i=2", f"*r, i={self.pick(NAMES)}"])
        return f"g(lambda {parameters}: {self.value(depth)})"

    def target(self, depth):
        if depth > 0 and self.chance(0.2):
            parts = [self.target(depth - 1) for _ in range(self.pick([2, 3]))]
            parts[-1] = ("*" if self.chance(0.2) else "") + parts[-1]
            return f"({', '.join(parts)})"
        return self.item(1) if self.chance(0.25) else self.pick(NAMES)

    def simple(self):
        depth = self.pick([1, 1, 2, 3])
        match self.random.randrange(14):
            case 0 | 1:
                return f"{self.target(0)} {self.pick(BINARY)}= {self.value(depth)}"
            case 2:
                count = self.random.randint(2, 4)
                targets = ", ".join(self.target(1) for _ in range(count))
                return f"{targets} = {', '.join(self.several(1, count, count))}"
            case 3:
                return f"{self.target(1)} = {self.target(1)} = {self.value(depth)}"
            case 4:
                return f"del {self.item(1)}"
            case 5:
                return f"assert {self.test(depth)}" + self.pick(["", f", {self.value(1)}"])
            case 6 | 7:
                return self.call(depth)
            case 8 if self.yields:
                return self.pick(["yield %s", "x = yield %s", "yield from %s"]) % self.value(depth)
            case 9 if self.chance(0.3):
                return self.pick(["import math", "from math import e as y, pi", "import os.path as m", "pass"])
        return f"{self.target(2)} = {self.value(depth)}"

    def jump(self, in_loop):
        jumps = ["return", "return 1", f"return {self.value(2)}", "raise E", f"raise E({self.value(1)}) from None"]
        return self.pick(jumps + ["break", "continue"] * 4 * in_loop)

    def block(self, depth, *, in_loop, longest=2):
        lines = []
        for _ in range(self.random.randint(1, longest)):
            lines += self.compound(depth - 1, in_loop) if depth > 0 and self.chance(0.5) else [self.simple()]
        if self.may_jump and self.chance(0.25):
            lines = [*lines[: 0 if self.chance(0.5) else None], self.jump(in_loop)]
        return ["    " + line for line in lines]

    def cleanup(self, depth):
        """The body of a `finally`. It has no jump, which would swallow what stops a function that runs for ever."""
        outer, self.may_jump = self.may_jump, False
        lines = self.block(min(depth, 1), in_loop=False)
        self.may_jump = outer
        return lines

    def compound(self, depth, in_loop):
        def suite(header, in_loop=in_loop):
            return [header + ":", *self.block(depth, in_loop=in_loop)]

        def maybe(probability, header):
            return suite(header) if self.chance(probability) else []

        match self.random.randrange(11):
            case 0 | 1:
                return suite(f"for {self.target(1)} in {self.expression(2)}", in_loop=True) + maybe(0.2, "else")
            case 2:
                return suite(f"while {self.test(2)}", in_loop=True) + maybe(0.2, "else")
            case 3:
                return [*suite("while True", in_loop=True), f"    if {self.test(1)}: break"]
            case 4:
                lines = ["try:", f"    {self.call(1)}", *self.block(depth, in_loop=in_loop)]
                if self.chance(0.3):
                    return [*lines, "finally:", *self.cleanup(depth)]
                lines += maybe(0.3, "except (E, KeyError) as error") + suite(self.pick(["except", "except E"]))
                return lines + maybe(0.3, "else") + (["finally:", *self.cleanup(depth)] if self.chance(0.2) else [])
            case 5 if self.chance(0.5):
                header = f"def inner(x, y={self.value(1)}, *, i={self.value(0)}):"
                return [header, "    nonlocal a, b, c", *self.block(depth, in_loop=False), "g(inner)"]
            case 5 if self.chance(0.5):
                return suite(f"with {self.expression(1)}" + self.pick(["", " as x"]))
        return suite(f"if {self.test(2)}") + maybe(0.25, f"elif {self.test(2)}") + maybe(0.4, "else")
