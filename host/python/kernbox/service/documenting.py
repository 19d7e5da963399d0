"""What the OpenAPI document says of the routes."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from kernbox.protocol import wire
from kernbox.service import schema

_PROBLEMS = {
    400: "The body is malformed.",
    401: "The token is missing or not valid.",
    403: "The token lacks the Hub's scope for this service, or the operator does not allow this.",
    404: "There is no such kernel, dataset or job.",
    408: "The body did not arrive in time.",
    409: "The job has not ended, or the name is taken.",
    410: "The job was cancelled.",
    413: "The request or its reply is too large, or the tenant's storage is full.",
    415: "The Content-Type is neither of the two.",
    422: "A member of the request is missing or has the wrong type.",
    429: "The tenant's queue or the service's is full, or its processor time is used up.",
    500: "The call kept losing its worker, or met a fault in kernbox.",
    503: "A worker, a dataset, the store or the Hub is not available, or the service is shutting down.",
}
_BINARY_BODY = {wire.BINARY: {"schema": {"type": "string", "format": "binary"}}}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": schema.Problem, "description": _PROBLEMS[status]} for status in statuses}


def relayed(request: type[BaseModel] | None, reply: type[BaseModel]) -> dict[str, Any]:
    """Documents a route whose bodies FastAPI does not see."""
    responses = {200: {"model": reply, "description": "Carried out.", "content": _BINARY_BODY}, **problems(*_PROBLEMS)}
    if request is None:
        return {"responses": responses}
    body = {"required": True, "content": {wire.JSON: {"schema": request.model_json_schema()}, **_BINARY_BODY}}
    return {"openapi_extra": {"requestBody": body}, "responses": responses}
