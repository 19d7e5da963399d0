"""What fuzzing has found, each at its smallest."""

import dis
import pickle
import types

import numpy as np
import pytest

import kernbox as kb
from kernbox._pickling import _Recipe
from kernbox.source import SourceError, capture

from . import texts


@pytest.mark.parametrize("expression", ["((0,) * 300)()", "q" * 3000, "x." + "q" * 3000], ids=len)
def test_a_refusal_that_quotes_something_long_is_short(expression):
    text = f"def kernel(a, m, n, x):\n    return {expression}\n"
    assert texts.in_sandbox(text) == texts.through_njit(text) == "refused"


def assembled(*instructions):
    """A function with these instructions after its first. None of them may need a cache."""
    code = compile("lambda x: [x, x, x, x, x, x, x, x]", "<nowhere>", "eval").co_consts[0]
    data = code.co_code[:2] + b"".join(bytes([dis.opmap[name], argument]) for name, argument in instructions)
    return types.FunctionType(code.replace(co_code=data.ljust(len(code.co_code), bytes([dis.opmap["NOP"]]))), {})


BACK = "JUMP_BACKWARD_NO_INTERRUPT"
INSTRUCTIONS = {
    "no end": [("LOAD_FAST", 0)],
    "no such constant": [("LOAD_CONST", 99), ("RETURN_VALUE", 0)],
    "no such variable": [("LOAD_FAST", 99), ("RETURN_VALUE", 0)],
    "a jump out of the code": [("JUMP_FORWARD", 99)],
    "a function made of nothing": [("MAKE_FUNCTION", 0), ("RETURN_VALUE", 0)],
    "a loop that pops": [("POP_TOP", 0), (BACK, 2)],
    "a loop that pushes": [("LOAD_FAST", 0), (BACK, 2)],
    "a loop in an expression": [("LOAD_FAST", 0), ("UNARY_NEGATIVE", 0), (BACK, 2)],
}


@pytest.mark.parametrize("instructions", INSTRUCTIONS.values(), ids=INSTRUCTIONS)
def test_bytecode_that_no_source_gives_is_refused(instructions):
    with pytest.raises(SourceError):
        capture(assembled(*instructions))


@pytest.mark.parametrize("text", ["Array.f8", "f8(1/0)", "Array(f8, 65, 'C')", "Array(f8, 1.5, 'C')", "f8[:][0]"])
def test_any_mistake_in_a_signature_is_named(text):
    with pytest.raises(TypeError, match="is not a signature"):
        kb.njit(text)(lambda a: a)


def test_any_true_or_false_value_says_whether_an_array_is_read_only():
    assert kb.njit("Array(f8, 1, 'C', None)")(lambda a: a[0])(np.ones(1)) == 1


@pytest.mark.parametrize("position", range(1, 5))
def test_a_damaged_pickle_is_called_damaged(position):
    function, arguments, *rest = kb.njit(lambda x: x).__reduce__()
    data = pickle.dumps(_Recipe(function, (*arguments[:position], "x", *arguments[position + 1 :]), *rest))
    with pytest.raises(pickle.UnpicklingError, match="damaged"):
        pickle.loads(data)


@pytest.mark.parametrize("documentation", ["\ud800", 5], ids=ascii)
def test_a_ufunc_may_have_any_documentation(documentation):
    function = lambda x: x + 1
    function.__doc__ = documentation
    assert kb.vectorize(function)(np.ones(1)) == 2


@pytest.mark.parametrize(("opening", "closing", "most"), [("(", ",)", 32), ("[", " for _ in range(1)]", 16)])
def test_a_result_may_nest_up_to_its_limit(opening, closing, most):
    nested = lambda depth: f"{opening * depth}1.5{closing * depth}"
    run = lambda depth: kb.Sandbox().compile(f"def f(): return {nested(depth)}").f()
    assert run(most) == eval(nested(most))
    for depth in (most + 1, 99):
        with pytest.raises(kb.CompileError, match="limit of 32 levels"):
            run(depth)
