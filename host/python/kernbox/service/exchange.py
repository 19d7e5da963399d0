"""Carries one HTTP request to a worker and its reply back, within the tenant's limits."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from kernbox.protocol import values, wire
from kernbox.service.channel import Outcome
from kernbox.service.core import Service
from kernbox.service.metrics import Call
from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant

T = TypeVar("T")
# Makes the body of a reply from that of a request, and notes the status in the call.
Work = Callable[[Call, list[bytes]], Coroutine[Any, Any, list[bytes]]]

# A reply's body comes from a worker, so no browser may take it for a page.
HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 429: {"Retry-After": "1"}}


async def relay(
    request: Request,
    service: Service,
    tenant: Tenant,
    task: str,
    function: str | None = None,
    *,
    work: Work | None = None,
    has_body: bool = True,
) -> Response:
    """The response of a worker's `task` to the request's body, or else of `work`. A client that leaves cancels it."""
    return _Exchange(request, service, Call(tenant, task, function), work, has_body)


def answer(call: Call, reply: dict[str, Any]) -> list[bytes]:
    """A reply of the server's own."""
    call.status, call.outcome = 200, Outcome.OK
    return [values.encode(reply, call.media_type)]


def refusal_response(refusal: Refusal) -> Response:
    headers = HEADERS | _HEADERS_BY_STATUS.get(refusal.status, {})
    return JSONResponse({"detail": refusal.detail}, refusal.status, headers)


class _Exchange(Response):
    """It does its work while it is being sent, so that the tenant's place is held until the last byte has left."""

    def __init__(self, request: Request, service: Service, call: Call, work: Work | None, has_body: bool) -> None:
        super().__init__(headers=HEADERS)
        self._request, self._service, self._call, self._work, self._has_body = request, service, call, work, has_body
        self._has_started = self._is_in_parts = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = self._call
        try:
            await self._carry(receive, send)
        except Refusal as refusal:
            call.note_refusal(refusal)
            if self._is_in_parts:
                await self._send_reply(send, [refusal.body])
            else:
                await refusal_response(refusal)(scope, receive, send)
        except ClientDisconnect:
            # Nobody reads it, but a middleware expects some response.
            if not self._has_started:
                await Response(status_code=call.status)(scope, receive, send)
        except asyncio.CancelledError:
            # Only a shutdown that has run out of patience cancels a request. The task ends here either way.
            if not self._has_started:
                call.status = 503
                await refusal_response(Refusal(503, "the service is shutting down"))(scope, receive, send)
        finally:
            self._service.metrics.record(call)

    async def _carry(self, receive: Receive, send: Send) -> None:
        call, service, headers = self._call, self._service, self._request.headers
        accepted = {each.partition(";")[0].strip().lower() for each in headers.get("accept", "").split(",")}
        # A page on another site can send neither of these without the service's consent.
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if not self._has_body:
            media_type = wire.BINARY if wire.BINARY in accepted else wire.JSON
        elif media_type not in (wire.BINARY, wire.JSON):
            raise Refusal(415, f"the Content-Type must be {wire.BINARY} or {wire.JSON}")
        call.media_type = media_type
        listener = functools.partial(self._send_printed, send) if wire.STREAM in accepted else None
        self._check_size(int(headers.get("content-length", 0)))
        async with service.scheduler.place(call.tenant):
            body = await self._read_body()
            work = self._work(call, body) if self._work else service.run(call, body, listener)
            await self._send_reply(send, await _unless_disconnected(work, receive))

    def _check_size(self, size: int) -> None:
        if size > (limit := self._call.tenant.limits.max_request):
            raise Refusal(
                413, f"the request is over this tenant's limit of {limit} bytes; large inputs can be datasets"
            )

    async def _read_body(self) -> list[bytes]:
        chunks: list[bytes] = []
        seconds = self._service.settings.transfer_seconds
        try:
            async with asyncio.timeout(seconds):
                async for chunk in self._request.stream():
                    self._call.request_bytes += len(chunk)
                    self._check_size(self._call.request_bytes)
                    # A body that trickles in would otherwise cost an object for every few bytes.
                    if chunks and len(chunks[-1]) < 4096:
                        chunks[-1] += chunk
                    elif chunk:
                        chunks.append(chunk)
        except TimeoutError:
            raise Refusal(408, f"the request did not arrive within {seconds:g} s") from None
        return chunks

    async def _start(self, send: Send, status: int, headers: dict[str, str]) -> None:
        self.headers.update(headers)
        self._has_started = True
        await send({"type": "http.response.start", "status": status, "headers": self.raw_headers})

    async def _send_printed(self, send: Send, text: bytes) -> None:
        if not self._is_in_parts:
            self._is_in_parts = True
            del self.headers["Content-Length"]
            # nginx would otherwise hold the parts back.
            await self._start(send, 200, {"Content-Type": wire.STREAM, "X-Accel-Buffering": "no"})
        await send(
            {"type": "http.response.body", "body": wire.PART.pack(wire.PRINTED, len(text)) + text, "more_body": True}
        )

    async def _send_reply(self, send: Send, chunks: Sequence[bytes]) -> None:
        call, size = self._call, sum(map(len, chunks))
        call.reply_bytes = size + call.printed_bytes
        try:
            async with asyncio.timeout(self._service.settings.transfer_seconds):
                if self._is_in_parts:
                    chunks = [wire.PART.pack(call.status, size), *chunks]
                else:
                    media_type = call.media_type if call.status == 200 else wire.JSON
                    await self._start(send, call.status, {"Content-Type": media_type, "Content-Length": str(size)})
                for chunk in chunks[:-1]:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                await send({"type": "http.response.body", "body": b"".join(chunks[-1:])})
        except TimeoutError:
            # The client has stopped reading. The server closes a connection whose response is left unfinished.
            self._call.status, self._call.outcome = 408, Outcome.CANCELLED


async def _unless_disconnected(work: Coroutine[Any, Any, T], receive: Receive) -> T:
    """Once a request's body has been read, the only event left to receive is the client's leaving."""
    working, watching = asyncio.create_task(work), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        if working.cancel():
            await asyncio.wait([working])
    if working.cancelled():
        raise ClientDisconnect
    return working.result()
