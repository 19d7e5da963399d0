"""Rebuilds the syntax tree of a whole code object: a `def`, a lambda or a comprehension."""

from __future__ import annotations

import ast
from types import CodeType

from ..bytecode.graph import Instruction, reachable
from ..bytecode.lower import read
from ..code_objects import ASYNCHRONOUS, GENERATOR, VARIADIC, VARIADIC_KEYWORDS, parameter_names
from ..model import UnreadableError
from .expressions import Expressions
from .items import Comprehension, Item
from .machine import Machine
from .prepare import prepare
from .statements import Statements
from .structure import structure
from .syntax import is_name

_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


class Function:
    def __init__(self, code: CodeType, *, trust_positions: bool, outer_names: frozenset[str] = frozenset()) -> None:
        if code.co_flags & ASYNCHRONOUS:
            raise UnreadableError("an `async` function cannot be rebuilt")
        self.code = code
        self.trust_positions = trust_positions
        self.outer_names = outer_names
        self.entry = prepare(read(code), trust_positions=trust_positions)
        self.expressions = Expressions(self.entry, self.inner_function, self.inlined_comprehension)

    def tree(self) -> ast.FunctionDef | ast.Lambda:
        code = self.code
        if code.co_name == "<lambda>":
            return ast.Lambda(_parameters(code), self.only_expression(), lineno=code.co_firstlineno)
        name = code.co_name if is_name(code.co_name) else "function"
        body = [*self.declarations(), *self.body()]
        return ast.FunctionDef(name, _parameters(code), body, [], None, lineno=code.co_firstlineno)

    def body(self) -> list[ast.stmt]:
        return structure(Statements(self.expressions, is_lambda=self.code.co_name == "<lambda>").read(self.entry))

    def only_expression(self) -> ast.expr:
        match self.body():
            case [ast.Return(value)]:
                return value or ast.Constant(None)
            case [ast.Expr(value), ast.Return(None)] if self.code.co_flags & GENERATOR:
                return value
        raise UnreadableError(f"line {self.code.co_firstlineno} has instructions that match no known expression")

    def declarations(self) -> list[ast.stmt]:
        """What gives each name the scope that it has in the bytecode."""
        written: set[tuple[str, str]] = {("local", name) for name in parameter_names(self.code)}
        loaded: set[tuple[str, str]] = set()
        instructions = reachable(self.entry)
        for at in instructions:
            if at.operation in ("store", "delete", "load"):
                (loaded if at.operation == "load" else written).add(at.argument)
            elif at.operation == "function" and at.argument.co_name in _COMPREHENSIONS:
                # The target of `:=` in a comprehension belongs to the function round it.
                stores = (inner.argument for inner in reachable(read(at.argument)) if inner.operation == "store")
                for scope, name in stores:
                    if scope != "local":
                        written.add(("local" if name in self.code.co_cellvars else scope, name))
        hidden = {(scope, name) for scope, name in loaded if scope == "global" and name in self.outer_names}
        statements: list[ast.stmt] = []
        for scope, declaration in (("global", ast.Global), ("free", ast.Nonlocal)):
            if names := sorted(name for kind, name in written | hidden if kind == scope):
                statements.append(declaration(names))
        # The rest stand for code that CPython removed because it could never run.
        cells = {("local", name) for name in self.code.co_cellvars}
        for scope, name in sorted((loaded | cells) - written):
            if scope == "local" and is_name(name):
                statements.append(ast.AnnAssign(ast.Name(name), ast.Name("object"), None, 1))
        if self.code.co_flags & GENERATOR and not any(at.operation.startswith("yield") for at in instructions):
            statements.append(ast.If(ast.Constant(False), [ast.Expr(ast.Yield(None))], []))
        return statements

    def inner_function(self, code: CodeType) -> Item:
        names = self.outer_names.union(self.code.co_varnames, self.code.co_cellvars, self.code.co_freevars)
        inner = Function(code, trust_positions=self.trust_positions, outer_names=names)
        if code.co_name == "<genexpr>":
            return Comprehension(ast.GeneratorExp(*_clauses(inner.body())))
        if code.co_name not in _COMPREHENSIONS:
            return inner.tree()
        expression = inner.only_expression()
        if not isinstance(expression, ast.ListComp | ast.SetComp | ast.DictComp):
            raise UnreadableError(f"line {code.co_firstlineno} has a comprehension that no source gives")
        return Comprehension(expression)

    def inlined_comprehension(self, machine: Machine, head: Instruction) -> None:
        """Replaces the empty container and the iterator on top of the stack with the comprehension that fills it."""
        container, iterable = machine.pop_many(2)
        loop = Statements(self.expressions, end=head.other).read_loop(iterable, head)
        element, clauses = _clauses(structure(loop))
        if isinstance(container, ast.Dict) and isinstance(element, ast.Tuple):
            machine.push(ast.DictComp(element.elts[0], element.elts[1], clauses))
        else:
            machine.push((ast.SetComp if isinstance(container, ast.Set) else ast.ListComp)(element, clauses))


def _clauses(body: list[ast.stmt]) -> tuple[ast.expr, list[ast.comprehension]]:
    """The element and the clauses of a comprehension, from the loops that yield its elements."""
    clauses: list[ast.comprehension] = []
    while True:
        match body:
            case [ast.Expr(ast.Yield(ast.expr() as element))] if clauses:
                return element, clauses
            case [ast.For(target, iterable, inner, [])]:
                clauses.append(ast.comprehension(target, iterable, [], 0))
            case [ast.If(test, inner, [])] if clauses:
                clauses[-1].ifs.append(test)
            case [ast.Assign([*names, target], value), *inner]:
                # CPython makes an assignment of `for x in [value]`.
                for name in names:
                    value = ast.NamedExpr(name, value)  # type: ignore[arg-type]
                clauses.append(ast.comprehension(target, ast.List([value]), [], 0))
            case _:
                raise UnreadableError("it has a comprehension whose loops match no known form")
        body = inner


def _parameters(code: CodeType) -> ast.arguments:
    names = [ast.arg(name, None) for name in parameter_names(code)]
    keywords = names.pop() if code.co_flags & VARIADIC_KEYWORDS else None
    rest = names.pop() if code.co_flags & VARIADIC else None
    positional, named = names[: code.co_argcount], names[code.co_argcount :]
    only = code.co_posonlyargcount
    return ast.arguments(positional[:only], positional[only:], rest, named, [None] * len(named), keywords, [])
