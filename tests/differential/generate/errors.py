"""Exceptions that are raised while others are handled, and blocks under `np.errstate`."""

from support.arrays import FLOATS, INTEGERS

from ..tree import BOOL, Node, block, statement
from .arrays import ArrayStatements
from .statements import Statements

RAISED = ("KeyError", "IndexError", "ValueError", "ZeroDivisionError")
CAUGHT = (*RAISED, "LookupError", "Exception", "Exception", "(KeyError, ValueError)")
FLOAT_ERRORS = ("divide", "over", "invalid", "under")


class ChainStatements(Statements):
    def __init__(self, choices):
        super().__init__(choices)
        self.weights = {self.failure: 5, self.attempt: 6, self.assignment: 1, self.quotient: 1, self.for_loop: 0.7}
        self.weights |= {self.jump: 1, self.early_return: 0.3}
        # The names of the exceptions that are being handled.
        self.handled = []
        self.callees = []

    def exception(self):
        """Its argument tells it from any other."""
        name = self.pick(RAISED)
        return self.pick((name, f"{name}({next(self.serial)})", f"{name}({next(self.serial)}, k)"))

    def condition(self, depth=1):
        subject = self.pick(("n", "m", "k", *self.indices))
        return Node(f"{subject} % {self.pick('23')} {self.pick(('==', '!='))} {self.pick('01')}", type=BOOL)

    def failure(self, depth):
        causes = ("", "", " from None", f" from {self.exception()}", *(f" from {name}" for name in self.handled * 2))
        ways = [f"raise {self.exception()}{self.pick(causes)}"] * 4 + [f"{name}(n, m, k)" for name in self.callees]
        if self.handled:
            # A cause is a copy, so no exception can be its own.
            again = self.pick(self.handled)
            ways += ["raise", f"raise {again}{self.pick(cause for cause in causes if ' from error' not in cause)}"]
        return self.leave(self.pick(ways), 0)

    def quotient(self, depth):
        return statement(f"n // ({self.pick('mk')} % 2)")

    def handler(self, depth):
        name = self.fresh("error")
        self.handled.append(name)
        body = self.suite(depth)
        self.handled.pop()
        return statement(f"except {self.pick(CAUGHT)} as {name}:\n{{0}}", body)

    def attempt(self, depth):
        if depth <= 0:
            return None
        clauses = [statement("try:\n{0}", self.suite(depth, 3))]
        clauses += [self.handler(depth) for _ in range(self.pick((0, 1, 1, 1, 2)))]
        if len(clauses) > 1 and self.chance(0.2):
            clauses.append(statement("else:\n{0}", self.suite(depth)))
        if len(clauses) == 1 or self.chance(0.3):
            clauses.append(statement("finally:\n{0}", self.suite(depth)))
        return statement("\n".join(f"{{{position}}}" for position in range(len(clauses))), *clauses)

    def helper_definitions(self):
        if self.chance(0.5):
            return block([])
        inner = ChainStatements(self.choices)
        inner.serial, inner.weights = self.serial, {inner.failure: 2, inner.attempt: 3, inner.quotient: 1}
        self.callees.append("failing")
        return block([statement("def failing(n, m, k):\n{0}", block(inner.statements(2, 2)))])


class FloatErrors:
    """Mixed into a writer of statements. Complex numbers are left out, since a kernel omits many of their flags."""

    def __init__(self, choices):
        super().__init__(choices)
        self.dtypes = [self.pick(FLOATS if self.chance(0.7) else INTEGERS) for _ in self.dtypes]
        self.weights |= {self.under_modes: 5, self.recovery: 5}

    def modes(self):
        kinds = self.choices.sample(("all", *FLOAT_ERRORS), self.pick((1, 1, 2, 3)))
        return ", ".join(f"{kind}={self.pick(('raise', 'raise', 'ignore'))!r}" for kind in kinds)

    def under_modes(self, depth):
        return depth > 0 and statement(f"with np.errstate({self.modes()}):\n{{0}}", self.suite(depth, 3))

    def recovery(self, depth):
        if depth <= 0:
            return None
        with self.scope():
            body = block([self.under_modes(depth)]) if self.chance(0.6) else self.suite(depth)
        counting = statement(f"caught = (caught * 7 + {next(self.serial)}) % 1000003")
        handler = block([counting, *(self.suite(1, 1).children if self.chance(0.3) else ())])
        return statement("try:\n{0}\nexcept FloatingPointError:\n{1}", body, handler)

    def arithmetic(self, ty, depth):
        """Divides more often than other programs do."""
        return (self.chance(0.25) and self.division(ty, depth)) or super().arithmetic(ty, depth)


class ScalarErrorStatements(FloatErrors, Statements):
    pass


class ArrayErrorStatements(FloatErrors, ArrayStatements):
    pass
