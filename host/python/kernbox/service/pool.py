"""The server's side of the worker processes."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import os
import select
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernbox.service import channel
from kernbox.service.channel import Outcome, Report
from kernbox.service.config import Limits, ServiceTable
from kernbox.service.metrics import Metrics
from kernbox.service.tenants import Tenant

CHUNK_BYTES = 1 << 18
# The server's environment may hold secrets, such as its JupyterHub token.
_INHERITED = ("DYLD_LIBRARY_PATH", "KERNBOX_LIBRARY_DIR", "KERNBOX_VERIFY", "LD_LIBRARY_PATH", "PYTHONHOME", "TMPDIR")
_TEMPLATE_START_SECONDS = 120
_START_ATTEMPTS = 10
_SETUP_REPLY_BYTES = 1 << 16


class WorkerLost(Exception):
    """A worker died, or broke the protocol."""


class CannotStart(Exception):
    """No worker can be started. The message is for the operator."""


class _Template:
    """The handle of a `kernbox.service.template` process."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "kernbox.service.template", str(theirs.fileno()), json.dumps(settings)],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=environment,
                start_new_session=True,
            )
        self._ready = asyncio.create_task(self._hear_greeting())

    async def _hear_greeting(self) -> bool:
        self._control.setblocking(False)
        try:
            async with asyncio.timeout(_TEMPLATE_START_SECONDS):
                greeting = await asyncio.get_running_loop().sock_recv(self._control, 1)
        except OSError:
            greeting = b""
        if not greeting:
            self._process.kill()
        self._control.settimeout(5.0)
        return bool(greeting)

    async def wait_until_ready(self) -> None:
        if not await asyncio.shield(self._ready):
            raise CannotStart("the process that workers are forked from did not start")

    @property
    def is_alive(self) -> bool:
        """After its greeting it sends nothing, so its socket becomes readable only as it dies, before `poll` knows."""
        watch = select.poll()
        watch.register(self._control, select.POLLIN)
        return self._process.poll() is None and not (self._ready.done() and watch.poll(0))

    def command(self, command: bytes, number: int, *descriptors: int) -> None:
        message = channel.COMMAND.pack(command, number)
        try:
            if descriptors:
                socket.send_fds(self._control, [message], descriptors)
            else:
                self._control.sendall(message)
        except OSError:
            # It is dead or stuck. Its workers die with it, and the next call starts another.
            self._process.kill()

    async def close(self) -> None:
        self._ready.cancel()
        await asyncio.wait([self._ready])
        self._control.close()
        try:
            await asyncio.to_thread(self._process.wait, 10)
        except subprocess.TimeoutExpired:
            self._process.kill()


@dataclass(eq=False)
class Worker:
    tenant: Tenant
    number: int
    template: _Template
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    pid: int = 0
    idle_since: float = 0.0

    async def exchange(self, heading: object, body: Sequence[bytes], max_reply: int) -> tuple[Report, list[bytes]]:
        """Bodies stay in chunks, so that no step holds up the other tenants for long."""
        text = json.dumps(heading).encode()
        start = channel.REQUEST.pack(len(text), sum(map(len, body))) + text
        try:
            for chunk in (start + b"".join(body[:1]), *body[1:]):
                self.writer.write(chunk)
                await self.writer.drain()
            report = Report(*channel.REPORT.unpack(await self.reader.readexactly(channel.REPORT.size)))
            size = report.body_bytes
            if report.status not in channel.STATUSES or report.outcome > Outcome.FAULT or size > max_reply:
                raise WorkerLost
            sizes = (min(CHUNK_BYTES, size - offset) for offset in range(0, size, CHUNK_BYTES))
            return report, [await self.reader.readexactly(size) for size in sizes]
        except (OSError, EOFError):
            raise WorkerLost from None


class Pool:
    """Starts a worker when a tenant needs one, and keeps it for that tenant alone."""

    def __init__(self, settings: ServiceTable, jobs: Mapping[str, str], scratch: bool, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._template_settings = {"jobs": dict(jobs), "scratch": scratch}
        self._template = _Template(self._template_settings)
        self._numbers = itertools.count()
        # Least recently used first.
        self._idle: list[Worker] = []
        self._sweeper = asyncio.create_task(self._sweep())

    async def check(self) -> None:
        """Starts one worker, so that a machine which cannot is found out before the first call."""
        await self._template.wait_until_ready()
        self.stop(await self.take(Tenant("", "", Limits())), "idle")

    async def take(self, tenant: Tenant) -> Worker:
        """The caller must `give_back` or `stop` it."""
        for worker in reversed([worker for worker in self._idle if worker.tenant.name == tenant.name]):
            self._idle.remove(worker)
            if worker.reader.at_eof():
                self.stop(worker, "died")
            elif worker.tenant != tenant:
                self.stop(worker, "retired")
            else:
                return worker
        # A death before the worker has seen the request is not the request's doing, so it costs none of its attempts.
        for _ in range(_START_ATTEMPTS):
            with contextlib.suppress(WorkerLost):
                return await self._start(tenant)
        raise CannotStart(f"{_START_ATTEMPTS} workers in a row died as they started")

    def give_back(self, worker: Worker) -> None:
        worker.idle_since = time.monotonic()
        self._idle.append(worker)
        if len(self._idle) > self._settings.idle_workers:
            # A crowd of visitors must not push out the tenants' compiled code.
            evicted = next((idle for idle in self._idle[:-1] if idle.tenant.is_anonymous), None)
            evicted = evicted or (worker if worker.tenant.is_anonymous else self._idle[0])
            self._idle.remove(evicted)
            self.stop(evicted, "idle")

    def stop(self, worker: Worker, reason: str) -> None:
        worker.template.command(channel.KILL, worker.number)
        worker.writer.transport.abort()
        self._metrics.workers.dec()
        self._metrics.workers_stopped.labels(reason).inc()

    async def close(self) -> None:
        self._sweeper.cancel()
        while self._idle:
            self.stop(self._idle.pop(), "idle")
        await self._template.close()

    async def _start(self, tenant: Tenant) -> Worker:
        try:
            if not self._template.is_alive:
                dead, self._template = self._template, _Template(self._template_settings)
                await dead.close()
            template, number = self._template, next(self._numbers)
            await template.wait_until_ready()
            ours, theirs = socket.socketpair()
        except OSError as error:
            raise CannotStart(str(error)) from None
        with theirs:
            worker = Worker(tenant, number, template, *await asyncio.open_unix_connection(sock=ours, limit=CHUNK_BYTES))
            template.command(channel.FORK, number, theirs.fileno())
        self._metrics.workers.inc()
        self._metrics.workers_started.inc()
        setup = {
            "limits": tenant.limits.model_dump(include=set(Limits.model_fields)),
            "datasets": dict(tenant.datasets),
            "confine": self._settings.confine_workers,
        }
        with contextlib.ExitStack() as unless_ready:
            unless_ready.callback(self.stop, worker, "died")
            # This one reply can be believed: the worker has not yet seen anything of the tenant's.
            report, body = await worker.exchange(setup, [], _SETUP_REPLY_BYTES)
            if report.status != 200:
                raise CannotStart(body[0].decode())
            worker.pid = int(body[0])
            unless_ready.pop_all()
        return worker

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(min(1.0, self._settings.idle_seconds))
            cutoff = time.monotonic() - self._settings.idle_seconds
            for worker in [worker for worker in self._idle if worker.idle_since < cutoff or worker.reader.at_eof()]:
                self._idle.remove(worker)
                self.stop(worker, "died" if worker.reader.at_eof() else "idle")
