"""Makes the playground as static files: `python tools/manual/static_playground.py ENGINE FOLDER`.

It is the page that `kernbox playground` serves, with the engine that `tools/packaging/web_engine.py` has built.
"""

import argparse
import gzip
import hashlib
import json
import shutil
import sys
from pathlib import Path

from kernbox import export
from kernbox.playground import PAGE

ROOT = Path(__file__).resolve().parents[2]
MOST_BYTES = 3_000_000
# A file host sends no policy, so the page has its own. Its workers are made of blobs, and so inherit it.
POLICY = (
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
    "font-src 'self'; img-src 'self'; worker-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types worker"
)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def build(engine: bytes, folder: Path) -> int:
    """Gives the bytes that come before the first result, from a host that uses gzip."""
    if not (PAGE / "index.html").is_file():
        raise SystemExit("kernbox: this installation lacks the playground's page, which is built with Node")
    if (folder / "offline.js").exists():
        shutil.rmtree(folder)
    shutil.copytree(PAGE, folder)
    shutil.copyfile(ROOT / "LICENSE-THIRD-PARTY", folder / "assets/license-engine.txt")
    name = f"assets/engine-{_digest(engine)}.wasm"
    (folder / name).write_bytes(engine)
    functions = export.special_functions()
    special = f"assets/special-{_digest(functions)}.wasm"
    (folder / special).write_bytes(functions)
    tags = [
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}" />',
        f'<meta name="kernbox-engine" content="{name}" />',
        f'<meta name="kernbox-special" content="{special}" />',
        f'<link rel="preload" href="{name}" as="fetch" crossorigin />',
    ]
    page = (PAGE / "index.html").read_text("utf-8").replace("<title>", "\n    ".join([*tags, "<title>"]), 1)
    (folder / "index.html").write_text(page, "utf-8")
    files = sorted(f"assets/{path.name}" for path in (folder / "assets").iterdir() if path.suffix != ".txt")
    settings = f'const VERSION = "{_digest(repr([page, files]).encode())}";\nconst FILES = {json.dumps(files)};\n'
    (folder / "offline.js").write_text(settings + (ROOT / "playground/offline.js").read_text("utf-8"), "utf-8")
    first = [name for name in ["index.html", *files] if name != special]
    return sum(len(gzip.compress((folder / name).read_bytes(), 6)) for name in first)


def main() -> int:
    parser = argparse.ArgumentParser(description="Makes the playground as static files.")
    parser.add_argument("engine", type=Path)
    parser.add_argument("folder", type=Path, help="where it goes; an earlier build there is replaced")
    arguments = parser.parse_args()
    size = build(arguments.engine.read_bytes(), arguments.folder)
    print(f"The playground takes {size:,} compressed bytes before its first result, and may take {MOST_BYTES:,}.")
    return int(size > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main())
