"""Keeps other sites away from the playground, and the playground's page away from other sites."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def content_policy(nonce: str | None = None) -> str:
    """The nonce is for the editor's style sheet alone. No script can be inline, and no string can become markup."""
    directives = [
        "default-src 'none'",
        "script-src 'self' 'wasm-unsafe-eval'",
        f"style-src 'self' 'nonce-{nonce}'" if nonce else "style-src 'self'",
        *(f"{kind}-src 'self'" for kind in ("connect", "font", "img", "worker")),
        *(f"{name} 'none'" for name in ("base-uri", "form-action", "frame-ancestors")),
        "require-trusted-types-for 'script'",
        "trusted-types worker",
    ]
    return "; ".join(directives)


_HEADERS = {
    # A worker takes its policy from the response that brought its script.
    "Content-Security-Policy": content_policy(),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # These two also earn the page a clock that is fine enough to time a kernel.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}


def _name_in(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


class Guard:
    """Refuses unknown host names, which is how a rebound DNS name shows itself, and requests from other origins."""

    def __init__(self, app: ASGIApp, host_names: Collection[str] | None) -> None:
        self._app = app
        self._names = None if host_names is None else {name.lower() for name in host_names}

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if self._names is not None and _name_in(f"//{host}") not in self._names:
            return "this host name is not the playground's; start it with --allow-host to add one"
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "requests from other origins are refused; a proxy must pass the Host header on unchanged"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        objection = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
        app = JSONResponse({"detail": objection}, 403) if objection else self._app
        await app(scope, receive, send_with_headers)
