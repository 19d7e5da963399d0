"""Opens a page on which to write kernels, run them and see what the compiler makes of them.

All code runs in the sandbox. To publish the page, give --host and a --config with limits for anonymous visitors.
"""

from __future__ import annotations

import argparse
import ipaddress
import threading
import webbrowser
from typing import TYPE_CHECKING

from kernbox.cli._common import CommandError, configuring, listener_on, port_number, require_extra, require_service
from kernbox.playground import PAGE

if TYPE_CHECKING:
    from kernbox.service.config import Config

DEFAULT_PORT = 8642


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=port_number, help=f"default: {DEFAULT_PORT}, or any free port if that is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--config", metavar="FILE", help="the service's configuration, with an [anonymous] table")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a host name that visitors use (repeatable)"
    )


def run(arguments: argparse.Namespace) -> int:
    if not (PAGE / "index.html").is_file():
        raise CommandError(
            "this installation lacks the page, which is built with Node; "
            "install Node 22.12 or newer with npm, then install kernbox again (with pip, add --no-cache-dir)"
        )
    require_service()
    from kernbox.playground.app import create_app
    from kernbox.playground.guard import LOOPBACK_NAMES
    from kernbox.service.metrics import call_log
    from kernbox.service.reloading import Reloader
    from kernbox.service.server import serve, url_of

    # One's own playground should end with its terminal, which is what SIGHUP also tells.
    reloader = None if arguments.config is None else Reloader(lambda: _configuration(arguments.config))
    with configuring():
        config = _configuration(arguments.config)
    if config.jupyterhub:
        require_extra("jupyterhub", "jupyterhub")
    # An operator wants a line for each call. On one's own machine that would be a line for each key.
    call_log.disabled = arguments.config is None
    port = DEFAULT_PORT if arguments.port is None else arguments.port
    with listener_on(arguments.host, port, or_any_port=arguments.port is None) as listener:
        address = listener.getsockname()[0]
        is_loopback = ipaddress.ip_address(address).is_loopback
        if (arguments.allow_host or not is_loopback) and not arguments.config:
            raise CommandError("to publish the playground, give --config with an [anonymous] table of visitors' limits")
        names = [*arguments.allow_host, *LOOPBACK_NAMES, address] if is_loopback or arguments.allow_host else None
        with configuring():
            app, url = create_app(config, names), f"{url_of(listener)}/"
        print(f"The playground is at {url} (Ctrl-C stops it)", flush=True)
        if is_loopback and not arguments.no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        serve(app, listener, reloader)
    return 0


def _configuration(path: str | None) -> Config:
    from kernbox.service.config import Config, ConfigError, VisitorTable, load

    if path is None:
        return Config(anonymous=VisitorTable(timeout=5.0, memory=512 << 20))
    config = load(path)
    if config.anonymous is None:
        raise ConfigError(f"{path} needs an [anonymous] table, which holds the limits for the playground's visitors")
    return config
