"""Random statements. A variable keeps the operations of one type, and every loop ends."""

import contextlib
import itertools

from ..tree import INT, Type, block, result_type, statement
from .expressions import Expressions

RANGES = ("{n}", "{n}", "{n}", "{n}", "1, {n}", "1, {n} - 1", "k, {n}", "0, {n}, 2", "{n} - 1, -1, -1", "{n}, 0, -3")
RANGES = (*RANGES, *RANGES, "0, {n}, k", "{n} - 1, k, -k", "-{n}, 0", "-2, {n} - k")
ERRORS = ("ZeroDivisionError", "IndexError", "ValueError", "(OverflowError, ValueError)", "ArithmeticError")


class Statements(Expressions):
    def __init__(self, choices):
        super().__init__(choices)
        self.serial = itertools.count()
        self.assignable = []
        self.loop_depth = 0
        self.deepest_loop = 2
        self.weights = {self.assignment: 3, self.definition: 2, self.accumulation: 3, self.branch: 3, self.jump: 1}
        self.weights |= {self.store: 6, self.update: 3, self.exchange: 0.5, self.running_best: 0.7}

    def allow_everything(self):
        self.weights |= {self.for_loop: 2, self.while_loop: 1, self.attempt: 0.7, self.failure: 0.2}
        self.weights |= {self.early_return: 0.5, self.swap: 0.5, self.matching: 0.5}

    def fresh(self, prefix):
        return f"{prefix}{next(self.serial)}"

    @contextlib.contextmanager
    def scope(self):
        """A risky program sometimes goes on using names that may be unbound."""
        saved = dict(self.variables), list(self.assignable), dict(self.arrays), list(self.indices), self.loop_depth
        yield
        if not (self.is_risky and self.chance(0.2)):
            self.variables, self.assignable = saved[:2]
        self.arrays, self.indices, self.loop_depth = saved[2:]

    def statements(self, depth, most=3):
        most = (most + 1) // 2 if self.is_small else most
        return [self.one_of(self.weights, depth) for _ in range(self.choices.randint(1, most))]

    def suite(self, depth, most=2):
        with self.scope():
            return block(self.statements(depth - 1, most))

    def define(self, value):
        name = self.fresh("v")
        self.variables[name] = value.type
        self.assignable.append(name)
        return statement(f"{name} = {{0}}", value)

    def definition(self, depth):
        return self.define(self.expression(self.any_type()))

    def assignment(self, depth):
        if not self.assignable:
            return self.definition(depth)
        name = self.pick(self.assignable)
        return statement(f"{name} = {{0}}", self.meeting(self.variables[name]))

    def operator_for(self, ty):
        operators = {"b": "|&^", "i": "+++-*|&^", "u": "+++-*|&^", "f": "++++-*", "c": "+-"}
        return self.pick(operators[ty.kind])

    def accumulation(self, depth):
        if not self.assignable:
            return None
        name = self.pick(self.assignable)
        ty = self.variables[name]
        value, operator = self.meeting(ty), self.operator_for(ty)
        if ty.kind != "c" and self.chance(0.25):
            call = self.pick(("min({name}, {{0}})", "max({name}, {{0}})", "max({{0}}, {name})")).format(name=name)
            return statement(f"{name} = {call}", value)
        if ty.kind in "iu" and self.chance(0.2):
            value = self.condition()
        if result_type(f"{{0}} {operator} {{1}}", ty, value.type) != ty:
            return None
        return statement(f"{name} {operator}= {{0}}", value)

    def running_best(self, depth):
        """The idiom of `argmax`."""
        names = [name for name in self.assignable if self.variables[name].kind != "c"]
        places = [name for name in self.assignable if self.variables[name] == INT]
        if not (names and places and self.indices):
            return None
        best, test = self.pick(names), self.pick(("<", ">", ">="))
        template = f"if {{0}} {test} {best}:\n    {best} = {{0}}\n    {self.pick(places)} = {self.indices[-1]}"
        return statement(template, self.meeting(self.variables[best], 1))

    def exchange(self, depth):
        if len(self.assignable) < 2:
            return None
        first, second = self.choices.sample(self.assignable, 2)
        moved = self.convert(self.variable(second), self.variables[first])
        return statement(f"{first}, {second} = {{0}}, {{1}}", moved, self.meeting(self.variables[second], 1))

    def target(self):
        names = [name for name in self.arrays if name != "p" or self.chance(0.1)]
        return names and self.pick(names)

    def store(self, depth):
        if not (name := self.target()):
            return None
        subscript, indices = self.subscript(name)
        ty = self.arrays[name].element
        # A store converts too.
        value = self.expression(self.near_type(ty))
        is_converted = value.type.kind in ("biu" if self.is_risky else "b") or (
            ty.kind in "fb" and value.type.kind != "c"
        )
        value = value if is_converted else self.convert(value, ty)
        return statement(f"{subscript} = {{{len(indices)}}}", *indices, value)

    def update(self, depth):
        if not (name := self.target()):
            return None
        subscript, indices = self.subscript(name)
        ty = self.arrays[name].element
        return statement(f"{subscript} {self.operator_for(ty)}= {{{len(indices)}}}", *indices, self.expression(ty))

    def swap(self, depth):
        pairs = [(a, b) for a, b in itertools.combinations(self.arrays, 2) if self.arrays[a] == self.arrays[b]]
        return pairs and statement("{0}, {1} = {1}, {0}".format(*self.pick(pairs)))

    def branch(self, depth):
        if depth <= 0:
            return None
        test, first = self.condition(), self.suite(depth)
        if self.chance(0.5):
            return statement("if {0}:\n{1}", test, first)
        if self.chance(0.7):
            return statement("if {0}:\n{1}\nelse:\n{2}", test, first, self.suite(depth))
        rest = self.condition(), self.suite(depth), self.suite(depth)
        return statement("if {0}:\n{1}\nelif {2}:\n{3}\nelse:\n{4}", test, first, *rest)

    def matching(self, depth):
        if depth <= 0:
            return None
        first, second = self.choices.sample(("0, _", "1 | 2, True", "_, False", "2, _", "[0 | 1, True]"), 2)
        subject = self.expression(INT, 1), self.condition(0)
        cases = (
            statement(f"case {first}:\n{{0}}", self.suite(depth)),
            statement(f"case {second} if {{0}}:\n{{1}}", self.condition(0), self.suite(depth)),
        )
        return statement("match {0} % 3, bool({1}):\n{2}", *subject, block(cases))

    def leave(self, how, depth):
        test, last = self.condition(), self.suite(depth).children if depth > 0 and self.chance(0.3) else ()
        return statement("if {0}:\n{1}", test, block([*last, statement(how)]))

    def jump(self, depth):
        return self.loop_depth and self.leave(self.pick(("break", "continue")), depth)

    def early_return(self, depth):
        return self.leave("return RESULTS", depth)

    def failure(self, depth):
        return self.leave(self.pick(("raise ValueError('no')", "assert False", "raise IndexError")), depth)

    def attempt(self, depth):
        if depth <= 0:
            return None
        clauses = self.pick(("except", "except", "except else", "finally", "except finally")).split()
        heads = ["try", *(f"except {self.pick(ERRORS)}" if clause == "except" else clause for clause in clauses)]
        template = "\n".join(f"{head}:\n{{{position}}}" for position, head in enumerate(heads))
        return statement(template, *(self.suite(depth) for _ in heads))

    def loop(self, head, tests, body, depth):
        """`body` makes the statements, once the loop's variables are in scope."""
        self.loop_depth += 1
        inside = block(body() if body else self.statements(depth - 1))
        return statement(f"{head}\n{{{len(tests)}}}", *tests, inside)

    def with_else(self, loop, depth):
        if self.chance(0.88):
            return loop
        return statement(f"{loop.template}\nelse:\n{{{len(loop.children)}}}", *loop.children, self.suite(depth))

    def for_loop(self, depth, body=None):
        if not body and (depth <= 0 or self.loop_depth >= self.deepest_loop):
            return None
        with self.scope():
            head, index = self.for_head()
            self.variables[index] = INT
            self.indices.append(index)
            loop = self.loop(head, (), body, depth)
        return self.with_else(loop, depth)

    def for_head(self):
        index, vectors = self.fresh("i"), [name for name, ty in self.arrays.items() if ty.rank == 1]
        if "n" not in self.variables:
            return f"for {index} in range({self.pick(('3', '1, 6', '4, 0, -1', '0', '9'))}):", index
        if vectors and not self.loop_depth and self.chance(0.25):
            first, second, x, y = self.pick(vectors), self.pick(vectors), self.fresh("e"), self.fresh("e")
            self.variables[x] = self.arrays[first].element
            if self.chance(0.5):
                source = self.pick((first, f"{first}[:n]", f"reversed({first}[:n])"))
                return f"for {index}, {x} in enumerate({source}):", index
            self.variables[y] = self.arrays[second].element
            return f"for {index}, ({x}, {y}) in enumerate(zip({first}[:n], {second})):", index
        bound = "m" if self.loop_depth else "n"
        if self.indices and self.chance(0.3):
            outer = self.indices[-1]
            ragged = (f"{outer} % 5", f"{outer}, min(n, {outer} + 4)", f"min({outer}, m)", "3", "-1, 2")
            return f"for {index} in range({self.pick(ragged)}):", index
        if vectors and not self.loop_depth and self.chance(0.15):
            bound = f"len({self.pick(vectors)})"
        return f"for {index} in range({self.pick(RANGES).format(n=bound)}):", index

    def while_loop(self, depth):
        if depth <= 0 or self.loop_depth >= self.deepest_loop:
            return None
        count = self.fresh("w")
        with self.scope():
            self.variables[count] = INT
            head = f"{count} = 0\nwhile {count} < {self.pick((3, 6, 11))} and {{0}}:\n    {count} += 1"
            loop = self.loop(head, (self.condition(),), None, depth)
        return self.with_else(loop, depth)

    def helper_definitions(self):
        """Functions of two scalars. Later ones may call earlier ones."""
        definitions = []
        for _ in range(self.pick((0, 0, 0, 0, 1) if self.is_small else (0, 0, 1, 2))):
            name, parameters, result = self.fresh("helper"), (self.any_type(), self.any_type()), self.any_type()
            inner = Statements(self.choices)
            inner.dtypes, inner.is_risky, inner.helpers = self.dtypes, self.is_risky, self.helpers
            inner.mixes_types, inner.is_small = self.mixes_types, self.is_small
            inner.variables, inner.assignable = dict(zip("xy", parameters)), ["x", "y"]
            inner.weights[inner.while_loop] = 1
            early = statement("if {0}:\n    return {1}", inner.condition(), inner.meeting(result))
            body = [early, *inner.statements(1, 2), statement("return {0}", inner.expression(result))]
            # The last `return` belongs to the template, so that shrinking cannot make the result optional.
            template = f"def {name}(x, y):\n{{0}}\n    return {{1}}"
            definitions.append(statement(template, block(body[:-1]), *body[-1].children))
            self.helpers[name] = parameters, result
        return block(definitions)

    def take(self, names, rank=0):
        """Declares parameters."""
        for name in names:
            if name in "nmkghj":
                self.variables[name] = INT
            elif name == "p":
                self.arrays[name] = Type(self.pick(("int64", "int64", "int32", "uint8", "int8", "uint64")), rank=1)
            elif rank:
                self.arrays[name] = Type(self.pick(self.dtypes), rank=rank)
            else:
                self.variables[name] = self.any_type()
