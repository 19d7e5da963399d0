"""Runs a tenant's request in a worker, whatever becomes of that worker."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence

from kernbox.errors import TimeLimitExceeded
from kernbox.protocol import values
from kernbox.sandbox import describe_error
from kernbox.service import confinement
from kernbox.service.budgets import Budgets
from kernbox.service.channel import Outcome
from kernbox.service.config import Config, ConfigError, ServiceTable
from kernbox.service.datasets import Catalog, Loans
from kernbox.service.metrics import Call, Metrics
from kernbox.service.pool import CannotStart, Pool, Worker, WorkerLost
from kernbox.service.refusal import Refusal
from kernbox.service.scheduler import Scheduler
from kernbox.service.store import Store
from kernbox.service.tenants import Directory

log = logging.getLogger("kernbox.service")

# A worker changes nothing outside its reply, so its work is safe to repeat when it dies.
ATTEMPTS = 5
# How often running calls are checked against the service's memory if that is bounded, and else against their budgets.
_MEMORY_SECONDS, _BUDGET_SECONDS = 0.05, 0.25

Listener = Callable[[bytes], Awaitable[None]]


class Service:
    """All the state of one replica. `pool` exists within `lifespan`."""

    def __init__(self, config: Config, tasks: Mapping[str, str], scratch: bool) -> None:
        self.config = config
        self.directory = Directory(config)
        self.store = Store(config.service.store)
        self.catalog = Catalog(config, self.store)
        self.budgets = Budgets(config.service.budget_period)
        self.scheduler = scheduler = Scheduler(config.service.parallel_calls, config.service.queue)
        self.metrics = Metrics()
        self.metrics.running.set_function(lambda: scheduler.running)
        self.metrics.queued.set_function(lambda: scheduler.admitted - scheduler.running)
        temporary = str(self.store.root) if self.store.is_temporary else None
        self._template_settings = {"tasks": dict(tasks), "scratch": scratch, "temporary_store": temporary}
        self._busy: dict[Worker, Call] = {}

    @property
    def settings(self) -> ServiceTable:
        return self.config.service

    async def reconfigure(self, config: Config) -> None:
        """Changes everything or nothing. A call that has come in keeps its tenant's limits and grants."""
        if bool(config.jupyterhub) != bool(self.config.jupyterhub):
            raise ConfigError(
                "jupyterhub: this table decides the service's address, so adding or removing it needs a restart"
            )
        if config.service.store != self.settings.store:
            raise ConfigError("service.store: jobs are running in the old one, so changing it needs a restart")
        directory = Directory(config, self.directory)
        catalog = await asyncio.to_thread(Catalog, config, self.store, self.catalog)
        try:
            await self.pool.check(config.service)
        except CannotStart as error:
            raise ConfigError(f"service: {error}") from None
        self.config, self.directory, self.catalog, self.pool.settings = config, directory, catalog, config.service
        self.budgets.period = config.service.budget_period
        self.scheduler.resize(config.service.parallel_calls, config.service.queue)

    @contextlib.asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        self.pool = Pool(self.settings, self._template_settings, self.metrics)
        watching = asyncio.create_task(self._watch())
        try:
            await self.pool.check(self.settings)
            yield
        finally:
            watching.cancel()
            await self.pool.close()

    async def run(self, call: Call, body: Sequence[bytes], listener: Listener | None = None) -> list[bytes]:
        """For a request that has its place. Returns the reply's body and notes the rest in `call`.

        A `listener` gets the output as it is printed, and the reply then has none. Cancelling this kills the worker.
        """
        async with self.scheduler.slot(call.tenant):
            return await self.run_at_once(call, body, listener)

    async def run_at_once(self, call: Call, body: Sequence[bytes], listener: Listener | None) -> list[bytes]:
        """Like `run`, without waiting for one of the slots of calls."""
        if refusal := self.budgets.refusal(call.tenant):
            raise refusal
        start = time.monotonic()
        try:
            return await self._run_until_answered(call, body, listener)
        except TimeoutError:
            call.status, call.outcome = 200, Outcome.KILLED
            limits = call.tenant.limits
            message = (
                f"the call was stopped after {limits.deadline:g} s: "
                f"its time limit is {limits.timeout:g} s, and compiling may take {limits.compile_timeout:g} s more"
            )
            reply = {"error": describe_error(TimeLimitExceeded(message)), "output": "", "warnings": []}
            return [values.encode(reply | {"usage": {"seconds": time.monotonic() - start}}, call.media_type)]
        except CannotStart as error:
            log.error("cannot start a worker: %s", error)
            raise Refusal(503, "the service cannot start a worker; its log has the cause") from None
        finally:
            call.run_seconds = time.monotonic() - start

    async def _run_until_answered(self, call: Call, body: Sequence[bytes], listener: Listener | None) -> list[bytes]:
        async with asyncio.timeout(call.tenant.limits.deadline):
            for _ in range(ATTEMPTS):
                try:
                    with contextlib.closing(Loans(self.catalog, call.tenant)) as loans:
                        reply = await self._attempt(call, body, _Attendant(call, loans, listener))
                        await loans.require_whole()
                        loans.require_within_caps(call.printed_bytes + sum(map(len, reply)))
                        return reply
                except WorkerLost:
                    log.warning("worker %s of tenant %a was lost", call.worker, call.tenant.name)
                    # Output that has left cannot be taken back, and the runs of a job are counted in the store.
                    if call.printed_bytes or call.is_job:
                        raise Refusal(503, "the call lost its worker; try again") from None
        raise Refusal(500, f"the call lost its worker {ATTEMPTS} times; it may need more memory than a worker has")

    async def _attempt(self, call: Call, body: Sequence[bytes], attendant: _Attendant) -> list[bytes]:
        # A job's worker gives up its share of the processor for good, so it serves no call before or after.
        worker = await (self.pool.start(call.tenant, self.settings) if call.is_job else self.pool.take(call.tenant))
        call.worker, self._busy[worker] = worker.pid, call
        heading = {"task": call.task, "function": call.function, "media_type": call.media_type}
        manner = {"is_job": call.is_job, "is_live": attendant.listener is not None}
        try:
            report, reply = await worker.exchange(heading | manner, body, call.tenant.limits.max_reply, attendant)
        except BaseException as error:
            self._charge(call, worker.collect_cpu_seconds() or 0.0)
            self.pool.stop(worker, "died" if isinstance(error, WorkerLost) else "killed")
            raise
        finally:
            del self._busy[worker]
            call.datasets = attendant.loans.names
        measured = worker.collect_cpu_seconds()
        self._charge(call, report.cpu_microseconds / 1e6 if measured is None else measured)
        if report.retiring or call.is_job or worker.reader.exception():
            self.pool.stop(worker, "retired")
        else:
            self.pool.give_back(worker)
        call.status, call.outcome, call.memory_bytes = report.status, Outcome(report.outcome), report.memory_bytes
        return reply

    def _charge(self, call: Call, seconds: float) -> None:
        call.cpu_seconds += seconds
        self.budgets.charge(call.tenant, seconds)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_MEMORY_SECONDS if self.settings.memory else _BUDGET_SECONDS)
            for worker, call in self._busy.items():
                if call.tenant.limits.cpu_budget:
                    self._charge(call, worker.collect_cpu_seconds() or 0.0)
                    if refusal := self.budgets.refusal(call.tenant):
                        worker.interrupt(refusal)
            if self.settings.memory:
                self._keep_within(self.settings.memory)

    def _keep_within(self, bound: int) -> None:
        """Idle workers go first, and then the largest of those at work."""
        for worker in self._busy:
            worker.measure()
        used = confinement.resident_bytes(os.getpid()) + self.pool.bytes_at_rest()
        if (excess := used + sum(worker.own_bytes for worker in self._busy) - bound) > 0:
            excess = self.pool.free(excess)
        for worker in sorted(self._busy, key=lambda worker: -worker.own_bytes):
            if excess > 0:
                excess -= worker.own_bytes
                log.warning("stopping worker %s of tenant %a, to keep within memory", worker.pid, worker.tenant.name)
                worker.interrupt(Refusal(503, "the service ran short of memory, and stopped its largest call"))


class _Attendant:
    """Serves one run of a call."""

    def __init__(self, call: Call, loans: Loans, listener: Listener | None) -> None:
        self._call, self.loans, self.listener = call, loans, listener

    async def lend(self, name: str, column: str | None) -> tuple[int, int]:
        return await self.loans.lend(name, column)

    async def printed(self, text: bytes) -> None:
        self._call.printed_bytes += len(text)
        # The limit is in characters, of up to 4 bytes.
        if self.listener is None or self._call.printed_bytes > 4 * self._call.tenant.limits.output:
            raise WorkerLost
        self.loans.require_within_caps(self._call.printed_bytes)
        await self.listener(text)

    def has_source(self, digest: bytes) -> None:
        # Only the first comes before any of the tenant's code has run.
        self._call.source_sha256 = self._call.source_sha256 or digest.hex()
