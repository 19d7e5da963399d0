"""Splits a code object into its instructions."""

from __future__ import annotations

import dis
import sys
from types import CodeType

from ..model import UnreadableError

VERSION = sys.version_info[:2]
NEWEST_VERSION = (3, 15)

UNCONDITIONAL_JUMPS = frozenset({"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"})
EXITS = frozenset({"RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"})
_JUMPS = frozenset(dis.hasjrel)

Position = tuple[int | None, int | None, int | None, int | None]


class Opcode:
    """An instruction as CPython has it. `target` and `handler` are indices into the list of opcodes."""

    __slots__ = ("argument", "depth", "handler", "name", "nulls", "number", "position", "target", "unwind")

    def __init__(self, number: int, argument: int, position: Position) -> None:
        self.number = number
        self.name = dis.opname[number]
        self.argument = argument
        self.position = position
        self.target: int | None = None
        self.handler: int | None = None
        # The stack depth that an exception unwinds to, and whether an offset is pushed below the exception.
        self.unwind = (0, False)
        # The stack depth before this instruction, or -1 if nothing reaches it.
        self.depth = -1
        # The stack slots that hold the filler which CPython puts beside something that it is going to call, and from
        # 3.15 beside an iterator.
        self.nulls: tuple[int, ...] = ()


def decode(code: CodeType) -> list[Opcode]:
    """The instructions of `code`. `dis.get_instructions` is several times slower, and fails on huge integers."""
    if VERSION > NEWEST_VERSION:
        raise UnreadableError("the bytecode of Python {}.{} is not known to this release".format(*VERSION))
    data = code.co_code
    opcodes: list[Opcode] = []
    starts: list[int] = []
    argument = 0
    for unit, position in enumerate(code.co_positions()):
        number = data[2 * unit]
        if number:  # Zero is an inline cache.
            argument |= data[2 * unit + 1]
            opcodes.append(Opcode(number, argument, position))
            starts.append(unit)
            argument = argument << 8 if number == dis.EXTENDED_ARG else 0
    starts.append(len(data) // 2)
    index_at = {start: index for index, start in enumerate(starts)}
    for opcode, after in zip(opcodes, starts[1:], strict=True):
        if opcode.number in _JUMPS:
            opcode.target = index_at[after + (-opcode.argument if "BACKWARD" in opcode.name else opcode.argument)]
    for entry in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        for opcode in opcodes[index_at[entry.start // 2] : index_at[entry.end // 2]]:
            opcode.handler = index_at[entry.target // 2]
            opcode.unwind = (entry.depth, entry.lasti)
    if VERSION >= (3, 13):
        _cover_tests(opcodes)
    _trace_stack(opcodes)
    return opcodes


def _cover_tests(opcodes: list[Opcode]) -> None:
    """Gives each test the handler of its operand.

    From 3.13, CPython leaves some tests out of the `try` round them: those that jump back to the top of a loop, and
    the first of `(a or b) or c`.
    """
    for operand, opcode, following in zip(opcodes, opcodes[1:], opcodes[2:], strict=False):
        name = following.name if opcode.name in ("COPY", "EXTENDED_ARG") else opcode.name
        if opcode.handler is None and name.startswith(("TO_BOOL", "POP_JUMP")):
            opcode.handler, opcode.unwind = operand.handler, operand.unwind


def _trace_stack(opcodes: list[Opcode]) -> None:
    pending: list[tuple[int, int, tuple[int, ...]]] = [(0, 0, ())]
    while pending:
        index, depth, nulls = pending.pop()
        while (opcode := opcodes[index]).depth < 0:
            if depth < 0:
                raise UnreadableError("its instructions take more from the stack than they put there")
            opcode.depth, opcode.nulls = depth, nulls
            if opcode.handler is not None:
                kept, offset = opcode.unwind
                pending.append((opcode.handler, kept + offset + 1, tuple(slot for slot in nulls if slot < kept)))
            if opcode.target is not None:
                pending.append((opcode.target, depth + _stack_effect(opcode, jump=True), nulls))
            if opcode.name in EXITS or opcode.name in UNCONDITIONAL_JUMPS:
                break
            depth += _stack_effect(opcode, jump=False)
            if _pushes_null(opcode):
                null_first = opcode.name == "LOAD_GLOBAL" and VERSION < (3, 13)
                nulls = (*nulls, depth - 1 - null_first)
            elif opcode.name in ("CALL", "CALL_KW", "CALL_FUNCTION_EX", "END_SEND"):
                nulls = tuple(slot for slot in nulls if slot < depth - 1)
            elif opcode.name in ("POP_TOP", "POP_ITER"):
                nulls = tuple(slot for slot in nulls if slot < depth)
            index += 1


def _stack_effect(opcode: Opcode, *, jump: bool) -> int:
    # CPython 3.11 books a call's arguments to PRECALL, and before 3.13 a generator's first value to nothing.
    if opcode.name == "PRECALL":
        return 0
    if opcode.name == "CALL":
        return -opcode.argument - 1
    if opcode.name == "RETURN_GENERATOR":
        return 1
    return dis.stack_effect(opcode.number, opcode.argument if opcode.number >= dis.HAVE_ARGUMENT else None, jump=jump)


def _pushes_null(opcode: Opcode) -> bool:
    if opcode.name in ("LOAD_GLOBAL", "LOAD_SUPER_ATTR") or (opcode.name == "LOAD_ATTR" and VERSION >= (3, 12)):
        return bool(opcode.argument & 1)
    return opcode.name in ("PUSH_NULL", "LOAD_METHOD") or (opcode.name == "GET_ITER" and VERSION >= (3, 15))
