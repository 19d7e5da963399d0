"""Runs a tenant's request in a worker, whatever becomes of that worker."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Mapping, Sequence

from kernbox.errors import TimeLimitExceeded
from kernbox.protocol import values
from kernbox.sandbox import describe_error
from kernbox.service.channel import Outcome
from kernbox.service.config import Config, ConfigError, ServiceTable
from kernbox.service.datasets import Catalog, Loans
from kernbox.service.metrics import Call, Metrics
from kernbox.service.pool import CannotStart, Pool, WorkerLost
from kernbox.service.refusal import Refusal
from kernbox.service.scheduler import Scheduler
from kernbox.service.tenants import Directory

log = logging.getLogger("kernbox.service")

# A call changes nothing outside its reply, so it is safe to repeat when its worker dies.
ATTEMPTS = 5


class Service:
    """All the state of one replica. `pool` exists within `lifespan`."""

    def __init__(self, config: Config, jobs: Mapping[str, str], scratch: bool) -> None:
        self.config = config
        self.directory = Directory(config)
        self.catalog = Catalog(table.path for table in config.datasets.values())
        self.scheduler = scheduler = Scheduler(config.service.parallel_calls, config.service.queue)
        self.metrics = Metrics()
        self.metrics.running.set_function(lambda: scheduler.running)
        self.metrics.queued.set_function(lambda: scheduler.admitted - scheduler.running)
        self._jobs, self._scratch = jobs, scratch

    @property
    def settings(self) -> ServiceTable:
        return self.config.service

    async def reconfigure(self, config: Config) -> None:
        """Changes everything or nothing. A call that has come in keeps its tenant's limits and grants."""
        if bool(config.jupyterhub) != bool(self.config.jupyterhub):
            raise ConfigError(
                "jupyterhub: this table decides the service's address, so adding or removing it needs a restart"
            )
        directory = Directory(config, self.directory)
        catalog = await asyncio.to_thread(Catalog, [table.path for table in config.datasets.values()], self.catalog)
        try:
            await self.pool.check(config.service)
        except CannotStart as error:
            raise ConfigError(f"service: {error}") from None
        self.config, self.directory, self.catalog, self.pool.settings = config, directory, catalog, config.service
        self.scheduler.resize(config.service.parallel_calls, config.service.queue)

    @contextlib.asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        self.pool = Pool(self.settings, self._jobs, self._scratch, self.metrics)
        try:
            await self.pool.check(self.settings)
            yield
        finally:
            await self.pool.close()

    async def run(self, call: Call, media_type: str, body: Sequence[bytes]) -> list[bytes]:
        """Returns the reply's body and notes the rest in `call`. Cancelling this kills the worker."""
        async with self.scheduler.slot(call.tenant):
            start = time.monotonic()
            try:
                return await self._run_until_answered(call, media_type, body)
            except TimeoutError:
                call.status, call.outcome = 200, Outcome.KILLED
                limits = call.tenant.limits
                message = (
                    f"the call was stopped after {limits.deadline:g} s: "
                    f"its time limit is {limits.timeout:g} s, and compiling may take {limits.compile_timeout:g} s more"
                )
                reply = {"error": describe_error(TimeLimitExceeded(message)), "output": "", "warnings": []}
                return [values.encode(reply | {"usage": {"seconds": time.monotonic() - start}}, media_type)]
            except CannotStart as error:
                log.error("cannot start a worker: %s", error)
                raise Refusal(503, "the service cannot start a worker; its log has the cause") from None
            finally:
                call.run_seconds = time.monotonic() - start

    async def _run_until_answered(self, call: Call, media_type: str, body: Sequence[bytes]) -> list[bytes]:
        async with asyncio.timeout(call.tenant.limits.deadline):
            for _ in range(ATTEMPTS):
                try:
                    with contextlib.closing(Loans(self.catalog, call.tenant)) as loans:
                        reply = await self._attempt(call, media_type, body, loans)
                        await loans.require_whole()
                        return reply
                except WorkerLost:
                    log.warning("worker %s of tenant %a was lost", call.worker, call.tenant.name)
        raise Refusal(500, f"the call lost its worker {ATTEMPTS} times; it may need more memory than a worker has")

    async def _attempt(self, call: Call, media_type: str, body: Sequence[bytes], loans: Loans) -> list[bytes]:
        limits = call.tenant.limits
        worker = await self.pool.take(call.tenant)
        call.worker = worker.pid
        heading = {"job": call.job, "function": call.function, "media_type": media_type}
        try:
            report, reply = await worker.exchange(heading, body, limits.max_reply, loans)
        except BaseException as error:
            call.cpu_seconds += worker.collect_cpu_seconds() or 0.0
            self.pool.stop(worker, "died" if isinstance(error, WorkerLost) else "killed")
            raise
        finally:
            call.datasets = tuple(loans.versions)
        call.cpu_seconds += worker.collect_cpu_seconds() or report.cpu_microseconds / 1e6
        if report.retiring:
            self.pool.stop(worker, "retired")
        else:
            self.pool.give_back(worker)
        call.status, call.outcome, call.memory_bytes = report.status, Outcome(report.outcome), report.memory_bytes
        return reply
