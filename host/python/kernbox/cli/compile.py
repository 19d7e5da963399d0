"""Compiles one function of a file, and writes out a stage of the compiler or the finished module.

The file is read under the sandbox's rules and is never imported. A `.wasm` module comes with `kernbox.mjs`, which
loads it in a page or in Node.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from kernbox import _native, export, sandbox
from kernbox.cli._common import CommandError
from kernbox.errors import KernelError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--function", required=True, metavar="NAME")
    parser.add_argument("--signature", required=True, metavar="SIG", help='as in "float64[::1], int64"')
    parser.add_argument("--emit", required=True, choices=["types", "ir", "wat", "wasm", "clif", "asm"])
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="default: standard output, or NAME.wasm for a module"
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        source = arguments.file.read_text(encoding="utf-8-sig")
        box = sandbox.Sandbox(timeout=600.0, memory="4GiB", compile_timeout=600.0)
        module = box.compile(source, filename=str(arguments.file), portable=True)
        if arguments.function not in module:
            raise CommandError(
                f"{arguments.file} has no function {arguments.function!r}; it has {', '.join(module) or 'none'}"
            )
        compiled = module[arguments.function].build(arguments.signature)
        if arguments.emit == "wasm":
            _write_module(compiled, arguments.output or Path(f"{arguments.function}.wasm"))
        elif arguments.output:
            arguments.output.write_text(_text(compiled, arguments.emit, source), encoding="utf-8")
        else:
            sys.stdout.write(_text(compiled, arguments.emit, source))
    except UnicodeDecodeError:
        raise CommandError(f"{arguments.file} is not UTF-8 text; save it with that encoding") from None
    except BrokenPipeError:
        return 0
    except OSError as error:
        raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
    except (KernelError, TypeError, ValueError) as error:
        raise CommandError(str(error)) from None
    return 0


def _text(compiled: _native.Build, stage: str, source: str) -> str:
    if stage == "types":
        notes: dict[int, dict[str, None]] = {}
        for number, _, name, ty in sorted(compiled.variables()):
            notes.setdefault(number, {})[f"{name}: {ty}"] = None
        lines = enumerate(source.rstrip("\n").split("\n"), 1)
        return "".join(f"{line}  # {', '.join(notes[at])}\n" if at in notes else f"{line}\n" for at, line in lines)
    return compiled.text(stage)


def _write_module(compiled: _native.Build, path: Path) -> None:
    try:
        wasm = compiled.wasm()
    except export.NotPortable as error:
        raise CommandError(f"no module was written, since JavaScript could not run it:\n{error}") from None
    loader = path.with_name(export.LOADER_NAME)
    path.write_bytes(wasm)
    loader.write_bytes(export.loader().encode())
    print(f"wrote {path} and {loader}", file=sys.stderr)
