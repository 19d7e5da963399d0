"""Run tenants' kernels as an HTTP service.

With no --config there is one tenant, whose token is printed.
"""

from __future__ import annotations

import argparse
import os
import secrets
import sys
from urllib.parse import urlsplit

from kernbox.cli import CommandError, port_number, require_extra

DEFAULT_PORT = 8765


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML file of tenants, limits and datasets")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=port_number, metavar="N", help=f"0 for any free port (default: {DEFAULT_PORT})")


def run(arguments: argparse.Namespace) -> int:
    if not hasattr(os, "fork"):
        raise CommandError("the service needs Linux or macOS")
    require_extra("service", "fastapi", "uvicorn", "prometheus_client")
    from kernbox.service.app import create_app
    from kernbox.service.config import Config, ConfigError, TenantTable, load
    from kernbox.service.server import listen, serve, url_of
    from kernbox.service.tenants import digest

    token = None
    try:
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
    except ConfigError as error:
        raise CommandError(str(error)) from None

    # A Hub tells the services that it starts where to listen.
    assigned = urlsplit(os.environ.get("JUPYTERHUB_SERVICE_URL", "") if config.jupyterhub else "")
    host = arguments.host or assigned.hostname or "127.0.0.1"
    port = (assigned.port or DEFAULT_PORT) if arguments.port is None else arguments.port
    try:
        listener = listen(host, port)
    except (OSError, UnicodeError) as error:
        raise CommandError(f"cannot listen on {host} port {port}: {error}") from None
    if sys.platform != "linux":
        print("kernbox serve: only on Linux do workers give up files and the network", file=sys.stderr)
    print(f"kernbox is serving on {url_of(listener)}" + (f"\ntoken: {token}" if token else ""), flush=True)
    serve(app, listener)
    return 0
