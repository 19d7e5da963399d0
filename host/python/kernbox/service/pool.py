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
from typing import Any, Protocol

from kernbox.service import channel, confinement
from kernbox.service.channel import Outcome, Report
from kernbox.service.config import Limits, ServiceTable, ids_of
from kernbox.service.metrics import Metrics
from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant

CHUNK_BYTES = 1 << 18
# The server's environment may hold secrets, such as its JupyterHub token.
_INHERITED = ("DYLD_LIBRARY_PATH", "KERNBOX_LIBRARY_DIR", "KERNBOX_VERIFY", "LD_LIBRARY_PATH", "PYTHONHOME", "TMPDIR")
_TEMPLATE_START_SECONDS = 120
_START_ATTEMPTS = 10
_SETUP_REPLY_BYTES = 1 << 16
# For the pages of the template that a worker has written to, which do not show as growth.
_COPIED_BYTES = 8 << 20


class WorkerLost(Exception):
    """A worker died, or broke the protocol."""


class CannotStart(Exception):
    """No worker can be started. The message is for the operator."""


class Attendant(Protocol):
    """Hears what a worker says before its reply."""

    async def lend(self, name: str, column: str | None) -> tuple[int, int]:
        """`channel.LENT` or `channel.LENT_WHOLE`, and a descriptor."""

    async def printed(self, text: bytes) -> None: ...

    def has_source(self, digest: bytes) -> None: ...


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
    def pid(self) -> int:
        return self._process.pid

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
    settings: ServiceTable
    number: int
    template: _Template
    connection: socket.socket
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    pid: int = 0
    idle_since: float = 0.0
    inherited_bytes: int = 0
    """What it shares with the template."""
    own_bytes: int = _COPIED_BYTES
    """As of the latest `measure`."""
    _cpu_seconds: float = 0.0

    def suits(self, tenant: Tenant, settings: ServiceTable) -> bool:
        """A worker cannot take back what it has given up, so a reload that changes that needs another."""
        was = (self.tenant, self.settings)
        return (self.tenant is tenant and self.settings is settings) or _walls(*was) == _walls(tenant, settings)

    def measure(self) -> None:
        self.own_bytes = max(confinement.resident_bytes(self.pid) - self.inherited_bytes, 0) + _COPIED_BYTES

    def interrupt(self, refusal: Refusal) -> None:
        """Makes its `exchange` raise this."""
        self.reader.set_exception(refusal)

    def collect_cpu_seconds(self) -> float | None:
        """The processor time since this was last asked, also of a worker that has died. Only Linux tells."""
        if sys.platform != "linux":
            return None
        try:
            # The clock that `clock_getcpuclockid` would name, which Python lacks.
            total = time.clock_gettime(~self.pid << 3 | 2)
        except OSError:
            return None
        spent, self._cpu_seconds = total - self._cpu_seconds, total
        return max(spent, 0.0)

    async def exchange(
        self, heading: object, body: Sequence[bytes], max_reply: int, attendant: Attendant | None = None
    ) -> tuple[Report, list[bytes]]:
        """Bodies stay in chunks, so that no step holds up the other tenants for long."""
        text = json.dumps(heading).encode()
        start = channel.REQUEST.pack(len(text), sum(map(len, body))) + text
        try:
            for chunk in (start + b"".join(body[:1]), *body[1:]):
                self.writer.write(chunk)
                await self.writer.drain()
            while (report := await self._hear_report()).status in channel.MAX_NOTICE_BYTES:
                if attendant is None or report.body_bytes > channel.MAX_NOTICE_BYTES[report.status]:
                    raise WorkerLost
                notice = await self.reader.readexactly(report.body_bytes)
                if report.status == channel.WANTS_DATASET:
                    await self._lend(attendant, notice.decode(errors="replace"))
                elif report.status == channel.HAS_PRINTED:
                    await attendant.printed(notice)
                else:
                    attendant.has_source(notice)
            size = report.body_bytes
            if report.status not in channel.STATUSES or report.outcome > Outcome.FAULT or size > max_reply:
                raise WorkerLost
            sizes = (min(CHUNK_BYTES, size - offset) for offset in range(0, size, CHUNK_BYTES))
            return report, [await self.reader.readexactly(size) for size in sizes]
        except (OSError, EOFError):
            raise WorkerLost from None

    async def _hear_report(self) -> Report:
        return Report(*channel.REPORT.unpack(await self.reader.readexactly(channel.REPORT.size)))

    async def _lend(self, attendant: Attendant, wanted: str) -> None:
        """The stream cannot carry a descriptor. It is empty, since a worker reads all of a request before it asks."""
        name, has_column, column = wanted.partition("\0")
        try:
            status, descriptor = await attendant.lend(name, column if has_column else None)
        except Refusal as refusal:
            text = refusal.detail.encode()
            self.connection.send((channel.LOAN.pack(refusal.status) + text)[: channel.MAX_LOAN_BYTES])
        else:
            socket.send_fds(self.connection, [channel.LOAN.pack(status)], [descriptor])


