"""Builds pieces of syntax, and takes them apart."""

from __future__ import annotations

import ast
import itertools
import keyword

from ..model import UnreadableError

UNARY = {"-": ast.USub, "+": ast.UAdd, "~": ast.Invert}
BINARY = {
    **{"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow},
    **{"&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor, "<<": ast.LShift, ">>": ast.RShift, "@": ast.MatMult},
}
COMPARISONS: dict[str, type[ast.cmpop]] = {
    **{"<": ast.Lt, "<=": ast.LtE, "==": ast.Eq, "!=": ast.NotEq, ">": ast.Gt, ">=": ast.GtE},
    **{"is": ast.Is, "is not": ast.IsNot, "in": ast.In, "not in": ast.NotIn},
}
# `<` and `>=` are not opposites, because of NaN.
OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
CONVERSIONS = (-1, ord("s"), ord("r"), ord("a"))
# With more arguments than this, CPython passes them in a tuple.
_MOST_STACKED_ARGUMENTS = 30


def is_none(value: ast.expr | None) -> bool:
    return isinstance(value, ast.Constant) and value.value is None


def is_name(text: object) -> bool:
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


def has_name_keys(display: ast.Dict) -> bool:
    return bool(display.keys) and all(isinstance(key, ast.Constant) and is_name(key.value) for key in display.keys)


def elements(value: ast.expr) -> list[ast.expr]:
    """The elements of a tuple, which CPython may have made a constant."""
    if isinstance(value, ast.Tuple):
        return value.elts
    constant: object = value.value if isinstance(value, ast.Constant) else None
    if isinstance(constant, tuple | frozenset):
        return [ast.Constant(element) for element in constant]
    return [ast.Starred(value)]


def pieces(value: ast.expr) -> list[ast.expr]:
    return value.values if isinstance(value, ast.JoinedStr) else [value]


def inverse(value: ast.expr) -> ast.expr:
    """`not value`."""
    match value:
        case ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not()) as negated):
            return negated
    if isinstance(value, ast.Compare) and len(value.ops) == 1 and type(value.ops[0]) in OPPOSITES:
        return ast.Compare(value.left, [OPPOSITES[type(value.ops[0])]()], value.comparators)
    return ast.UnaryOp(ast.Not(), value)


def negation(test: ast.expr) -> ast.expr:
    """An expression that is true when `test` is not. Only its truth may be used."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return test.operand
    if isinstance(test, ast.BoolOp):
        return ast.BoolOp(ast.Or() if isinstance(test.op, ast.And) else ast.And(), [negation(v) for v in test.values])
    if isinstance(test, ast.IfExp):
        return ast.IfExp(test.test, negation(test.body), negation(test.orelse))
    return inverse(test)


def boolean(operator: type[ast.boolop], left: ast.expr, right: ast.expr) -> ast.expr:
    values = []
    for side in (left, right):
        values += side.values if isinstance(side, ast.BoolOp) and isinstance(side.op, operator) else [side]
    return ast.BoolOp(operator(), values)


def assignment(parts: list[tuple[ast.expr, ast.expr]]) -> ast.stmt:
    """The statement that stores each value in its target. A target without a name is overwritten by the next."""
    if len(parts) > 1:
        targets, values = zip(*parts, strict=True)
        for later, earlier in itertools.pairwise(reversed(targets)):
            if isinstance(earlier, ast.Name) and isinstance(later, ast.Name) and not earlier.id:
                earlier.id = later.id
        return ast.Assign([ast.Tuple(list(targets))], ast.Tuple(list(values)))
    target, value = parts[0]
    chain = [target]
    while isinstance(value, ast.NamedExpr):
        chain.insert(0, value.target)
        value = value.value
    return ast.Assign(chain, value)


def unpacked_call(function: ast.expr, arguments: ast.expr, keywords: ast.Dict | None) -> ast.expr:
    positional = elements(arguments)
    named = []
    if keywords is not None:
        for key, value in zip(keywords.keys, keywords.values, strict=True):
            named.append(ast.keyword(str(key.value) if isinstance(key, ast.Constant) else None, value))
    starred = any(isinstance(value, ast.Starred) for value in positional) or any(not word.arg for word in named)
    if not starred and len(positional) + 2 * len(named) <= _MOST_STACKED_ARGUMENTS:
        positional = [ast.Starred(arguments)]
    return ast.Call(function, positional, named)


def attach(function: ast.FunctionDef | ast.Lambda, part: str, value: ast.expr) -> None:
    """Gives an inner function its defaults, its keyword defaults or its annotations."""
    parameters = function.args
    if part == "defaults":
        parameters.defaults = elements(value)
    elif part == "keyword_defaults" and isinstance(value, ast.Dict):
        given = _by_name(value.keys, value.values)
        parameters.kw_defaults = [given.get(parameter.arg) for parameter in parameters.kwonlyargs]
    elif part == "annotations" and isinstance(function, ast.FunctionDef):
        given = _by_name(list(elements(value)[::2]), elements(value)[1::2])
        function.returns = given.get("return")
        for parameter in ast.iter_child_nodes(parameters):
            if isinstance(parameter, ast.arg):
                parameter.annotation = given.get(parameter.arg)
    else:
        raise UnreadableError(f"an inner function has {part} that no source gives")


def _by_name(keys: list[ast.expr | None], values: list[ast.expr]) -> dict[object, ast.expr]:
    return {key.value: value for key, value in zip(keys, values, strict=False) if isinstance(key, ast.Constant)}
