"""Takes jobs from the store's queue and runs them, in slots that are apart from those of calls."""

from __future__ import annotations

import asyncio
import collections
import contextlib
import dataclasses
import logging
import time
from collections.abc import AsyncIterator
from typing import BinaryIO

from kernbox.service.core import ATTEMPTS, Service
from kernbox.service.jobs.folders import Heading, Job, Progress
from kernbox.service.metrics import Call
from kernbox.service.refusal import Refusal
from kernbox.service.store import entries_of
from kernbox.service.tenants import Tenant

log = logging.getLogger("kernbox.service")

# Another replica may add a job, cancel one or die, and only the store tells of that.
_LOOKING_SECONDS = 0.25
_TIDYING_SECONDS = 60.0


class Runner:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._running: dict[asyncio.Task[None], tuple[str, Job]] = {}
        self._has_news = asyncio.Event()
        service.metrics.running_jobs.set_function(lambda: len(self._running))

    def wake(self) -> None:
        self._has_news.set()

    @contextlib.asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        serving = asyncio.create_task(self._serve())
        try:
            yield
        finally:
            for task in (tasks := [serving, *self._running]):
                task.cancel()
            await asyncio.wait(tasks)

    async def _serve(self) -> None:
        tidied, trouble = -_TIDYING_SECONDS, ""
        while True:
            self._has_news.clear()
            try:
                await self._start_what_waits()
                if time.monotonic() - tidied >= min(_TIDYING_SECONDS, self._service.settings.job_retention):
                    tidied = time.monotonic()
                    await asyncio.to_thread(self._tidy)
                trouble = ""
            except OSError as error:
                if trouble != (trouble := str(error)):
                    log.error("the store cannot be used: %s", error)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LOOKING_SECONDS):
                    await self._has_news.wait()

    def _tidy(self) -> None:
        store = self._service.store
        store.sweep()
        for owner in entries_of(store.root / "tenants"):
            for job in Job.all_of(store, owner):
                job.expire(self._service.settings.job_retention)

    async def _start_what_waits(self) -> None:
        """A free slot goes to the tenant with the fewest jobs running here, and among those to the oldest job."""
        if len(self._running) >= self._service.settings.parallel_jobs:
            return
        waiting = await asyncio.to_thread(Job.queue, self._service.store)
        for ticket, _ in self._running.values():
            waiting.pop(ticket, None)
        while waiting and len(self._running) < self._service.settings.parallel_jobs:
            counts = collections.Counter(job.owner for _, job in self._running.values())
            job = waiting.pop(ticket := min(waiting, key=lambda ticket: counts[waiting[ticket].owner]))
            try:
                claimed = await asyncio.to_thread(job.claim, ticket)
            except (ValueError, TypeError):
                log.error("the job %s in the store is damaged, and is set aside", job.id)
                (self._service.store.root / "queue" / ticket).unlink(missing_ok=True)
                continue
            if claimed is None:
                continue
            claim, heading = claimed
            # A replica that has reloaded sooner may know a tenant that this one does not.
            tenant = self._service.directory.find(heading.tenant, heading.groups)
            if tenant and counts[job.owner] < tenant.limits.concurrency:
                task = asyncio.create_task(self._attend(job, heading, tenant, claim))
                self._running[task] = ticket, job
                task.add_done_callback(self._forget)
            else:
                claim.close()
                waiting = {ticket: other for ticket, other in waiting.items() if other.owner != job.owner}

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self.wake()

    async def _attend(self, job: Job, heading: Heading, tenant: Tenant, claim: BinaryIO) -> None:
        tenant = dataclasses.replace(tenant, limits=tenant.limits.for_jobs())
        call = Call(tenant, "job", heading.function, heading.media_type, job.id)
        with claim:
            running = asyncio.create_task(self._run(job, call))
            try:
                while not (await asyncio.wait([running], timeout=_LOOKING_SECONDS))[0]:
                    if await asyncio.to_thread(job.is_over):
                        return
                running.result()
            except FileNotFoundError:
                pass  # It has been cancelled or deleted.
            except Exception as error:
                log.error("the job %s cannot go on: %s", job.id, error, exc_info=not isinstance(error, OSError))
                await asyncio.sleep(1.0)
            finally:
                if running.cancel():
                    await asyncio.wait([running])
                self._service.metrics.record(call)

    async def _run(self, job: Job, call: Call) -> None:
        runs, lost = await asyncio.to_thread(job.progress)

        async def listen(text: bytes) -> None:
            await asyncio.to_thread(job.add_output, runs + 1, text)

        try:
            if lost >= ATTEMPTS:
                raise Refusal(500, f"the job was cut short {lost} times, by the loss of its worker or of the service")
            body = await asyncio.to_thread(job.request)
            call.request_bytes = sum(map(len, body))
            await asyncio.to_thread(job.note, Progress(runs + 1, lost + 1))
            try:
                reply = await self._service.run_at_once(call, body, listen)
            except asyncio.CancelledError:
                # An orderly stop is not held against the job.
                with contextlib.suppress(OSError):
                    job.note(Progress(runs + 1, lost))
                raise
            call.reply_bytes = sum(map(len, reply)) + call.printed_bytes
            if call.status != 503 or lost + 1 >= ATTEMPTS:
                await asyncio.to_thread(job.end, call.status, reply, call.tenant)
        except Refusal as refusal:
            call.note_refusal(refusal)
            if call.status != 503 or lost + 1 >= ATTEMPTS:
                await asyncio.to_thread(job.refuse, refusal)
        if call.status == 503:
            # Whatever was in its way gets time to pass.
            await asyncio.sleep(0.1 * 2**lost)
