"""The pages of the manual, and the examples in them."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str


def _examples_of(page):
    text = page.read_text()
    found = list(_FENCED.finditer(text))
    assert len(re.findall(r"```|~~~", text)) == 2 * len(found), f"{page.name} has a block in a form that is not read"
    return [Example(page.name, text.count("\n", 0, one.start(2)) + 1, one[1], one[2]) for one in found]


EXAMPLES = [example for page in PAGES for example in _examples_of(page)]


def text_of(start):
    """The one example that starts so."""
    [text] = [example.text for example in EXAMPLES if example.text.startswith(start)]
    return text


def run_python(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
