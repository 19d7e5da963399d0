"""Builds the manual as a static site: `python tools/manual/build.py FOLDER`.

The pages are written to be read in the repository too. So this gathers them in one folder for Sphinx, points their
links at the copies, and makes the navigation from the README's tables.
"""

import argparse
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playground_links import with_links
from sphinx.cmd.build import build_main

SETTINGS = Path(__file__).resolve().parent
ROOT = SETTINGS.parents[1]
README = ROOT / "README.md"
# Each page and picture, with its name in the site.
NAMES = {path: path.name.lower() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.*")]} | {README: "index.md"}

# Code, in which nothing is a link, or a link within the repository. A link's text may be a picture.
_CODE_OR_LINK = re.compile(
    r"^```.*?^```|`[^`]*`|\[(?P<text>(?:[^][]|\[[^][]*\])*)\]\((?P<path>[\w./-]+)(?P<anchor>#[\w-]+)?\)",
    re.MULTILINE | re.DOTALL,
)
_TABLE_OF_PAGES = re.compile(r"^\| (.+) \| \|\n\|---\|---\|\n((?:\| \[.*\n)+)", re.MULTILINE)


def relinked(text: str, page: Path, sources: Path) -> str:
    def replace(link: re.Match[str]) -> str:
        if not link["path"]:
            return link[0]
        target, label = (page.parent / link["path"]).resolve(), relinked(link["text"], page, sources)
        if target in NAMES:
            return f"[{label}]({NAMES[target]}{link['anchor'] or ''})"
        path = target.relative_to(ROOT)
        if path.parts[0] == "examples" or path.name.startswith("LICENSE"):
            # Sphinx offers a file that is no page as a download.
            (sources / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(target, sources / path)
            return f"[{label}]({path.as_posix()})"
        # The site has no copy of the source code, so it says where that is.
        is_part_of_path = label.startswith("`") and label.strip("`") in path.as_posix()
        return f"`{path.as_posix()}`" if is_part_of_path else f"{label} (`{path.as_posix()}`)"

    return _CODE_OR_LINK.sub(replace, text)


def navigation(index: str) -> Iterator[str]:
    for caption, rows in _TABLE_OF_PAGES.findall(index):
        pages = re.findall(r"^\| \[(.+?)\]\((.+?)\)", rows, re.MULTILINE)
        entries = "".join(f"{title} <{name}>\n" for title, name in pages)
        yield f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n{entries}```\n"


def gather(sources: Path) -> None:
    for path, name in NAMES.items():
        if path.suffix == ".md":
            text = with_links(relinked(path.read_text("utf-8"), path, sources))
            (sources / name).write_text(text + "".join(navigation(text) if path == README else ()), "utf-8")
        else:
            shutil.copyfile(path, sources / name)


def main() -> int:
    parser = argparse.ArgumentParser(description="Builds the manual as a static site.")
    parser.add_argument("folder", type=Path, help="where it goes; an earlier build there is replaced")
    site: Path = parser.parse_args().folder
    if (site / ".buildinfo").exists():
        shutil.rmtree(site)
    with tempfile.TemporaryDirectory() as scratch:
        (sources := Path(scratch, "sources")).mkdir()
        gather(sources)
        options = ["--quiet", "--fail-on-warning", "--conf-dir", SETTINGS, "--doctree-dir", Path(scratch, "trees")]
        return build_main([str(argument) for argument in (*options, sources, site)])


if __name__ == "__main__":
    sys.exit(main())
