"""The README and the manual stay true: their links lead somewhere, and what is generated is up to date."""

import re

from manual import PAGES, ROOT, run_python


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
