"""HTTP for the client, on the standard library alone. It follows no redirect, so a token goes to one place only."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import random
import re
import time
import weakref
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from kernbox.errors import ServiceError
from kernbox.protocol import wire

_IDLE_CONNECTIONS = 16
_CONNECT_SECONDS = 30.0
_CHUNK_BYTES = 1 << 20
_PROBLEM_BYTES = 1 << 16
# More than any tenant's limits allow, since a kernel's memory has 32-bit addresses.
_MAX_REPLY_BYTES = 16 << 30


class _Request(NamedTuple):
    method: str
    path: str
    body: bytes | None
    listener: Callable[[str], object] | None


class Transport:
    """Safe to share between threads, and to use after a fork."""

    def __init__(self, url: str, token: str | None, wait: float, retries: int) -> None:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError as error:
            raise ValueError(f"the service's URL is malformed: {error}") from None
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or "@" in parts.netloc:
            raise ValueError("the service's URL must look like http://host:port or https://host/prefix")
        if token is not None and not (isinstance(token, str) and re.fullmatch(r"[!-~]+", token.strip())):
            raise ValueError("a token is a string of printable ASCII characters, with no spaces")
        self.url, self.token, self.wait, self.retries = url.rstrip("/"), token and token.strip(), wait, retries
        self._kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._address = parts.hostname, port or self._kind.default_port
        self._prefix = quote(parts.path.rstrip("/"), safe="/%")
        self._idle: list[http.client.HTTPConnection] = []
        self._pid = os.getpid()
        weakref.finalize(self, _close_all, self._idle)

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("a connection to the service holds a token, so it is not pickled; call `kb.connect` there")

    def close(self) -> None:
        _close_all(self._idle)

    def request(
        self, path: str, body: bytes | None = None, method: str = "", listener: Callable[[str], object] | None = None
    ) -> bytearray:
        """By default a POST of a binary message, or a GET. Any request does the same when it is sent twice.

        A `listener` gets a call's output as it is printed.
        """
        request, attempt = _Request(method or ("POST" if body else "GET"), path, body, listener), 0
        while True:
            try:
                return self._once(request)
            except _Passing as failure:
                if attempt >= self.retries:
                    raise ServiceError(str(failure), failure.status) from None
            time.sleep(min(0.1 * 2**attempt, 5.0) * random.SystemRandom().uniform(0.5, 1.0))
            attempt += 1

    def _once(self, request: _Request) -> bytearray:
        if self._pid != os.getpid():
            # In this order, no other thread can take a connection that the parent still uses.
            self.close()
            self._pid = os.getpid()
        with contextlib.suppress(IndexError):
            kept = self._idle.pop()
            try:
                return self._exchange(kept, request)
            except _Passing as failure:
                # The service may have closed the connection while it was idle.
                if failure.status is not None:
                    raise
        return self._exchange(self._kind(*self._address, timeout=min(self.wait, _CONNECT_SECONDS)), request)

    def _exchange(self, connection: http.client.HTTPConnection, request: _Request) -> bytearray:
        # Closing the connection, as an interrupt does too, cancels the call on the service.
        with contextlib.ExitStack() as unless_reusable:
            unless_reusable.callback(connection.close)
            # Once output has been passed on, a second try would print it again.
            passing: type[ServiceError] = _Passing
            try:
                status = (response := self._send(connection, request)).status
                if request.listener and response.getheader("Content-Type") == wire.STREAM:
                    passing = ServiceError
                    status = _pass_on_output(response, request.listener)
                data = _read(response, _MAX_REPLY_BYTES if status == 200 else _PROBLEM_BYTES)
            except TimeoutError:
                raise ServiceError(f"the service at {self.url} did not answer in time") from None
            except (OSError, http.client.HTTPException) as error:
                raise passing(f"cannot reach the service at {self.url}: {error}") from None
            if response.isclosed() and connection.sock and len(self._idle) < _IDLE_CONNECTIONS:
                unless_reusable.pop_all()
                self._idle.append(connection)
        if status != 200:
            kind = passing if status in (429, 502, 503) else ServiceError
            raise kind(f"the service answered {status}: {_detail(data) or response.reason}", status)
        return data

    def _send(self, connection: http.client.HTTPConnection, request: _Request) -> http.client.HTTPResponse:
        headers = {"Content-Type": wire.BINARY} if request.body else {}
        headers["Accept"] = f"{wire.BINARY}, {wire.STREAM}" if request.listener else wire.BINARY
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if connection.sock is None:
            connection.connect()
        connection.sock.settimeout(self.wait)
        # A proxy that refuses a large request may hang up before it is all sent, and its answer says why.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.request(request.method, self._prefix + request.path, request.body, headers)
        return connection.getresponse()


class _Passing(ServiceError):
    """A failure that trying again may get past."""


def _pass_on_output(response: http.client.HTTPResponse, listener: Callable[[str], object]) -> int:
    """Reads up to the last part, and returns its status."""
    while len(heading := response.read(wire.PART.size)) == wire.PART.size:
        status, size = wire.PART.unpack(heading)
        if status != wire.PRINTED:
            return int(status)
        if size > _CHUNK_BYTES:
            break
        listener(response.read(size).decode(errors="replace"))
    raise http.client.IncompleteRead(heading)


def _read(response: http.client.HTTPResponse, limit: int) -> bytearray:
    """Grows with what arrives, whatever length is claimed."""
    data = bytearray()
    while len(data) <= limit and (chunk := response.read(_CHUNK_BYTES)):
        data += chunk
    if len(data) <= limit and response.length:
        raise http.client.IncompleteRead(b"", response.length)
    return data


def _detail(body: bytearray) -> str | None:
    try:
        return str(json.loads(body)["detail"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def _close_all(connections: list[http.client.HTTPConnection]) -> None:
    with contextlib.suppress(IndexError):
        while True:
            connections.pop().close()
