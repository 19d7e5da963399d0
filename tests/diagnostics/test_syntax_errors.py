"""Text that is not Python is refused at the mistake, which is often before the place where a parser notices it."""

import random
import re

import pytest

import kernbox as kb

# The body of a function, in which `⟦wrong¦right⟧` is the mistake and how the hint mends it; then the line, the text
# that the column points at, and words of the message or the hint.
MISTAKES = [
    ("y = (x + 1⟦¦)⟧\nz = 2\nreturn (y)", 2, "(x", "`(` is never closed"),
    ("y = [1, max(x, 2)⟦¦]⟧\n\n# end\n", 2, "[1", "`[` is never closed"),
    ("y = max([x, 2⟦¦]⟧)", 2, "[x", "`[` is closed by `)`"),
    ("y = abs(x)⟦)¦⟧", 2, ")\n", "`)` closes nothing"),
    ("y = 'é' + f'text⟦¦'⟧\nreturn y", 2, "f'text", "string is never closed"),
    ('# it\'s\n"""About it.⟦¦"""⟧\nreturn x', 3, '"""', "string is never closed"),
    ("if x > 0⟦¦:⟧  # sign\n    x = 1", 2, "0", "`:` is missing after `0`"),
    ("for i in [1, 2][1:]⟦¦:⟧\n    x = 1", 2, "]\n", "`:` is missing"),
    ("if x:\n    pass\nelse⟦¦:⟧\n    pass", 4, "else", "`:` is missing"),
    ("def g()⟦¦:⟧ return 1", 2, ")", "`:` is missing"),
    ("for i in range(3):\n\n⟦¦    ⟧x += i", 2, "for", "`for` has no body"),
    ("y = 1\nwhile x:⟦¦ pass⟧\n\n", 3, "while", "`while` has no body"),
    ("if x:\n    if x > 1:⟦¦ pass⟧\nreturn x", 3, "if", "`if` has no body"),
    ("y = 1\n⟦  ¦⟧z = 2", 3, "z", "starts no block"),
    ("if x:\n    y = 1\n  ⟦¦  ⟧z = 2", 4, "z", "indented unlike any above"),
    ("y = x +⟦¦ 1⟧\nreturn y", 2, "+", "ends too soon, after `+`"),
    ("if x ⟦=¦==⟧ 1:\n    pass", 2, "=", "write `==`"),
    ("if x:\n    pass\n⟦else if¦elif⟧ x < 0:\n    pass", 4, "if", "write `elif`"),
    ("y = x ⟦&&¦and⟧ 1", 2, "& 1", "write `and`"),
    ("y = ⟦!¦not ⟧x", 2, "!", "write `not`"),
    ("x⟦++¦ += 1⟧", 2, "+\n", "write `+= 1`"),
    ("print⟦ x¦(x)⟧", 2, "x", "write `print(...)`"),
    ("y = (x⟦¦,⟧\n     2)", 2, "x", "between `x` and `2`"),
    ("y = 2⟦¦ * ⟧x", 2, "2", "a comma or an operator"),
    ("y = ⟦“a”¦'a'⟧", 2, "“", "straight quotes"),
    ("y =⟦\xa0¦ ⟧1", 2, "\xa0", "U+00A0"),
    ("y = ⟦0¦⟧12", 2, "012", "no leading zero"),
    ("lambda⟦¦_⟧ = 2", 2, "lambda", "is a keyword"),
    ("if x:\n    pass\n⟦    ¦⟧else:\n    pass", 4, "else", "line it up"),
    ("y = x +⟦ *¦⟧ 2", 2, "*", "`*` cannot stand here"),
]


def version(body, side):
    lines = re.sub("⟦(.*?)¦(.*?)⟧", rf"\{side}", body).split("\n")
    return "def f(x):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(("body", "line", "marked", "words"), MISTAKES, ids=[row[3] for row in MISTAKES])
def test_a_mistake_is_named_at_its_place_and_the_hint_mends_it(body, line, marked, words):
    text = version(body, 1)
    with pytest.raises(kb.CompileError) as caught:
        kb.Sandbox().compile(text)
    error = caught.value
    assert error.code == "syntax" and words in f"{error.message} {error.hint}", str(error)
    assert error.line == line and text.splitlines(True)[line - 1][error.column - 1 :].startswith(marked), str(error)
    assert "f" in kb.Sandbox().compile(version(body, 2))


def test_damaged_text_is_refused_within_its_lines():
    choose, box = random.Random(0), kb.Sandbox()
    for body, *_ in MISTAKES * 10:
        text = version(body, choose.choice([1, 2]))
        at = choose.randrange(len(text))
        text = text[:at] + choose.choice(["", *"([{}])'\":\\\n\té#@"]) + text[at + choose.choice([0, 1, 4, 99]) :]
        try:
            box.compile(text)
        except kb.CompileError as error:
            assert error.code != "internal" and 1 <= error.line <= text.count("\n") + 1, text
