"""The routes of jobs. They use only the store, so any replica that shares it can answer them."""

from __future__ import annotations

import secrets
from collections.abc import AsyncIterator, Callable
from typing import Annotated, BinaryIO, Literal, TypeVar

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.responses import StreamingResponse

from kernbox.protocol import wire
from kernbox.service import schema
from kernbox.service.channel import Outcome
from kernbox.service.dataset_routes import DatasetName, keep_as
from kernbox.service.dependencies import Caller, Jobs, Running
from kernbox.service.documenting import problems, relayed
from kernbox.service.exchange import HEADERS, answer, relay
from kernbox.service.jobs.folders import ID, Job, chunks_of, job_of
from kernbox.service.metrics import Call
from kernbox.service.pool import CHUNK_BYTES
from kernbox.service.refusal import Refusal
from kernbox.service.store import key_of, on_disk

T = TypeVar("T")

_PROBLEMS = problems(401, 403, 404, 422, 429, 503)
_MAX_NAME = 1000

router = APIRouter(prefix="/v1")


async def _job(id: Annotated[str, Path(examples=["0" * 32])], tenant: Caller, service: Running) -> Job:
    return job_of(service.store, tenant, id)


Found = Annotated[Job, Depends(_job)]


async def _of_job(action: Callable[[], T]) -> T:
    def unless_gone() -> T:
        try:
            return action()
        except FileNotFoundError:
            # The same answer whether or not another tenant has one with this id.
            raise Refusal(404, "this tenant has no such job; it may have been deleted, or have expired") from None

    return await on_disk(unless_gone)


def _described(job: Job) -> schema.JobInfo:
    # In this order, the runs of a job that has ended are final.
    is_over, runs = job.is_over(), job.progress().runs
    state: Literal["waiting", "running", "ended"] = "ended" if is_over else "running" if runs else "waiting"
    return schema.JobInfo(id=job.id, function=job.heading().function, state=state, runs=runs)


@router.post("/submit/{function}", operation_id="submit", **relayed(schema.CallRequest, schema.Accepted))
async def submit(
    request: Request, function: str, tenant: Caller, service: Running, jobs: Jobs, id: str | None = None
) -> Response:
    """Accepts a call as a job. Its body is read only when it runs, so a fault in that comes as its result.

    With an `id` of the caller's choice, 32 hexadecimal digits, it is safe to send twice."""

    async def work(call: Call, body: list[bytes]) -> list[bytes]:
        if (id is not None and not ID.fullmatch(id)) or len(function) > _MAX_NAME:
            raise Refusal(422, f"an `id` has 32 hexadecimal digits, and a kernel's name at most {_MAX_NAME} characters")
        if not tenant.limits.job_storage:
            raise Refusal(403, "this tenant may start no jobs, since its `job_storage` is 0")
        if refusal := service.budgets.refusal(tenant):
            raise refusal
        job = job_of(service.store, tenant, id or secrets.token_hex(16))
        call.job_id = job.id
        await on_disk(job.accept, tenant, function, call.media_type, body)
        jobs.wake()
        return answer(call, {"id": job.id})

    return await relay(request, service, tenant, "submit", function, work=work)


@router.get("/jobs", operation_id="jobs", responses=problems(401, 403, 429, 503))
async def list_jobs(tenant: Caller, service: Running) -> schema.JobList:
    """The tenant's jobs."""
    return schema.JobList(jobs=[job.id for job in await on_disk(Job.all_of, service.store, key_of(tenant.name))])


@router.get("/jobs/{id}", operation_id="job", responses=_PROBLEMS)
async def describe(job: Found) -> schema.JobInfo:
    """How far a job is."""
    return await _of_job(lambda: _described(job))


@router.get("/jobs/{id}/output", operation_id="output", response_class=Response, responses=_PROBLEMS)
async def output(job: Found, run: str = "1", start: str = "0") -> Response:
    """Up to 1 MiB of what a run has printed, as UTF-8, from the byte `start` on."""
    if not all(number.isascii() and number.isdigit() and len(number) < 19 for number in (run, start)):
        raise Refusal(422, "`run` and `start` are whole numbers")
    await _of_job(job.heading)
    text = await on_disk(job.output, int(run), int(start))
    return Response(text, headers=HEADERS, media_type="text/plain; charset=utf-8")


@router.get("/jobs/{id}/result", operation_id="result", **relayed(None, schema.CallReply))
async def result(job: Found) -> Response:
    """What the call would have answered, in the form of its request and without its output."""
    heading = await _of_job(job.heading)
    status, size, file = await _of_job(job.open_ending)
    media_type = heading.media_type if status == 200 else wire.JSON
    return StreamingResponse(_read_out(job, file), status, HEADERS | {"Content-Length": str(size)}, media_type)


async def _read_out(job: Job, file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        chunk = await on_disk(file.read, CHUNK_BYTES)
        while following := await on_disk(file.read, CHUNK_BYTES):
            yield chunk
            chunk = following
    # Before the last bytes, so that the room is free by the time that the client can know.
    await on_disk(job.note_collected)
    yield chunk


@router.post("/jobs/{id}/keep/{name}", operation_id="keep", **relayed(None, schema.Named))
async def keep(request: Request, job: Found, name: DatasetName, tenant: Caller, service: Running) -> Response:
    """Makes the result of a job that has ended a dataset of the tenant's own. The reply has the form of the job's."""

    async def work(call: Call, _: list[bytes]) -> list[bytes]:
        call.job_id, call.media_type = job.id, (await _of_job(job.heading)).media_type
        status, _size, file = await _of_job(job.open_ending)
        ending = await on_disk(chunks_of, file)
        if status != 200:
            call.status, call.outcome = status, Outcome.REFUSED
            return ending
        reply = await keep_as(name, service, call, ending)
        if call.status == 200:
            await on_disk(job.note_collected)
        return reply

    return await relay(request, service, tenant, "keep", work=work, has_body=False)


@router.post("/jobs/{id}/cancel", operation_id="cancel", responses=_PROBLEMS)
async def cancel(job: Found) -> schema.JobInfo:
    """Stops a job. One that has ended stays as it is."""
    await _of_job(job.heading)
    if await _of_job(lambda: job.refuse(Refusal(410, "the job was cancelled"))):
        await on_disk(job.note_collected)
    return await _of_job(lambda: _described(job))


@router.delete("/jobs/{id}", operation_id="delete_job", responses=_PROBLEMS)
async def delete(job: Found) -> schema.Accepted:
    """Stops a job, and removes its result and its output."""
    await _of_job(job.heading)
    await _of_job(job.delete)
    return schema.Accepted(id=job.id)
