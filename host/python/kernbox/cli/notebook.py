"""Register the Jupyter kernel `kernbox`, all of whose cells run in the sandbox.

The kernel uses the service that its environment names, and otherwise a sandbox with the limits given here.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

from kernbox.cli._common import CommandError, require_extra
from kernbox.notebook import kernel_spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["install"])
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--user", action="store_true", help="for this user (the default)")
    place.add_argument(
        "--sys-prefix", action="store_const", const=sys.prefix, dest="prefix", help="in this environment"
    )
    place.add_argument("--prefix", metavar="FOLDER", help="under FOLDER/share/jupyter")
    parser.add_argument("--timeout", type=float, default=60.0, help="seconds for a statement (default: %(default)s)")
    parser.add_argument("--memory", default="1GiB", help="memory for a statement (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    require_extra("notebook", "ipykernel")
    from jupyter_client.kernelspec import KernelSpecManager

    from kernbox.sandbox import Sandbox

    try:
        box = Sandbox(arguments.timeout, arguments.memory)
        limits = [f"--SandboxedKernel.timeout={box.timeout}", f"--SandboxedKernel.memory={box.memory}"]
        with tempfile.TemporaryDirectory() as parent:
            # The temporary folder itself is private, and its mode would be copied.
            (folder := Path(parent, kernel_spec.NAME)).mkdir()
            (folder / "kernel.json").write_text(json.dumps(kernel_spec.description(limits), indent=1))
            installed = KernelSpecManager().install_kernel_spec(
                str(folder), kernel_spec.NAME, user=not arguments.prefix, prefix=arguments.prefix
            )
    except (OSError, ValueError) as error:
        raise CommandError(str(error)) from None
    print(f"installed the kernel {kernel_spec.NAME} in {installed}")
    return 0
