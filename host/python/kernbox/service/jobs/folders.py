"""A job in the store. Its folder appears and disappears as a whole, and holds:

heading         JSON: whose it is, the kernel's name and the form of its messages
request         the body as it came
progress        JSON: how often it has been started, and how many of those runs were lost
output-N        what the Nth run has printed so far
ending          a status, and the body of the reply. The first that is written stands.
collected       present once the ending has been read or kept
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import struct
import time
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple, Self

from kernbox.protocol.wire import OUTPUT_BYTES_AT_ONCE
from kernbox.service.refusal import Refusal
from kernbox.service.store import Store, entries_of, flush_folder, key_of, locked, publish, write_file
from kernbox.service.tenants import Tenant

ID = re.compile(r"[0-9a-f]{32}")
MAX_JOBS = 1000
_TICKET = re.compile(rf"[0-9]{{20}}-({ID.pattern})-({ID.pattern})")
_STATUS = struct.Struct("<H")
_CHUNK_BYTES = 1 << 18


class Heading(NamedTuple):
    tenant: str
    groups: Sequence[str]
    function: str
    media_type: str
    ticket: str


class Progress(NamedTuple):
    runs: int = 0
    lost: int = 0
    """A run counts as lost from its start, since one that is killed cannot say so."""


def chunks_of(file: BinaryIO) -> list[bytes]:
    with file:
        return list(iter(lambda: file.read(_CHUNK_BYTES), b""))


class Job:
    """Its methods raise `FileNotFoundError` if there is no such job."""

    def __init__(self, store: Store, owner: str, id: str) -> None:
        self._store, self.owner, self.id = store, owner, id
        self._folder = store.home_of(owner) / "jobs" / id

    @classmethod
    def all_of(cls, store: Store, owner: str) -> list[Self]:
        """Oldest first."""
        made = {}
        for id in filter(ID.fullmatch, entries_of(store.home_of(owner) / "jobs")):
            with contextlib.suppress(FileNotFoundError):
                made[id] = (store.home_of(owner) / "jobs" / id / "heading").stat().st_mtime_ns
        return [cls(store, owner, id) for id in sorted(made, key=made.__getitem__)]

    @classmethod
    def queue(cls, store: Store) -> dict[str, Self]:
        """Those that have not ended, by their tickets, oldest first."""
        tickets = filter(None, map(_TICKET.fullmatch, sorted(entries_of(store.root / "queue"))))
        return {ticket[0]: cls(store, ticket[1], ticket[2]) for ticket in tickets}

    def accept(self, tenant: Tenant, function: str, media_type: str, body: Sequence[bytes]) -> None:
        """Does nothing if the job exists, so that a client can send it again."""
        ticket = f"{time.time_ns():020}-{self.owner}-{self.id}"
        heading = Heading(tenant.name, tenant.groups, function, media_type, ticket)
        (written := self._store.new_scratch()).mkdir()
        try:
            write_file(written / "heading", [json.dumps(heading._asdict()).encode()])
            write_file(written / "request", body)
            flush_folder(written)
            with self._store.turn_of(self.owner):
                if self._folder.exists():
                    return
                most = tenant.limits.concurrency + tenant.limits.queue
                if sum(job.owner == self.owner for job in self.queue(self._store).values()) >= most:
                    raise Refusal(429, f"this tenant has {most} jobs that have not ended, which is its limit")
                self._make_room(tenant, sum(map(len, body)), jobs=1)
                # In this order no job lacks its ticket. A ticket without its job is dropped by whoever claims it.
                (self._store.root / "queue" / ticket).touch()
                flush_folder(self._store.root / "queue")
                publish(written, self._folder)
        finally:
            shutil.rmtree(written, ignore_errors=True)

    def claim(self, ticket: str) -> tuple[BinaryIO, Heading] | None:
        """The right to run it, which lasts until the file is closed. None if another has that, or it needs no run."""
        path = self._store.root / "queue" / ticket
        with contextlib.suppress(BlockingIOError, FileNotFoundError), contextlib.ExitStack() as unless_claimed:
            claim = unless_claimed.enter_context(locked(path, wait=False, create=False))
            with self._store.turn_of(self.owner):
                if self.is_over() or (heading := self.heading()).ticket != ticket:
                    path.unlink()
                    return None
            unless_claimed.pop_all()
            return claim, heading
        return None

    def heading(self) -> Heading:
        return Heading(**json.loads((self._folder / "heading").read_bytes()))

    def request(self) -> list[bytes]:
        return chunks_of(open(self._folder / "request", "rb"))

    def progress(self) -> Progress:
        path = self._folder / "progress"
        return Progress(**json.loads(path.read_bytes())) if path.exists() else Progress()

    def note(self, progress: Progress) -> None:
        write_file(written := self._store.new_scratch(), [json.dumps(progress._asdict()).encode()])
        try:
            publish(written, self._folder / "progress")
        finally:
            written.unlink(missing_ok=True)
        (self._folder / f"output-{progress.runs - 1}").unlink(missing_ok=True)

    def add_output(self, run: int, text: bytes) -> None:
        with open(self._folder / f"output-{run}", "ab") as file:
            file.write(text)

    def output(self, run: int, start: int) -> bytes:
        with contextlib.suppress(FileNotFoundError), open(self._folder / f"output-{run}", "rb") as file:
            file.seek(min(start, os.fstat(file.fileno()).st_size))
            return file.read(OUTPUT_BYTES_AT_ONCE)
        return b""

    def is_over(self) -> bool:
        """Whether it has ended or been deleted."""
        return (self._folder / "ending").exists() or not self._folder.exists()

    def end(self, status: int, body: Sequence[bytes], charged: Tenant | None = None) -> bool:
        """Returns whether it had not ended yet. A result must fit in what the `charged` tenant may store."""
        written = self._store.new_scratch()
        try:
            write_file(written, [_STATUS.pack(status), *body])
            with self._store.turn_of(self.owner):
                if self.is_over():
                    return False
                if charged:
                    self._make_room(charged, sum(map(len, body)) - (self._folder / "request").stat().st_size, jobs=0)
                publish(written, self._folder / "ending")
                (self._folder / "request").unlink()
                (self._store.root / "queue" / self.heading().ticket).unlink(missing_ok=True)
                return True
        finally:
            written.unlink(missing_ok=True)

    def refuse(self, refusal: Refusal) -> bool:
        return self.end(refusal.status, [refusal.body])

    def open_ending(self) -> tuple[int, int, BinaryIO]:
        """The status, the size of the body, and a file that is at its start."""
        if not self.is_over():
            raise Refusal(409, "the job has not ended yet")
        file = open(self._folder / "ending", "rb")
        return _STATUS.unpack(file.read(_STATUS.size))[0], os.fstat(file.fileno()).st_size - _STATUS.size, file

    def note_collected(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            (self._folder / "collected").touch()

    def delete(self) -> None:
        with self._store.turn_of(self.owner):
            ticket = self.heading().ticket
            self._store.discard(self._folder)
            (self._store.root / "queue" / ticket).unlink(missing_ok=True)

    def _make_room(self, tenant: Tenant, size: int, jobs: int) -> None:
        """The oldest jobs whose endings have been collected give way. Nothing that is still wanted does."""
        if size > (room := tenant.limits.job_storage):
            raise Refusal(413, f"this job alone needs more than the tenant's `job_storage` of {room} bytes")
        sizes = {job: job._size() for job in self.all_of(self._store, self.owner)}
        excess, surplus = sum(sizes.values()) + size - tenant.limits.job_storage, len(sizes) + jobs - MAX_JOBS
        spare = []
        for job in sizes:
            if (excess > 0 or surplus > 0) and (job._folder / "collected").exists():
                spare.append(job)
                excess, surplus = excess - sizes[job], surplus - 1
        if excess > 0 or surplus > 0:
            limit = f"its `job_storage` of {tenant.limits.job_storage} bytes" if excess > 0 else f"{MAX_JOBS} jobs"
            raise Refusal(413, f"this job would take the tenant beyond {limit}; collect or delete earlier ones")
        for job in spare:
            self._store.discard(job._folder)

    def _size(self) -> int:
        total = 0
        for name in entries_of(self._folder):
            with contextlib.suppress(FileNotFoundError):
                total += (self._folder / name).stat().st_size
        return total

    def expire(self, seconds: float) -> None:
        """Deletes it if it ended so long ago, or has waited so long without starting."""
        with contextlib.suppress(FileNotFoundError):
            latest = max((self._folder / name).stat().st_mtime for name in ["heading", *entries_of(self._folder)])
            if time.time() - latest > seconds and (self.is_over() or not self.progress().runs):
                self.delete()


def job_of(store: Store, tenant: Tenant, id: str) -> Job:
    if not ID.fullmatch(id):
        raise Refusal(404, "the id of a job has 32 hexadecimal digits")
    return Job(store, key_of(tenant.name), id)
