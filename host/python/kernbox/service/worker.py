"""The life of a worker process: it hears who its tenant is, gives up what it does not need, and answers requests."""

from __future__ import annotations

import contextlib
import io
import json
import os
import socket
import sys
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
from kernbox.service.jobs import Job, Worker
from kernbox.service.refusal import Refusal

# For the compilers, and for the stacks of threads, which count in full although they are hardly touched.
_COMPILER_BYTES = 2 << 30
# How far a worker may grow beyond its code cache before it is replaced.
_SLACK_BYTES = 256 << 20
_OUTCOMES = {
    "kernbox.CompileError": Outcome.COMPILE_ERROR,
    "kernbox.TimeLimitExceeded": Outcome.TIME_LIMIT,
    "kernbox.MemoryLimitExceeded": Outcome.MEMORY_LIMIT,
    "kernbox.KernelError": Outcome.FAULT,
}


def main(connection: socket.socket, jobs: Mapping[str, Job], parent: int, scratch: str | None) -> None:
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
            answer = _Answer(worker, jobs, borrowed, *_receive(stream))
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
        self._datasets: dict[str, sandbox.Dataset] = {}

    def dataset(self, name: str) -> sandbox.Dataset:
        if name not in self._datasets:
            try:
                self._datasets[name] = sandbox.Dataset(self._ask(name))
            except (OSError, ValueError):
                raise Refusal(503, f"the file of the dataset {name!r} cannot be read") from None
            self._move_bound()
        return self._datasets[name]

    def close(self) -> None:
        self._datasets.clear()
        self._move_bound()

    def _move_bound(self) -> None:
        if self._bound:
            self._bound.leave_out(sum(dataset.nbytes for dataset in self._datasets.values()))

    def _ask(self, name: str) -> int:
        _send(
            self._connection, channel.WANTS_DATASET, Outcome.OK, name.encode(errors="replace")[: channel.MAX_NAME_BYTES]
        )
        answer, descriptors, _, _ = socket.recv_fds(self._connection, channel.MAX_LOAN_BYTES, 1)
        if (status := channel.LOAN.unpack_from(answer)[0]) != 200:
            raise Refusal(status, answer[channel.LOAN.size :].decode(errors="replace"))
        return descriptors[0]


class _Answer:
    """Does one job. Whatever goes wrong becomes a status, an outcome and a body."""

    def __init__(
        self, worker: Worker, jobs: Mapping[str, Job], borrowed: _Borrowed, heading: dict[str, Any], body: bytes
    ) -> None:
        self.usage: dict[str, Any] = {}
        # A compilation or a host routine that runs out of time goes on in a thread, outside any schedule.
        self.may_have_left_work = False
        self._worker, self._media_type = worker, heading["media_type"]
        self._start = time.monotonic(), time.process_time()
        named = {} if heading["function"] is None else {"function": heading["function"]}
        try:
            self._reply(self._run(jobs[heading["job"]], self._decode(body, borrowed), named))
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

    def _run(self, job: Job, request: object, named: dict[str, str]) -> dict[str, Any]:
        with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                reply = job(self._worker, request, **named)
            except (Refusal, ValidationError):
                raise
            except Exception as error:
                if isinstance(error, MemoryError) and not isinstance(error, KernelError):
                    raise
                reply = {"error": sandbox.describe_error(error)}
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
