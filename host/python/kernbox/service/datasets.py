"""Lends datasets to workers.

A worker holds no dataset between calls. When a request names one, the worker asks for it, and is lent the version that
is then in place. So the server knows what each call reads without parsing the request, and it lets the reply out only
if those versions have stayed whole and it is no larger than they allow.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
from typing import Any

import numpy as np

from kernbox.protocol.datasets import description
from kernbox.protocol.dtypes import read_dtype
from kernbox.sandbox import Dataset, missing_column
from kernbox.service import channel, tables
from kernbox.service.config import Config, ConfigError
from kernbox.service.refusal import Refusal
from kernbox.service.sources import Source, Table, Unfinished, Unread, Version
from kernbox.service.store import OwnDatasets, Store, on_disk
from kernbox.service.tenants import Tenant

log = logging.getLogger("kernbox.service")


class Catalog:
    """The operator's datasets. It takes over what an `earlier` one has learnt of the same files."""

    def __init__(self, config: Config, store: Store, earlier: Catalog | None = None) -> None:
        self.store = store
        self._sources: dict[tables.File, Source] = {}
        for name, table in config.datasets.items():
            source = self._sources.setdefault(table.file, (earlier or self).source_of(table.file))
            try:
                source.prepare()
            except (OSError, ValueError) as error:
                raise ConfigError(f"datasets.{name}.path: {error}") from None

    def source_of(self, file: tables.File) -> Source:
        """A call keeps the grants with which it came in, whatever has been reloaded since."""
        return self._sources.get(file) or Source(file, self.store)


class Loans:
    """What one run of a call reads. Its descriptors stay open until `close`."""

    def __init__(self, catalog: Catalog, tenant: Tenant) -> None:
        self._catalog, self._tenant, self._own = catalog, tenant, OwnDatasets(catalog.store, tenant)
        self._files = contextlib.ExitStack()
        # For one of the tenant's own, its descriptor.
        self._found: dict[str, Version | Table | int] = {}
        self._columns: dict[tuple[str, str], int] = {}
        self._caps: dict[str, int] = {}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._found)

    async def lend(self, name: str, column: str | None) -> tuple[int, int]:
        if not isinstance(found := await self._find(name), Table):
            return channel.LENT_WHOLE, found if isinstance(found, int) else found.file.fileno()
        if column is None:
            example = f"{name}[{next(iter(found.columns))!r}]"
            raise Refusal(422, f"the dataset {name!r} is a table, which is passed by column, as in {example}")
        if (name, column) not in self._columns:
            path = found.folder / _usable(found, column)["file"]
            file = self._files.enter_context(await on_disk(tables.open_without_waiting, str(path)))
            self._columns[name, column] = file.fileno()
        return channel.LENT, self._columns[name, column]

    async def describe(self, name: str, column: str | None) -> dict[str, Any] | None:
        """None for one of the tenant's own, whose header only a worker may read."""
        if isinstance(found := await self._find(name), int):
            return None
        if isinstance(found, Table):
            return _describe_table(found, column)
        try:
            whole = await asyncio.to_thread(Dataset, os.dup(found.file.fileno()))
            part = whole if column is None else whole.column(column)
        except KeyError as error:
            raise Refusal(404, error.args[0]) from None
        except (OSError, ValueError):
            raise Refusal(503, f"the file of the dataset {name!r} is being written; try again later") from None
        return description(part.shape, part.dtype)

    def require_within_caps(self, size: int) -> None:
        for name, cap in self._caps.items():
            if size > cap:
                limit = f"a call that reads the dataset {name!r} may return and print {cap} bytes in all"
                raise Refusal(403, f"{limit}; return a summary of it")

    async def require_whole(self) -> None:
        for name, found in self._found.items():
            if isinstance(found, Version) and not await asyncio.to_thread(found.is_whole):
                raise Refusal(503, f"the file of the dataset {name!r} was written over during the call; try again")

    def close(self) -> None:
        self._files.close()

    async def _find(self, name: str) -> Version | Table | int:
        if name not in self._found:
            # The tenant's own comes first, so that no later grant changes what its name means.
            own = await on_disk(self._own.open, name)
            self._found[name] = self._files.enter_context(own).fileno() if own else await self._find_granted(name)
        return self._found[name]

    async def _find_granted(self, name: str) -> Version | Table:
        granted = dict(self._tenant.datasets)
        if (table := granted.get(name)) is None:
            # The same answer whether or not another tenant has one of this name.
            names = sorted({*granted, *await on_disk(self._own.names)})
            raise Refusal(404, f"this tenant has no dataset {name[:100]!r}; it has {names or 'none'}"[:1000])
        try:
            found = await self._catalog.source_of(table.file).newest(self._tenant.limits.deadline / 2)
        except Unfinished:
            raise Refusal(503, f"the file of the dataset {name!r} is being written; try again later") from None
        except Unread:
            raise Refusal(503, f"a new version of the dataset {name!r} is being read; try again later") from None
        except (OSError, ValueError) as error:
            log.error("the dataset %s cannot be read: %s", name, error)
            raise Refusal(503, f"the file of the dataset {name!r} cannot be read; the log has the cause") from None
        if isinstance(found, Version):
            self._files.enter_context(found.file)
        if table.max_result:
            self._caps[name] = table.max_result
        return found


def _usable(table: Table, column: str) -> dict[str, Any]:
    if (entry := table.columns.get(column)) is None:
        raise Refusal(404, missing_column(column, table.columns))
    if "problem" in entry:
        raise Refusal(422, f"the column {column[:100]!r} cannot be used: {entry['problem']}")
    return entry


def _describe_table(table: Table, column: str | None) -> dict[str, Any]:
    if column is not None:
        return description((entry := _usable(table, column))["shape"], read_dtype(entry["dtype"]))
    usable = [entry for entry in table.columns.values() if "problem" not in entry]
    lengths = {tuple(entry["shape"][:1]) for entry in usable}
    formats = [(read_dtype(entry["dtype"]), tuple(entry["shape"][1:])) for entry in usable]
    try:
        layout: Any = {"names": [entry["name"] for entry in usable], "formats": formats}
        dtype = np.dtype(layout if usable else "V0")
    except ValueError:
        # A row of an archive's arrays can be larger than any record.
        dtype = np.dtype("V0")
    return description(lengths.pop() if len(lengths) == 1 else None, dtype, list(table.columns))
