"""Translates each version's opcodes into the operations of the instruction graph.

What only serves CPython's speed is left out: the filler beside a callable or an iterator, the difference between a
method and an attribute, the difference between a cell and a fast local, and fused instructions.
"""

from __future__ import annotations

import dis
from types import CodeType
from typing import Any

from ..model import UnreadableError
from .decode import EXITS, UNCONDITIONAL_JUMPS, VERSION, Opcode, decode
from .graph import NOWHERE, Instruction
from .simplify import simplify

Operations = list[tuple[str, Any]]

_NOT = ("not", None)
_IGNORED = UNCONDITIONAL_JUMPS | {
    *("NOP", "RESUME", "EXTENDED_ARG", "NOT_TAKEN", "PRECALL", "PUSH_NULL"),
    *("MAKE_CELL", "COPY_FREE_VARS", "RETURN_GENERATOR"),
}
_FIXED: dict[str, Operations] = {
    "POP_TOP": [("pop", None)],
    "POP_ITER": [("pop", None)],
    "RETURN_VALUE": [("return", None)],
    "YIELD_VALUE": [("yield", None)],
    "FOR_ITER": [("for", None)],
    "UNARY_NOT": [_NOT],
    "TO_BOOL": [_NOT, _NOT],
    "UNARY_NEGATIVE": [("unary", "-")],
    "UNARY_POSITIVE": [("unary", "+")],
    "UNARY_INVERT": [("unary", "~")],
    "BINARY_SUBSCR": [("item", None)],
    "STORE_SUBSCR": [("store_item", None)],
    "DELETE_SUBSCR": [("delete_item", None)],
    "BINARY_SLICE": [("slice", 2), ("item", None)],
    "STORE_SLICE": [("slice", 2), ("store_item", None)],
    "LIST_TO_TUPLE": [("to_tuple", None)],
    "LOAD_ASSERTION_ERROR": [("assertion_error", None)],
    "FORMAT_SIMPLE": [("format", (0, False))],
    "FORMAT_WITH_SPEC": [("format", (0, True))],
    "PUSH_EXC_INFO": [("enter_handler", None)],
    "POP_EXCEPT": [("leave_handler", None)],
    "CHECK_EXC_MATCH": [("matches", None)],
    "BEFORE_WITH": [("with", 1)],
    "JUMP_IF_TRUE_OR_POP": [("copy", 1), ("branch", True), ("pop", None)],
    "JUMP_IF_FALSE_OR_POP": [("copy", 1), ("branch", False), ("pop", None)],
}
for _direction in ("", "FORWARD_", "BACKWARD_"):
    _FIXED[f"POP_JUMP_{_direction}IF_TRUE"] = [("branch", True)]
    _FIXED[f"POP_JUMP_{_direction}IF_FALSE"] = [("branch", False)]
    _FIXED[f"POP_JUMP_{_direction}IF_NONE"] = [("constant", None), ("compare", "is"), ("branch", True)]
    _FIXED[f"POP_JUMP_{_direction}IF_NOT_NONE"] = [("constant", None), ("compare", "is"), ("branch", False)]
