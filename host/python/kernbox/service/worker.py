"""The life of a worker process: it hears who its tenant is, gives up what it does not need, and answers requests."""

from __future__ import annotations

import contextlib
import functools
import io
import json
import os
import socket
import sys
import threading
import time
import warnings
from collections.abc import Mapping
from typing import Any, BinaryIO

from pydantic import ValidationError

from kernbox import sandbox
from kernbox.errors import KernelError
from kernbox.protocol import values, wire
from kernbox.service import channel, confinement
from kernbox.service.channel import Outcome, Report
from kernbox.service.config import Limits
from kernbox.service.printing import Printer
from kernbox.service.refusal import Refusal
from kernbox.service.tasks import Task, Worker, digest_of

# For the compilers, and for the stacks of threads, which count in full although they are hardly touched.
_COMPILER_BYTES = 2 << 30
# How far a worker may grow beyond its code cache before it is replaced.
_SLACK_BYTES = 256 << 20
# The processor time that a job gets as an equal of calls, so that a short one ends even on a busy machine.
_HEAD_START_SECONDS = 0.25
_OUTCOMES = {
    "kernbox.CompileError": Outcome.COMPILE_ERROR,
    "kernbox.TimeLimitExceeded": Outcome.TIME_LIMIT,
    "kernbox.MemoryLimitExceeded": Outcome.MEMORY_LIMIT,
    "kernbox.KernelError": Outcome.FAULT,
}


def main(connection: socket.socket, tasks: Mapping[str, Task], parent: int, scratch: str | None) -> None:
    stream = connection.makefile("rb")
    setup, _ = _receive(stream)
    advice = 'start the service as another user, or set service.worker_user = "root" to do without this protection'
    try:
        confinement.detach()
        gauge = confinement.MemoryGauge()
        if setup["user"]:
            scratch = confinement.become(setup["user"][0], setup["user"][1], scratch)
        advice = "set service.confine_workers = false to do without this protection"
        confinement.die_with(parent)
        worker, bound = _prepare(setup, gauge, scratch)
    except OSError as error:
        return _send(connection, 503, Outcome.FAULT, f"a worker cannot confine itself: {error}; {advice}".encode())
    most_resident = gauge.resident() + worker.limits.cache + _SLACK_BYTES
    _send(connection, 200, Outcome.OK, str(os.getpid()).encode())
    while True:
        with contextlib.closing(_Borrowed(connection, bound)) as borrowed:
            answer = _Answer(worker, tasks, connection, borrowed, *_receive(stream))
        # A 503 tells of a dataset, and says nothing about this worker.
        retiring = (answer.outcome is Outcome.FAULT and answer.status != 503) or answer.may_have_left_work
        retiring |= gauge.resident() - len(answer.body) > most_resident
        _send(connection, answer.status, answer.outcome, answer.body, retiring, answer.usage)
        del answer


def _prepare(
    setup: dict[str, Any], gauge: confinement.MemoryGauge, scratch: str | None
) -> tuple[Worker, confinement.MemoryBound | None]:
    limits, bound = Limits(**setup["limits"]), None
    if scratch:
        os.environ["TMPDIR"] = scratch
    if setup["confine"] and sys.platform == "linux":
        # The request, its values, the heap, the result and the reply are all held at once.
        needed = 2 * limits.max_request + 3 * limits.max_reply + limits.cache + _COMPILER_BYTES
        bound = confinement.MemoryBound(gauge.writable() + needed, sandbox.MAX_MEMORY if setup["has_datasets"] else 0)
        scratch = confinement.confine(scratch)
    return Worker(limits, scratch), bound


class _Borrowed:
    """The datasets of one request, each of which is asked of the server once."""

    def __init__(self, connection: socket.socket, bound: confinement.MemoryBound | None) -> None:
        self._connection, self._bound = connection, bound
        self._datasets: dict[tuple[str, str | None], sandbox.Dataset] = {}
        # The files of records, of which all columns share one mapping.
        self._whole: dict[str, sandbox.Dataset] = {}
        self._mapped_bytes = 0

    def dataset(self, name: str, column: str | None) -> sandbox.Dataset:
        if name not in self._whole and (name, column) not in self._datasets:
            self._open(name, column)
        if (whole := self._whole.get(name)) is None:
            return self._datasets[name, column]
        try:
            return whole if column is None else whole.column(column)
        except KeyError as error:
            raise Refusal(404, error.args[0]) from None

    def close(self) -> None:
        self._datasets.clear()
        self._whole.clear()
        self._move_bound(0)

    def _open(self, name: str, column: str | None) -> None:
        wanted = (name if column is None else f"{name}\0{column}").encode(errors="replace")
        _notify(self._connection, channel.WANTS_DATASET, wanted[: channel.MAX_NOTICE_BYTES[channel.WANTS_DATASET]])
        answer, descriptors, _, _ = socket.recv_fds(self._connection, channel.MAX_LOAN_BYTES, 1)
        if (status := channel.LOAN.unpack_from(answer)[0]) not in (channel.LENT, channel.LENT_WHOLE):
            raise Refusal(status, answer[channel.LOAN.size :].decode(errors="replace"))
        try:
            dataset = sandbox.Dataset(descriptors[0])
        except (OSError, ValueError):
            raise Refusal(503, f"the file of the dataset {name!r} cannot be read") from None
        if status == channel.LENT_WHOLE:
            self._whole[name] = dataset
        else:
            self._datasets[name, column] = dataset
        self._move_bound(self._mapped_bytes + dataset.nbytes)

    def _move_bound(self, mapped_bytes: int) -> None:
        self._mapped_bytes = mapped_bytes
        if self._bound:
            self._bound.leave_out(mapped_bytes)


