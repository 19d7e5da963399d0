"""The pages of the manual, and the examples in them."""

import doctest
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str
    # The `output` block that follows it.
    output: str | None = None

    def prints(self, text):
        """`...` stands for any text, and any run of spaces and line breaks for any other."""
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        return doctest.OutputChecker().check_output(self.output, text, flags)


def _examples_of(page):
    text = page.read_text("utf-8")
    found = list(_FENCED.finditer(text))
    assert len(re.findall(r"```|~~~", text)) == 2 * len(found), f"{page.name} has a block in a form that is not read"
    examples = []
    for one in found:
        if one[1] == "output":
            assert examples and examples[-1].language in ("python", "diff"), f"{page.name} has output of no Python"
            examples[-1] = examples[-1]._replace(output=one[2])
        else:
            examples.append(Example(page.name, text.count("\n", 0, one.start(2)) + 1, one[1], one[2]))
    return examples


EXAMPLES = [example for page in PAGES for example in _examples_of(page)]


def text_of(start):
    """The one example that starts so."""
    [text] = [example.text for example in EXAMPLES if example.text.startswith(start)]
    return text


def run_python(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
