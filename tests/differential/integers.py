"""Watches every Python int that a program makes under CPython, and wraps or raises if its option says so."""

import ast
import math
import operator
import re

import numpy as np

import kernbox as kb

from .unspecified import Unspecified

# An int that is squared in a loop would soon fill the memory.
AFFORDABLE_BITS = 20_000
# The low bits of their operands decide those of their results.
MODULAR = (ast.Add, ast.Sub, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor, ast.USub, ast.Invert)
IN_PLACE = {ast.Add: "iadd", ast.Sub: "isub", ast.Mult: "imul", ast.BitAnd: "iand", ast.BitOr: "ior"}
IN_PLACE |= {ast.BitXor: "ixor", ast.FloorDiv: "ifloordiv", ast.Mod: "imod", ast.LShift: "ilshift"}
IN_PLACE |= {ast.RShift: "irshift", ast.Div: "itruediv"}
# Text without these has no mask of 64 bits and no constant of 2**63 or more.
UNSIGNED = re.compile(r"0xF{16}|2\*\*64|[0-9]{19}")
NOWHERE = {"lineno": 1, "col_offset": 0}


def fits(value):
    return type(value) is not int or -(2**63) <= value < 2**63


class IntegerWatch(ast.NodeTransformer):
    """`has_overflowed` says whether a run has given the kernel a reason for OverflowError.

    One is an int that leaves int64, other than on its way to a mask or in `a * b % m`. The other is a negative int
    that `|`, `^` or a variable of a loop joins with an unsigned one.
    """

    def __init__(self, overflow, has_uint64=False):
        self.overflow, self.has_uint64 = overflow, has_uint64
        self.has_overflowed = False
        self.has_unsigned = False
        self.unsigned_names, self.carried_names = set(), set()

    def define(self, text, **names):
        """The function `kernel` of the text, watched."""
        tree, self.has_unsigned = ast.parse(text), self.has_uint64 or bool(UNSIGNED.search(text))
        flows = [flow for node in ast.walk(tree) for flow in _flows(node)] if self.has_unsigned else []
        while more := {name for name, value in flows if self._may_be_unsigned(value)} - self.unsigned_names:
            self.unsigned_names |= more
        if self.unsigned_names:
            loops = (node for node in ast.walk(tree) if isinstance(node, ast.For | ast.While))
            assigned = {name for loop in loops for node in ast.walk(loop) for name, _ in _flows(node)}
            self.carried_names = assigned & self.unsigned_names
        names |= {"__name__": "generated", "np": np, "math": math, "kb": kb, "watched": self.watched}
        names |= {"joined": self.joined, **{name: getattr(operator, name) for name in IN_PLACE.values()}}
        exec(compile(self.visit(tree), "<watched>", "exec"), names)
        return names["kernel"]

    def _may_be_unsigned(self, node):
        for part in ast.walk(node):
            match part:
                case ast.Name(name) if name in self.unsigned_names or (name == "int" and self.has_uint64):
                    return True
                case ast.Constant() | ast.BinOp() if (_constant(part) or 0) >= 2**63:
                    return True
        return False

    def joined(self, value):
        """Takes a number, or a tuple of them, that meets an unsigned int."""
        items = value if type(value) is tuple else (value,)
        self.has_overflowed |= any(type(item) is int and item < 0 for item in items)
        return value

    def watched(self, value):
        if type(value) is not int:
            return tuple(map(self.watched, value)) if type(value) is tuple and not all(map(fits, value)) else value
        if -(2**63) <= value < 2**63:
            return value
        if self.overflow == "wrap":
            return (value + 2**63) % 2**64 - 2**63
        if self.overflow == "raise":
            raise OverflowError
        self.has_overflowed = True
        if value.bit_length() > AFFORDABLE_BITS:
            raise Unspecified
        return value

    def visit_Constant(self, node):
        return node if fits(_constant(node)) else _watching(node)

    def visit_UnaryOp(self, node):
        return self.visit_Constant(node) if _constant(node) is not None else _watching(self.generic_visit(node))

    def visit_Assign(self, node):
        return self._carrying(self.generic_visit(node))

    def _carrying(self, assignment):
        if any(name in self.carried_names for name, _ in _flows(assignment)):
            assignment.value = _calling("joined", assignment.value)
        return assignment

    def visit_Name(self, node):
        return node

    def visit_Attribute(self, node):
        node.value = self.visit(node.value)
        return node

    def visit_MatchValue(self, node):
        return node

    def _joining(self, symbol, left, right):
        """Both operands, watched."""
        is_bitwise = self.has_unsigned and isinstance(symbol, ast.BitOr | ast.BitXor)
        are_joined = [is_bitwise and self._may_be_unsigned(other) for other in (right, left)]
        sides = self.visit(left), self.visit(right)
        return [_calling("joined", side) if is_joined else side for side, is_joined in zip(sides, are_joined)]

    def visit_Call(self, node):
        is_literal = len(node.args) == 1 and _constant(node.args[0]) is not None
        return _watching(node if is_literal else self.generic_visit(node))

    def visit_BinOp(self, node):
        if _constant(node) is not None:
            return self.visit_Constant(node)
        if _is_mask(node):
            node.left = self._low_bits(node.left)
        elif self.overflow != "wrap" and _is_reduced_product(node):
            node.left, node.right = self.generic_visit(node.left), self.visit(node.right)
        else:
            node.left, node.right = self._joining(node.op, node.left, node.right)
        return _watching(node)

    def visit_AugAssign(self, node):
        if ast.unparse(node.target) == "items[0]" and self.overflow not in ("wrap", "raise"):
            return [self.generic_visit(node), ast.parse("watched(items[0])").body[0]]
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)
        update = _calling(IN_PLACE[type(node.op)], *self._joining(node.op, _loading(node.target.id), node.value))
        return self._carrying(ast.Assign([node.target], _watching(update), **NOWHERE))

    def _low_bits(self, node):
        if _constant(node) is not None:
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, MODULAR):
            return ast.UnaryOp(node.op, self._low_bits(node.operand), **NOWHERE)
        if isinstance(node, ast.BinOp) and isinstance(node.op, MODULAR):
            return ast.BinOp(self._low_bits(node.left), node.op, self._low_bits(node.right), **NOWHERE)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.LShift | ast.Pow):
            return ast.BinOp(self._low_bits(node.left), node.op, self.visit(node.right), **NOWHERE)
        return self.visit(node)


def _loading(name):
    return ast.Name(name, ast.Load(), **NOWHERE)


def _calling(name, *arguments):
    return ast.Call(_loading(name), list(arguments), [], **NOWHERE)


def _watching(node):
    return _calling("watched", node)


def _flows(statement):
    """Each variable that the statement changes, with what it may get its value from."""
    match statement:
        case ast.Assign([target]) | ast.AugAssign(target):
            names = target.elts if isinstance(target, ast.Tuple) else [getattr(target, "value", target)]
            return [(name.id, statement) for name in names if isinstance(name, ast.Name)]
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            return [(name, statement)]
    return []


def _constant(node):
    """The value of an int literal, which may be negated or a power; or None."""
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
        case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(exponent))):
            return base**exponent
    return None


def _is_mask(node):
    right = _constant(node.right) if isinstance(node, ast.BinOp) else None
    if right is None or not 0 < right <= 2**64:
        return False
    return isinstance(node.op, ast.BitAnd) and right < 2**64 or isinstance(node.op, ast.Mod) and right.bit_count() == 1


def _is_reduced_product(node):
    return isinstance(node.op, ast.Mod) and isinstance(node.left, ast.BinOp) and isinstance(node.left.op, ast.Mult)
