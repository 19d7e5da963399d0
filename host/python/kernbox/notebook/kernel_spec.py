"""How Jupyter starts the kernel."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

NAME = "kernbox"


def description(options: Iterable[str] = ()) -> dict[str, Any]:
    """The contents of `kernel.json`."""
    # With -P, Python imports nothing from the notebook's folder, in which its user can put any file.
    command = [sys.executable, "-P", "-m", "kernbox.notebook.kernel", "-f", "{connection_file}", *options]
    return {
        "argv": command,
        "display_name": "kernbox (sandboxed)",
        "language": "python",
        "metadata": {"debugger": False},
    }
