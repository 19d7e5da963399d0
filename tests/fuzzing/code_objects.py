"""A target for the bytecode reader: code objects that no compiler makes. They are read and never run."""

import dis
import inspect
import opcode
import random
import types

from kernbox.source import SourceError, capture
from source.random_functions import Generator

from .outcomes import Finding
from .texts import KERNELS

ODD_NAMES = ("", "if", "a b", "1", ".0", "é", "\ufb01", "\ud800", "\n", "None", "__debug__", "<lambda>", "<listcomp>")
ODD_CONSTANTS = (None, ..., -0.0, float("nan"), 10**5000, "\ud800", (), (1, "a"), frozenset({1}), [], len, b"", -1j)


def _cache_size(number):
    sizes = opcode._inline_cache_entries
    return sizes[number] if isinstance(sizes, list) else sizes.get(dis.opname[number], 0)


# CPython itself writes out of bounds if an instruction does not have room for its cache.
_OPCODES = [number for name, number in dis.opmap.items() if 0 < number < 200 and not name.startswith("ENTER")]
_ALIKE = {number: [other for other in _OPCODES if _cache_size(other) == _cache_size(number)] for number in _OPCODES}


def damaged(choices):
    """A text, and the seed of the damage that its code gets."""
    text = choices.choice(KERNELS) if choices.random() < 0.7 else Generator(choices.randrange(10**6)).function()
    return text, choices.randrange(10**9)


def damage(choices, code):
    inner = [index for index, value in enumerate(code.co_consts) if inspect.iscode(value)]
    if inner and choices.random() < 0.4:
        index = choices.choice(inner)
        return code.replace(co_consts=_with(code.co_consts, index, damage(choices, code.co_consts[index])))
    way = choices.random()
    if way < 0.65:
        return code.replace(co_code=_damage_instruction(choices, bytearray(code.co_code)))
    if way < 0.7:
        return code.replace(co_flags=code.co_flags ^ choices.choice((1, 2, 16, 32, 128, 512)))
    if way < 0.75:
        return code.replace(co_name=choices.choice(ODD_NAMES), co_firstlineno=choices.choice((0, 1, 10**6)))
    if way < 0.8:
        return code.replace(co_linetable=choices.choice((b"", compile("0", "", "eval").co_linetable)))
    if way < 0.85 and (table := bytearray(code.co_exceptiontable)):
        table[choices.randrange(len(table))] ^= 1 << choices.randrange(6)
        return code.replace(co_exceptiontable=bytes(table))
    field = choices.choice(("co_consts", "co_names", "co_varnames"))
    values, new = getattr(code, field), choices.choice(ODD_CONSTANTS if field == "co_consts" else ODD_NAMES)
    return code.replace(**{field: _with(values, choices.randrange(len(values)), new)}) if values else code


def _with(values, index, new):
    return (*values[:index], new, *values[index + 1 :])


def _damage_instruction(choices, data):
    starts = [at for at in range(0, len(data), 2) if data[at]]
    at, other, way = choices.choice(starts), choices.choice(starts), choices.random()
    if way < 0.4:
        data[at + 1] = choices.choice((0, 1, 2, 255, data[at + 1] + 1, data[at + 1] - 1)) % 256
    elif way < 0.7 and data[other] in _ALIKE[data[at]]:
        data[at : at + 2] = data[other : other + 2]
    else:
        data[at] = choices.choice(_ALIKE[data[at]])
    return bytes(data)


def run(case):
    text, seed = case
    choices = random.Random(seed)
    try:
        code = [value for value in compile(text, "<nowhere>", "exec").co_consts if inspect.iscode(value)][-1]
        for _ in range(choices.choice((1, 1, 2))):
            code = damage(choices, code)
    except (SyntaxError, ValueError):
        return "not loadable"
    try:
        capture(types.FunctionType(code, {}))
    except SourceError as error:
        if not error.hint:
            raise Finding(f"a refusal has no hint\n{error}") from None
        return "refused"
    return "rebuilt"
