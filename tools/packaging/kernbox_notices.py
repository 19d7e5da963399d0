"""Gathers the licences of the crates that are linked into the extension, for any platform."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

NOTICES = Path("LICENSE-THIRD-PARTY")
_NOTICE_NAME = re.compile(r"(?i)(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|py|c|h|toml|json|yml)$)")
_HEADING = """\
kernbox's extension contains Rust's standard library (MIT OR Apache-2.0, copyright The Rust Project Contributors) and
the crates below. The notices of the npm packages and the fonts in the playground's page are the files
kernbox/playground/page/assets/license*.txt.
"""


def _cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments], stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def linked_crates() -> list[dict[str, Any]]:
    tree = _cargo("tree", "--package=kernbox-host", "--edges=normal,no-proc-macro", "--target=all", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(_cargo("metadata", "--format-version=1"))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def _texts(crate: dict[str, Any]) -> list[str]:
    """Those of the C code that a crate bundles are a few folders down."""
    folder = Path(crate["manifest_path"]).parent
    files = sorted(path for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth))
    notices = [path for path in files if _NOTICE_NAME.match(path.name) and path.is_file()]
    texts = [path.read_text("utf-8", "replace").strip() for path in notices]
    if any(path.parent == folder for path in notices):
        return texts
    # It was published without the file, so it gets the standard text of a licence that it names.
    holders = ", ".join(re.sub(r" *<.*>", "", author) for author in crate["authors"]) or f"{crate['name']}'s authors"
    if "Apache-2.0" in crate["license"]:
        return [*texts, Path("LICENSE-APACHE").read_text("utf-8").strip()]
    if "MIT" in crate["license"]:
        permission = "".join(Path("LICENSE-MIT").read_text("utf-8").partition("Permission is")[1:])
        return [*texts, f"Copyright (c) {holders}\n\n{permission.strip()}"]
    return [*texts, f"Copyright (c) {holders}. Licensed under {crate['license']}; see {crate['repository']}."]


def write_notices() -> None:
    # maturin says best that Rust is missing.
    if not shutil.which("cargo"):
        return
    crates_by_text: dict[str, list[str]] = {}
    for crate in linked_crates():
        for text in dict.fromkeys(_texts(crate)):
            crates_by_text.setdefault(text, []).append(f"{crate['name']} {crate['version']} ({crate['license']})")
    sections = ("\n".join(["=" * 79, *crates, "-" * 79, text, ""]) for text, crates in crates_by_text.items())
    NOTICES.write_text("\n".join([_HEADING, *sections]), "utf-8")
