"""Runs `cases` in Pyodide, with the wheel installed by micropip: under Node, in a page of Chromium and in a worker."""

import re

import pytest

from support.pyodide_site import FOLDER, in_chromium, in_node, served
from support.web_engine import ROOT

FILES = {path.name: path for path in sorted((FOLDER / "cases").glob("*.py"))} | {"manual.md": ROOT / "docs/pyodide.md"}
CASES = [
    f"{path.stem}.{name}" for path in FILES.values() for name in re.findall(r"(?m)^def (check_\w+)", path.read_text())
]
# Pyodide is the same everywhere, so a browser gets the cases that depend on JavaScript's engine or thread.
IN_BROWSERS = [name for name in CASES if name.startswith(("sandboxes.", "arrays.", "platform_limits."))]


def script_for(cases):
    return f"import harness; harness.run({cases!r})"


def assert_all_pass(outcomes, cases):
    assert list(outcomes) == cases
    if failures := [f"{name}\n{failure}" for name, failure in outcomes.items() if failure]:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.fixture(scope="module")
def address():
    with served(FILES) as address:
        yield address


def test_under_node(address):
    assert_all_pass(in_node(address, script_for(CASES)), CASES)


@pytest.mark.parametrize("thread", ["page", "worker"])
def test_in_chromium(address, thread):
    assert_all_pass(in_chromium(address, script_for(IN_BROWSERS), thread == "worker"), IN_BROWSERS)
