"""Checks of rebuilt text that need neither pytest nor NumPy, so that any CPython can run this file."""

import ast
import random
import sys
import types
import warnings
from pathlib import Path

from function_traces import trace
from random_functions import Generator

if __name__ == "__main__":
    # The package's own `__init__` needs NumPy and the extension, which this interpreter may not have.
    sys.modules["kernbox"] = types.ModuleType("kernbox")
    sys.modules["kernbox"].__path__ = [sys.argv[1]]

from kernbox.source import SourceError, capture
from kernbox.source.bytecode.equivalence import equivalent

# Each is rebuilt to the same syntax tree, on the same lines.
EXACT = [
    text + "\n" for text in Path(__file__).with_name("rebuilt_exactly.txt").read_text("utf-8").strip().split("\n\n\n")
]


def compiled(source):
    """The code of the last function that `source` defines, with a file name that leads to no text."""
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        module = compile(source, "<nowhere>", "exec", dont_inherit=True)
    return [value for value in module.co_consts if isinstance(value, types.CodeType)][-1]


def rebuilt(source):
    result = capture(types.FunctionType(compiled(source), {}))
    assert result.rebuilt
    return result.text


def outline(text):
    tree = ast.parse(text)
    # These have no instruction of their own to carry a line.
    unplaced = ast.Pass | ast.Break | ast.Continue | ast.Try | ast.While | ast.Global | ast.Nonlocal
    placed = (node for node in ast.walk(tree) if isinstance(node, ast.stmt) and not isinstance(node, unplaced))
    return ast.dump(tree), [node.lineno for node in placed]


def check_exact(text):
    result = rebuilt(text)
    assert outline(result) == outline(text), f"{text}\nbecame\n{result}"


def random_function(seed):
    # A bare `except` would swallow what stops a function that runs for ever.
    return Generator(seed).function().replace("except:", "except Exception:" if seed % 4 else "except:")


def check_random(seeds):
    compared, refused = 0, []
    for seed in seeds:
        text = random_function(seed)
        try:
            result = rebuilt(text)
        except SourceError:
            refused.append(seed)
            continue
        for run in range(0 if "except:" in text else 3):
            expected, actual = trace(compiled(text), run), trace(compiled(result), run)
            if expected and actual:
                compared += 1
                assert actual == expected, f"seed {seed}:\n{text}\nbecame\n{result}"
    assert compared > len(seeds)
    # An oddity, such as a `while` that never repeats and has a `break` inside `with`, can be refused.
    assert len(refused) <= len(seeds) // 80, refused


def mutant(text, generator):
    """`text` with one small change."""
    tree = ast.parse(text)
    node = generator.choice([node for node in ast.walk(tree) if isinstance(node, ast.stmt | ast.expr)])
    match node:
        case ast.Name(id="a" | "b" | "c"):
            node.id = "x"
        case ast.Constant(value=int() | float()):
            node.value = generator.choice([0, 0.0, False, 1, 1.0, True])
        case ast.BoolOp():
            node.op = ast.And() if isinstance(node.op, ast.Or) else ast.Or()
        case ast.If() | ast.IfExp() | ast.While() | ast.Assert():
            node.test = ast.UnaryOp(ast.Not(), node.test)
        case ast.Try() if len(node.body) > 1:
            (node.finalbody or node.orelse).insert(0, node.body.pop())
        case ast.For() | ast.FunctionDef() | ast.With():
            node.body.reverse()
        case ast.Tuple() | ast.List():
            node.elts.reverse()
        case ast.BinOp():
            node.left, node.right = node.right, node.left
        case ast.Break() | ast.Continue():
            node.__class__ = ast.Continue if isinstance(node, ast.Break) else ast.Break
    return ast.unparse(tree)


def check_mutants(seeds):
    """The proof of equivalence must refuse every change that running the function shows up."""
    caught = 0
    for seed in seeds:
        text, generator = random_function(seed * 4 + 1), random.Random(seed)
        original = compiled(text)
        expected = trace(original, 0)
        for _ in range(6 if expected else 0):
            changed = mutant(text, generator)
            if trace(compiled(changed), 0) not in (None, expected):
                caught += 1
                assert not equivalent(original, compiled(changed)), f"{text}\nwas taken for\n{changed}"
    assert caught > len(seeds) // 2


def check_newer_syntax(directory):
    """What the compiler's parser cannot read is respelled, whether it comes from a file or from bytecode."""
    cases = [
        'def f(d):\n    return f"{d["k"]:>{d["n"]}}|{"-".join(f"{x!r}" for x in d)}"\n',
        'def f(d):\n    return f"<{"\\n".join(d)!r:{d["n"]}}>"\n',
        'def f(d):\n    return f"{\n        len(d)  # a comment\n    }"\n',
        "def f[T](d: T) -> T:\n    return len(d)\n",
    ]
    if sys.version_info >= (3, 14):
        cases.append("def f(d):\n    try:\n        return d[0]\n    except KeyError, IndexError:\n        return 1\n")
    for index, text in enumerate(cases):
        path = Path(directory, f"newer_{index}.py")
        path.write_text(text)
        for filename in (str(path), "<nowhere>"):
            original, copy = {}, {}
            exec(compile(text, filename, "exec"), original)
            source = capture(original["f"])
            exec(source.text, copy)
            assert source.rebuilt
            assert copy["f"]({"k": "v", "n": 9}) == original["f"]({"k": "v", "n": 9})
            print(repr(source.text))


if __name__ == "__main__":
    for example in EXACT:
        check_exact(example)
    check_random(range(int(sys.argv[3])))
    check_mutants(range(30))
    if sys.version_info >= (3, 12):
        check_newer_syntax(sys.argv[2])
