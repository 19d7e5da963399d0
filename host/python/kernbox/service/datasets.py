"""The versions of datasets, in the server.

A worker holds no dataset between calls. When a request names one, the worker asks for it, and is lent the `Version`
that its `Source` has at that moment. So the server knows what each call reads without parsing the request, and it lets
the reply out only if those versions have stayed whole.
"""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import logging
import os
import signal
import sys
import time
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, Self

from kernbox.sandbox import Dataset
from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant

log = logging.getLogger("kernbox.service")

# How long a call waits for a file that is being written, and how often it looks.
_PATIENCE_SECONDS, _LOOKING_SECONDS = 2.0, 0.05
# How long a new version must have stood still. Within one tick of the file system's clock a second change would leave
# the same stamp, and some tick in whole seconds. A writer that may still be there gets time to show itself.
_TICK_SECONDS, _SLOW_TICK_SECONDS, _QUIET_SECONDS = 0.02, 2.0, 0.25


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


class _Unfinished(Exception):
    """The file is being written."""


class Source:
    """The operator's `.npy` file, which may be replaced or written over at any time."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._checked: Stamp | None = None
        # The file that was last seen, if it had no writer. It is kept open, or a new file could get its identity.
        self._finished = os.open(os.devnull, os.O_RDONLY)
        weakref.finalize(self, os.close, self._finished)
        with contextlib.suppress(OSError), self._open() as file:
            self._remember(file, _has_writer(file))

    async def newest(self) -> Version:
        """The caller must close its file."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return await asyncio.to_thread(self._version_in_place)
            except _Unfinished:
                if time.monotonic() >= deadline:
                    raise
            await asyncio.sleep(_LOOKING_SECONDS)

    def _open(self) -> BinaryIO:
        # A pipe in the file's place would otherwise keep this waiting.
        return open(self._path, "rb", buffering=0, opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK))

    def _version_in_place(self) -> Version:
        with contextlib.ExitStack() as unless_whole:
            file = unless_whole.enter_context(self._open())
            version = Version(self._path, file, Stamp.of(file.fileno()))
            if version.stamp != self._checked:
                self._check(version)
                self._checked = version.stamp
            unless_whole.pop_all()
        return version

    def _check(self, version: Version) -> None:
        file, stamp = version.file, version.stamp
        has_writer = _has_writer(file)
        # Only a new writer counts. A file may be put in place before it is closed, and NFS may claim one always.
        if has_writer and Stamp.of(self._finished).identity == stamp.identity:
            raise _Unfinished
        self._remember(file, has_writer)
        if has_writer is not False:
            # A store through a writer's mapping moves the stamp only if its page was clean.
            with contextlib.suppress(OSError):
                os.fsync(file.fileno())
        stillness = _TICK_SECONDS if has_writer is False else _QUIET_SECONDS
        time.sleep(max(0.0, (stillness if stamp.changed % 10**9 else _SLOW_TICK_SECONDS) - stamp.age))
        try:
            Dataset(os.dup(file.fileno()))
        except ValueError:
            if (has_writer is False and version.is_whole()) or stamp.age > _PATIENCE_SECONDS:
                raise
            raise _Unfinished from None
        if not version.is_whole():
            raise _Unfinished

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


class Catalog:
    """Finds the source of a tenant's dataset. It takes over what an `earlier` one has learnt of the same files."""

    def __init__(self, paths: Iterable[str], earlier: Catalog | None = None) -> None:
        known = earlier._sources if earlier else {}
        self._sources: dict[str, Source] = {path: known.get(path) or Source(path) for path in paths}

    def find(self, tenant: Tenant, name: str) -> Source:
        granted = dict(tenant.datasets)
        if (path := granted.get(name)) is None:
            # The same answer whether or not another tenant has one of this name.
            raise Refusal(404, f"this tenant has no dataset {name[:100]!r}; it has {sorted(granted) or 'none'}")
        # A call keeps the grants with which it came in, whatever has been reloaded since.
        return self._sources.get(path) or Source(path)


class Loans:
    """The versions that one run of a call reads."""

    def __init__(self, catalog: Catalog, tenant: Tenant) -> None:
        self._catalog, self._tenant = catalog, tenant
        self.versions: dict[str, Version] = {}

    async def lend(self, name: str) -> int:
        """A descriptor of the dataset's file, which stays open until `close`."""
        if name not in self.versions:
            try:
                self.versions[name] = await self._catalog.find(self._tenant, name).newest()
            except _Unfinished:
                raise Refusal(503, f"the file of the dataset {name!r} is being written; try again later") from None
            except (OSError, ValueError) as error:
                log.error("the dataset %s cannot be read: %s", name, error)
                raise Refusal(503, f"the file of the dataset {name!r} cannot be read; the log has the cause") from None
        return self.versions[name].file.fileno()

    async def require_whole(self) -> None:
        for name, version in self.versions.items():
            if not await asyncio.to_thread(version.is_whole):
                raise Refusal(503, f"the file of the dataset {name!r} was written over during the call; try again")

    def close(self) -> None:
        for version in self.versions.values():
            version.file.close()
