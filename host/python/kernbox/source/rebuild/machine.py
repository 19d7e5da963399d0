"""Runs straight-line instructions on a stack of syntax trees, and collects the statements that they complete."""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

from ..bytecode.decode import VERSION
from ..bytecode.graph import Instruction
from ..model import UnreadableError
from . import syntax
from .items import Assertion, Augmented, Chain, Comprehension, Hole, Imported, Item, Marker

T = TypeVar("T")

# What a comprehension hides while it runs: the outer variable with the name of one of its own.
_SAVED = Marker("saved")
_UNSUPPORTED = {
    "LOAD_BUILD_CLASS": "a class definition",
    "CHECK_EG_MATCH": "`except*`",
    "BUILD_TEMPLATE": "a template string",
    "BUILD_INTERPOLATION": "a template string",
    **dict.fromkeys(("MATCH_CLASS", "MATCH_MAPPING", "MATCH_SEQUENCE", "MATCH_KEYS"), "a `match` statement"),
}


class Machine:
    """Each method `do_x` runs the operation `x`."""

    def __init__(self, markers: tuple[Marker, ...], inner_function: Callable[[CodeType], Item]) -> None:
        self.stack: list[Item] = list(markers)
        self.inner_function = inner_function
        self.statements: list[ast.stmt] = []
        # The parts of `a, b = x, y`, which may be stored in any order. The key is the order of evaluation.
        self.assignments: dict[int, tuple[ast.expr, ast.expr]] = {}
        self.evaluated: list[Item] = []
        # CPython drops a value whose variable the next store overwrites, as in `_, _, c = t`. These are its targets.
        self.overwritten: list[ast.Name] = []
        self.last_stored = "_"
        self.line = 0

    def run(self, at: Instruction) -> None:
        method = getattr(self, "do_" + at.operation, None)
        if method is None:
            what = _UNSUPPORTED.get(at.operation, f"the instruction {at.operation}")
            raise UnreadableError(f"line {at.line} has {what}, which cannot be rebuilt")
        self.line = at.line
        method(at.argument)

    def push(self, item: Item) -> None:
        self.stack.append(item)
        self.evaluated.append(item)

    def take(self, kind: type[T]) -> T:
        item = self.peek(kind)
        self.stack.pop()
        return item

    def peek(self, kind: type[T], depth: int = 1) -> T:
        if len(self.stack) < depth or not isinstance(item := self.stack[-depth], kind):
            raise UnreadableError(f"line {self.line} has instructions that match no known statement")
        return item

    def pop(self) -> ast.expr:
        return self.take(ast.expr)

    def pop_many(self, count: int) -> list[ast.expr]:
        return [self.pop() for _ in range(count)][::-1]

    def between_statements(self) -> bool:
        return all(isinstance(item, Marker) and item is not _SAVED for item in self.stack)

    def markers(self) -> tuple[Marker, ...]:
        return tuple(self.peek(Marker, depth) for depth in range(len(self.stack), 0, -1))

    def finish(self) -> list[ast.stmt]:
        """The statements so far."""
        if self.assignments:
            return [*self.statements, syntax.assignment([part for _, part in sorted(self.assignments.items())])]
        return self.statements

    # The stack

    def do_copy(self, depth: int) -> None:
        self.peek(object, depth)
        self.stack.append(self.stack[-depth])

    def do_swap(self, depth: int) -> None:
        self.peek(object, depth)
        self.stack[-1], self.stack[-depth] = self.stack[-depth], self.stack[-1]

    def do_pop(self, _: None) -> None:
        item, *others = [self.peek(object), *(item for item in self.stack[:-1] if not isinstance(item, Marker))]
        if isinstance(item, Hole):
            self.overwritten.append(ast.Name(self.last_stored))
            self.assign(self.overwritten[-1])
        elif isinstance(item, ast.expr) and (others or self.assignments):
            self.assign(ast.Name(""))
        elif isinstance(item, ast.expr):
            self.statements.append(ast.Expr(self.pop()))
        else:
            self.stack.pop()

    def do_save(self, _: object) -> None:
        self.push(_SAVED)

    def do_leave(self, _: None) -> None:
        """The cleanup that stood here belongs to the enclosing statement."""

    def do_iterate(self, _: None) -> None:
        """The `for` or comprehension that follows implies it."""

    # Values

    def do_constant(self, value: Any) -> None:
        self.push(ast.Constant(value))

    def do_load(self, variable: tuple[str, str]) -> None:
        self.push(ast.Name(variable[1], lineno=self.line))

    def do_attribute(self, name: str) -> None:
        self.push(ast.Attribute(self.pop(), name))

    def do_item(self, _: None) -> None:
        container, index = self.pop_many(2)
        self.push(ast.Subscript(container, index))

    def do_slice(self, count: int) -> None:
        parts = [None if syntax.is_none(part) else part for part in self.pop_many(count)]
        bounds = [part.value if isinstance(part, ast.Constant) else part for part in parts if part]
        if VERSION >= (3, 14) and all(type(bound) is int and bound >= 0 for bound in bounds):
            # A slice of literals would be a constant. This one is built, as is `a[:2**3]`, and a sign keeps it so.
            parts = [part and ast.UnaryOp(ast.UAdd(), part) for part in parts]
        # `a[i:j:None]` differs from `a[i:j]` in its bytecode.
        self.push(ast.Slice(parts[0], parts[1], (parts[2] or ast.Constant(None)) if count == 3 else None))

    def do_not(self, _: None) -> None:
        self.push(syntax.inverse(self.pop()))

    def do_unary(self, operator: str) -> None:
        self.push(ast.UnaryOp(syntax.UNARY[operator](), self.pop()))

    def do_binary(self, operator: str) -> None:
        left, right = self.pop_many(2)
        self.push(ast.BinOp(left, syntax.BINARY[operator](), right))

    def do_in_place(self, operator: str) -> None:
        self.push(Augmented(syntax.BINARY[operator](), self.pop_many(2)[1]))

    def do_compare(self, operator: str) -> None:
        self.push(self.comparison(syntax.COMPARISONS[operator]()))

    def do_link(self, operator: str) -> None:
        self.push(Chain(self.comparison(syntax.COMPARISONS[operator]())))

    def comparison(self, operator: ast.cmpop) -> ast.Compare:
        right = self.pop()
        if not isinstance(self.peek(object), Chain):
            return ast.Compare(self.pop(), [operator], [right])
        start = self.take(Chain).start
        return ast.Compare(start.left, [*start.ops, operator], [*start.comparators, right])

    def do_yield(self, _: None) -> None:
        self.push(ast.Yield(self.pop()))

    def do_yield_from(self, _: object) -> None:
        self.push(ast.YieldFrom(self.pop()))

    def do_assertion_error(self, _: None) -> None:
        self.push(Assertion(None))

    # Containers

    def do_tuple(self, count: int) -> None:
        self.push(ast.Tuple(self.pop_many(count)))

    def do_list(self, count: int) -> None:
        self.push(ast.List(self.pop_many(count)))

    def do_set(self, count: int) -> None:
        self.push(ast.Set(self.pop_many(count)))

    def do_dict(self, count: int) -> None:
        parts = self.pop_many(2 * count)
        self.push(ast.Dict(list(parts[::2]), parts[1::2]))

    def do_keyed_dict(self, count: int) -> None:
        keys = syntax.elements(self.pop())
        self.push(ast.Dict(list(keys), self.pop_many(count)))

    def do_to_tuple(self, _: None) -> None:
        self.push(ast.Tuple(self.take(ast.List).elts))

    def display(self) -> list[ast.expr]:
        return (self.peek(ast.Set) if isinstance(self.peek(object), ast.Set) else self.peek(ast.List)).elts

    def do_append(self, depth: int) -> None:
        element = self.pop()
        if depth == 1:
            self.display().append(element)
        else:
            # Below an iterator is the result of a comprehension, whose body is read like that of a generator.
            self.statements.append(ast.Expr(ast.Yield(element)))

    def do_insert(self, depth: int) -> None:
        key, value = self.pop_many(2)
        if depth == 1:
            self.add_entries([key], [value])
        else:
            self.statements.append(ast.Expr(ast.Yield(ast.Tuple([key, value]))))

    def do_extend(self, depth: int) -> None:
        more = self.pop()
        if depth > 1:
            self.statements.append(ast.Expr(ast.Yield(ast.Starred(more))))
            return
        # CPython makes one constant of a display of three or more.
        folded = isinstance(more, ast.Constant) and isinstance(more.value, tuple | frozenset) and len(more.value) > 2
        self.display().extend(syntax.elements(more) if folded and not self.display() else [ast.Starred(more)])

    def do_update(self, _: int) -> None:
        more = self.pop()
        # CPython builds a long display, and entries that follow a `**`, in pieces.
        if isinstance(more, ast.Dict) and self.peek(ast.Dict).keys and more.keys and None not in more.keys:
            self.add_entries(more.keys, more.values)
        else:
            self.add_entries([None], [more])

    def do_merge_keywords(self, _: int) -> None:
        more = self.pop()
        if isinstance(more, ast.Dict) and self.peek(ast.Dict).keys[-1:] == [None] and syntax.has_name_keys(more):
            self.add_entries(more.keys, more.values)
        else:
            self.add_entries([None], [more])

    def add_entries(self, keys: list[ast.expr | None], values: list[ast.expr]) -> None:
        display = self.peek(ast.Dict)
        display.keys += keys
        display.values += values

    # Formatted strings

    def do_convert(self, conversion: int) -> None:
        self.push(ast.FormattedValue(self.pop(), syntax.CONVERSIONS[conversion], None))

    def do_format(self, argument: tuple[int, bool]) -> None:
        conversion, has_specification = argument
        specification = ast.JoinedStr(syntax.pieces(self.pop())) if has_specification else None
        value = self.pop()
        if isinstance(value, ast.FormattedValue):
            self.push(ast.JoinedStr([ast.FormattedValue(value.value, value.conversion, specification)]))
        else:
            self.push(ast.JoinedStr([ast.FormattedValue(value, syntax.CONVERSIONS[conversion], specification)]))

    def do_concatenate(self, count: int) -> None:
        self.push(ast.JoinedStr([piece for part in self.pop_many(count) for piece in syntax.pieces(part)]))

    # Functions

    def do_call(self, argument: tuple[int, tuple[str, ...]]) -> None:
        count, names = argument
        if count == 1 and isinstance(self.peek(object), ast.FunctionDef):
            definition = self.take(ast.FunctionDef)
            definition.decorator_list.insert(0, self.pop())
            self.push(definition)
            return
        values = self.pop_many(count)
        if isinstance(self.peek(object), Comprehension):
            self.push(self.take(Comprehension).over(values[0]))
        elif isinstance(self.peek(object), Assertion):
            self.stack[-1] = Assertion(values[0])
        else:
            positional = count - len(names)
            keywords = [ast.keyword(name, value) for name, value in zip(names, values[positional:], strict=True)]
            self.push(ast.Call(self.pop(), values[:positional], keywords))

    def do_call_unpacked(self, has_keywords: bool) -> None:
        keywords = self.take(ast.Dict) if has_keywords else None
        function, arguments = self.pop_many(2)
        self.push(syntax.unpacked_call(function, arguments, keywords))

    def do_function(self, code: CodeType) -> None:
        self.push(self.inner_function(code))

    def do_function_part(self, part: str) -> None:
        function = self.take(ast.Lambda) if isinstance(self.peek(object), ast.Lambda) else self.take(ast.FunctionDef)
        syntax.attach(function, part, self.pop())
        self.push(function)

    # Statements

    def do_store(self, variable: tuple[str, str]) -> None:
        name, item = variable[1], self.peek(object)
        if isinstance(item, ast.FunctionDef):
            item.name = name
            self.statements.append(self.take(ast.FunctionDef))
        elif isinstance(item, Imported):
            self.take(Imported).bind(name, self.statements)
        elif item is _SAVED:
            self.stack.pop()
        else:
            self.last_stored = name
            while self.overwritten:
                self.overwritten.pop().id = name
            self.assign(ast.Name(name))

    def do_store_attribute(self, name: str) -> None:
        self.assign(ast.Attribute(self.pop(), name))

    def do_store_item(self, _: None) -> None:
        container, index = self.pop_many(2)
        self.assign(ast.Subscript(container, index))

    def do_unpack(self, count: int, starred: int | None = None) -> None:
        target = ast.Tuple([ast.Name("") for _ in range(count)])
        self.assign(target)
        self.stack += [Hole(target.elts, index, starred=index == starred) for index in reversed(range(count))]

    def do_unpack_starred(self, counts: int) -> None:
        after, before = divmod(counts, 256)
        self.do_unpack(before + 1 + after, before)

    def assign(self, target: ast.expr) -> None:
        item = self.peek(object)
        if isinstance(item, Hole):
            self.take(Hole).fill(target)
        elif isinstance(item, Augmented):
            self.statements.append(self.take(Augmented).statement(target))
        elif (value := self.pop()) in self.stack[-1:]:
            # Either `:=` or the start of `a = b = value`, which `syntax.assignment` tells apart.
            self.stack.pop()
            self.push(ast.NamedExpr(target, value))  # type: ignore[arg-type]
        else:
            self.assignments[self.evaluated.index(value)] = (target, value)

    def do_delete(self, variable: tuple[str, str]) -> None:
        self.statements.append(ast.Delete([ast.Name(variable[1])]))

    def do_delete_attribute(self, name: str) -> None:
        self.statements.append(ast.Delete([ast.Attribute(self.pop(), name)]))

    def do_delete_item(self, _: None) -> None:
        container, index = self.pop_many(2)
        self.statements.append(ast.Delete([ast.Subscript(container, index)]))

    def do_import(self, module: str) -> None:
        names: Any = self.take(ast.Constant).value
        level: Any = self.take(ast.Constant).value
        self.push(Imported(module, None if names is None else ast.ImportFrom(module or None, [], level)))

    def do_import_from(self, name: str) -> None:
        source = self.peek(Imported)
        self.push(Imported(source.module, source.statement, name))
