"""Text that the parser was not made for is read rightly, or refused by name."""

import sys

import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import define, returning

SURROGATES = [
    r'"\ud800" == "\ud801", "\ud800" == "\ufffd", "\udfff" == a, a in "<\uDFFF>"',
    r'"x\ud83d\ude00y", len("\ud83d\ude00"), ord("\U0000dbff"), "\udc80" "z" "\udc81"',
    r'r"\ud800", "\\ud800", "\\\ud800", b"\\ud800", "\ud7ff\ue000", "\ufdd0\udc00\ufdd1"',
    r'f"\ud800{len(a)}\U0000d801{a}", f"{len(a):\ud800>3}", {"\udfff": 1, "\udffe": 2}[a]',
]


def in_sandbox(text):
    return kb.Sandbox(compile_timeout=60).compile(text)


@pytest.mark.parametrize("expression", SURROGATES)
def test_a_surrogate_escape_keeps_its_value(expression):
    expected = check_kernel(returning(expression, "a"), "\udfff")
    assert in_sandbox(f"def kernel(a): return {expression}").kernel("\udfff") == expected


def test_a_surrogate_in_rebuilt_text():
    check_kernel(eval(r'lambda a: (a + "\ud800", a == "\udc00")'), "\udc01")


def test_a_surrogate_outside_the_body():
    text = r"""
MARK, MARKS = "\ud800", ("\ud801", "b")
def kernel(a, end="\ud802"):
    match a:
        case "\ud804":
            return MARK + MARKS[0] + end
    return ""
"""
    for argument in "\ud804", "\ud805":
        assert in_sandbox(text).kernel(argument) == check_kernel(define(text), argument)


@pytest.mark.parametrize(
    ("release", "body", "name"),
    [
        (12, 'return f"{a["k"]}"', "a field of an f-string"),
        (12, 'return f"{"".join(a)}"', "a field of an f-string"),
        (12, r"""return f"{r'\ud800'}" """, "a field of an f-string"),
        (12, 'return f"{\n    a}"', "a field of an f-string"),
        (12, 'return f"""{a  # }\n}"""', "a field of an f-string"),
        (13, "def inner[T = int](b): pass", "the default of a type parameter"),
        (14, 'return t"{a}"', "a template string"),
        (14, "try: pass\n    except KeyError, IndexError: pass", "several classes after `except`"),
        (15, "pass\nlazy import math", "`lazy import`"),
        (15, "return sum(*b for b in a)", "unpacking in a comprehension"),
        (15, "return {**b for b in a}", "unpacking in a comprehension"),
        (15, "return {*b for b in a}", "unpacking in a comprehension"),
        (15, "match a:\n        case +1: pass", "a `+` before a number"),
    ],
)
def test_newer_syntax_is_refused_by_name(release, body, name):
    text = f"def kernel(a):\n    {body}\n"
    if sys.version_info >= (3, release):
        compile(text, "valid", "exec")
    with pytest.raises(kb.CompileError) as refusal:
        in_sandbox(text)
    assert name in str(refusal.value)


def test_a_backslash_in_a_field():
    assert in_sandbox(r"""def kernel(a): return f"<{'\n'.join(a)}{r'\n'}>" """).kernel("ab") == "<a\nb\\n>"


def test_unpacking_in_a_list_comprehension():
    text = "def kernel(a):\n    return [*range(n) for n in a if n], len([*(n, -n) for n in a])\n"
    expected = [0, 1, 0, 1, 2], 6
    assert in_sandbox(text).kernel([2, 0, 3]) == expected
    if sys.version_info >= (3, 15):
        exec(text, rebuilt := {})
        assert kb.njit(define(text))([2, 0, 3]) == kb.njit(rebuilt["kernel"])([2, 0, 3]) == expected


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Python has no template strings yet")
def test_a_decorator_refuses_a_template_string_by_name():
    with pytest.raises(kb.CompileError, match="template string"):
        kb.njit(returning('t"{a}"', "a"))(1)
