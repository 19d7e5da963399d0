"""Run tenants' kernels as an HTTP service.

With no --config there is one tenant, whose token is printed. SIGHUP makes it read the configuration again.
"""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from kernbox._wording import counted
from kernbox.cli._common import CommandError, configuring, listener_on, port_number, require_extra, require_service
from kernbox.protocol import tokens

if TYPE_CHECKING:
    from kernbox.service.config import Config

DEFAULT_PORT = 8765


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML file of tenants, limits and datasets")
    parser.add_argument("--check", action="store_true", help="only check the configuration and its datasets")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=port_number, metavar="N", help=f"0 for any free port (default: {DEFAULT_PORT})")


def run(arguments: argparse.Namespace) -> int:
    require_service()
    if arguments.check:
        return _check(arguments.config)
    from kernbox.service.app import create_app
    from kernbox.service.config import Config, TenantTable
    from kernbox.service.reloading import Reloader
    from kernbox.service.server import serve, url_of

    reloader = Reloader(lambda: _read(arguments.config))
    token = tokens.new() if arguments.config is None else None
    with configuring():
        if token:
            config = Config(tenants={"default": TenantTable(token_sha256=tokens.digest(token))})
        else:
            config = _read(arguments.config)
        if config.jupyterhub:
            require_extra("jupyterhub", "jupyterhub")
        app = create_app(config)

    # A Hub tells the services that it starts where to listen.
    assigned = urlsplit(os.environ.get("JUPYTERHUB_SERVICE_URL", "") if config.jupyterhub else "")
    host = arguments.host or assigned.hostname or "127.0.0.1"
    port = (assigned.port or DEFAULT_PORT) if arguments.port is None else arguments.port
    listener = listener_on(host, port)
    if sys.platform != "linux":
        print("kernbox serve: only on Linux do workers give up files and the network", file=sys.stderr)
    print(f"kernbox is serving on {url_of(listener)}" + (f"\ntoken: {token}" if token else ""), flush=True)
    serve(app, listener, reloader)
    return 0


def _read(path: str | None) -> Config:
    from kernbox.service.config import ConfigError, load

    if path is None:
        raise ConfigError("the service was started without --config")
    config = load(path)
    if not (config.tenants or config.anonymous or config.jupyterhub):
        raise ConfigError(f"{path}: tenants: nobody could call; add a [tenants.NAME] table")
    return config


def _check(path: str | None) -> int:
    """It needs neither the port nor a Hub's environment, so it can run beside the service."""
    if path is None:
        raise CommandError("--check needs the file, as --config FILE")
    from kernbox.service.checking import check_files

    with configuring():
        check_files(config := _read(path))
    if config.jupyterhub:
        require_extra("jupyterhub", "jupyterhub")
    others = [name for name, table in (("a Hub's users", config.jupyterhub), ("visitors", config.anonymous)) if table]
    callers = ", ".join([counted(len(config.tenants), "tenant"), *others])
    print(f"{path} is valid: {callers} and {counted(len(config.datasets), 'dataset')}")
    return 0
