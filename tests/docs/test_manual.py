"""The README and the manual stay true: their examples run and their links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples_of(page):
    """The page's Python blocks as one script, each on the lines that it has in the page."""
    lines, inside = [], False
    for line in page.read_text().splitlines():
        is_fence = line.startswith("```")
        lines.append(line if inside and not is_fence else "")
        inside = line == "```python" if is_fence else inside
    return "\n".join(lines) + "\n"


def run_python(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page).strip()], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path):
    script = tmp_path / f"{page.stem}_examples.py"
    script.write_text(examples_of(page))
    run_python(script, folder=tmp_path)


def test_links_lead_to_files():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+\.\w+|[\w-]{7,})[#)]", page.read_text())
    ]
    assert links
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]


def test_the_first_example_prints_both_results_and_both_times(tmp_path):
    output = run_python(ROOT / "examples/first_kernel.py", folder=tmp_path)
    results = dict(re.findall(r"^(kernbox|NumPy) +([\d.]+) km in [\d.]+ ms$", output, re.MULTILINE))
    assert float(results["kernbox"]) == pytest.approx(float(results["NumPy"]), rel=1e-9)


def test_the_list_of_functions_is_up_to_date(tmp_path):
    listed = run_python(ROOT / "tools/list_functions.py", folder=tmp_path)
    assert listed == (ROOT / "docs/functions.md").read_text(), (
        "run `python tools/list_functions.py > docs/functions.md`"
    )
