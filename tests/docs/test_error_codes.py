"""The page of errors has every code. Each example gives the message that is shown, and works once it is fixed."""

import ast
import re
import runpy
import warnings

import pytest
from manual import EXAMPLES, ROOT

import kernbox as kb

LINES = (ROOT / "docs/errors.md").read_text("utf-8").splitlines()
HEADINGS = {number: found[1] for number, line in enumerate(LINES) if (found := re.fullmatch(r"### `(.+)`", line))}
PREAMBLE, *_DIFFS = [example for example in EXAMPLES if example.page == "errors.md"]
DIFFS = {HEADINGS[max(number for number in HEADINGS if number < diff.line)]: diff for diff in _DIFFS}
# No kernel is known to cause these.
FAULTS = {"internal", "library"}
# A field, or the code among the arguments of the compiler's `error` and `diagnostic`.
_IN_RUST = re.compile(r'(?:\bcode: |\.error\(\s*|\.diagnostic\(\s*[\w.]+,\s*)"([a-z-]+)"')


def codes_in_rust():
    for path in [*(ROOT / "compiler/src").rglob("*.rs"), *(ROOT / "host/src").rglob("*.rs")]:
        yield from _IN_RUST.findall(path.read_text("utf-8"))


def codes_in_python():
    texts = (path.read_text("utf-8") for path in (ROOT / "host/python").rglob("*.py"))
    for node in (node for text in texts if "CompileError(" in text for node in ast.walk(ast.parse(text))):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("CompileError"):
            given = [*node.args[2:3], *(keyword.value for keyword in node.keywords if keyword.arg == "code")]
            yield from (code.value for code in given if isinstance(code, ast.Constant))


def test_the_page_has_every_code_and_no_other():
    codes = {*codes_in_rust(), *codes_in_python()}
    assert {heading for heading in HEADINGS.values() if heading.islower()} == codes, "give each a section of errors.md"
    assert set(HEADINGS.values()) - set(DIFFS) == FAULTS, "give each section a `diff` block and an `output` block"


def run(diff, without, path):
    path.write_text(PREAMBLE.text + "\n".join(line[1:] for line in diff.text.splitlines() if line[:1] != without))
    with warnings.catch_warnings(action="error", category=kb.KernelWarning):
        runpy.run_path(str(path))


def as_shown(error):
    """Without the lines that give its place."""
    return f"{type(error).__name__}: " + "\n".join(line for line in str(error).splitlines() if line[:1] != " ")


@pytest.mark.parametrize("heading", DIFFS)
def test_an_example_fails_as_shown_and_its_fix_works(heading, tmp_path):
    diff = DIFFS[heading]
    with pytest.raises((kb.KernelError, kb.KernelWarning, OverflowError)) as caught:
        run(diff, "+", tmp_path / "mistake.py")
    error = caught.value
    assert diff.prints(as_shown(error)), f"errors.md:{diff.line} now gives:\n{as_shown(error)}"
    if not isinstance(error, kb.KernelWarning):
        assert heading == getattr(error, "code", type(error).__name__)
    run(diff, "-", tmp_path / "fixed.py")
