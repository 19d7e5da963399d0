"""Run tenants' kernels as an HTTP service.

With no --config there is one tenant, whose token is printed.
"""

from __future__ import annotations

import argparse
import os
import secrets
import sys
from urllib.parse import urlsplit

from kernbox.cli._common import configuring, listener_on, port_number, require_extra, require_service

DEFAULT_PORT = 8765


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML file of tenants, limits and datasets")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=port_number, metavar="N", help=f"0 for any free port (default: {DEFAULT_PORT})")


def run(arguments: argparse.Namespace) -> int:
    require_service()
    from kernbox.service.app import create_app
    from kernbox.service.config import Config, ConfigError, TenantTable, digest, load
    from kernbox.service.server import serve, url_of

    token = None
    with configuring():
        if arguments.config is None:
            token = secrets.token_hex(24)
            config = Config(tenants={"default": TenantTable(token_sha256=digest(token))})
        else:
            config = load(arguments.config)
        if not (config.tenants or config.anonymous or config.jupyterhub):
            raise ConfigError(f"{arguments.config}: tenants: nobody could call; add a [tenants.NAME] table")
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
    serve(app, listener)
    return 0