def _walls(tenant: Tenant, settings: ServiceTable) -> dict[str, Any]:
    return {
        "limits": tenant.limits.as_numbers(),
        "has_datasets": bool(tenant.datasets or tenant.limits.storage),
        "confine": settings.confine_workers,
        "user": settings.worker_user,
    }


class Pool:
    """Starts a worker when a tenant needs one, and keeps it for that tenant alone."""

    def __init__(self, settings: ServiceTable, template_settings: Mapping[str, Any], metrics: Metrics) -> None:
        self.settings, self._template_settings, self._metrics = settings, template_settings, metrics
        self._template = _Template(self._template_settings)
        self._numbers = itertools.count()
        # Least recently used first.
        self._idle: list[Worker] = []
        self._sweeper = asyncio.create_task(self._sweep())

    async def check(self, settings: ServiceTable) -> None:
        """Starts one worker with these settings, so that a machine which cannot is found out before a call."""
        self.stop(await self.start(Tenant("", "", Limits()), settings), "idle")

    async def take(self, tenant: Tenant) -> Worker:
        """The caller must `give_back` or `stop` it."""
        for worker in reversed([worker for worker in self._idle if worker.tenant.name == tenant.name]):
            self._idle.remove(worker)
            if worker.reader.at_eof():
                self.stop(worker, "died")
            elif not worker.suits(tenant, self.settings):
                self.stop(worker, "retired")
            else:
                return worker
        return await self.start(tenant, self.settings)

    def bytes_at_rest(self) -> int:
        """The memory of the template and the idle workers."""
        return confinement.resident_bytes(self._template.pid) + sum(worker.own_bytes for worker in self._idle)

    def free(self, size: int) -> int:
        """Stops idle workers until so many bytes are free. Returns how many are still wanted."""
        for worker in self._idle:
            size -= worker.own_bytes
            worker.measure()
            size += worker.own_bytes
        while size > 0 and self._idle:
            size -= self._idle[0].own_bytes
            self.stop(self._idle.pop(0), "idle")
        return size

    def give_back(self, worker: Worker) -> None:
        if self.settings.memory:
            worker.measure()
        worker.idle_since = time.monotonic()
        self._idle.append(worker)
        while len(self._idle) > self.settings.idle_workers:
            # A crowd of visitors must not push out the tenants' compiled code.
            evicted = next((idle for idle in self._idle[:-1] if idle.tenant.is_anonymous), None)
            evicted = evicted or self._idle[-1 if self._idle[-1].tenant.is_anonymous else 0]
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

    async def start(self, tenant: Tenant, settings: ServiceTable) -> Worker:
        """Like `take`, for a worker that has done nothing yet."""
        # A death before the worker has seen the request is not the request's doing, so it costs none of its attempts.
        for _ in range(_START_ATTEMPTS):
            with contextlib.suppress(WorkerLost):
                return await self._fork(tenant, settings)
        raise CannotStart(f"{_START_ATTEMPTS} workers in a row died as they started")

    async def _fork(self, tenant: Tenant, settings: ServiceTable) -> Worker:
        try:
            if not self._template.is_alive:
                dead, self._template = self._template, _Template(self._template_settings)
                await dead.close()
            template, number = self._template, next(self._numbers)
            await template.wait_until_ready()
            user = ids_of(settings.worker_user) if os.geteuid() == 0 else None
            ours, theirs = socket.socketpair()
        except (OSError, ValueError) as error:
            raise CannotStart(str(error)) from None
        with theirs:
            streams = await asyncio.open_unix_connection(sock=ours, limit=CHUNK_BYTES)
            worker = Worker(tenant, settings, number, template, ours, *streams)
            template.command(channel.FORK, number, theirs.fileno())
        self._metrics.workers.inc()
        self._metrics.workers_started.inc()
        setup = _walls(tenant, settings) | {"user": user}
        with contextlib.ExitStack() as unless_ready:
            unless_ready.callback(self.stop, worker, "died")
            # This one reply can be believed: the worker has not yet seen anything of the tenant's.
            report, body = await worker.exchange(setup, [], _SETUP_REPLY_BYTES)
            if report.status != 200:
                raise CannotStart(body[0].decode())
            worker.pid = int(body[0])
            worker.inherited_bytes = confinement.resident_bytes(worker.pid)
            worker.collect_cpu_seconds()
            unless_ready.pop_all()
        return worker

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(min(1.0, self.settings.idle_seconds))
            cutoff = time.monotonic() - self.settings.idle_seconds
            for worker in [worker for worker in self._idle if worker.idle_since < cutoff or worker.reader.at_eof()]:
                self._idle.remove(worker)
                self.stop(worker, "died" if worker.reader.at_eof() else "idle")
