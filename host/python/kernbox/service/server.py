"""Puts an application on a socket, until a signal asks it to stop."""

from __future__ import annotations

import contextlib
import logging
import resource
import signal
import socket
import sys
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from kernbox.service.config import ServiceTable
from kernbox.service.core import Service, log
from kernbox.service.metrics import call_log
from kernbox.service.reloading import Reloader

# Longer than load balancers commonly keep an idle connection, so that they are the ones to close it.
_KEEP_ALIVE_SECONDS = 75


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free port. Connections wait in the backlog until `serve` is ready for them."""
    family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0]
    listener = socket.create_server(address, family=family, backlog=2048)
    # Connections inherit this. Without it, a response's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    """Keeps uvicorn in step with the service's settings, which a reload can change."""

    def __init__(self, app: FastAPI, reloader: Reloader | None) -> None:
        config = uvicorn.Config(
            self._answer,
            interface="asgi3",
            # Unlike httptools, h11 bounds the size of a request's headers.
            http="h11",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        )
        super().__init__(config)
        self._app: Any = app
        self._service: Service = app.state.service
        self._reloader = reloader
        self._followed: ServiceTable | None = None

    async def on_tick(self, counter: int) -> bool:
        if self._reloader:
            self._reloader.attend(self._service)
        self._follow_settings()
        return await super().on_tick(counter)

    async def _answer(self, scope: Any, receive: Any, send: Any) -> None:
        self._follow_settings()
        await self._behind_proxies(scope, receive, send)

    def _follow_settings(self) -> None:
        if (settings := self._service.settings) is not self._followed:
            self._followed = settings
            self._behind_proxies = ProxyHeadersMiddleware(self._app, list(settings.trusted_proxies))
            self.config.timeout_graceful_shutdown = settings.shutdown_seconds  # type: ignore[assignment]


def serve(app: FastAPI, listener: socket.socket, reloader: Reloader | None = None) -> None:
    """On SIGINT or SIGTERM it takes no more connections, finishes the calls under way, ends the workers and returns."""
    _log_to_standard_error()
    # Every waiting call holds a socket, and the usual soft limit is no larger than the queue.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    server = _Server(app, reloader)
    # After a clean shutdown uvicorn raises the signal again, for these handlers.
    earlier = {number: signal.signal(number, server.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        server.run([listener])
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _log_to_standard_error() -> None:
    logging.basicConfig(stream=sys.stderr, level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    call_log.propagate = False
    if not call_log.handlers:
        call_log.addHandler(logging.StreamHandler(sys.stderr))
