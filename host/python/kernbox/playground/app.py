"""The service, with the playground's page and routes added."""

from __future__ import annotations

import secrets
from collections.abc import Collection
from typing import Literal

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware

from kernbox import export
from kernbox.playground import PAGE
from kernbox.playground.guard import Guard, content_policy
from kernbox.service import app as service_app
from kernbox.service.config import Config
from kernbox.service.dependencies import Caller, Running
from kernbox.service.exchange import relay

JOBS = {name: f"kernbox.playground.jobs:{name}" for name in ("engine", "limits", "run")}


def create_app(config: Config, host_names: Collection[str] | None) -> FastAPI:
    """`host_names` are those by which visitors may reach it. None allows any."""
    app = service_app.create_app(config, JOBS, scratch=True)

    @app.get("/", include_in_schema=False)
    def index() -> Response:
        page = (PAGE / "index.html").read_text(encoding="utf-8")
        nonce = secrets.token_urlsafe(16)
        headers = {"Content-Security-Policy": content_policy(nonce), "Cache-Control": "no-store"}
        return HTMLResponse(page.replace("KERNBOX_NONCE", nonce), headers=headers)

    @app.post("/v1/playground/{job}", include_in_schema=False)
    async def work(
        request: Request, job: Literal["engine", "limits", "run"], tenant: Caller, service: Running
    ) -> Response:
        return await relay(request, service, tenant, job)

    @app.get("/special.wasm", include_in_schema=False)
    def special() -> Response:
        try:
            return Response(export.special_functions(), media_type="application/wasm")
        except export.NotPortable as error:
            raise HTTPException(404, str(error)) from None

    app.mount("/assets", GZipMiddleware(StaticFiles(directory=PAGE / "assets"), compresslevel=4))
    app.add_middleware(Guard, host_names=host_names)
    return app
