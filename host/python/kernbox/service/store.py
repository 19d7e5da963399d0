"""The folder of what outlives a request. Any number of replicas may share it, and any may be killed at any moment.

    format                              the version of this layout
    tenants/KEY/datasets/NAME.npy       a tenant's own data, with the name in hexadecimal
    tenants/KEY/jobs/ID/                see `jobs.folders`
    queue/TIME-KEY-ID                   for each job that has not ended; whoever runs it holds its lock
    tables/DIGEST/                      the columns of one version of an operator's table
    scratch/REPLICA/                    files that are being written

Everything is written in `scratch`, flushed, and renamed into its place. Locks end with the process that holds them, so
there is nothing to repair after a kill, only scratch to sweep away.
"""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import hashlib
import logging
import os
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO, TypeVar, TypeVarTuple

from kernbox.service.config import NAME, RULE_FOR_NAMES, ConfigError
from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant

log = logging.getLogger("kernbox.service")

FORMAT_VERSION = 1
MAX_DATASETS = 1000
_FORMAT = "kernbox store, format "

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


async def on_disk(action: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Runs it where it holds up no request."""
    try:
        return await asyncio.to_thread(action, *arguments)
    except OSError as error:
        log.error("the store cannot be used: %s", error)
        raise Refusal(503, "the service cannot use its store; its log has the cause") from None


def locked(path: Path, *, shared: bool = False, wait: bool = True, create: bool = True) -> BinaryIO:
    """The lock lasts until the file is closed. If it is not to `wait` for one, it raises `BlockingIOError`."""
    with contextlib.ExitStack() as unless_locked:
        # Over NFS the lock needs a file that is open for writing.
        file: BinaryIO = unless_locked.enter_context(open(path, "a+b") if create else open(path, "r+b"))
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        unless_locked.pop_all()
    return file


def write_file(path: Path, chunks: Iterable[bytes]) -> None:
    with open(path, "wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


def flush_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def publish(written: Path, path: Path) -> None:
    written.replace(path)
    flush_folder(path.parent)


def entries_of(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def key_of(tenant: str) -> str:
    return hashlib.sha256(tenant.encode(errors="surrogatepass")).hexdigest()[:32]


def check_format(root: Path) -> None:
    """An empty or missing folder can become a store."""
    if root.exists() and not root.is_dir():
        raise ConfigError(f"service.store: {root} is not a folder")
    entries = [name for name in entries_of(root) if name not in ("lock", "lost+found") and not name.startswith(".")]
    found = (root / "format").read_text("ascii", "replace").strip() if "format" in entries else ""
    if entries and not found.startswith(_FORMAT):
        raise ConfigError(f"service.store: {root} holds other files; give the service a folder of its own")
    if entries and (version := found.removeprefix(_FORMAT)) != str(FORMAT_VERSION):
        raise ConfigError(f"service.store: {root} has format {version[:20]}, and this kernbox reads {FORMAT_VERSION}")


class Store:
    """Without a `folder` it is a temporary one, which goes with this process."""

    def __init__(self, folder: str | None) -> None:
        self.is_temporary = folder is None
        try:
            self._open(Path(folder or tempfile.mkdtemp(prefix="kernbox-store-")))
        except OSError as error:
            if folder:
                raise ConfigError(f"service.store: cannot use {folder}: {error.strerror}") from None
            # Calls need no disk, so the service can do without. Nothing is found in this, and all writing fails.
            log.warning("there is no temporary folder, so jobs and kept data need service.store: %s", error)
            self.root = self._scratch = Path(os.devnull)

    def _open(self, root: Path) -> None:
        self.root, self._scratch = root, root / "scratch" / secrets.token_hex(8)
        weakref.finalize(self, shutil.rmtree, root if self.is_temporary else self._scratch, ignore_errors=True)
        check_format(root)
        root.mkdir(0o700, parents=True, exist_ok=True)
        with locked(root / "lock"):
            if not (root / "format").exists():
                write_file(root / ".format", [f"{_FORMAT}{FORMAT_VERSION}\n".encode()])
                publish(root / ".format", root / "format")
            for name in ("tenants", "queue", "tables", "scratch"):
                (root / name).mkdir(0o700, exist_ok=True)
            flush_folder(root)
            self._scratch.mkdir()
            self._presence = locked(self._scratch / "lock")
        weakref.finalize(self, self._presence.close)

    def new_scratch(self) -> Path:
        """A name for a file or a folder that is to be written."""
        return self._scratch / secrets.token_hex(8)

    def discard(self, folder: Path) -> None:
        """Nobody sees a part of it."""
        shutil.rmtree(folder.rename(self.new_scratch()), ignore_errors=True)

    def sweep(self) -> None:
        """Removes the scratch of replicas that have been killed, and the tables that no replica uses."""
        with contextlib.suppress(NotADirectoryError), locked(self.root / "lock"):
            for folder in [*(self.root / "scratch").iterdir(), *(self.root / "tables").iterdir()]:
                if folder != self._scratch:
                    with contextlib.suppress(BlockingIOError, FileNotFoundError), locked(folder / "lock", wait=False):
                        self.discard(folder)

    def home_of(self, key: str) -> Path:
        return self.root / "tenants" / key

    def turn_of(self, key: str) -> BinaryIO:
        """The lock under which a tenant's files are added and removed."""
        if not ((home := self.home_of(key)) / "lock").exists():
            for name in ("datasets", "jobs"):
                (home / name).mkdir(parents=True, exist_ok=True)
            flush_folder(home)
            flush_folder(home.parent)
        return locked(home / "lock")


class OwnDatasets:
    """Those of one tenant. A file never changes once it is in place."""

    def __init__(self, store: Store, tenant: Tenant) -> None:
        self._store, self._tenant, self._key = store, tenant, key_of(tenant.name)
        self._folder = store.home_of(self._key) / "datasets"

    def names(self) -> list[str]:
        # NFS gives a name of its own to a file that was removed while it was open.
        stems = (name.removesuffix(".npy") for name in entries_of(self._folder) if name.endswith(".npy"))
        return sorted(bytes.fromhex(stem).decode() for stem in stems)

    def open(self, name: str) -> BinaryIO | None:
        try:
            return open(self._path(name), "rb", buffering=0) if NAME.fullmatch(name) else None
        except (FileNotFoundError, NotADirectoryError):
            return None

    def has(self, name: str) -> bool:
        return bool(NAME.fullmatch(name)) and self._path(name).exists()

    def require_usable(self, name: str) -> None:
        """It needs no disk, so it can come before any work."""
        if not NAME.fullmatch(name):
            raise Refusal(422, f"{name[:100]!r} cannot name a dataset: {RULE_FOR_NAMES}")
        if name in dict(self._tenant.datasets):
            raise Refusal(409, f"{name!r} is the name of a dataset of the operator's; choose another")
        if not self._tenant.limits.storage:
            raise Refusal(403, "this tenant may keep no data, since its `storage` is 0")

    def put(self, name: str, chunks: list[bytes]) -> None:
        written, limit = self._store.new_scratch(), self._tenant.limits.storage
        try:
            write_file(written, chunks)
            with self._store.turn_of(self._key):
                others = [self._path(other).stat().st_size for other in self.names() if other != name]
                if len(others) >= MAX_DATASETS:
                    raise Refusal(413, f"a tenant can keep {MAX_DATASETS} datasets; delete one")
                if sum(others) + (size := written.stat().st_size) > limit:
                    used = f"this tenant has used {sum(others)} of its `storage` of {limit} bytes"
                    raise Refusal(413, f"the dataset has {size} bytes, and {used}; delete what it does not need")
                publish(written, self._path(name))
        finally:
            written.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        with self._store.turn_of(self._key):
            self._path(name).unlink(missing_ok=True)
            flush_folder(self._folder)

    def _path(self, name: str) -> Path:
        # Some file systems take `a` and `A` for one name.
        return self._folder / f"{name.encode().hex()}.npy"
