"""The life of a worker process: it hears who its tenant is, gives up what it does not need, and answers requests."""

from __future__ import annotations

import contextlib
import io
import json
import os
import socket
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
    try:
        confinement.detach(parent)
        gauge = confinement.MemoryGauge()
        worker = _prepare(setup, gauge, scratch)
    except OSError as error:
        advice = "set service.confine_workers = false to do without this protection"
        return _send(connection, 503, Outcome.FAULT, f"a worker cannot confine itself: {error}; {advice}".encode())
    most_resident = gauge.resident() + worker.limits.cache + _SLACK_BYTES
    _send(connection, 200, Outcome.OK, str(os.getpid()).encode())
    while True:
        answer = _Answer(worker, jobs, *_receive(stream))
        # A worker that could not open a dataset never can, but its successor may.
        retiring = answer.status >= 500 or answer.outcome is Outcome.FAULT or answer.may_have_left_work
        retiring |= gauge.resident() - len(answer.body) > most_resident
        _send(connection, answer.status, answer.outcome, answer.body, retiring, answer.usage)
        del answer


def _prepare(setup: dict[str, Any], gauge: confinement.MemoryGauge, scratch: str | None) -> Worker:
    limits = Limits(**setup["limits"])
    datasets: dict[str, sandbox.Dataset | None] = dict.fromkeys(setup["datasets"])
    for name, path in setup["datasets"].items():
        with contextlib.suppress(OSError, ValueError):
            datasets[name] = sandbox.Dataset(path)
    if scratch:
        os.environ["TMPDIR"] = scratch
    if setup["confine"]:
        # The request, its values, the heap, the result and the reply are all held at once.
        needed = 2 * limits.max_request + 3 * limits.max_reply + limits.cache + _COMPILER_BYTES
        scratch = confinement.confine(gauge.writable() + needed, scratch)
    return Worker(limits, datasets, scratch)


class _Answer:
    """Does one job. Whatever goes wrong becomes a status, an outcome and a body."""

    def __init__(self, worker: Worker, jobs: Mapping[str, Job], heading: dict[str, Any], body: bytes) -> None:
        self.usage: dict[str, Any] = {}
        # A compilation or a host routine that runs out of time goes on in a thread, outside any schedule.
        self.may_have_left_work = False
        self._worker, self._media_type = worker, heading["media_type"]
        self._start = time.monotonic(), time.process_time()
        named = {} if heading["function"] is None else {"function": heading["function"]}
        try:
            self._reply(self._run(jobs[heading["job"]], self._decode(body), named))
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

    def _decode(self, body: bytes) -> Any:
        try:
            return self._worker.decode(body, self._media_type)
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
