"""Text rebuilt from bytecode."""

import ast
import math
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest
import round_trips
from round_trips import compiled, rebuilt

import kernbox.source
from kernbox.source import SourceError, capture
from kernbox.source.bytecode.equivalence import equivalent
from kernbox.source.code_objects import constant_key


def defined(source, name="f"):
    namespace = {}
    exec(compile(source, "<nowhere>", "exec"), namespace)
    return namespace[name]


@pytest.mark.parametrize("text", round_trips.EXACT, ids=lambda text: text[4 : text.index("(")])
def test_ordinary_code_comes_back_as_written(text):
    round_trips.check_exact(text)


def test_random_functions_are_rebuilt_and_behave_as_before():
    round_trips.check_random(range(1000, 1200))


def test_a_changed_function_is_never_taken_for_the_original():
    round_trips.check_mutants(range(100, 160))


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14", "3.15"])
def test_each_version_of_python(version, tmp_path):
    python = sys.executable if sys.version.startswith(version) else shutil.which(f"python{version}")
    if python is None or subprocess.run([python, "-V"], capture_output=True, check=False).returncode:
        pytest.skip(f"python{version} is not on PATH")
    package = Path(kernbox.source.__file__).parent.parent
    command = [python, "-Werror", round_trips.__file__, package, tmp_path, "80"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    for line in done.stdout.splitlines():
        # Only 3.11 itself is strict about the f-strings of 3.11.
        ast.parse(ast.literal_eval(line), feature_version=(3, 11))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("return a + 1", "return a + 1.0"),
        ("return a * 0.0", "return a * -0.0"),
        ("return (1, 2)", "return (True, 2)"),
        ("return a < b", "return not a >= b"),
        ("return a and b", "return b if a else False"),
        ("return not not a", "return a"),
        ("a, b = b, a; return a", "a = b; b = a; return a"),
        ("return a(b, c=1)", "return a(b, d=1)"),
        ("return a(b)", "return a(*b)"),
        ("a += b; return a", "a = a + b; return a"),
        ("return lambda: a", "return lambda: b"),
        ("return lambda x=1: x", "return lambda x=2: x"),
        ("return a < b not in a", "return not a < b in a"),
        ("yield a", "return a"),
        ("return c", "c: int; return c"),
        ("\n try: a(); b()\n except E: pass", "\n try: a()\n except E: pass\n else: b()"),
    ],
)
def test_near_misses_are_told_apart(left, right):
    one, two = compiled(f"def f(a, b): {left}"), compiled(f"def f(a, b): {right}")
    assert equivalent(one, one)
    assert not equivalent(one, two)
    assert not equivalent(two, one)


@pytest.mark.parametrize(
    "value",
    [math.nan, -math.nan, -math.inf, 5e-324, -(2**63), 1 << 20000, -1j, complex(0, -1), complex(-0.0, 2), "\ud800é"],
    ids=lambda value: type(value).__name__,
)
def test_constants_keep_their_bits(value):
    code = compiled("def f(): return 'placeholder'")
    code = code.replace(co_consts=tuple(value if part == "placeholder" else part for part in code.co_consts))
    assert constant_key(defined(capture(types.FunctionType(code, {})).text)()) == constant_key(value)


def test_a_statement_that_spans_lines_keeps_them():
    text = rebuilt("def f(a, b):\n    x = (a[0] +\n\n         b[0])\n    return x\n")
    assert [line.strip(" ()") for line in text.splitlines()][1:] == ["x = (a[0] +", "", "b[0]", "return x"]


def test_defaults_are_shown_but_never_evaluated():
    function = defined("def f(a, b=2.5, c=object(), *, d='x', e): return a")
    assert capture(function).text == "def f(a, b=2.5, c=..., *, d='x', e): return a\n"


def test_a_closure_keeps_its_free_variables():
    function = defined("def make(n):\n    def f(x):\n        nonlocal n\n        n += x\n    return f", "make")(1)
    source = capture(function)
    assert (source.first_line, source.text) == (2, "    def f(x):\n        nonlocal n\n        n += x\n")


def test_a_lambda():
    assert capture(eval("lambda x, y: x if x > y else None")).text == "lambda x, y: x if x > y else None"


def test_long_displays_and_chains():
    items = ", ".join(f"a + {i}" for i in range(70))
    entries = ", ".join(f"a + {i}: {i}" for i in range(70))
    cases = "".join(f"    elif a == {i}:\n        a = {i} * a\n" for i in range(100))
    text = (
        f"def f(a):\n    b = [{items}], ({items}), {{{entries}}}, max({items})\n    if a < 0:\n        a = 0\n{cases}"
    )
    assert defined(rebuilt(text + "    return a, b\n"))(7) == defined(text + "    return a, b\n")(7)


def test_a_rewritten_tree_gives_what_was_compiled_and_not_what_was_written(tmp_path):
    path = tmp_path / "rewritten.py"
    path.write_text("def f(x):\n    return x + 1\n")
    tree = ast.parse(path.read_text())
    tree.body[0].body[0].value.op = ast.Mult()
    namespace = {}
    exec(compile(tree, str(path), "exec"), namespace)
    assert capture(namespace["f"]).text == "def f(x):\n    return x * 1\n"


@pytest.mark.parametrize("text", round_trips.EXACT, ids=lambda text: text[4 : text.index("(")])
def test_a_generated_tree_without_positions(text):
    tree = ast.parse(text)
    for node in ast.walk(tree):
        for name in node._attributes:
            delattr(node, name)
    result = rebuilt(ast.fix_missing_locations(tree))
    assert equivalent(compiled(result), compiled(text))
    if "f(a) if c else g(a)" in text:
        assert "f(a)" in result


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("def f():\n    class C: pass", "line 2 has a class definition"),
        ("def f(a):\n    match a:\n        case [x]: return x", "line 3 has a `match` statement"),
        ("async def f(): pass", "`async`"),
    ],
)
def test_what_cannot_be_rebuilt_is_refused_with_the_way_out(text, cause):
    with pytest.raises(SourceError, match=cause) as caught:
        capture(defined(text))
    assert "`f`" in caught.value.message
    assert "in a file" in caught.value.hint


def test_text_that_fails_its_proof_is_not_given_out(monkeypatch):
    from kernbox.source.rebuild import syntax

    monkeypatch.setitem(syntax.BINARY, "+", ast.Sub)
    with pytest.raises(SourceError, match="same instructions"):
        capture(defined("def f(a): return a + 1"))


def test_nesting_beyond_the_recursion_limit_is_an_error():
    with pytest.raises(SourceError, match=f"recursion limit of {sys.getrecursionlimit()}"):
        capture(defined("def f(a): return " + " + ".join(["a"] * 900)))
