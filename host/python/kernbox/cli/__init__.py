"""The `kernbox` command.

Each subcommand is a module of this package, listed in `COMMANDS`. Its docstring is its help, `add_arguments(parser)`
declares its options, and `run(arguments)` does the work and returns the exit status. Every module is imported to build
the help, so optional dependencies are imported inside `run`.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from kernbox._native import __version__
from kernbox.cli import cache, compile, notebook, playground, serve, token
from kernbox.cli._common import CommandError

__all__ = ["main"]

COMMANDS = {
    "cache": cache,
    "compile": compile,
    "notebook": notebook,
    "playground": playground,
    "serve": serve,
    "token": token,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="kernbox", description="Compile, inspect and serve numeric Python kernels.")
    parser.add_argument("--version", action="version", version=f"kernbox {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        description = module.__doc__ or ""
        module.add_arguments(subparsers.add_parser(name, help=description.partition("\n")[0], description=description))
    arguments = parser.parse_args(argv)
    try:
        status: int = COMMANDS[arguments.command].run(arguments)
    except CommandError as error:
        print(f"kernbox {arguments.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
