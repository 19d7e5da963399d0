"""Proves that two code objects behave alike.

Both graphs are walked in step. From a point at which the two frames are in the same state, each side runs its silent
instructions on symbols. Both must then have the same stack and locals, and be about to do the same thing, which
leaves them in the same state again on every edge, that of an exception included. So the layout of blocks, copies of
blocks and the order of stack shuffles do not matter, and nothing else may differ.
"""

from __future__ import annotations

from types import CodeType

from ..code_objects import constant_key, same_interface
from .graph import NOWHERE, SILENT, Instruction
from .lower import read

# A slot of the stack as it was at the last common point, counted from the top, or a constant's key.
Symbol = object
Effect = tuple[int, list[Symbol], dict[str, Symbol]]

_CANNOT_FAIL = frozenset({"return", "keep", "spin"})


def equivalent(left: CodeType, right: CodeType) -> bool:
    if not same_interface(left, right) or _captures_own(left, right) or _captures_own(right, left):
        return False
    pending = [(read(left, canonical=True), read(right, canonical=True))]
    seen = {(NOWHERE, NOWHERE)}
    while pending:
        pair = pending.pop()
        if pair in seen:
            continue
        seen.add(pair)
        (one, one_effect), (two, two_effect) = _run_silently(pair[0]), _run_silently(pair[1])
        if one.operation == two.operation == "return":
            # Only the result outlives the frame; but a local may be a cell, so the stores must agree too.
            if _top(one_effect) != _top(two_effect) or one_effect[2] != two_effect[2]:
                return False
            continue
        if one_effect != two_effect or not _same_operation(one, two):
            return False
        pending += [(one.next, two.next), (one.other, two.other)]
        if one.operation not in _CANNOT_FAIL and not (one.is_fused or two.is_fused):
            if one.unwind != two.unwind:
                return False
            pending.append((one.handler, two.handler))
    return True


def _captures_own(code: CodeType, other: CodeType) -> bool:
    """Whether `code` gives inner functions a cell of its own where `other` passes on one from outside."""
    return any(name in other.co_freevars and name not in other.co_cellvars for name in code.co_cellvars)


def _same_operation(one: Instruction, two: Instruction) -> bool:
    if one.operation != two.operation:
        return False
    if one.operation == "function":
        return equivalent(one.argument, two.argument)
    return constant_key(one.argument) == constant_key(two.argument)


def _top(effect: Effect) -> Symbol:
    taken, stack, _ = effect
    return stack[-1] if stack else taken


def _run_silently(at: Instruction) -> tuple[Instruction, Effect]:
    """The next instruction that is not silent, with the slots taken, symbols pushed and locals set before it."""
    taken = 0
    stack: list[Symbol] = []
    stores: dict[str, Symbol] = {}
    seen = set()
    while (at.operation in SILENT or (at.operation == "store" and at.argument[0] == "local")) and at not in seen:
        seen.add(at)
        if at.operation == "constant":
            stack.append(constant_key(at.argument))
        else:
            while len(stack) < (at.argument if at.operation in ("copy", "swap") else 1):
                stack.insert(0, taken)
                taken += 1
            if at.operation == "copy":
                stack.append(stack[-at.argument])
            elif at.operation == "swap":
                stack[-1], stack[-at.argument] = stack[-at.argument], stack[-1]
            elif at.operation == "store":
                stores[at.argument[1]] = stack.pop()
            else:
                stack.pop()
        at = at.next
    while stack and stack[0] == taken - 1 and taken - 1 not in [*stack[1:], *stores.values()]:
        del stack[0]
        taken -= 1
    return at, (taken, stack, stores)
