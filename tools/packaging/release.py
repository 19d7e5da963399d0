"""Builds the source distribution and a wheel for each Python, and checks them."""

import argparse
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import zopfli

from kernbox_build import prepare

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.14t", "3.15")
GLIBC = "2.28"
MANYLINUX = f"manylinux_{GLIBC.replace('.', '_')}"
MOST_BYTES = 12_000_000
# Without these, a wheel is too large to release, but needs less compiling after a build for development.
SMALL = ("--config", "tools/packaging/release.toml")
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", "target")).absolute()
_CONTENTS = (
    "kernbox/export/special.wasm",
    "kernbox/playground/page/index.html",
    "kernbox/playground/page/assets/licenses.txt",
    "licenses/LICENSE-THIRD-PARTY",
    "licenses/LICENSE-MIT",
    "licenses/LICENSE-APACHE",
)

# maturin finds Zig through the `python` on the path.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _old_linker() -> Path:
    """Zig has the symbols of every glibc. `maturin --zig` would use it for every crate, and so build Wasmtime again."""
    linker = TARGET / "link-for-old-glibc"
    command = ["maturin", "zig", "cc", "--", "-target", f"{platform.machine()}-linux-gnu.{GLIBC}"]
    TARGET.mkdir(exist_ok=True)
    linker.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    linker.chmod(0o755)
    return linker


def build_wheel(python: str, folder: Path, target: str | None = None, *options: str) -> Path:
    """`python` is a version such as 3.14t. On Linux and macOS it need not be installed."""
    command = ["maturin", "build", "--release", "--locked", "--strip", "--interpreter", f"python{python}", *options]
    if target:
        command += ["--target", target, "--zig"]
    if sys.platform == "linux":
        command += ["--compatibility", MANYLINUX]
    last = ["--", "-C", f"linker={_old_linker()}"] if sys.platform == "linux" and not target else []
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        subprocess.run([*command, "--out", scratch, *last], check=True)
        [wheel] = Path(scratch).glob("*.whl")
        return wheel.replace(folder / wheel.name)


def build_small_wheel(python: str, folder: Path, target: str | None = None) -> Path:
    """Zopfli takes two minutes, and saves 4% of what maturin's best compression leaves."""
    wheel = build_wheel(python, folder, target, *SMALL)
    packed, effort = wheel.with_suffix(".packed"), {"iterations": 3, "block_splitting_max": 0}
    with zipfile.ZipFile(wheel) as source, zopfli.ZipFile(packed, "w", **effort) as archive:
        for member in source.infolist():
            archive.writestr(member, source.read(member))
    return packed.replace(wheel)


def build_sdist(folder: Path) -> Path:
    output("maturin", "sdist", "--out", folder)
    return max(folder.glob("kernbox-*.tar.gz"), key=lambda path: path.stat().st_mtime)


def check_wheel(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as scratch:
        names = archive.namelist()
        problems = [f"it lacks {part}" for part in _CONTENTS if not any(name.endswith(part) for name in names)]
        extensions = [name for name in names if name.endswith((".so", ".pyd"))]
        if len(extensions) != 1:
            problems.append(f"its extensions are {extensions}")
        elif sys.platform == "linux":
            problems += _problems_on_linux(wheel, archive.extract(extensions[0], scratch))
    if wheel.stat().st_size >= MOST_BYTES:
        problems.append(f"it has {wheel.stat().st_size} bytes")
    if problems:
        raise SystemExit(f"{wheel} is unfit: {'; '.join(problems)}")


def _problems_on_linux(wheel: Path, extension: str) -> list[str]:
    shown = re.search(r'tag:\s+"manylinux_2_(\d+)_', report := output("auditwheel", "show", wheel))
    problems = [] if shown and int(shown[1]) <= int(GLIBC.split(".")[1]) else [report]
    symbols = output("readelf", "--wide", "--syms", extension)
    if ".symtab" in symbols:
        problems.append("it is not stripped")
    # C code that was compiled with newer headers may ask for what the old glibc lacks, and auditwheel would not see it.
    unversioned = re.findall(r"GLOBAL +DEFAULT +UND (?!_?Py)(\w+)$", symbols, re.MULTILINE)
    return problems + [f"glibc {GLIBC} lacks {symbol}" for symbol in unversioned]


def check_description(*files: Path) -> None:
    subprocess.run([sys.executable, "-m", "twine", "check", "--strict", *files], check=True)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/wheels", description=__doc__)
    parser.add_argument("pythons", nargs="*", metavar="VERSION", default=PYTHONS, help=f"default: {' '.join(PYTHONS)}")
    parser.add_argument(
        "--target", help="another Linux, such as aarch64-unknown-linux-gnu, for which Rust is installed"
    )
    arguments, folder = parser.parse_args(), Path("dist")
    prepare(page=True, is_release=True)
    files = [build_small_wheel(python, folder, arguments.target) for python in arguments.pythons]
    for wheel in files:
        check_wheel(wheel)
    files.append(build_sdist(folder))
    check_description(*files)
    print(*(f"{path}  {path.stat().st_size / 1e6:.1f} MB" for path in files), sep="\n")


if __name__ == "__main__":
    main()