class _Answer:
    """Does one task. Whatever goes wrong becomes a status, an outcome and a body."""

    def __init__(
        self,
        worker: Worker,
        tasks: Mapping[str, Task],
        connection: socket.socket,
        borrowed: _Borrowed,
        heading: dict[str, Any],
        body: bytes,
    ) -> None:
        self.usage: dict[str, Any] = {}
        # A compilation or a host routine that runs out of time goes on in a thread, outside any schedule.
        self.may_have_left_work = False
        self._worker, self._media_type = worker, heading["media_type"]
        self._start = time.monotonic(), time.process_time()
        named = {} if heading["function"] is None else {"function": heading["function"]}
        try:
            request = self._decode(body, borrowed)
            if digest := digest_of(request):
                _notify(connection, channel.HAS_SOURCE, digest)
            if heading["is_job"]:
                threading.Thread(target=_give_way_later, daemon=True).start()
            printer = Printer(functools.partial(_notify, connection, channel.HAS_PRINTED))
            worker.listener = printer.write if heading["is_live"] else None
            with contextlib.closing(printer):
                reply = self._run(tasks[heading["task"]], request, named)
            if isinstance(reply, bytes):
                self.status, self.outcome, self.body = 200, Outcome.OK, reply
            else:
                self._reply(reply)
        except Refusal as refusal:
            self._refuse(refusal.status, refusal.detail)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, one['loc']))[:100] or 'body'}: {one['msg']}" for one in error.errors()[:8])
            self._refuse(422, "; ".join(problems))
        except MemoryError:
            self._refuse(413, "the request or its reply needs more memory than a worker has")
        except BaseException as error:
            # A Rust panic is not an `Exception`.
            self._refuse(500, f"a fault in kernbox, which we ask you to report: {type(error).__name__}: {error}"[:2000])

    def _decode(self, body: bytes, borrowed: _Borrowed) -> Any:
        try:
            return self._worker.decode(body, self._media_type, borrowed.dataset)
        except wire.WireError as error:
            raise Refusal(413 if isinstance(error, wire.MessageTooLarge) else 400, str(error)[:2000]) from None

    def _run(self, task: Task, request: object, named: dict[str, str]) -> dict[str, Any] | bytes:
        with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                reply = task(self._worker, request, **named)
            except (Refusal, ValidationError):
                raise
            except Exception as error:
                if isinstance(error, MemoryError) and not isinstance(error, KernelError):
                    raise
                reply = {"error": sandbox.describe_error(error)}
        if isinstance(reply, bytes):
            return reply
        return {"output": output.getvalue(), "warnings": [str(one.message) for one in caught]} | reply

    def _reply(self, reply: dict[str, Any]) -> None:
        spent = {"seconds": time.monotonic() - self._start[0], "cpu_seconds": time.process_time() - self._start[1]}
        self.usage = reply["usage"] = spent | reply.get("usage", {})
        self.status = 200
        self.outcome = _OUTCOMES.get(reply["error"]["class"], Outcome.EXCEPTION) if "error" in reply else Outcome.OK
        self.may_have_left_work = (
            self.outcome is Outcome.TIME_LIMIT
            or reply.get("error", {}).get("code") == "limit"
            or spent["seconds"] >= self._worker.limits.compile_timeout
        )
        try:
            self.body = values.encode(reply, self._media_type, self._worker.limits.max_reply)
        except wire.MessageTooLarge as error:
            raise Refusal(413, f"the reply is too large: {error}") from None
        except (wire.UnsupportedValue, OverflowError) as error:
            raise Refusal(422, f"the result cannot be sent: {error}") from None
        if len(self.body) > (limit := self._worker.limits.max_reply):
            raise Refusal(413, f"the reply is over this tenant's limit of {limit} bytes")

    def _refuse(self, status: int, detail: str) -> None:
        self.status, self.outcome = status, Outcome.FAULT if status >= 500 else Outcome.REFUSED
        self.body = json.dumps({"detail": detail}).encode()
        self.usage["cpu_seconds"] = time.process_time() - self._start[1]


def _give_way_later() -> None:
    while (left := _HEAD_START_SECONDS - time.process_time()) > 0:
        time.sleep(max(left, 0.01))
    confinement.give_way()


def _notify(connection: socket.socket, status: int, body: bytes) -> None:
    _send(connection, status, Outcome.OK, body)


def _receive(stream: BinaryIO) -> tuple[dict[str, Any], bytes]:
    def read(size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise EOFError("the server has let this worker go")
        return data

    heading_size, body_size = channel.REQUEST.unpack(read(channel.REQUEST.size))
    return json.loads(read(heading_size)), read(body_size)


def _send(
    connection: socket.socket,
    status: int,
    outcome: Outcome,
    body: bytes,
    retiring: bool = False,
    usage: Mapping[str, Any] = {},
) -> None:
    cpu_microseconds = int(usage.get("cpu_seconds", 0) * 1e6)
    report = Report(status, outcome, retiring, cpu_microseconds, usage.get("memory_bytes", 0), len(body))
    # A short reply goes in one piece, and wakes the server once.
    view = memoryview(body)
    connection.sendall(channel.REPORT.pack(*report) + view[: 1 << 16])
    if rest := view[1 << 16 :]:
        connection.sendall(rest)
