"""The routes that describe datasets, and that make, fetch and delete a tenant's own."""

from __future__ import annotations

import contextlib
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from kernbox.protocol import values
from kernbox.service import schema
from kernbox.service.channel import Outcome
from kernbox.service.core import Service
from kernbox.service.datasets import Loans
from kernbox.service.dependencies import Caller, Running
from kernbox.service.documenting import relayed
from kernbox.service.exchange import answer, relay
from kernbox.service.metrics import Call
from kernbox.service.refusal import Refusal
from kernbox.service.store import OwnDatasets, on_disk

DatasetName = Annotated[str, Path(examples=["results"])]

router = APIRouter(prefix="/v1/datasets")


async def keep_as(name: str, service: Service, call: Call, body: list[bytes]) -> list[bytes]:
    """Has a worker make the file of a dataset from `body`, since the server reads no message."""
    (own := OwnDatasets(service.store, call.tenant)).require_usable(name)
    file = await service.run(call, body)
    call.datasets = (*call.datasets, name)
    if call.outcome is not Outcome.OK:
        return file
    await on_disk(own.put, name, file)
    return answer(call, {"name": name})


@router.put("/{name}", operation_id="put", **relayed(schema.PutRequest, schema.Named))
async def put(request: Request, name: DatasetName, tenant: Caller, service: Running) -> Response:
    """Makes an array a dataset of the tenant's own, in place of any that has this name."""

    async def work(call: Call, body: list[bytes]) -> list[bytes]:
        return await keep_as(name, service, call, body)

    return await relay(request, service, tenant, "put", work=work)


@router.get("/{name}", operation_id="describe", **relayed(None, schema.DatasetInfo))
async def describe(
    request: Request, name: DatasetName, tenant: Caller, service: Running, column: str | None = None
) -> Response:
    """The shape and dtype of a dataset, or of one of its columns."""

    async def work(call: Call, _: list[bytes]) -> list[bytes]:
        with contextlib.closing(Loans(service.catalog, tenant)) as loans:
            described = await loans.describe(name, column)
        return answer(call, described) if described else await service.run(call, _naming(name, column, call))

    return await relay(request, service, tenant, "describe", work=work, has_body=False)


@router.get("/{name}/data", operation_id="fetch", **relayed(None, schema.InspectReply))
async def fetch(
    request: Request, name: DatasetName, tenant: Caller, service: Running, column: str | None = None
) -> Response:
    """One of the tenant's own datasets, or a column of it, as the `result`."""

    async def work(call: Call, _: list[bytes]) -> list[bytes]:
        await _require_own(name, service, call, "fetched")
        return await service.run(call, _naming(name, column, call))

    return await relay(request, service, tenant, "fetch", work=work, has_body=False)


@router.delete("/{name}", operation_id="delete_dataset", **relayed(None, schema.Named))
async def delete(request: Request, name: DatasetName, tenant: Caller, service: Running) -> Response:
    """Deletes one of the tenant's own datasets. Calls that are reading it finish."""

    async def work(call: Call, _: list[bytes]) -> list[bytes]:
        await _require_own(name, service, call, "deleted")
        await on_disk(OwnDatasets(service.store, tenant).delete, name)
        call.datasets = (name,)
        return answer(call, {"name": name})

    return await relay(request, service, tenant, "delete", work=work, has_body=False)


def _naming(name: str, column: str | None, call: Call) -> list[bytes]:
    members = {"name": name} if column is None else {"name": name, "column": column}
    return [values.encode(values.Tagged("dataset", members), call.media_type)]


async def _require_own(name: str, service: Service, call: Call, done: str) -> None:
    if await on_disk(OwnDatasets(service.store, call.tenant).has, name):
        return
    if name in dict(call.tenant.datasets):
        raise Refusal(403, f"the dataset {name!r} is the operator's, and only a tenant's own can be {done}")
    raise Refusal(404, f"this tenant has no dataset {name[:100]!r}")
