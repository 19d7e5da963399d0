"""Closures, generators, and values that are tuples or sometimes None."""

import contextlib

from ..tree import INT, Node, block, statement
from .statements import Statements


class FunctionStatements(Statements):
    def __init__(self, choices):
        super().__init__(choices)
        self.allow_everything()
        self.item = self.any_type()
        self.weights |= {self.closure: 2, self.generator: 2, self.generator_expression: 1.5, self.optional: 4}

    def prologue(self):
        first = self.seed(self.item).template
        return [statement("maybe = None"), statement(f"pair = ({first}, (0, a))")]

    def optional(self, depth):
        templates = (
            *("maybe = {0}", "maybe = None", "maybe = {0} if {1} else None", "if maybe is None:\n    maybe = {0}"),
            *("pair = ({0}, pair[1])", "pair = (pair[0], (pair[1][0] + 1, pair[1][1][1:]))"),
            *("if {1}:\n    pair = ({0}, (len(pair[1][1]), a.copy()))", "maybe, pair = pair[0], ({0}, pair[1])"),
        )
        return statement(self.pick(templates), self.meeting(self.item, 1), self.condition(0))

    def leaf(self, ty, depth):
        if self.chance(0.85):
            return super().leaf(ty, depth)
        template = self.pick(("pair[0]", "{0} if maybe is None else maybe", "maybe if maybe is not None else pair[0]"))
        return Node(template, (self.seed(self.item),), self.item)

    @contextlib.contextmanager
    def inner_function(self):
        """Gives the `nonlocal` line. The statements within neither return nor leave a loop around the function."""
        saved = self.weights, self.is_risky
        barred = (self.early_return, self.closure, self.generator, self.swap)
        self.weights = {form: weight for form, weight in self.weights.items() if form not in barred}
        self.is_risky = False
        with self.scope():
            self.loop_depth = 0
            self.deepest_loop -= 1
            yield f"nonlocal {', '.join(['maybe', 'pair', *self.assignable])}"
        self.deepest_loop += 1
        self.weights, self.is_risky = saved

    def closure(self, depth):
        if not self.assignable:
            return None
        name, target = self.fresh("inner"), self.pick(self.assignable)
        ty = self.variables[target]
        with self.inner_function() as declaration:
            self.variables["y"] = ty
            body, result = block(self.statements(1, 2)), self.expression(ty, 1)
        calls = self.pick((f"{name}({{2}})", f"{name}({name}({{2}}))", f"({target}, {name}({{2}}))[k % 2]"))
        template = f"def {name}(y):\n    {declaration}\n{{0}}\n    return {{1}}\n{target} = {calls}"
        return statement(template, body, result, self.expression(ty, 1))

    def generator(self, depth):
        if depth <= 0 or self.loop_depth >= self.deepest_loop:
            return None
        name, item, ty = self.fresh("items"), self.fresh("e"), self.any_type()

        def producing():
            giving = self.pick(("yield {0}", "if {1}:\n    yield {0}", "yield {0}\nif {1}:\n    return"))
            return [statement(giving, self.meeting(ty, 1), self.condition(0)), *self.statements(0, 1)]

        with self.inner_function() as declaration:
            first, body = self.expression(ty, 0), block([self.for_loop(0, producing)])
        with self.scope():
            self.variables[item] = ty
            self.loop_depth += 2
            consuming = block(self.statements(depth - 1, 2))
        template = f"def {name}():\n    {declaration}\n    yield {{0}}\n{{1}}\nfor {item} in {name}():\n{{2}}"
        return statement(template, first, body, consuming)

    def generator_expression(self, depth):
        names = [name for name in self.assignable if self.variables[name].kind != "c"]
        if not names:
            return None
        name, index = self.pick(names), self.fresh("i")
        with self.scope():
            self.variables[index] = INT
            self.indices.append(index)
            item, test = self.meeting(self.variables[name], 1), self.condition(0)
        self.variables.pop(index, None)
        source = f"for {index} in range(m)"
        templates = (
            f"{name} = {self.pick(('min', 'max'))}(({{0}} {source} if {{1}}), default={name})",
            f"{name} = next(({{0}} {source} if {{1}}), {name})",
            f"if {self.pick(('any', 'all'))}({{1}} {source}):\n    {name} = {{2}}",
        )
        return statement(self.pick(templates), item, test, self.seed(self.variables[name]))