_WITH_NUMBER = {
    "COPY": "copy",
    "LOAD_SMALL_INT": "constant",
    "BUILD_TUPLE": "tuple",
    "BUILD_LIST": "list",
    "BUILD_SET": "set",
    "BUILD_MAP": "dict",
    "BUILD_CONST_KEY_MAP": "keyed_dict",
    "BUILD_SLICE": "slice",
    "BUILD_STRING": "concatenate",
    "CONVERT_VALUE": "convert",
    "LIST_APPEND": "append",
    "SET_ADD": "append",
    "MAP_ADD": "insert",
    "LIST_EXTEND": "extend",
    "SET_UPDATE": "extend",
    "DICT_UPDATE": "update",
    "DICT_MERGE": "merge_keywords",
    "UNPACK_SEQUENCE": "unpack",
    "UNPACK_EX": "unpack_starred",
    "RAISE_VARARGS": "raise",
    "RERAISE": "reraise",
}
_WITH_NAME = {
    "LOAD_METHOD": "attribute",
    "STORE_ATTR": "store_attribute",
    "DELETE_ATTR": "delete_attribute",
    "IMPORT_FROM": "import_from",
}
_WITH_VARIABLE = {
    **dict.fromkeys(("LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_DEREF", "LOAD_CLOSURE"), "load"),
    **dict.fromkeys(("STORE_FAST", "STORE_DEREF"), "store"),
    **dict.fromkeys(("DELETE_FAST", "DELETE_DEREF"), "delete"),
    "LOAD_FAST_AND_CLEAR": "save",
}
_WITH_TWO_VARIABLES = {
    "LOAD_FAST_LOAD_FAST": ("load", "load"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("load", "load"),
    "STORE_FAST_LOAD_FAST": ("store", "load"),
    "STORE_FAST_STORE_FAST": ("store", "store"),
}
_OPERATORS = ("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^")
_INTRINSICS: dict[int, Operations] = {5: _FIXED["UNARY_POSITIVE"], 6: _FIXED["LIST_TO_TUPLE"]}
_COMMON_CONSTANTS = {7: None, 8: "", 9: True, 10: False, 11: -1}
# In the order in which they come off the stack. The closure is left out: a code object's free names imply it.
_FUNCTION_PARTS = ((4, "annotations"), (2, "keyword_defaults"), (1, "defaults"))


def read(code: CodeType, *, canonical: bool = False) -> Instruction:
    """The entry of the instruction graph of `code`.

    With `canonical`, negations have one form: `a not in b` is `not a in b`, and a `not not` that changes nothing goes.
    That suits comparison, but blurs where expressions end.
    """
    return simplify(_Lowering(code, canonical).instructions(), canonical=canonical)


class _Lowering:
    def __init__(self, code: CodeType, canonical: bool) -> None:
        self.code = code
        self.canonical = canonical
        self.opcodes = decode(code)
        local = [*code.co_varnames, *(name for name in code.co_cellvars if name not in code.co_varnames)]
        self.variables = [("local", name) for name in local] + [("free", name) for name in code.co_freevars]
        self.made: list[Instruction] = []
        self.keywords: tuple[str, ...] = ()

    def instructions(self) -> list[Instruction]:
        groups = []
        for index, opcode in enumerate(self.opcodes):
            start = len(self.made)
            operations = self.lower(index, opcode) if opcode.depth >= 0 else []
            for operation, argument in operations or [("nothing", None)]:
                self.made.append(Instruction(operation, argument, opcode.position, len(self.made)))
            groups.append(self.made[start:])
            if opcode.name in _WITH_TWO_VARIABLES:
                self.made[-1].position = (opcode.position[0], None, None, None)  # The columns are the first half's.
                self.made[-1].is_fused = True
        for at, following in zip(self.made, self.made[1:], strict=False):
            at.next = following
        for opcode, group in zip(self.opcodes, groups, strict=True):
            self.connect(opcode, group, groups)
        return self.made

    def connect(self, opcode: Opcode, group: list[Instruction], groups: list[list[Instruction]]) -> None:
        if opcode.handler is not None:
            kept, offset = opcode.unwind
            for at in group:
                at.handler = groups[opcode.handler][0]
                at.unwind = (kept - sum(slot < kept for slot in opcode.nulls), offset)
        if opcode.name in EXITS or opcode.depth < 0:
            group[-1].next = NOWHERE
        elif opcode.target is not None:
            # Where a loop ends, CPython skips the instructions that stand for dropping its iterator.
            skipped = (VERSION >= (3, 12)) + (VERSION >= (3, 13)) if opcode.name == "FOR_ITER" else 0
            target = groups[opcode.target + skipped][0]
            jump = next((at for at in group if at.operation == "branch"), group[0])
            if opcode.name in UNCONDITIONAL_JUMPS:
                jump.next = target
            elif jump.operation == "branch" and jump.argument:
                jump.next, jump.other = target, jump.next
            else:
                jump.other = target
            jump.argument = None

    def lower(self, index: int, opcode: Opcode) -> Operations:
        name, number = opcode.name, opcode.argument
        if name in _WITH_VARIABLE:
            return [(_WITH_VARIABLE[name], self.variables[number])]
        if name in _IGNORED or (name == "POP_TOP" and self.opcodes[index - 1].name == "RETURN_GENERATOR"):
            return []
        if name == "POP_TOP" and opcode.depth - 1 in opcode.nulls:
            return []
        if name == "COPY" and self.skip_inlined_builtin(index):
            return []
        if name in _FIXED:
            return _FIXED[name]
        if name in _WITH_NUMBER:
            return [(_WITH_NUMBER[name], number)]
        if name in _WITH_NAME:
            return [(_WITH_NAME[name], self.code.co_names[number])]
        if name in _WITH_TWO_VARIABLES:
            first, second = _WITH_TWO_VARIABLES[name]
            return [(first, self.variables[number >> 4]), (second, self.variables[number & 15])]
        return self.lower_irregular(opcode)

    def lower_irregular(self, opcode: Opcode) -> Operations:
        number, names = opcode.argument, self.code.co_names
        match opcode.name:
            case "LOAD_CONST":
                return self.constant(self.code.co_consts[number])
            case "RETURN_CONST":
                return [("constant", self.code.co_consts[number]), ("return", None)]
            case "LOAD_COMMON_CONSTANT" if number in _COMMON_CONSTANTS:
                return [("constant", _COMMON_CONSTANTS[number])]
            case "SWAP":
                if opcode.depth - 1 in opcode.nulls or opcode.depth - number in opcode.nulls:
                    raise UnreadableError("it reorders its stack in a way that no source does")
                return [("swap", number - sum(slot > opcode.depth - number for slot in opcode.nulls))]
            case "GET_ITER":
                return [("GET_YIELD_FROM_ITER", 0) if VERSION >= (3, 15) and number else ("iterate", None)]
            case "IMPORT_NAME":
                return [("import", names[number >> 2 * (VERSION >= (3, 15))])]
            case "LOAD_GLOBAL":
                return [("load", ("global", names[number >> 1]))]
            case "STORE_GLOBAL":
                return [("store", ("global", names[number]))]
            case "DELETE_GLOBAL":
                return [("delete", ("global", names[number]))]
            case "LOAD_ATTR":
                return [("attribute", names[number >> (VERSION >= (3, 12))])]
            case "LOAD_SUPER_ATTR":
                # For a bare `super()`, CPython supplies the class and the instance.
                explicit = number & 2
                for _ in range(0 if explicit else 2):
                    self.take_back("load")
                return [("call", (2 if explicit else 0, ())), ("attribute", names[number >> 2])]
            case "BINARY_OP" if number == 2 * len(_OPERATORS):
                return _FIXED["BINARY_SUBSCR"]
            case "BINARY_OP":
                in_place, operator = divmod(number, len(_OPERATORS))
                return [("in_place" if in_place else "binary", _OPERATORS[operator])]
            case "COMPARE_OP":
                comparison = ("compare", dis.cmp_op[number >> {(3, 11): 0, (3, 12): 4}.get(VERSION, 5)])
                return [comparison, _NOT, _NOT] if VERSION >= (3, 13) and number & 16 else [comparison]
            case "IS_OP" | "CONTAINS_OP":
                spellings = ("is", "is not") if opcode.name == "IS_OP" else ("in", "not in")
                if self.canonical:
                    return [("compare", spellings[0]), *[_NOT] * number]
                return [("compare", spellings[number])]
            case "FORMAT_VALUE":
                return [("format", (number & 3, bool(number & 4)))]
            case "CALL_INTRINSIC_1" if number in _INTRINSICS:
                return _INTRINSICS[number]
            case "LOAD_COMMON_CONSTANT" if number == 0:
                return _FIXED["LOAD_ASSERTION_ERROR"]
            case "KW_NAMES":
                self.keywords = self.code.co_consts[number]
                return []
            case "CALL" | "CALL_KW":
                return self.call(opcode)
            case "CALL_FUNCTION_EX":
                has_keywords = opcode.depth - 1 not in opcode.nulls if VERSION >= (3, 14) else bool(number & 1)
                return [("call_unpacked", has_keywords)]
            case "MAKE_FUNCTION" if VERSION >= (3, 13):
                return []
            case "MAKE_FUNCTION" | "SET_FUNCTION_ATTRIBUTE":
                return [("function_part", part) for flag, part in _FUNCTION_PARTS if number & flag]
            case "STORE_NAME" if names[number] in ("__qualname__", "__firstlineno__"):
                # A class body records where it stands, which changes when its function is cut out.
                self.take_back("constant")
                return []
        return [(opcode.name, self.passed_through(opcode))]

    def passed_through(self, opcode: Opcode) -> object:
        if opcode.number in dis.hasname:
            return self.code.co_names[opcode.argument]
        if opcode.number in dis.hasfree or opcode.number in dis.haslocal:
            return self.variables[opcode.argument]
        return opcode.argument

    def constant(self, value: object) -> Operations:
        if not isinstance(value, CodeType):
            return [("constant", value)]
        if value.co_freevars:
            self.take_back("tuple")
            if [self.take_back("load")[1] for _ in value.co_freevars][::-1] != list(value.co_freevars):
                raise UnreadableError("it makes a closure in a way that no source does")
        # From 3.14, annotations are a function that nothing in a kernel calls.
        return [] if value.co_name == "__annotate__" else [("function", value)]

    def call(self, opcode: Opcode) -> Operations:
        top = opcode.depth
        if opcode.name == "CALL_KW":
            self.keywords = self.take_back("constant")
            top -= 1
        keywords, self.keywords = self.keywords, ()
        # Without a filler, the slot after the callable holds one more argument.
        has_filler = any(slot >= top - opcode.argument - 2 for slot in opcode.nulls)
        return [("call", (opcode.argument + (not has_filler), keywords))]

    def take_back(self, operation: str) -> Any:
        """Removes the latest instruction, which the current one absorbs, and returns its argument."""
        at = next(at for at in reversed(self.made) if at.operation != "nothing")
        if at.operation != operation:
            raise UnreadableError("its instructions are in an order that no source gives")
        at.operation = "nothing"
        return at.argument

    def skip_inlined_builtin(self, index: int) -> bool:
        """From 3.14, builtins such as `any` have a second, inlined form for a generator. Leads round it."""
        _, builtin, *rest = self.opcodes[index : index + 4]
        if builtin.name != "LOAD_COMMON_CONSTANT" or [at.name for at in rest] != ["IS_OP", "POP_JUMP_IF_FALSE"]:
            return False
        self.opcodes[index].name, self.opcodes[index].target = "JUMP_FORWARD", rest[1].target
        return True
