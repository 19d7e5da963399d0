"""What a route can ask FastAPI for."""

from __future__ import annotations

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from kernbox.service.core import Service
from kernbox.service.jobs.runner import Runner
from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant


class _Token(HTTPBearer):
    """Also takes `Authorization: token ...`, which is JupyterHub's spelling."""

    async def __call__(self, request: Request) -> str | None:  # type: ignore[override]
        if (header := request.headers.get("authorization")) is None:
            return None
        scheme, _, token = header.partition(" ")
        return token.strip() if scheme.lower() in ("bearer", "token") else ""


Token = Annotated[str | None, Depends(_Token(scheme_name="token"))]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _tenant(request: Request, token: Token) -> Tenant:
    service = await _service(request)
    try:
        return await service.directory.identify(token, request.client.host if request.client else "")
    except Refusal as refusal:
        if refusal.status in (401, 403):
            service.metrics.unauthenticated.inc()
        raise


async def _runner(request: Request) -> Runner:
    runner: Runner = request.app.state.runner
    return runner


Jobs = Annotated[Runner, Depends(_runner)]
Running = Annotated[Service, Depends(_service)]
Caller = Annotated[Tenant, Depends(_tenant)]
