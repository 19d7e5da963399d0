"""What the commands share."""

from __future__ import annotations

import argparse
import contextlib
import errno
import importlib.util
import socket
from collections.abc import Iterator


class CommandError(Exception):
    """A failure that the user can mend: printed as a message, with no traceback."""


def require_extra(extra: str, *modules: str) -> None:
    """Says which extra to install if one of `modules` is missing."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise CommandError(f"this command needs {', '.join(missing)}; install kernbox with its `{extra}` extra")


def require_service() -> None:
    require_extra("service", "fastapi", "uvicorn", "prometheus_client")


def port_number(text: str) -> int:
    """The type of a `--port` option."""
    if not (text.isascii() and text.isdigit() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port number from 0 to 65535")
    return int(text)


@contextlib.contextmanager
def configuring() -> Iterator[None]:
    """Within this, a mistake in the configuration ends the command with its message."""
    from kernbox.service.config import ConfigError

    try:
        yield
    except ConfigError as error:
        raise CommandError(str(error)) from None


def listener_on(host: str, port: int, *, or_any_port: bool = False) -> socket.socket:
    from kernbox.service.server import listen

    try:
        return listen(host, port)
    except (OSError, UnicodeError) as error:
        if or_any_port and getattr(error, "errno", None) == errno.EADDRINUSE:
            return listener_on(host, 0)
        raise CommandError(f"cannot listen on {host} port {port}: {error}") from None
