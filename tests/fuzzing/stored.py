"""Targets for what users write or keep beside their kernels: signatures, pickles and the cache."""

import os
import pickle
import random
import re
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import kernbox as kb
from kernbox._pickling import _Recipe
from support.source import define

from .mutations import ODD_CHARACTERS, TOKEN, change_characters, change_tokens
from .outcomes import Finding, check_refusal, outcome_of
from .texts import LIMITS, in_sandbox

SIGNATURES = (
    *("f8(f8, f8)", "(f8[::1], i8)", "i8(f8[:], optional(i8))"),
    *("f8(f8[:], i8)", "float32[:, ::1](float32[:, ::1], b1)", "(optional(f8), UniTuple(i4, 2))", "void(string, c16)"),
    *("ListType(i8), DictType(i8, f8)", "Array(f8, 1, 'C', True), Tuple((i8, f4))", "NPDatetime('s'), CharSeq(3)[:]"),
)
PARTS = (
    *"( ) [ ] , : ::1 . * - 0 -1 2 65 1.5 2**63 1/0 '' 'F' None () [] [:] [()] [0] (f8) .dtype .x".split(),
    *"f8 f2 u8 b1 none string bytes_type optional Set List Array Tuple UniTuple Type Opaque Scalar typeof".split(),
)
TYPES = (
    *"f2 u8 b1 c8 none string".split(),
    *"bytes_type f8[:] f8[()] Set(f8[:]) Tuple(()) optional(none) optional(optional(i8))".split(),
    *"CharSeq(0) NPTimedelta('q') NPDatetime('D') Array(f8,99,'A')".split(),
    *"Array(f8,64,'F') Type() Opaque('x') List(none)".split(),
    *"Scalar('O') Scalar('O')[:] Scalar('g') Scalar('>i4')".split(),
    *"Scalar('V3') UniTuple(f8,-1) List(List(string)) f8(f8)".split(),
)
ODD_VALUES = (None, 0, -1, 2**70, 1.5, "", "x", "\ud800", b"", (), (1, 2), [], {}, {"x": 1}, int)


def signature(choices):
    tokens = re.findall(TOKEN, choices.choice(SIGNATURES))
    for _ in range(choices.choice((1, 1, 2))):
        names = [at for at, token in enumerate(tokens) if re.fullmatch(r"[a-z]\w+", token)]
        if names and choices.random() < 0.6:
            tokens[choices.choice(names)] = choices.choice(TYPES)
            continue
        at = choices.randrange(len(tokens))
        tokens[at] = choices.choice(choices.choice((PARTS, PARTS, PARTS, PARTS, tokens, ODD_CHARACTERS)))
    return "".join(tokens), choices.choice(("njit", "njit", "vectorize"))


def run_signature(case):
    text, decorator = case
    definition = "def kernel(a, b):\n    return b\n"
    declared = text if decorator == "njit" else [text]
    boxed = in_sandbox(f"@kb.{decorator}({declared!r})\n{definition}", "given = [np.ones(2), 1]")
    try:
        kernel = getattr(kb, decorator)(declared)(define(definition))
        kernel.explain()
    except kb.CompileError as error:
        return f"{boxed} in a sandbox, {check_refusal(error)} by the decorator"
    except (TypeError, ValueError) as error:
        if not re.search("signature|is not a type|operands of a ufunc", str(error)):
            raise
        return f"{boxed} in a sandbox, refused by the decorator"
    return f"{boxed} in a sandbox, compiled by the decorator"


PICKLED = """
SCALE = 2.0
def helper(x, by=3):
    return x * by
def kernel(x):
    return helper(x) + SCALE
def rows(x, out):
    out[0] = x.sum()
made = kb.njit(**limits)(kernel), kb.vectorize(["f8(f8)"], **limits)(kernel), kb.guvectorize("(n)->()", **limits)(rows)
"""


def seed(choices):
    return choices.randrange(10**9)


def _damaged(choices, value):
    """The value with one part changed or missing."""
    if isinstance(value, _Recipe):
        return _Recipe(*_damaged_reduction(choices, value.reduction))
    if isinstance(value, tuple | dict) and value and choices.random() < 0.9:
        parts = dict(value if isinstance(value, dict) else enumerate(value))
        key = choices.choices(list(parts), [4 if isinstance(part, tuple | dict) else 1 for part in parts.values()])[0]
        parts[key] = _damaged(choices, parts[key])
        if choices.random() < 0.05:
            del parts[key]
        return parts if isinstance(value, dict) else tuple(parts.values())
    if isinstance(value, str) and choices.random() < 0.7:
        return choices.choice((change_tokens, change_characters))(choices, value, ())
    return choices.choice(ODD_VALUES)


def _damaged_reduction(choices, reduction):
    """Only kernbox's own data is damaged. What pickle itself checks, and the functions that it calls, are not."""
    function, arguments, state, *rest = reduction
    if choices.random() < 0.2:
        return function, arguments, _damaged(choices, state), *rest
    at = choices.randrange(len(arguments)) if choices.random() < 0.6 else min(2, len(arguments) - 1)
    return function, (*arguments[:at], _damaged(choices, arguments[at]), *arguments[at + 1 :]), state, *rest


def run_pickle(seed):
    choices = random.Random(seed)
    kernel = choices.choice(define(PICKLED, "made", limits=LIMITS))
    data = pickle.dumps(_Recipe(*_damaged_reduction(choices, kernel.__reduce__())))
    try:
        loaded = pickle.loads(data)
    except pickle.UnpicklingError:
        return "not loaded"
    return outcome_of(lambda: loaded(np.ones(2)))


def run_cache(seed):
    choices = random.Random(seed)
    function = define("def kernel(n):\n    return n * 3 + 1\n")
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, KERNBOX_CACHE_DIR=folder):
        kb.njit(cache=True)(function)(1)
        (entry,) = Path(folder).iterdir()
        whole = entry.read_bytes()
        at = choices.randrange(choices.choice((64, len(whole))))
        data = whole[:at] + choices.randbytes(choices.choice((0, 1, 8))) + whole[at + choices.choice((1, 8, 10**6)) :]
        entry.write_bytes(data)
        kernel = kb.njit(cache=True)(function)
        if kernel(seed) != seed * 3 + 1 or next(iter(kernel.overloads.values())).was_cached != (data == whole):
            raise Finding("a damaged entry was used")
    return "compiled again"
