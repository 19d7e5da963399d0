"""The versions of an operator's file, which may be replaced or written over at any time."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import hashlib
import json
import logging
import math
import os
import shutil
import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, Self

from kernbox.sandbox import Dataset
from kernbox.service import tables
from kernbox.service.store import Store, flush_folder, locked, publish, write_file

log = logging.getLogger("kernbox.service")

# How long a call waits for a file that is being written, and how often it looks.
_PATIENCE_SECONDS, _LOOKING_SECONDS = 2.0, 0.05
# How long a new version must have stood still. Within one tick of the file system's clock a second change would leave
# the same stamp, and some tick in whole seconds. A writer that may still be there gets time to show itself.
_TICK_SECONDS, _SLOW_TICK_SECONDS, _QUIET_SECONDS = 0.02, 2.0, 0.25
# After a failure that is not the file's fault, such as a full disk.
_RETRY_SECONDS = 10.0


class Stamp(NamedTuple):
    """Tells the versions of a file apart."""

    identity: tuple[int, int]
    size: int
    modified: int
    changed: int
    links: int

    @classmethod
    def of(cls, file: int | str) -> Self:
        status = os.stat(file)
        identity = status.st_dev, status.st_ino
        return cls(identity, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_nlink)

    @property
    def age(self) -> float:
        return abs(time.time_ns() - self.changed) / 1e9


@dataclass
class Version:
    """Each loan opens the file anew, so that no two workers share a position in it."""

    path: str
    file: BinaryIO
    stamp: Stamp
    opened_at: float

    @classmethod
    def open(cls, path: str) -> Self:
        before, file = time.monotonic(), tables.open_without_waiting(path)
        return cls(path, file, Stamp.of(file.fileno()), before)

    def is_whole(self) -> bool:
        """Whether nothing has been written to it. To lose its name to a newer version does it no harm."""
        try:
            now = Stamp.of(self.file.fileno())
        except OSError:
            return False
        if now._replace(changed=self.stamp.changed) != self.stamp._replace(links=now.links):
            return False
        # A writer can put `modified` back, but not `changed`. That also moves when the file gains or loses a name.
        return now == self.stamp or now.links != self.stamp.links or not self._is_in_place()

    def _is_in_place(self) -> bool:
        try:
            return Stamp.of(self.path).identity == self.stamp.identity
        except OSError:
            return False


class Table:
    """The columns of one version, in the store. They never change, and stay there for as long as this exists."""

    def __init__(self, store: Store, file: tables.File, version: Version) -> None:
        self.stamp, self.opened_at = version.stamp, version.opened_at
        # Replicas number their devices differently.
        known_by = json.dumps([file, version.stamp.identity[1], version.stamp[1:4]])
        self.folder = store.root / "tables" / hashlib.sha256(known_by.encode()).hexdigest()[:32]
        with locked(store.root / "lock"):
            if self.folder.exists():
                self._hold()
                return
        (written := store.new_scratch()).mkdir()
        try:
            write_file(written / "columns.json", [json.dumps(tables.convert(version.file, file, written)).encode()])
            if not version.is_whole():
                raise Unfinished
            flush_folder(written)
            with locked(store.root / "lock"):
                if not self.folder.exists():
                    publish(written, self.folder)
                self._hold()
        finally:
            shutil.rmtree(written, ignore_errors=True)

    def _hold(self) -> None:
        weakref.finalize(self, locked(self.folder / "lock", shared=True).close)
        listed = enumerate(json.loads((self.folder / "columns.json").read_bytes()))
        self.columns: dict[str, dict[str, Any]] = {one["name"]: one | {"file": f"{at}.npy"} for at, one in listed}


class Unfinished(Exception):
    """The file is being written."""


class Unread(Exception):
    """The file is a new version of a table, whose columns are not ready yet."""


class Source:
    def __init__(self, file: tables.File, store: Store) -> None:
        self._file, self._path, self._store = file, file.path, store
        self._checked: Stamp | None = None
        self._table: Table | None = None
        # Why a version could not be read, and until when that stands.
        self._failure: tuple[Stamp, Exception, float] | None = None
        self._reading = threading.Lock()
        # The file that was last seen, if it had no writer. It is kept open, or a new file could get its identity.
        self._finished = os.open(os.devnull, os.O_RDONLY)
        weakref.finalize(self, os.close, self._finished)
        with contextlib.suppress(OSError), tables.open_without_waiting(self._path) as opened:
            self._remember(opened, _has_writer(opened))

    def prepare(self) -> None:
        """Reads a table now, so that it is the operator who hears of a fault in it, and not a tenant."""
        with self._reading, contextlib.suppress(Unfinished), (version := Version.open(self._path)).file as file:
            if tables.format_of(file, self._path) != "npy" and not (self._table and self._table.stamp == version.stamp):
                self._read_table(version)

    async def newest(self, patience_for_table: float) -> Version | Table:
        """The caller must close the file of a `Version`."""
        start = time.monotonic()
        while True:
            try:
                return await asyncio.to_thread(self._version_in_place, start)
            except (Unfinished, Unread) as error:
                if time.monotonic() - start >= (patience_for_table if isinstance(error, Unread) else _PATIENCE_SECONDS):
                    raise
            await asyncio.sleep(_LOOKING_SECONDS)

    def _version_in_place(self, since: float) -> Version | Table:
        with contextlib.ExitStack() as unless_taken:
            file = unless_taken.enter_context((version := Version.open(self._path)).file)
            if (table := self._table) and (table.stamp == version.stamp or table.opened_at >= since):
                return table
            if version.stamp != self._checked and tables.format_of(file, self._path) != "npy":
                if (failure := self._failure) and failure[0] == version.stamp and time.monotonic() < failure[2]:
                    raise failure[1].with_traceback(None)
                if self._reading.acquire(blocking=False):
                    unless_taken.pop_all()
                    threading.Thread(target=self._read_table_apart, args=(version,), daemon=True).start()
                raise Unread
            if version.stamp != self._checked:
                self._check(version, lambda: Dataset(os.dup(file.fileno())))
                self._checked, self._table = version.stamp, None
            unless_taken.pop_all()
        return version

    def _read_table_apart(self, version: Version) -> None:
        """It may take minutes, so it goes on when the call that needed it has given up."""
        try:
            with version.file:
                self._read_table(version)
            self._store.sweep()
        except (Unfinished, OSError, ValueError) as error:
            seconds = {Unfinished: 2 * _LOOKING_SECONDS, ValueError: math.inf}.get(type(error), _RETRY_SECONDS)
            self._failure = version.stamp, error, time.monotonic() + seconds
        finally:
            self._reading.release()

    def _read_table(self, version: Version) -> None:
        def read() -> None:
            self._table = Table(self._store, self._file, version)

        self._check(version, read)

    def _check(self, version: Version, read: Callable[[], object]) -> None:
        file, stamp = version.file, version.stamp
        has_writer = _has_writer(file)
        # Only a new writer counts. A file may be put in place before it is closed, and NFS may claim one always.
        if has_writer and Stamp.of(self._finished).identity == stamp.identity:
            raise Unfinished
        self._remember(file, has_writer)
        if has_writer is not False:
            # A store through a writer's mapping moves the stamp only if its page was clean.
            with contextlib.suppress(OSError):
                os.fsync(file.fileno())
        stillness = _TICK_SECONDS if has_writer is False else _QUIET_SECONDS
        time.sleep(max(0.0, (stillness if stamp.changed % 10**9 else _SLOW_TICK_SECONDS) - stamp.age))
        try:
            read()
        except ValueError:
            if (has_writer is False and version.is_whole()) or stamp.age > _PATIENCE_SECONDS:
                raise
            raise Unfinished from None
        if not version.is_whole():
            raise Unfinished

    def _remember(self, file: BinaryIO, has_writer: bool | None) -> None:
        with open(os.devnull, "rb") as nothing:
            os.dup2((file if has_writer is False else nothing).fileno(), self._finished, inheritable=False)


def _has_writer(file: BinaryIO) -> bool | None:
    """Linux grants a lease only on a file that nobody has open for writing, and only to its owner or to root."""
    if sys.platform != "linux":
        return None
    try:
        # A writer that comes during the lease sends a signal, and the usual one would end this process.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError) or None
    return False
