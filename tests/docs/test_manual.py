"""The README and the manual stay true: their links lead somewhere, and what is generated is up to date."""

import re
from types import ModuleType

from manual import PAGES, ROOT, run_python

import kernbox as kb

REFERENCE = ROOT / "docs/api.rst"


def test_links_lead_to_files():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+\.\w+|[\w-]{7,})[#)]", page.read_text())
    ]
    assert links
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]


def test_the_list_of_functions_is_up_to_date(tmp_path):
    listed = run_python(ROOT / "tools/list_functions.py", folder=tmp_path)
    assert listed == (ROOT / "docs/functions.md").read_text(), (
        "run `python tools/list_functions.py > docs/functions.md`"
    )


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.+?\]\((.+?)\)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE))
    pages = {page.relative_to(ROOT).as_posix() for page in [*PAGES, REFERENCE]} - {"README.md"}
    assert not pages - listed, "give each a row under Manual in README.md, which is also the site's navigation"


def test_the_reference_has_every_public_name():
    text = REFERENCE.read_text("utf-8")
    known = {*re.findall(r"^\.\. \w+:: (?:[\w.]+\.)?(\w+)", text, re.MULTILINE), *re.findall(r"``(\w+)", text)}
    public = {name for name in kb.__all__ if not isinstance(getattr(kb, name), ModuleType)} - {"__version__"}
    assert not public - known, "give each a line such as `.. autofunction:: NAME` in docs/api.rst"
    assert not [name for name in public if not getattr(kb, name).__doc__], "give each a docstring"
