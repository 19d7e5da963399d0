"""The routes of the HTTP API."""

from __future__ import annotations

import contextlib
import ipaddress
import os
from collections.abc import AsyncIterator, Mapping
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, FastAPI, Path, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from kernbox._native import __version__
from kernbox.protocol import wire
from kernbox.protocol.tokens import digest
from kernbox.service import dataset_routes, job_routes, schema
from kernbox.service.config import Config
from kernbox.service.core import Service
from kernbox.service.dependencies import Caller, Running, Token
from kernbox.service.documenting import problems, relayed
from kernbox.service.exchange import refusal_response, relay
from kernbox.service.jobs.runner import Runner
from kernbox.service.refusal import Refusal
from kernbox.service.store import OwnDatasets, on_disk
from kernbox.service.tasks import BUILT_IN

_DESCRIPTION = f"""
Compiles and runs numeric Python for tenants, within their limits. Every call carries its source, so any replica can
answer it. Jobs and kept datasets are in a store that replicas may share.


A body is `{wire.JSON}`, or `{wire.BINARY}`: the bytes `KBX1`, the length of the JSON as a little-endian 32-bit
integer, the same JSON, zeros up to a multiple of 16, and the data of the arrays, which then have an `offset` into that
data in place of `base64`. The reply has the form of the request.

Status 200 means that the request was carried out. If the kernel failed, the reply has an `error`.
"""
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")

KernelName = Annotated[str, Path(examples=["add"])]

router = APIRouter()
_ROUTERS = (router, job_routes.router, dataset_routes.router)


def create_app(config: Config, tasks: Mapping[str, str] = {}, scratch: bool = False) -> FastAPI:
    """`tasks` adds kinds of work, each as `module:function`. `scratch` gives each worker a folder for files."""
    service = Service(config, {**BUILT_IN, **tasks}, scratch)
    runner = Runner(service)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with service.lifespan(), runner.lifespan():
            yield

    app = FastAPI(
        title="kernbox",
        version="1",
        description=_DESCRIPTION,
        lifespan=lifespan,
        root_path=os.environ.get("JUPYTERHUB_SERVICE_PREFIX", "").rstrip("/") if config.jupyterhub else "",
        openapi_url="/v1/openapi.json",
        # FastAPI's pages load scripts from other hosts, which under a Hub would run in the Hub's origin.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.service, app.state.runner = service, runner
    app.exception_handler(Refusal)(_on_refusal)
    app.exception_handler(405)(_on_other_method)
    for routes in _ROUTERS:
        app.include_router(routes)
    return app


async def _on_refusal(request: Request, refusal: Refusal) -> Response:
    return refusal_response(refusal)


async def _on_other_method(request: Request, error: HTTPException) -> Response:
    """FastAPI would name only the methods of the first route that has this path."""
    path, allowed = getattr(request.scope.get("route"), "path", None), {(error.headers or {}).get("Allow", "GET")}
    routes = [route for each in _ROUTERS for route in each.routes if isinstance(route, APIRoute) and route.path == path]
    methods = {method for route in routes for method in route.methods or ()} if len(routes) > 1 else allowed
    return JSONResponse({"detail": error.detail}, 405, {"Allow": ", ".join(sorted(methods))})


@router.post("/v1/call/{function}", operation_id="call", **relayed(schema.CallRequest, schema.CallReply))
async def call(request: Request, function: KernelName, tenant: Caller, service: Running) -> Response:
    """Calls one kernel of a module. An argument may be `{"type": "dataset", "name": ...}`, or be marked as
    `{"type": "writable", "value": ...}`. Closing the connection cancels the call."""
    return await relay(request, service, tenant, "call", function)


@router.post("/v1/compile", operation_id="compile", **relayed(schema.CompileRequest, schema.CompileReply))
async def compile_module(request: Request, tenant: Caller, service: Running) -> Response:
    """Checks a module's syntax and top level, and lists its kernels. Type errors come at a kernel's first call."""
    return await relay(request, service, tenant, "compile")


@router.post("/v1/inspect/{function}", operation_id="inspect", **relayed(schema.InspectRequest, schema.InspectReply))
async def inspect(request: Request, function: KernelName, tenant: Caller, service: Running) -> Response:
    """Compiles one kernel for a signature, and shows a stage of that. It also gives some of a kernel's attributes."""
    return await relay(request, service, tenant, "inspect", function)


@router.post("/v1/run", operation_id="run", **relayed(schema.RunRequest, schema.RunReply))
async def run(request: Request, tenant: Caller, service: Running) -> Response:
    """Runs one statement of a notebook, on the variables and definitions that come with it."""
    return await relay(request, service, tenant, "run")


@router.get("/v1/tenant", operation_id="tenant", responses=problems(401, 403, 429, 503))
async def describe_tenant(tenant: Caller, service: Running) -> schema.TenantInfo:
    """The caller's name, limits and datasets."""
    names = [*dict(tenant.datasets), *await on_disk(OwnDatasets(service.store, tenant).names)]
    return schema.TenantInfo(name=tenant.name, limits=tenant.limits.as_numbers(), datasets=list(dict.fromkeys(names)))


@router.get("/healthz", operation_id="health")
async def health() -> schema.Health:
    """Answers, without a token, while the service takes calls."""
    return schema.Health(status="ok", version=__version__)


@router.get(
    "/metrics",
    operation_id="metrics",
    response_class=PlainTextResponse,
    responses=problems(401),
    openapi_extra={"security": [{}]},
)
async def metrics(request: Request, service: Running, token: Token) -> Response:
    """Prometheus metrics. Unless the operator has set a token for them, only the service's own machine gets them."""
    if wanted := service.settings.metrics_token_sha256:
        if digest(token or "") != wanted:
            raise Refusal(401, "the metrics need the token of service.metrics_token_sha256")
    # A Hub's users may have their servers on this machine.
    elif service.config.jupyterhub or not _is_local(request):
        raise Refusal(401, "to read the metrics from here, set service.metrics_token_sha256 and send that token")
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _is_local(request: Request) -> bool:
    """Whether it began on this machine. A proxy here connects from loopback too, but leaves its marks."""
    if request.client is None or any(name.startswith(_PROXY_HEADERS) for name in request.headers):
        return False
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        is_named_locally = host == "localhost" or not ipaddress.ip_address(host).is_global
        return is_named_locally and ipaddress.ip_address(request.client.host).is_loopback
    except ValueError:
        return False
