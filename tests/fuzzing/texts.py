"""Targets for the front end: damaged text, compiled and called in a sandbox and through `njit`."""

import ast
import functools
import inspect
import linecache
import math
import sys
import types
from pathlib import Path

import numpy as np

import kernbox as kb
from differential.generate import generate
from kernbox._native import library_entries
from support.arrays import sample

from .mutations import EXPRESSIONS, MUTATIONS, change_tree, nest
from .outcomes import check_refusal, outcome_of

IMPORTS = "import math\nimport numpy as np\nimport kernbox as kb\n"
LIMITS = {"timeout": 0.1, "memory": "16MiB"}
ARGUMENTS = "a = np.arange(6.0); m = np.ones((3, 3), np.int32); n = 2; x = 0.5"
PREFIXES = {"builtins": "", "math": "math.", "ndarray": "m.", "numpy": "np.", "numpy.linalg": "np.linalg."}
KERNELS = [text + "\n" for text in Path(__file__).with_name("kernels.txt").read_text("utf-8").strip().split("\n\n\n")]


def mutated(choices):
    return choices.choice(MUTATIONS)(choices, choices.choice(KERNELS), KERNELS), ARGUMENTS


def nested(choices):
    return nest(choices, "", KERNELS), ARGUMENTS


def calls(choices):
    """A call of a library function with odd arguments. The library grows, so only long runs use these."""
    names = [name for name, _ in library_entries() if name.rpartition(".")[0] in PREFIXES]
    owner, _, member = choices.choice(names).rpartition(".")
    given = [choices.choice(choices.choice((EXPRESSIONS, "aammnx"))) for _ in range(choices.choice((1, 1, 2, 2, 3)))]
    return f"def kernel(a, m, n, x):\n    return {PREFIXES[owner]}{member}({', '.join(given)})\n", ARGUMENTS


def generated(choices):
    """A damaged program of the differential tester."""
    program, (inputs, *_) = generate(choices.choice(("scalars", "streams", "arrays")), choices.randrange(10**6))
    names = ", ".join(name for name, _ in program.parameters)
    return change_tree(choices, program.text, KERNELS), f"{inputs.text(program.parameters)}given = [{names}]"


def borrowed(choices):
    """A damaged kernel of the other tests. These change, so only long runs use them."""
    text, names = choices.choice(kernels_of_tests())
    given = (guess_argument(choices, name, text) for name in names)
    return choices.choice(MUTATIONS)(choices, text, KERNELS), f"{ARGUMENTS}; given = [{', '.join(given)}]"


def guess_argument(choices, name, text):
    return choices.choice("aam" if f"{name}[" in text or f"{name}." in text else "nnnxa")


@functools.cache
def kernels_of_tests():
    found = []
    for topic in ("language", "containers", "text", "optimisation"):
        for path in sorted((Path(__file__).parents[1] / topic).glob("test_*.py")):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Lambda):
                    node = ast.parse(f"def kernel({ast.unparse(node.args)}): return {ast.unparse(node.body)}").body[0]
                if isinstance(node, ast.FunctionDef) and not node.name.startswith(("test", "check")):
                    node.name, node.decorator_list = "kernel", []
                    found.append((ast.unparse(node) + "\n", [each.arg for each in node.args.args]))
    return found


def run(case):
    text, setup = case
    return f"{in_sandbox(text, setup)} in a sandbox, {through_njit(text, setup)} by njit"


def arguments(setup):
    names = {"np": np, "math": math, "sample": sample}
    exec(setup, names)
    return names["given"] if "given" in names else [names[name] for name in "amnx"]


def in_sandbox(text, setup=ARGUMENTS):
    try:
        # The supervisor limits CPU time, which a busy machine does not use up.
        module = kb.Sandbox(**LIMITS, compile_timeout=600).compile(IMPORTS + text if isinstance(text, str) else text)
    except kb.CompileError as error:
        return check_refusal(error)
    if "kernel" not in module:
        return "absent"
    given = [kb.writable(each) if _is_writable(each) else each for each in arguments(setup)]
    return outcome_of(lambda: module.kernel(*given))


def _is_writable(value):
    return isinstance(value, np.ndarray) and value.flags.writeable


def through_njit(text, setup=ARGUMENTS):
    """CPython compiles the text but runs none of it, so functions have no decorators, and each default is 1."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if sys.version_info >= (3, 12) and text.count(" for ") > 20:
        # The `compile` of 3.12.1 and 3.13.0 crashes on comprehensions that are nested deeply.
        return "not seen"
    try:
        module = compile(text, "<damaged>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "not seen"
    linecache.cache["<damaged>"] = (len(text), None, [line + "\n" for line in text.split("\n")], "<damaged>")
    names = {"__name__": "damaged", "np": np, "math": math, "kb": kb, "LIMIT": 3, "WEIGHTS": (0.25, 0.75)}
    for code in filter(inspect.iscode, module.co_consts):
        function = names[code.co_name] = types.FunctionType(code, names, None, (1,) * (code.co_argcount > 1))
        function.__kwdefaults__ = dict.fromkeys(code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount], 1)
    if "kernel" not in names:
        return "not seen"
    given = arguments(setup)
    return outcome_of(lambda: kb.njit(**LIMITS, parallel="prange" in text)(names["kernel"])(*given))
