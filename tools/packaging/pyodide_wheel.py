"""Builds the wheel for Pyodide, and prints its path: `python tools/packaging/pyodide_wheel.py ENGINE FOLDER`.

It has the package's own Python, and in place of the extension the engine that `web_engine.py` has built. kernbox must
be installed, since the extension's constants are copied from it.
"""

import argparse
import base64
import hashlib
import re
import sys
import tomllib
import zipfile
from pathlib import Path

from kernbox import _native, export

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "host/python/kernbox"
TAG = "py3-none-any"
# On a page's main thread, Chromium refuses to compile a larger module without waiting.
MOST_ENGINE_BYTES = 8 << 20
# These need processes or sockets.
_LEFT_OUT = ("__main__.py", "cli", "playground", "service")
_MODULE_SYNTAX = re.compile(r"(?m)^import [^;]*;\n|^export ")

_NATIVE = '''\
"""Stands in for the extension. `tools/packaging/pyodide_wheel.py` has written this."""

import sys

if sys.platform != "emscripten":
    raise ImportError("this wheel of kernbox is for Pyodide; install the one for this platform")

from kernbox._pyodide.native import *

{constants}

def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    return Lacking(name)
'''


def joined_script() -> str:
    """An expression for `connectPython`. `import` is no use to Python, which cannot wait for it."""
    engine = [ROOT / "engine/js" / f"{name}.mjs" for name in ("constants", "types", "engine")]
    own = [PACKAGE / "_pyodide" / f"{name}.mjs" for name in ("memory", "crossing", "bridge")]
    # The loader's private names may be used again in the inner scope.
    inner = "\n".join(path.read_text("utf-8") for path in (*engine, *own))
    whole = f"{export.loader()}\n{{\n{inner}\nreturn connectPython;\n}}"
    return f'(() => {{\n"use strict";\n{_MODULE_SYNTAX.sub("", whole)}\n}})()\n'


def _native_module() -> str:
    values = ("__version__", "FORWARDER_FILE", "FORWARDER_LINE", "LIBRARY_MODULES")
    lines = [f"{name} = {getattr(_native, name)!r}" for name in values]
    answers = {
        "library_entries": [(name, "") for name, _ in _native.library_entries()],
        "optional_passes": _native.optional_passes(),
        "ziggurat_layers": _native.ziggurat_layers(),
    }
    lines += [f"\ndef {name}():\n    return {answer!r}\n" for name, answer in answers.items()]
    return _NATIVE.format(constants="\n".join(lines))


def _metadata() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", project["name"]),
        ("Version", _native.__version__),
        ("Summary", project["description"]),
        ("License-Expression", project["license"]),
        ("Requires-Python", project["requires-python"]),
        *(("Requires-Dist", needed) for needed in project["dependencies"]),
        *(("License-File", path.name) for path in sorted(ROOT.glob("LICENSE-*"))),
    ]
    return "".join(f"{name}: {value}\n" for name, value in fields)


def build(engine: Path, folder: Path) -> Path:
    if (size := engine.stat().st_size) > MOST_ENGINE_BYTES:
        sys.exit(f"kernbox: the engine has {size:,} bytes, and a page's main thread takes {MOST_ENGINE_BYTES:,}")
    sources = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]
    information = f"kernbox-{_native.__version__}.dist-info"
    files = {
        f"kernbox/{path.as_posix()}": (PACKAGE / path).read_bytes()
        for path in sources
        if path.parts[0] not in _LEFT_OUT
    }
    files |= {
        "kernbox/_native.py": _native_module().encode(),
        "kernbox/_pyodide/joined.js": joined_script().encode(),
        "kernbox/_pyodide/engine.wasm": engine.read_bytes(),
        "kernbox/export/special.wasm": export.special_functions(),
        **{f"{information}/licenses/{path.name}": path.read_bytes() for path in sorted(ROOT.glob("LICENSE-*"))},
        f"{information}/METADATA": _metadata().encode(),
        f"{information}/WHEEL": f"Wheel-Version: 1.0\nGenerator: kernbox\nRoot-Is-Purelib: true\nTag: {TAG}\n".encode(),
    }
    digests = {
        name: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=") for name, data in files.items()
    }
    record = "".join(f"{name},sha256={digests[name].decode()},{len(data)}\n" for name, data in files.items())
    files[f"{information}/RECORD"] = f"{record}{information}/RECORD,,\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"kernbox-{_native.__version__}-{TAG}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Builds the wheel for Pyodide.")
    parser.add_argument("engine", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    print(build(arguments.engine, arguments.folder))
